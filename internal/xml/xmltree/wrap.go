package xmltree

import (
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// Wrap puts the units [from, to) of a text node's list into a new element, which it returns.
//
// Characters cannot pass from one list to another, so some are copied and deleted. An inline
// text keeps all that is outside the range. Any other keeps the longest part that can stay in it.
func (t *Tree) Wrap(text yrs.Branch, from, to uint32, tag string) (yrs.Branch, error) {
	s, whole, parent := t.store, t.Stretch(text), t.Parent(text)
	from, to = t.boundary(whole.List, from), t.boundary(whole.List, to)
	before := yrs.Stretch{List: whole.List, From: whole.From, To: from}
	inside := yrs.Stretch{List: whole.List, From: from, To: to}
	after := yrs.Stretch{List: whole.List, From: to, To: whole.To}
	if t.IsInline(text) {
		element := t.insertElement(parent, s.Gap(parent, to), tag)
		t.copyText(inside, element, 0, t.WritesInline(element))
		t.deleteText(inside)
		return element, s.Err()
	}

	// A text can move only by a placement, or whole.
	kept := before
	if size(after) > size(kept) {
		kept = after
	}
	if size(inside) > size(kept) && (t.WritesPlacements(text) || inside == whole) {
		kept = inside
	}
	left := t.ShownAt(text)
	if kept != before {
		left = t.copyText(before, parent, s.Left(left), false)
	}
	element := t.insertElement(parent, left, tag)
	if kept != inside {
		t.copyText(inside, element, 0, false)
	}
	if kept != after {
		t.copyText(after, parent, s.ItemOf(element), false)
	}
	t.deleteText(yrs.Stretch{List: text, From: kept.To, To: whole.To})
	t.deleteText(yrs.Stretch{List: text, To: kept.From})
	if kept != inside || size(kept) == 0 || s.Err() != nil {
		return element, s.Err()
	}
	_, err := t.Move(text, element, 0)
	return element, err
}

func size(st yrs.Stretch) uint32 { return st.To - st.From }

// boundary makes an item end at an offset, or after the surrogate pair that is there, and returns where.
func (t *Tree) boundary(list yrs.Branch, offset uint32) uint32 {
	if r := t.store.Gap(list, offset); r != 0 {
		return t.store.Rank(r) + t.store.Len(r)
	}
	return 0
}

func (t *Tree) insertElement(parent yrs.Branch, left yrs.Ref, tag string) yrs.Branch {
	b := t.Build(parent, left)
	b.Element(tag, nil)
	return b.parent
}

// copyText copies a stretch, unless it is empty, to a new text node after the item
// left, and returns the item that is then last. An inline copy needs an empty parent.
func (t *Tree) copyText(st yrs.Stretch, parent yrs.Branch, left yrs.Ref, inline bool) yrs.Ref {
	if size(st) == 0 || t.store.Err() != nil {
		return left
	}
	b := t.Build(parent, left)
	if !inline {
		b.open(yrs.TypeXMLText, nil)
	}
	history.CopyText(t.store, st, b.parent)
	return b.First
}

func (t *Tree) deleteText(st yrs.Stretch) {
	if size(st) > 0 {
		t.store.DeleteText(st.List, st.From, st.To)
		t.Resolve()
	}
}
