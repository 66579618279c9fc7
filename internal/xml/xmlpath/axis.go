package xmlpath

import (
	"cmp"
	"iter"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

type axis uint8

// Those from parent on run against document order.
const (
	self axis = iota
	attribute
	child
	descendant
	descendantOrSelf
	followingSibling
	following
	parent
	ancestor
	ancestorOrSelf
	precedingSibling
	preceding
)

var axisNames = []string{
	"self", "attribute", "child", "descendant", "descendant-or-self", "following-sibling", "following",
	"parent", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding",
}

// along yields the nodes of an axis, the nearest first.
func (d *document) along(a axis, from Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if (a == self || a == descendantOrSelf || a == ancestorOrSelf) && !yield(from) {
			return
		}
		if a == attribute && d.principal(from, false) {
			for key := range d.t.Attrs(from.Branch) {
				d.spend(1)
				if !yield(Node{from.Branch, d.t.Store().Entry(from.Branch, key)}) {
					return
				}
			}
		}
		above := d.parent(from.Branch) // the next ancestor, which does not precede
		for b := d.first(a, from); b != 0; b = d.after(a, b, from.Branch) {
			d.spend(1)
			if a == preceding && b == above {
				above = d.parent(b)
			} else if d.exists(b) && !yield(Node{Branch: b}) {
				return
			}
		}
	}
}

// first returns the first node of an axis, apart from its start and attributes.
func (d *document) first(a axis, from Node) yrs.Branch {
	b := from.Branch
	switch {
	case from.Attr != 0 && (a == parent || a == ancestor || a == ancestorOrSelf):
		return b
	case from.Attr != 0 && a != following && a != preceding:
		return 0
	case a == parent:
		return d.parent(b)
	case a == child && d.isParent(b):
		return d.t.FirstChild(b)
	case a == child:
		return 0
	case a == following && from.Attr == 0:
		return d.t.Next(b, d.root, false)
	}
	return d.after(a, b, b)
}

// after returns the node after b on the axis from start.
func (d *document) after(a axis, b, start yrs.Branch) yrs.Branch {
	switch {
	case a == descendant || a == descendantOrSelf:
		return d.t.Next(b, start, d.isParent(b))
	case a == following:
		return d.t.Next(b, d.root, d.isParent(b))
	case b == d.root:
	case a == child || a == followingSibling:
		return d.t.NextSibling(b)
	case a == ancestor || a == ancestorOrSelf:
		return d.t.Parent(b)
	case a == precedingSibling:
		return d.before(d.t.Store().Left(d.t.ShownAt(b)))
	case a == preceding:
		last := d.t.Parent(b)
		for b = d.after(precedingSibling, b, b); b != 0; b = d.lastChild(b) {
			last = b
		}
		return last
	}
	return 0
}

func (d *document) isParent(b yrs.Branch) bool {
	return d.t.Kind(b) == xmltree.Element || d.t.Kind(b) == xmltree.Top
}

func (d *document) parent(b yrs.Branch) yrs.Branch {
	if b == d.root {
		return 0
	}
	return d.t.Parent(b)
}

func (d *document) lastChild(b yrs.Branch) yrs.Branch {
	if !d.isParent(b) {
		return 0
	}
	return d.before(d.t.Store().Last(b))
}

// before returns the child that the last shown item up to r belongs to.
func (d *document) before(r yrs.Ref) yrs.Branch {
	s := d.t.Store()
	for r != 0 && !s.Shown(r) {
		d.spend(1)
		r = s.Left(r)
	}
	return d.t.NodeAround(r)
}

// sorted returns nodes in document order, each once. It walks the part of
// the tree that leads to them, so its cost does not depend on the rest.
func (d *document) sorted(nodes []Node) []Node {
	if len(nodes) < 2 {
		return nodes
	}
	type ranked struct {
		b    yrs.Branch
		rank uint32
	}
	wanted, hasAttrs := make(map[Node]bool, len(nodes)), map[yrs.Branch]bool{}
	entered, below := map[yrs.Branch]bool{d.root: true}, map[yrs.Branch][]ranked{}
	for _, n := range nodes {
		wanted[n] = true
		if n.Attr != 0 {
			hasAttrs[n.Branch] = true
		}
		for b := n.Branch; !entered[b]; b = d.t.Parent(b) {
			d.spend(sortWork)
			entered[b] = true
			below[d.t.Parent(b)] = append(below[d.t.Parent(b)], ranked{b, d.t.Store().Rank(d.t.ShownAt(b))})
		}
	}
	out := make([]Node, 0, len(wanted))
	for stack := []ranked{{b: d.root}}; len(stack) > 0; {
		n := Node{Branch: stack[len(stack)-1].b}
		slices.SortFunc(below[n.Branch], func(a, b ranked) int { return cmp.Compare(b.rank, a.rank) })
		stack = append(stack[:len(stack)-1], below[n.Branch]...)
		if wanted[n] {
			out = append(out, n)
		}
		if !hasAttrs[n.Branch] {
			continue
		}
		for attr := range d.along(attribute, n) {
			if wanted[attr] {
				out = append(out, attr)
			}
		}
	}
	return out
}
