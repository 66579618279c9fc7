package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// layout keeps the store's callbacks out of Tree's methods.
type layout Tree

func (l *layout) Reserve(n int) {
	if n > cap(l.nodes)-len(l.nodes) {
		l.nodes = slices.Grow(l.nodes, max(n+n/64, len(l.nodes))) // append would copy a large one far more often
	}
}

func (l *layout) Added(b yrs.Branch, usual bool) bool {
	t := (*Tree)(l)
	s := t.store
	l.Reserve(1)
	t.nodes = append(t.nodes, node{})
	n, r := &t.nodes[b], s.ItemOf(b)
	if r == 0 {
		n.kind = Top
		return false
	}
	n.parent = s.Parent(r)
	parent := &t.nodes[n.parent]
	parent.flags |= flagParent
	_, isEntry := s.Key(r)
	class := ClassOf(s.Type(b), s.Name(b))
	n.kind = class.Kind
	if n.kind == None {
		return t.addedOther(b, class, isEntry) && usual
	}
	if n.kind >= Comment || n.kind == Element && parent.flags&flagInMain != 0 {
		s.Restrict(b, n.kind == Element)
	}
	if isEntry || parent.parent != 0 && !holds(parent.kind, n.kind) {
		return usual
	}
	t.buried = t.buried || parent.parent != 0 && parent.flags&flagChild == 0
	n.flags, n.shown = flagChild|parent.flags&flagInMain, r
	if parent.kind == Element {
		n.flags |= flagPlaceable
		t.claimPlacements(b)
	}
	return true
}

// addedOther notes a type that is no child in any list, and reports whether it may be shown as a value.
func (t *Tree) addedOther(b yrs.Branch, class Class, isEntry bool) bool {
	n := &t.nodes[b]
	parent := t.nodes[n.parent]
	switch typ := t.store.Type(b); {
	case typ == yrs.TypeText:
		n.kind = Text
	case typ == yrs.TypeXMLFragment:
		n.kind = Top
	case class.Hidden && !isEntry && (parent.kind != None && parent.kind != Text || parent.parent == 0):
		n.flags = flagHidden
		if parent.kind == Element || n.parent == t.removed {
			t.buried = t.buried || parent.parent != 0 && parent.flags&flagChild == 0
			t.addPlacement(b, t.store.Name(b))
		}
		return false
	}
	return true
}

func (l *layout) Toggled(b yrs.Branch) {
	t := (*Tree)(l)
	if int(b) >= len(t.nodes) { // being rolled back
		return
	}
	n := &t.nodes[b]
	n.flags ^= flagDeleted
	if n.flags&flagPlacement != 0 {
		t.placements.At(n.placement).deleted = n.flags&flagDeleted != 0
		t.invalidate(n.placement)
		b = t.placements.At(n.placement).node
	} else if n.firstPlacement() != 0 {
		t.invalidate(n.firstPlacement())
	}
	if t.nodes[b].flags&flagChild != 0 {
		t.touch(b)
	}
}

func (l *layout) Governs(b yrs.Branch) (yrs.Ref, bool) {
	if int(b) >= len(l.nodes) { // being rolled back
		return 0, true
	}
	n := &l.nodes[b]
	return n.shown, n.flags&(flagChild|flagHidden) != 0
}

func (l *layout) StandsFor(b yrs.Branch) yrs.Branch {
	if n := &l.nodes[b]; n.flags&flagPlacement != 0 {
		return n.placed()
	}
	return b
}
