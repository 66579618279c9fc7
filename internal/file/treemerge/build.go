package treemerge

import (
	"cmp"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// build makes the result's nodes.
func (m *merger) build() {
	top := m.all[0]
	top.out = m.content(top)
	m.Tree = top.out
	for stack := []*entity{top}; len(stack) > 0; {
		parent := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		m.children(parent, func(e *entity) {
			if e.alive && e.parent == parent {
				e.out = m.content(e)
				parent.out.Append(e.out)
				if e.out.Kind == tree.KindElement {
					stack = append(stack, e)
				}
			}
		})
	}
}

// children yields a parent's children in order, among others that have gone.
// The unmoved ones keep the base's order. What a side put there follows the
// node that it follows on that side, the first side's nodes first.
func (m *merger) children(parent *entity, yield func(*entity)) {
	var runs [2]map[*entity][]*entity // by the unmoved node before them
	for s, n := range parent.side {
		if n == nil {
			continue
		}
		var after *entity
		for c := range n.Children() {
			e := m.entities.Get(c)
			if !m.placed(e, s) {
				after = e
				continue
			}
			if runs[s] == nil {
				runs[s] = map[*entity][]*entity{}
			}
			runs[s][after] = append(runs[s][after], e)
		}
	}
	flush := func(after *entity) { interleave(runs[0][after], runs[1][after], yield) }
	flush(nil)
	if parent.base == nil {
		return
	}
	for c := range parent.base.Children() {
		e := m.entities.Get(c)
		if e.placedBy == unmoved {
			yield(e)
		}
		flush(e)
	}
	if runs[0] != nil && runs[1] != nil {
		m.findReplaced(parent)
	}
}

// interleave yields two runs, in order, keeping together what both have.
func interleave(first, second []*entity, yield func(*entity)) {
	var index map[*entity]int
	if len(first) > 0 && len(second) > 0 {
		index = make(map[*entity]int, len(second))
		for i, e := range second {
			index[e] = i
		}
	}
	done := 0
	upTo := func(end int) {
		for ; done < end; done++ {
			if second[done].placedBy == 1 {
				yield(second[done])
			}
		}
	}
	for _, e := range first {
		upTo(index[e])
		if e.placedBy == 0 {
			yield(e)
		}
	}
	upTo(len(second))
}

// content merges all of an entity but its children.
func (m *merger) content(e *entity) *xmlfile.Node {
	s, _ := e.present()
	if e.side[1-s] == nil {
		out := m.slab.SharingShell(e.side[s])
		out.HasID = out.HasID && s == 0
		return out
	}
	// The layout is the first side's, unless only the second touched the node.
	if e.base != nil && xmlfile.SameSource(e.base, e.side[0]) {
		s = 1
	}
	out := m.slab.SharingShell(e.side[s])
	out.ID, out.HasID = e.side[0].ID, e.side[0].HasID
	if e.base != nil && xmlfile.SameSource(e.base, e.side[1-s]) {
		return out
	}
	base := cmp.Or(e.base, &xmlfile.Node{})
	first, second := e.side[0], e.side[1]
	if name, ok := pick(base.Name, first.Name, second.Name); !ok {
		m.conflict(e, Conflict{Kind: Name, Values: [2]string{first.Name, second.Name}})
	} else if name != first.Name {
		out.Name, out.Prefix = name, second.Prefix
	}
	text, ok := pick(base.Text, first.Text, second.Text)
	if !ok && e.base != nil {
		text, ok = mergeText(out.Kind, base.Text, first.Text, second.Text)
	}
	if !ok && !e.blank() {
		m.conflict(e, Conflict{Kind: Text, Values: [2]string{first.Text, second.Text}})
	}
	if text != out.Text {
		out.Text, out.Source = text, xmlfile.Source{}
		if text == second.Text {
			out.Source = second.Source
		}
	}
	out.Attrs = m.attributes(e)
	return out
}

// pick merges one value. In a conflict it returns first and false.
func pick(base, first, second string) (string, bool) {
	if first == base {
		return second, true
	}
	return first, second == base || second == first
}

// attributes merges in the first side's order, then what only the second has.
func (m *merger) attributes(e *entity) (out []xmlfile.Attr) {
	inBase, inFirst, inSecond := e.base.AttrLookup(), e.side[0].AttrLookup(), e.side[1].AttrLookup()
	same := func(a, b *xmlfile.Attr) bool { return a == b || a != nil && b != nil && a.Value == b.Value }
	merge := func(first, second *xmlfile.Attr) {
		a := cmp.Or(first, second)
		switch base := inBase(a.Name); {
		case base != nil && second == nil && m.gainedUses(a, e, 0),
			base != nil && first == nil && m.gainedUses(a, e, 1):
		case same(second, base), same(second, first):
			a = first
		case same(first, base):
			a = second
		case first != nil && second != nil || !a.IsDeclaration():
			c := Conflict{Kind: Attribute, Attr: a.Name, Path: "/@" + xmlfile.Qualified(a.Name, a.Prefix)}
			for s, version := range [...]*xmlfile.Attr{first, second} {
				c.Removed[s] = version == nil
				if version != nil {
					c.Values[s] = version.Value
				}
			}
			m.conflict(e, c)
		}
		if a != nil {
			out = append(out, *a)
		}
	}
	for i := range e.side[0].Attrs {
		a := &e.side[0].Attrs[i]
		merge(a, inSecond(a.Name))
	}
	for i := range e.side[1].Attrs {
		if a := &e.side[1].Attrs[i]; inFirst(a.Name) == nil {
			merge(nil, a)
		}
	}
	return out
}
