package treemerge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Twins are equal nodes, of which each side has added one. They may be one thing, as a dependency
// is, or two, as a step of a procedure is. Where the files do not tell, that is a conflict.

// isThing reports whether twins like n are one, wherever in their list they stand.
func (m *merger) isThing(n *xmlfile.Node) bool {
	identity, sure := m.identity(n)
	switch {
	case n.IDAttr() != "" || m.schema.Label(n) != 0:
		return true
	case identity == 0:
		return false
	case m.schema.Name(n) != 0: // unless the name is all, and a mere word such as "separator"
		return n.First != nil || len(n.Attrs) > 1 || strings.ContainsFunc(n.Attrs[0].Value, func(r rune) bool { return !unicode.IsLower(r) })
	case m.schema.Key(n) != 0:
		return n.First != n.Last
	}
	return sure && len(n.Attrs) == 0
}

// companion returns a neighbour of n that only its side has added, or nil.
func (m *merger) companion(n *xmlfile.Node) *xmlfile.Node {
	for _, next := range [...]*xmlfile.Node{neighbour(n, false), neighbour(n, true)} {
		if e := m.entities.Get(next); e != nil && e.base == nil && (e.side[0] == nil || e.side[1] == nil) {
			return next
		}
	}
	return nil
}

// repeats reports whether twins in different places are surely two: they hold
// words, a number or the like, which names nothing; or each belongs to another kind of node beside it.
func (m *merger) repeats(a, b *xmlfile.Node) bool {
	if !xmlfile.Equal(a, b, xmlfile.SameContent) {
		return false
	}
	belongs := func(n *xmlfile.Node) bool {
		other := m.companion(n)
		return other.Is(tree.KindElement) && other.Name != n.Name
	}
	var value strings.Builder
	for c := range a.All() {
		value.WriteString(c.Text)
		for i := range c.Attrs {
			value.WriteString(c.Attrs[i].Value)
		}
	}
	return !treediff.CouldName(strings.TrimSpace(value.String())) || belongs(a) && belongs(b) || len(a.Attrs) > 1 && m.schema.Key(a) == 0
}

// findTangles reports twins in one place, if each side put them among additions of its own. As
// one node they would tear those runs apart, which only a named thing under no heading survives.
func (m *merger) findTangles() {
	for _, e := range m.all[1:] {
		if !m.shares || e.base != nil || e.side[0] == nil || e.side[1] == nil || e.parent.base == nil || !e.out.Is(tree.KindElement) {
			continue
		}
		beside := [2]*xmlfile.Node{m.companion(e.side[0]), m.companion(e.side[1])}
		if beside[0] == nil || beside[1] == nil || m.isThing(e.side[0]) && !m.underHeading(e.side[0]) && !m.underHeading(e.side[1]) {
			continue
		}
		m.conflict(e, Conflict{Kind: Duplicate, nodes: beside, firm: true})
	}
}

// underHeading reports whether the additions that n stands among start with a comment of its side alone.
func (m *merger) underHeading(n *xmlfile.Node) bool {
	const near = 64
	for seen := 0; n != nil && m.entities.Get(n).base == nil && seen < near; seen++ {
		if n.Kind == tree.KindComment && slices.Contains(m.entities.Get(n).side[:], nil) {
			return true
		}
		n = neighbour(n, false)
	}
	return false
}
