package treemerge

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A flat is an element's content as one text, in which each child but text is a token.
type flat struct {
	text   string
	nodes  []*xmlfile.Node
	starts []int // of each node in text, and the end of the last
}

// mergeProse merges again, sentence by sentence, each element with text and
// markup that both sides changed. Node by node, a sentence that runs through
// markup would not be seen whole, and markup put into a text would cut it apart.
func (m *merger) mergeProse() {
	for _, e := range slices.Backward(m.built) {
		if e.base == nil || e.side[0] == nil || e.side[1] == nil || !isProse(e.base, e.side[0], e.side[1]) {
			continue
		}
		base, sides := m.flatten(e.base), [2]flat{m.flatten(e.side[0]), m.flatten(e.side[1])}
		if sides[0].text == base.text || sides[1].text == base.text {
			continue
		}
		excerpts, outcome := m.mergeSentences(base.text, [2]string{sides[0].text, sides[1].text})
		m.forgetTextConflicts(e)
		m.refill(e, sides, excerpts)
		if outcome != merged {
			values := [2]string{m.inside(e.side[0]), m.inside(e.side[1])}
			m.conflict(e, Conflict{Kind: Text, Values: values, quoted: values, firm: outcome == rewritten})
		}
	}
}

// isProse reports whether versions of an element have markup among text. A
// stray word among many elements does not make them a passage.
func isProse(versions ...*xmlfile.Node) bool {
	texts, others := 0, 0
	for _, n := range versions {
		for c := range n.Children() {
			switch {
			case c.Kind != tree.KindText:
				others++
			case !c.Blank():
				texts++
			}
		}
	}
	return texts > 0 && others > 0 && others <= 4*texts+6
}

func (m *merger) flatten(parent *xmlfile.Node) (f flat) {
	var b strings.Builder
	count := 0
	for range parent.Children() {
		count++
	}
	f.nodes, f.starts = make([]*xmlfile.Node, 0, count), make([]int, 0, count+1)
	for c := range parent.Children() {
		f.nodes = append(f.nodes, c)
		f.starts = append(f.starts, b.Len())
		switch e := m.entities.Get(c); {
		case c.Kind == tree.KindText:
			b.WriteString(c.Text)
		case m.isPhrase(e):
			b.WriteString(phraseStart + strconv.FormatUint(join(wording(c), m.makeup(c)), 36) + nodeEnd)
		default:
			b.WriteString(blockStart + strconv.Itoa(e.number) + nodeEnd)
		}
	}
	f.text, f.starts = b.String(), append(f.starts, b.Len())
	return f
}

// isPhrase reports whether e is a few words of a sentence in every version,
// rather than a block with sentences, a structure or a history of its own.
func (m *merger) isPhrase(e *entity) bool {
	const maxNodes = 6
	for _, n := range e.versions() {
		if n == nil {
			continue
		}
		seen := 0
		for c := range n.All() {
			seen++
			if seen > maxNodes || c.Kind != tree.KindElement && c.Kind != tree.KindText ||
				strings.HasPrefix(c.Text, "\n") || strings.Contains(c.Text, ". ") || strings.HasSuffix(c.Text, ".") ||
				c.Kind == tree.KindElement && m.entities.Get(c).travelled() {
				return false
			}
		}
	}
	return true
}

// wording hashes a phrase without its attributes, which are merged apart from the sentence.
func wording(phrase *xmlfile.Node) (hash uint64) {
	for c := range phrase.All() {
		hash = hashStrings(hash, c.Name, unwrap(c.Text))
	}
	return hash
}

// makeup hashes which elements a phrase has, so that one that was replaced by a like one counts as changed.
func (m *merger) makeup(phrase *xmlfile.Node) (hash uint64) {
	for c := range phrase.All() {
		switch e := m.entities.Get(c); {
		case c.Kind != tree.KindElement:
		case e.base != nil:
			hash = join(hash, uint64(e.number))
		default:
			hash = join(hash, shellHash(c))
		}
	}
	return hash
}

// forgetTextConflicts drops the conflicts among an element's texts and phrases,
// but for those about what a sentence does not show: attributes.
func (m *merger) forgetTextConflicts(parent *entity) {
	forget := func(e *entity) {
		if m.found[e] == nil {
			return
		}
		hidden := false
		for _, n := range e.side {
			hidden = hidden || e.base != nil && n != nil && !xmlfile.SameAttrs(e.base, n)
		}
		m.found[e] = slices.DeleteFunc(m.found[e], func(c Conflict) bool { return !hidden || c.Kind == Text })
	}
	for _, version := range parent.versions() {
		for c := range version.Children() {
			if e := m.entities.Get(c); c.Blank() || c.Kind != tree.KindText && !m.isPhrase(e) {
				continue
			}
			for n := range c.All() {
				if !n.Blank() {
					forget(m.entities.Get(n))
				}
			}
		}
	}
}

// travelled reports whether a side has moved e to another parent, so that no one sentence shows all its edits.
func (e *entity) travelled() bool { return e.reparented[0] || e.reparented[1] }

// refill makes an element's children anew from excerpts of the sides.
func (m *merger) refill(parent *entity, sides [2]flat, excerpts []excerpt) {
	out := parent.out
	spare := slices.Collect(out.Children())
	for _, c := range spare {
		c.Remove()
	}
	var texts []xmlfile.Excerpt
	flush := func() {
		if texts != nil {
			out.Append(m.splicer.Splice(tree.KindText, texts))
		}
		texts = nil
	}
	for _, x := range excerpts {
		f := sides[x.side]
		for i := sort.SearchInts(f.starts, x.from+1) - 1; f.starts[i] < x.to; i++ {
			n, start := f.nodes[i], f.starts[i]
			if n.Kind == tree.KindText {
				texts = append(texts, xmlfile.Excerpt{Node: n, From: max(x.from-start, 0), To: min(x.to-start, len(n.Text))})
			} else if child := m.childFor(n, parent); child != nil {
				flush()
				out.Append(child)
			}
		}
	}
	flush()
	// What the second side moved here has no other place in the result.
	for _, c := range spare {
		if e := m.entities.Get(c); c.Parent == nil && c.Kind != tree.KindText && e.base != nil && e.placedBy == 1 && e.reparented[1] {
			out.Append(c)
		}
	}
}

// childFor returns what the result has under parent for a side's node, or nil if that went elsewhere.
func (m *merger) childFor(n *xmlfile.Node, parent *entity) *xmlfile.Node {
	e := m.entities.Get(n)
	free := e.out != nil && e.parent == parent && e.out.Parent == nil
	switch {
	case !m.isPhrase(e) && e.out != nil && !free:
		return nil
	case !free:
		return n.Clone()
	case m.isPhrase(e) && wording(e.out) != wording(n):
		for c := range e.out.Children() {
			c.Remove()
		}
		for c := range n.Children() {
			e.out.Append(c.Clone())
		}
	}
	return e.out
}
