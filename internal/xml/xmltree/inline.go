package xmltree

import (
	"unique"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// Yjs 14 puts characters directly into an element's list. Each longest stretch
// of a list that holds no child reads as a text node of its own, an inline text.
// It has no branch: it is named by its first shown item, with this bit set.
const inlineBit = 1 << 31

// The handle of an inline text outlasts typing. It has the ID of what stands before it, with one of these in the client.
const (
	afterItem = 1 << 62 // the item that shows the child before it
	firstIn   = 1 << 63 // its parent, of which it is the first child
)

// IsInline reports whether b is an inline text. Only the tree can read one: the store does not know it.
func (t *Tree) IsInline(b yrs.Branch) bool { return b >= inlineBit }

// Mixed reports whether a list has held more than children. Those are then counted one by one.
func (t *Tree) Mixed(b yrs.Branch) bool {
	return t.store.Holds(b)&(yrs.HoldsText|yrs.HoldsValues|yrs.HoldsTypes) != 0
}

// ShowsChild reports whether an item is of the kind that shows a child, and so ends an inline text.
func (t *Tree) ShowsChild(r yrs.Ref) bool {
	return t.nodes[t.store.BranchOf(r)].flags&(flagChild|flagPlacement) != 0
}

// lastItem returns the last item that shows a node.
func (t *Tree) lastItem(b yrs.Branch) yrs.Ref {
	s, last := t.store, t.ShownAt(b)
	for r := last; t.IsInline(b) && r != 0 && !t.ShowsChild(r); r = s.NextShown(s.Right(r)) {
		last = r
	}
	return last
}

// anchorOf returns the item that shows the child before an inline text, or zero.
func (t *Tree) anchorOf(b yrs.Branch) yrs.Ref {
	s, r := t.store, yrs.Ref(b-inlineBit)
	for r != 0 && (!s.Shown(r) || !t.ShowsChild(r)) {
		r = s.Left(r)
	}
	return r
}

// InlineHandle returns the handle of the inline text that follows an item of parent, or starts it.
func (t *Tree) InlineHandle(parent yrs.Branch, anchor yrs.Ref) Handle {
	s, h := t.store, Handle{client: firstIn, kind: Text}
	switch {
	case anchor != 0:
		h.client, h.clock = s.ID(anchor).Client|afterItem, s.ID(anchor).Clock
	case s.ItemOf(parent) != 0:
		h.client, h.clock = s.BranchID(parent).Client|firstIn, s.BranchID(parent).Clock
	case parent == t.top:
		h.client |= afterItem
	default:
		h.root = unique.Make(string(s.Name(parent)))
	}
	return h
}

// Spot returns the list and the offset at which the inline text of a handle starts,
// also while it is empty. The list is zero for any other handle, and if its anchor is gone.
func (t *Tree) Spot(h Handle) (list yrs.Branch, offset uint32) {
	s := t.store
	r := s.Find(yrs.ID{Client: h.client &^ (afterItem | firstIn), Clock: h.clock})
	switch {
	case h.client <= yrs.MaxClient:
	case h.root != unique.Handle[string]{}:
		list = s.FindRoot(h.RootName())
	case h.client == afterItem|firstIn:
		list = t.top
	case h.client&firstIn != 0:
		list = s.BranchOf(r)
	case s.Shown(r) && t.ShowsChild(r):
		list, offset = s.Parent(r), s.Rank(r)+1
	}
	if kind := t.nodes[list].kind; kind != Element && kind != Top || !t.Mixed(list) {
		return 0, 0
	}
	return list, offset
}

func (t *Tree) findInline(h Handle) yrs.Branch {
	list, offset := t.Spot(h)
	if offset == t.store.Count(list) {
		return 0
	}
	if r, _ := t.store.Seek(list, offset); !t.ShowsChild(r) {
		return inlineBit + yrs.Branch(r)
	}
	return 0
}

// Stretch returns the units of a text, or all of another type's list.
func (t *Tree) Stretch(b yrs.Branch) yrs.Stretch {
	s := t.store
	if !t.IsInline(b) {
		return s.Whole(b)
	}
	last := t.lastItem(b)
	if last == 0 {
		return yrs.Stretch{}
	}
	return yrs.Stretch{List: s.Parent(last), From: s.Rank(t.ShownAt(b)), To: s.Rank(last) + s.Len(last)}
}

// NodeAround returns the node that a shown item shows, or is a part of.
func (t *Tree) NodeAround(r yrs.Ref) yrs.Branch {
	b := t.NodeAt(r)
	if t.IsInline(b) {
		return t.Find(t.Handle(b))
	}
	return b
}

// childBefore counts the children of a mixed list up to an index or a node, whichever comes first.
func (t *Tree) childBefore(parent yrs.Branch, index int, stop yrs.Branch) (b yrs.Branch, i int) {
	for b = t.FirstChild(parent); b != 0 && b != stop && i != index; i++ {
		b = t.NextSibling(b)
	}
	return b, i
}
