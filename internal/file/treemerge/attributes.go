package treemerge

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// attributes merges an element's attributes. They have the first side's order,
// unless only the second changed that; what the other added follows what it follows there.
func (m *merger) attributes(e *entity) (out []xmlfile.Attr) {
	inBase := e.base.AttrLookup()
	in := [2]func(string) *xmlfile.Attr{e.side[0].AttrLookup(), e.side[1].AttrLookup()}
	add := func(name string) {
		if a, ok := m.attribute(e, inBase(name), in[0](name), in[1](name)); ok {
			out = append(out, a)
		}
	}
	s := 0
	if e.base != nil && reordersAttrs(e.base, e.side[1]) && !reordersAttrs(e.base, e.side[0]) {
		s = 1
	}
	var others map[string][]string // by the name before them, which both sides have
	after := ""
	for _, a := range e.side[1-s].Attrs {
		if in[s](a.Name) != nil {
			after = a.Name
			continue
		}
		if others == nil {
			others = map[string][]string{}
		}
		others[after] = append(others[after], a.Name)
	}
	out = make([]xmlfile.Attr, 0, len(e.side[s].Attrs)+len(others))
	waiting := others[""]
	for _, a := range e.side[s].Attrs {
		if in[1-s](a.Name) != nil {
			for _, name := range waiting {
				add(name)
			}
			waiting = others[a.Name]
		}
		add(a.Name)
	}
	for _, name := range waiting {
		add(name)
	}
	return out
}

// reordersAttrs reports whether n has the attributes of base in another order.
func reordersAttrs(base, n *xmlfile.Node) bool {
	inBase, rest := base.AttrLookup(), base.Attrs
	for _, a := range n.Attrs {
		if inBase(a.Name) == nil {
			continue
		}
		i := slices.IndexFunc(rest, func(b xmlfile.Attr) bool { return b.Name == a.Name })
		if i < 0 {
			return true
		}
		rest = rest[i+1:]
	}
	return false
}

// attribute merges one attribute, which any version may lack, and reports whether the result has it.
func (m *merger) attribute(e *entity, base, first, second *xmlfile.Attr) (xmlfile.Attr, bool) {
	same := func(a, b *xmlfile.Attr) bool { return a == b || a != nil && b != nil && a.Value == b.Value }
	a := cmp.Or(first, second)
	switch {
	case base != nil && second == nil && m.gainedUses(a, e, 0),
		base != nil && first == nil && m.gainedUses(a, e, 1):
	case same(second, base), same(second, first):
		a = first
	case same(first, base):
		a = second
	case first != nil && second != nil || !a.IsDeclaration():
		name := xmlfile.Qualified(a.Name, a.Prefix)
		// A value of several lines may be a list, which the line merge can join.
		c := Conflict{Kind: Attribute, Attr: a.Name, Path: "/@" + name, firm: base == nil}
		for s, version := range [...]*xmlfile.Attr{first, second} {
			c.Removed[s] = version == nil
			if version != nil {
				c.Values[s] = version.Value
			}
		}
		m.conflict(e, c)
	}
	switch {
	case a == nil:
		return xmlfile.Attr{}, false
	case base == nil || first == nil || second == nil:
		return *a, true
	}
	return a.WithMergedLayout(base, first, second), true
}
