package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/yrs"
)

// A Step is what one or more local transactions did.
type Step struct {
	added, deleted []yrs.Span
	shifts         []Shift
}

// Add appends a transaction to the step.
func (st *Step) Add(changes *yrs.Changes, log *Log) {
	st.added, st.deleted = append(st.added, changes.Added...), append(st.deleted, changes.Deleted...)
	for _, s := range log.Shifts {
		if n := len(st.shifts); n > 0 && st.shifts[n-1].Node == s.Node && st.shifts[n-1].To == s.From {
			st.shifts[n-1].To = s.To // a drag needs only its start and end
		} else {
			st.shifts = append(st.shifts, s)
		}
	}
}

// A History reverts steps. A tombstone cannot come back, so reverting writes
// new items; the history remembers which old ones they stand for, so that
// earlier steps still find what they wrote.
type History struct {
	copies redirects
	// places maps an item that showed a node to the mark that put the node back there.
	places map[yrs.Ref]yrs.Ref
}

type attribute struct {
	element yrs.Branch
	key     yrs.Key
}

// Revert takes back what still stands of a step, inside a transaction.
func (h *History) Revert(t *Tree, st *Step) error {
	st.added, st.deleted = yrs.Normalize(st.added), yrs.Normalize(st.deleted)
	overruled := h.takeAway(t, st)
	h.bringBack(t, yrs.Subtract(st.deleted, st.added), overruled)
	t.Resolve()
	for _, s := range slices.Backward(st.shifts) {
		if err := h.shiftBack(t, s); err != nil {
			return err
		}
	}
	return t.store.Err()
}

// takeAway deletes what a step wrote, and returns the attributes that someone else has written since.
func (h *History) takeAway(t *Tree, st *Step) (overruled map[attribute]bool) {
	s := t.store
	for _, written := range yrs.Subtract(st.added, st.deleted) {
		for r, part := range s.Items(written) {
			// What is inside a new node goes with it, and marks are never deleted.
			parent, b := s.Parent(r), s.BranchOf(r)
			if parent == t.meta || t.isMark(r) || t.WritesMarks(b) ||
				s.ItemOf(parent) != 0 && yrs.Covers(st.added, s.ID(s.ItemOf(parent))) {
				continue
			}
			for _, sp := range h.copies.follow(part) {
				s.Isolate(sp)
				for r := range s.Items(sp) {
					if key, isEntry := s.Key(r); isEntry && s.Deleted(r) {
						if overruled == nil {
							overruled = map[attribute]bool{}
						}
						overruled[attribute{s.Parent(r), key}] = true
					}
					s.Delete(r)
				}
			}
		}
	}
	return overruled
}

// bringBack copies the items that a step deleted to where they were.
func (h *History) bringBack(t *Tree, lost []yrs.Span, overruled map[attribute]bool) {
	s := t.store
	for _, sp := range lost {
		s.Isolate(sp)
	}
	c := copier{src: t, dst: t, revive: lost, copied: func(r yrs.Ref, to yrs.ID) {
		h.copies.add(s.ID(r), s.Len(r), to)
	}}
	for _, sp := range lost {
		for r := range s.Items(sp) {
			parent := s.Parent(r)
			if holder := s.ItemOf(parent); holder != 0 {
				if yrs.Covers(lost, s.ID(holder)) {
					continue // it comes back with its parent
				}
				holder = s.Find(h.copies.followID(s.ID(holder)))
				if parent = s.BranchOf(holder); s.Deleted(holder) {
					continue
				}
			}
			if key, isEntry := s.Key(r); isEntry {
				if s.Entry(parent, key) == 0 && !overruled[attribute{parent, key}] {
					c.copyEntry(r, parent)
				}
			} else if !t.isMark(r) {
				c.copy(r, parent, h.leftOf(s, r, parent))
			}
		}
	}
}

// leftOf returns the item that the copy of tombstone r follows in parent,
// which is r's own parent or a copy of it.
func (h *History) leftOf(s *yrs.Store, r yrs.Ref, parent yrs.Branch) yrs.Ref {
	if s.Parent(r) == parent {
		return s.Left(r)
	}
	for left := s.Left(r); left != 0; left = s.Left(left) {
		id := s.ID(left)
		for _, sp := range slices.Backward(h.copies.follow(yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + s.Len(left)})) {
			if last := (yrs.ID{Client: sp.Client, Clock: sp.End - 1}); s.Parent(s.Find(last)) == parent {
				s.Isolate(sp)
				return s.Find(last)
			}
		}
	}
	return 0
}

// shiftBack returns a node to its earlier place by a mark, if it is still where the step left it.
func (h *History) shiftBack(t *Tree, s Shift) error {
	for h.places[s.To] != 0 {
		s.To = h.places[s.To]
	}
	if !t.WritesMarks(s.Node) || s.To == 0 || t.ShownAt(s.Node) != s.To {
		return nil
	}
	parent, left := t.store.Parent(s.From), t.store.Left(s.From)
	switch {
	case s.From == 0 && t.Parent(s.Node) == t.removed:
		return nil
	case s.From == 0 || parent == t.removed:
		parent, left = t.removed, t.store.Last(t.removed)
	case t.store.Deleted(s.From) || !t.CanPlace(s.Node, parent):
		return nil
	}
	err := t.place(s.Node, parent, left)
	if s.From != 0 {
		if h.places == nil {
			h.places = map[yrs.Ref]yrs.Ref{}
		}
		h.places[s.From] = t.ShownAt(s.Node)
	}
	return err
}
