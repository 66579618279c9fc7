// Package changeset works out what the latest transaction or update did to each
// shared type, at a cost that depends on the change and not on the document.
package changeset

import (
	"cmp"
	"iter"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A toggle is an item that began or ceased to count.
type toggle struct {
	branch yrs.Branch
	item   yrs.Ref
	part   part
	on     bool
	at     uint32 // the key, or the offset in the list as it is now
}

// A part is the half of a type that a toggle is in.
type part uint8

const (
	mangled part = iota // a surrogate pair of the list was cut: all of it may have changed
	list
	keys
)

// A Set is one change of a store. Its memory is reused.
type Set struct {
	s       *yrs.Store
	toggles []toggle
}

// A Filter says whether to collect the keys of a type, or else its list.
type Filter func(b yrs.Branch, keys bool) bool

// Collect reads the store's latest change. Shifts has, for each older type that the
// layout has shown at another item since, the item that showed it before.
func (c *Set) Collect(s *yrs.Store, shifts []yrs.Shift, wanted Filter) {
	c.s, c.toggles = s, c.toggles[:0]
	changes := s.Changes()
	changes.Added, changes.Deleted = yrs.Normalize(changes.Added), yrs.Normalize(changes.Deleted)
	// What ceased goes first, and the stable sort keeps it first at each key and offset.
	c.spans(yrs.Subtract(changes.Deleted, changes.Added), false, wanted)
	for _, shift := range shifts {
		if shift.From != 0 && !s.Shown(shift.From) {
			c.add(shift.From, false, wanted)
		}
	}
	c.spans(changes.Added, true, wanted)
	for _, shift := range shifts {
		if now := s.PlaceOf(shift.Node); now != 0 && now != shift.From && !yrs.Covers(changes.Added, s.ID(now)) {
			c.add(now, true, wanted)
		}
	}
	for _, b := range changes.Mangled {
		if wanted(b, false) {
			c.toggles = append(c.toggles, toggle{branch: b, part: mangled})
		}
	}
	slices.SortStableFunc(c.toggles, func(a, b toggle) int {
		return cmp.Or(cmp.Compare(a.branch, b.branch), cmp.Compare(a.part, b.part), cmp.Compare(a.at, b.at))
	})
}

func (c *Set) spans(spans []yrs.Span, on bool, wanted Filter) {
	s := c.s
	for _, sp := range spans {
		s.Isolate(sp)
		for r := range s.Items(sp) {
			_, isKey := s.Key(r)
			if s.Deleted(r) != on && s.Parent(r) != 0 && (isKey || on && s.Counts(r) || !on && s.Countable(r)) {
				c.add(r, on, wanted)
			}
		}
	}
}

func (c *Set) add(r yrs.Ref, on bool, wanted Filter) {
	b := c.s.Parent(r)
	key, isKey := c.s.Key(r)
	switch {
	case !wanted(b, isKey):
	case isKey:
		c.toggles = append(c.toggles, toggle{b, r, keys, on, uint32(key)})
	default:
		c.toggles = append(c.toggles, toggle{b, r, list, on, c.s.Rank(r)})
	}
}

// Len returns the number of items that changed.
func (c *Set) Len() int { return len(c.toggles) }

// A Type is what changed in one shared type.
type Type struct {
	Branch     yrs.Branch
	s          *yrs.Store
	list, keys []toggle
	// rewritten tells that the old list is to go whole, and the new one to come.
	rewritten bool
}

// Types yields the types that changed, older ones first.
func (c *Set) Types(yield func(Type) bool) {
	for rest := c.toggles; len(rest) > 0; {
		t := Type{Branch: rest[0].branch, s: c.s}
		take := func(p part) (taken []toggle) {
			n := 0
			for n < len(rest) && rest[n].branch == t.Branch && rest[n].part == p {
				n++
			}
			taken, rest = rest[:n], rest[n:]
			return taken
		}
		t.rewritten = len(take(mangled)) > 0
		t.list = take(list)
		t.keys = take(keys)
		if !yield(t) {
			return
		}
	}
}

// A Write is a key that has another value. Either item is zero if there is, or was, none.
type Write struct {
	Key      yrs.Key
	Old, New yrs.Ref
}

// Writes yields the keys that changed.
func (t Type) Writes() iter.Seq[Write] {
	return func(yield func(Write) bool) {
		for i, first := range t.keys {
			if i > 0 && t.keys[i-1].at == first.at {
				continue
			}
			w := Write{Key: yrs.Key(first.at)}
			if !first.on && t.s.Defined(first.item) {
				w.Old = first.item
			}
			if r := t.s.Entry(t.Branch, w.Key); t.s.Defined(r) {
				w.New = r
			}
			if !t.s.SameValue(w.Old, w.New) && !yield(w) {
				return
			}
		}
	}
}
