package prose

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Merge merges again, word by word and tag by tag, the running text that both
// sides of a result have changed. Where they changed the same words the first
// side's stay, and that is a conflict. Text through which elements have moved
// is left as the result has it.
func Merge(result *treemerge.Result, base *xmlfile.Node, first, second *treediff.Matching) {
	m := merger{result: result, sides: [2]*treediff.Matching{first, second}, redone: map[*xmlfile.Node]bool{}}
	for b := base; b != nil; {
		versions := [2]*xmlfile.Node{first.New[b], second.New[b]}
		if versions[0] == nil || versions[1] == nil || !hasText(b) && !hasText(versions[0]) && !hasText(versions[1]) {
			b = b.Following(base)
			continue
		}
		if !sameInside(b, versions[0]) && !sameInside(b, versions[1]) && result.Node(b) != nil {
			m.passage(b, versions)
		}
		b = b.Skip(base)
	}
	result.Conflicts = slices.DeleteFunc(result.Conflicts, m.settled)
	result.Conflicts = append(result.Conflicts, m.conflicts...)
}

func sameInside(a, b *xmlfile.Node) bool {
	return xmlfile.Equal(a, b, func(x, y *xmlfile.Node) bool { return x == a || xmlfile.SameContent(x, y) })
}

type merger struct {
	result    *treemerge.Result
	sides     [2]*treediff.Matching
	positions xmlfile.Positions
	conflicts []treemerge.Conflict
	// redone has the result's nodes whose content was merged again: true if their place was too.
	redone map[*xmlfile.Node]bool
}

// settled reports whether a conflict is about what has been merged again.
func (m *merger) settled(c treemerge.Conflict) bool {
	placed, redone := m.redone[c.Node]
	switch {
	case !redone, c.Kind == treemerge.Attribute, c.Kind == treemerge.DuplicateID:
		return false
	case c.Kind == treemerge.Text:
		return c.Node.Kind == tree.KindText || c.Node.Kind == tree.KindElement
	}
	return placed
}

// passage merges the content of an element.
func (m *merger) passage(b *xmlfile.Node, versions [2]*xmlfile.Node) {
	within := map[*xmlfile.Node]bool{}
	for n := range b.All() {
		within[n] = true
	}
	base := tokensOf(b, nil)
	var edits [2][]edit
	for s, side := range m.sides {
		if !m.selfContained(b, versions[s], s, within) {
			return
		}
		edits[s] = editsOf(base, tokensOf(versions[s], side.Old))
	}
	if m.losesNode(base, edits) {
		return
	}
	agreed, clashes := compatibleEdits(edits)
	merged := applyEdits(base, edits[0], agreed)
	if !balanced(merged) { // as when two new elements overlap
		for _, e := range agreed {
			if e.hasMarkup(base) {
				clashes = append(clashes, e)
			}
		}
		merged = applyEdits(base, edits[0], slices.DeleteFunc(agreed, func(e edit) bool { return e.hasMarkup(base) }))
	}
	if !balanced(merged) {
		return
	}
	out := m.result.Node(b)
	if len(clashes) > 0 {
		m.conflicts = append(m.conflicts, treemerge.Conflict{
			Kind: treemerge.Text, Node: out, Path: m.positions.Describe(out),
			Values: [2]string{inside(versions[0]), inside(versions[1])},
		})
	}
	m.rebuild(out, merged)
}

// selfContained reports whether a side has moved no node into an element or out of it.
func (m *merger) selfContained(b, version *xmlfile.Node, s int, within map[*xmlfile.Node]bool) bool {
	stayed := 0
	for n := range version.All() {
		old := m.sides[s].Old[n]
		if old == nil || n.Kind == tree.KindText {
			continue
		}
		if !within[old] {
			return false
		}
		stayed++
	}
	for n := range b.All() {
		if n.Kind != tree.KindText && m.sides[s].New[n] != nil {
			stayed--
		}
	}
	return stayed == 0
}

// losesNode reports whether edits take out a node that a side has changed, or
// that has moved and is more than a tag around words. Tokens would lose track of it.
func (m *merger) losesNode(base []token, edits [2][]edit) bool {
	for s := range edits {
		for _, e := range edits[s] {
			for _, t := range base[e.start:e.end] {
				if t.node == nil {
					continue
				}
				own, others := m.sides[s].New[t.node], m.sides[1-s].New[t.node]
				moved := own != nil && (t.node.First != t.node.Last || !t.node.First.Is(tree.KindText) || own.IDAttr() != "")
				if moved || changed(t.node, own) || changed(t.node, others) {
					return true
				}
			}
		}
	}
	return false
}

func changed(b, version *xmlfile.Node) bool {
	return version != nil && !xmlfile.SameContent(b, version)
}

// rebuild gives an element of the result other content. It uses the nodes that
// the result has, since their attributes are merged.
func (m *merger) rebuild(out *xmlfile.Node, tokens []token) {
	free := map[*xmlfile.Node]bool{}
	for _, n := range slices.Collect(out.All()) {
		m.redone[n] = n != out
		if n != out {
			free[n] = true
			n.Remove()
		}
	}
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			out.Append(&xmlfile.Node{Kind: tree.KindText, Text: text.String()})
			text.Reset()
		}
	}
	for _, t := range tokens {
		if t.node == nil {
			text.WriteString(t.key)
			continue
		}
		flush()
		if t.closes() {
			out = out.Parent
			continue
		}
		n := m.result.Node(t.node)
		if !free[n] {
			n = t.node.Shell()
		}
		delete(free, n)
		out.Append(n)
		if t.opens() {
			out = n
		}
	}
	flush()
}

// inside returns an element's content as XML.
func inside(n *xmlfile.Node) string {
	var b strings.Builder
	for c := range n.Children() {
		b.WriteString(xmlfile.Fragment(c, n.Bindings()...))
	}
	return b.String()
}
