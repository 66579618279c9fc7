package history

import (
	"bytes"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A restorer edits a store until it looks like an earlier version of itself.
type restorer struct {
	copier
	layout Layout
	// pairs lists the types that both stores show, parents first.
	pairs []pair
	// wanted tells, for each older type, whether it is to stay.
	wanted []bool
}

type pair struct{ past, now yrs.Branch }

// Restore makes every root of a store look as it does in past, an earlier version of it, inside a transaction.
func Restore(s *yrs.Store, layout Layout, log *Log, past *yrs.Store) error {
	rs := restorer{copier: copier{src: past, dst: s, log: log}, layout: layout, wanted: make([]bool, s.NumBranches())}
	rs.pairs = make([]pair, 0, past.NumBranches())
	for _, name := range s.Roots() {
		if root := s.Root(name); !s.Private(root) {
			rs.pairs = append(rs.pairs, pair{past.Root(name), root})
		}
	}
	for i := 0; i < len(rs.pairs); i++ {
		rs.keys(rs.pairs[i])
		if err := rs.list(rs.pairs[i]); err != nil {
			return err
		}
	}
	// Remove last: until now a wanted type may have been inside an unwanted one.
	for _, p := range rs.pairs {
		for r := s.First(p.now); r != 0; r = s.Right(r) {
			if b := s.TypeAt(r); s.Shown(r) && b != 0 && int(b) < len(rs.wanted) && !rs.wanted[b] {
				if err := layout.Remove(b); err != nil {
					return err
				}
			}
		}
	}
	return s.Err()
}

func (rs *restorer) list(p pair) error {
	past, s := rs.src, rs.dst
	if rs.sameText(p) {
		return nil
	}
	rs.deleteNewUnits(p)
	// The tombstones here still have their content, and are cut as the present needs.
	own := copier{src: s, dst: s}
	var left yrs.Ref
	for old := past.First(p.past); old != 0; old = past.Right(old) {
		switch {
		case !past.Counts(old):
		case past.Kind(old) == yrs.KindType:
			var err error
			left, err = rs.child(old, p.now, left)
			if err != nil {
				return err
			}
		default:
			for r := range s.Items(past.Span(old)) {
				if s.Deleted(r) {
					left = own.copy(r, p.now, left)
				} else {
					left = r
				}
			}
		}
	}
	return nil
}

// child puts the type that an item of the past shows into parent after the item left, and returns where it stands.
func (rs *restorer) child(shownAt yrs.Ref, parent yrs.Branch, left yrs.Ref) (yrs.Ref, error) {
	past, s := rs.src, rs.dst
	old := past.TypeAt(shownAt)
	b := s.BranchOf(s.Find(past.BranchID(old)))
	switch place := s.PlaceOf(b); {
	case place != 0 && s.ID(place) == past.ID(shownAt):
	case place != 0 && rs.layout.WritesPlacements(b):
		if _, err := rs.layout.Move(b, parent, left); err != nil {
			return 0, err
		}
	default:
		return rs.copy(past.ItemOf(old), parent, left), nil
	}
	rs.wanted[b], rs.pairs = true, append(rs.pairs, pair{old, b})
	return s.PlaceOf(b), nil
}

// sameText reports whether both lists hold the same characters and nothing else.
func (rs *restorer) sameText(p pair) bool {
	read := func(s *yrs.Store, b yrs.Branch) (text []byte, plain bool) {
		for r := range s.Marked(s.Whole(b)) {
			if s.Kind(r) != yrs.KindString {
				return nil, false
			}
			text = append(text, s.Content(r)...)
		}
		return text, true
	}
	if rs.dst.Holds(p.now) != yrs.HoldsText {
		return false
	}
	old, wasPlain := read(rs.src, p.past)
	now, isPlain := read(rs.dst, p.now)
	return wasPlain && isPlain && bytes.Equal(old, now)
}

// deleteNewUnits deletes what a list has gained since, but for shared types.
func (rs *restorer) deleteNewUnits(p pair) {
	past, s := rs.src, rs.dst
	if s.Holds(p.now)&(yrs.HoldsText|yrs.HoldsValues) == 0 {
		return
	}
	var kept []yrs.Span
	for old := past.First(p.past); old != 0; old = past.Right(old) {
		if past.Counts(old) {
			kept = append(kept, past.Span(old))
			s.Isolate(past.Span(old))
		}
	}
	kept = yrs.Normalize(kept)
	for r := s.First(p.now); r != 0; r = s.Right(r) {
		if s.Kind(r) != yrs.KindType && s.Counts(r) && !yrs.Covers(kept, s.ID(r)) {
			s.Delete(r)
		}
	}
}

func (rs *restorer) keys(p pair) {
	past, s := rs.src, rs.dst
	if rs.untouched(p) {
		return
	}
	for _, r := range s.Entries(p.now) {
		if key, _ := s.Key(r); past.Get(p.past, string(s.KeyName(key))) == 0 {
			s.Delete(r)
		}
	}
	for _, old := range rs.entries(p.past) {
		key, _ := past.Key(old)
		r := s.Get(p.now, string(past.KeyName(key)))
		switch {
		case r != 0 && s.Kind(r) == yrs.KindType && s.ID(r) == past.ID(old):
			rs.pairs = append(rs.pairs, pair{past.BranchOf(old), s.BranchOf(r)})
		case r == 0 || s.Kind(r) != past.Kind(old) || s.Kind(r) == yrs.KindType || !bytes.Equal(s.LastContent(r), past.LastContent(old)):
			rs.copyEntry(old, p.now)
		}
	}
}

// untouched reports whether a type's keys hold the same writes and no shared type, as is true of most.
func (rs *restorer) untouched(p pair) bool {
	past, s := rs.src, rs.dst
	return slices.EqualFunc(past.Entries(p.past), s.Entries(p.now), func(old, r yrs.Ref) bool {
		return past.Span(old) == s.Span(r) && past.Deleted(old) == s.Deleted(r) && s.Kind(r) != yrs.KindType
	})
}
