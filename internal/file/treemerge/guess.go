package treemerge

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// findGuesses reports each element that one side edited or moved, if the other side may have put a look-alike in its place.
func (m *merger) findGuesses() {
	witness := treediff.Witness{Schema: m.schema}
	for _, e := range m.all[1:] {
		for s, n := range e.side {
			if !e.edited[1-s] || e.side[1-s] == nil || !e.base.Is(tree.KindElement) || n != nil && !e.edited[s] {
				continue
			}
			at := e
			if n == nil {
				at = m.heirOf(e, s)
			}
			if at == nil || at.side[s].Name != e.base.Name {
				continue
			}
			verdict := witness.Judge(e.base, at.side[s], e.side[1-s])
			if verdict != treediff.Same && !m.keepsPassage(e, s) || m.isRetold(e.base, at.side[s], e.side[1-s]) {
				m.conflictOfGuess(e, at, s, verdict == treediff.Another && !keepsAttributes(e.base, at.side[s]))
			}
		}
	}
}

// isRetold reports whether n may be another paragraph than old: it has no name, no whole
// sentence of the other two versions, and too few of the old words.
func (m *merger) isRetold(old, n, other *xmlfile.Node) bool {
	if !m.schema.IsPassage(old) || !m.schema.IsUnnamed(old) {
		return false
	}
	was, is := firstSentences(old), firstSentences(n)
	known := slices.Concat(was, firstSentences(other))
	if slices.ContainsFunc(is, func(sentence string) bool { return slices.Contains(known, sentence) }) {
		return false
	}
	before, now := strings.Fields(strings.Join(was, " ")), strings.Fields(strings.Join(is, " "))
	left, kept := map[string]int{}, 0
	for _, word := range before {
		left[word]++
	}
	for _, word := range now {
		if left[word] > 0 {
			left[word]--
			kept++
		}
	}
	return 4*kept < 3*max(len(before), len(now))
}

// firstSentences returns the units of text with which an element starts, without their markup.
func firstSentences(top *xmlfile.Node) []string {
	const enough = 4 << 10
	var text strings.Builder
	for n, seen := top, 0; n != nil && seen < firstNodes; n, seen = n.Following(top), seen+1 {
		text.WriteString(n.Text[:min(len(n.Text), max(enough-text.Len(), 0))])
	}
	list := units(text.String())
	list = list[:min(len(list), firstNodes)]
	for i := range list {
		list[i] = unwrap(list[i])
	}
	return slices.DeleteFunc(list, xmlfile.IsBlank)
}

// conflictOfGuess reports that a side has at for e, unless a conflict there says so already.
func (m *merger) conflictOfGuess(e, at *entity, s int, firm bool) {
	if found := m.found[e]; found != nil {
		found[0].firm = found[0].firm || firm
		return
	}
	c := Conflict{Kind: Identity, firm: firm}
	c.nodes[s], c.nodes[1-s] = at.side[s], e.side[1-s]
	m.conflict(at, c)
}

// findSharedMarks reports two siblings that have one mark, which each got from another side.
func (m *merger) findSharedMarks() {
	type claim struct {
		parent *entity
		mark   uint64
	}
	claims := map[claim]*entity{}
	for s := range m.sides {
		for _, e := range m.built[1:] {
			if e.side[s] == nil || e.parent.edited != [2]bool{true, true} || !e.edited[s] && (e.base != nil || e.side[1-s] != nil) {
				continue
			}
			c := claim{e.parent, m.schema.Mark(e.side[s])}
			switch first := claims[c]; {
			case c.mark == 0 || c.mark == m.schema.Mark(e.side[1-s]) || c.mark == m.schema.Mark(e.base):
			case s == 0:
				claims[c] = e
			case first != nil && first.out.Name == e.out.Name && m.found[first] == nil && m.found[e] == nil && (first.base != nil || e.base != nil || !m.repeats(first.side[0], e.side[1])):
				m.conflict(first, Conflict{Kind: Duplicate, nodes: [2]*xmlfile.Node{first.side[0], e.side[1]}})
			}
		}
	}
}

// noteEdits marks the elements of the base that hold a change which only one side has made.
func (m *merger) noteEdits() {
	for _, e := range m.all[1:] {
		for s, n := range e.side {
			other := e.side[1-s]
			switch {
			case n == nil && other != nil && e.base != nil:
				m.noteEdit(m.entities.Get(e.base.Parent), s)
			case n == nil:
			case e.placed(s) && !e.placed(1-s):
				m.noteEdit(m.parentIn(e, s), s)
				m.noteEdit(e, s)
			case e.base != nil && !xmlfile.SameContent(e.base, n) && (other == nil || !xmlfile.SameContent(other, n)):
				m.noteEdit(e, s)
			}
		}
	}
}

func (m *merger) noteEdit(e *entity, s int) {
	for ; e != nil && e.base != nil && !e.edited[s]; e = m.entities.Get(e.base.Parent) {
		e.edited[s] = true
	}
}

// heirOf returns the new element that has the content of one that a side lacks, or else its successor.
func (m *merger) heirOf(e *entity, s int) *entity {
	for n, seen := e.base.First, 0; n != nil && seen < firstNodes; n, seen = n.Following(e.base), seen+1 {
		heir := m.entities.Get(n).side[s]
		for old := n; heir != nil && old != e.base; old = old.Parent {
			heir = heir.Parent
		}
		if heir != nil && m.entities.Get(heir).base == nil {
			return m.entities.Get(heir)
		}
	}
	return m.successorOf(e, s).entity
}

// firstNodes is how far into an element a search goes.
const firstNodes = 64

// keepsPassage reports whether a side still has one of the first paragraphs in e, which says more than a title.
func (m *merger) keepsPassage(e *entity, s int) bool {
	for n, seen := e.base.First, 0; n != nil && seen < firstNodes; n, seen = n.Following(e.base), seen+1 {
		if m.schema.IsPassage(n) && m.entities.Get(n).side[s] != nil {
			return true
		}
	}
	return false
}
