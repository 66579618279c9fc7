package treemerge

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// findRivals reports two additions to one parent that have no key in common, and yet seem two versions
// of one thing: they bear one name under different tags or wrappers, or they fill one slot.
func (m *merger) findRivals(brought [2][]*entity) {
	type claim struct {
		parent, after *entity
		name          string
	}
	claims, unique := map[claim]*entity{}, map[*entity]bool{}
	for s, list := range brought {
		for _, e := range list {
			n := e.side[s]
			if e.base != nil || e.parent.base == nil || e.parent.side[1-s] == nil || n.IDAttr() != "" {
				continue
			}
			byName, bySlot := claim{parent: e.parent, name: " " + treediff.GivenName(n)}, claim{e.parent, m.landmark[n], n.Name}
			if s == 0 {
				claims[byName], claims[bySlot] = e, e
				continue
			}
			rival := claims[byName]
			if rival == nil || byName.name == " " || !m.namesAreUnique(e.parent, unique) {
				rival = claims[bySlot]
				if rival != nil && !m.fillsSlot(rival.side[0], n) {
					rival = nil
				}
			}
			if rival != nil && m.found[rival] == nil && !xmlfile.Equal(rival.side[0], n, xmlfile.SameContent) {
				m.conflict(rival, Conflict{Kind: Duplicate, nodes: [2]*xmlfile.Node{rival.side[0], n}, firm: true})
			}
		}
	}
}

// namesAreUnique reports whether no version gives two children of a parent one name.
func (m *merger) namesAreUnique(parent *entity, known map[*entity]bool) bool {
	if unique, ok := known[parent]; ok {
		return unique
	}
	known[parent] = true
	for _, version := range parent.versions() {
		seen := map[string]bool{}
		for c := range version.Children() {
			name := treediff.GivenName(c)
			known[parent] = known[parent] && !seen[name]
			seen[name] = name != ""
		}
	}
	return known[parent]
}

// fillsSlot reports whether only one of two like elements can stand in the place where both were added.
func (m *merger) fillsSlot(a, b *xmlfile.Node) bool {
	if m.schema.IsUnnamed(a) && m.schema.Mark(a) == m.schema.Mark(b) && nearlyEqual(a, b) {
		return true
	}
	if len(a.Attrs) == 0 || !xmlfile.SameAttrs(a, b) || !a.First.Is(tree.KindElement) {
		return m.schema.MayBeOnce(a)
	}
	// Attributes that tell all the others apart are an address, as a row and a column are.
	var others []*xmlfile.Node
	const enough = 64
	for c := a.Parent.First; c != nil && len(others) < enough; c = c.Next {
		if c.Name == a.Name && slices.ContainsFunc(others, func(other *xmlfile.Node) bool { return xmlfile.SameAttrs(c, other) }) {
			return false
		} else if c.Name == a.Name {
			others = append(others, c)
		}
	}
	return len(others) > 2
}

// nearlyEqual reports whether two elements of several values or words have three quarters of them in common.
func nearlyEqual(a, b *xmlfile.Node) bool {
	if a.First == nil {
		return false
	}
	x, y := values(a), values(b)
	return len(x) > 3 && 4*countShared(x, y) >= 3*max(len(x), len(y))
}

// findConverged reports an element that one side added, beside one that the other edited into its equal.
func (m *merger) findConverged() {
	for _, e := range m.all[1:] {
		s, _ := e.present()
		if e.base != nil || e.side[1-s] != nil || !e.out.Is(tree.KindElement) || e.parent.base == nil || e.out.First == nil {
			continue
		}
		for _, forward := range [...]bool{false, true} {
			other := m.entities.Get(neighbour(e.out, forward))
			if other != nil && other.base != nil && other.side[s] != nil && m.found[e] == nil &&
				xmlfile.Equal(e.out, other.out, xmlfile.SameContent) && !xmlfile.Equal(e.side[s], other.side[s], xmlfile.SameContent) {
				c := Conflict{Kind: Duplicate, firm: true}
				c.nodes[s], c.nodes[1-s] = e.side[s], other.side[1-s]
				m.conflict(e, c)
			}
		}
	}
}
