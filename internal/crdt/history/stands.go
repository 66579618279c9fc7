package history

import (
	"bytes"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// What someone else has changed and then changed back still stands, though in other items.

// standsAt reports whether a type is shown at an item, or with nothing between itself and the item.
func (rv *reversal) standsAt(b yrs.Branch, r yrs.Ref) bool {
	s, now := rv.s, rv.s.PlaceOf(b)
	switch {
	case r == 0 || now == 0 || s.Parent(now) != s.Parent(r):
		return false
	case now == r || s.Private(s.Parent(r)): // there is no order among the removed
		return true
	}
	return s.Rank(r)-s.Rank(now) <= 1
}

// rewrites reports whether the live write now gives a key the value of an earlier one again, having seen it.
func (rv *reversal) rewrites(now, earlier yrs.Ref) bool {
	if !rv.s.SameValue(now, earlier) && !rv.twins(earlier, now, rv.written) {
		return false
	}
	for now != 0 && now != earlier {
		now = rv.s.Origin(now)
	}
	return now != 0
}

// adopt lets the copy that someone else's undo has put directly before a tombstone of a list stand for it.
// Written is what the tombstone held when it was written.
func (rv *reversal) adopt(r yrs.Ref, written []yrs.Span) {
	s := rv.s
	if !s.Deleted(r) || rv.copies.any(s.Span(r)) {
		return
	}
	twin := r
	for s.Deleted(twin) && s.Left(twin) != 0 && s.WrittenBefore(s.Left(twin), twin) {
		twin = s.Left(twin)
	}
	if !s.Deleted(twin) && s.ID(twin).Client != s.NextID().Client && rv.twins(r, twin, written) {
		rv.copies.add(redirect{s.ID(r), s.ID(twin), s.Len(r)})
	}
}

// twins reports whether a live item holds just what a dead one did when only the given clocks were written.
func (rv *reversal) twins(dead, live yrs.Ref, written []yrs.Span) bool {
	s := rv.s
	if s.Kind(dead) != s.Kind(live) || !bytes.Equal(s.Content(dead), s.Content(live)) {
		return false
	}
	if s.Kind(dead) != yrs.KindType {
		return true
	}
	afresh := func(r yrs.Ref, revive []yrs.Span) []byte {
		c := copier{src: s, dst: yrs.NewStore(), order: bytes.Compare, revive: revive}
		c.dst.BeginGenesis()
		c.copy(r, c.dst.Root(""), 0)
		c.dst.End()
		return c.dst.Diff(nil)
	}
	if !yrs.Covers(written, s.ID(dead)) || !bytes.Equal(afresh(dead, written), afresh(live, nil)) {
		return false
	}
	if rv.adopted == nil {
		rv.adopted = map[yrs.Branch]bool{}
	}
	rv.adopted[s.BranchOf(live)] = true
	return true
}
