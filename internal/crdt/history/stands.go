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
	twin := rv.rewriting(r)
	if !s.Deleted(twin) && s.ID(twin).Client != s.NextID().Client && rv.twins(r, twin, written) {
		rv.copies.add(redirect{s.ID(r), s.ID(twin), s.Len(r)})
	}
}

// rewriting returns the latest item in a chain of those that were each written directly before the last, from a tombstone on.
func (rv *reversal) rewriting(r yrs.Ref) yrs.Ref {
	s := rv.s
	for s.Deleted(r) && s.Left(r) != 0 && s.WrittenBefore(s.Left(r), r) {
		r = s.Left(r)
	}
	return r
}

// heirOf returns the copy with which someone else's undo has brought back a deleted type, or zero. That stands
// in its place, and has keys, each with the last value of the deleted one.
func (rv *reversal) heirOf(b yrs.Branch) yrs.Branch {
	s := rv.s
	dead := rv.latest(s.ItemOf(b))
	heir := rv.rewriting(dead)
	if key, isEntry := s.Key(dead); isEntry {
		heir = s.Winner(s.Parent(dead), key)
	}
	if s.Deleted(heir) || s.Kind(heir) != yrs.KindType || !bytes.Equal(s.Content(heir), s.Content(dead)) || len(s.Entries(s.BranchOf(heir))) == 0 {
		return 0
	}
	for i, r := range s.Entries(s.BranchOf(heir)) {
		first, last := s.FirstWrite(r), s.Winner(s.BranchOf(dead), s.EntryKeys(s.BranchOf(heir))[i])
		copied := s.ID(first).Client == s.ID(heir).Client // and not added by a third since
		if copied && (s.Kind(first) != s.Kind(last) || !bytes.Equal(s.LastContent(first), s.LastContent(last))) {
			return 0
		}
	}
	return s.BranchOf(heir)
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
