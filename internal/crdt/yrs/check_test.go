package yrs

import (
	"reflect"
	"slices"
	"testing"
)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// check verifies that the store's redundant structures agree with each other.
func (s *Store) check(t fataler) {
	t.Helper()
	s.unpack()
	var items uint32
	for r := range Ref(s.items.Len()) {
		if s.Len(r) == 0 { // a root's, or one that a rollback has freed
			items++
		}
	}
	for _, c := range s.clients.all {
		var dead []Span
		next := uint32(0)
		for w := (clockWalk{}); next < c.next; {
			if next == 0 {
				w.start(c, 0)
			} else {
				w.step(next)
			}
			it := s.item(w.ref)
			if it.clock != next || it.length == 0 || it.client() != c.index || c.holding(next) != w.ref || c.holding(it.end()-1) != w.ref {
				t.Fatalf("client %d: item %+v where clock %d is due", c.id, *it, next)
			}
			if b := s.BranchOf(w.ref); (b != 0) != (it.kind() == KindType) || b != 0 && (s.ItemOf(b) != w.ref || s.BranchID(b) != s.ID(w.ref) || s.branch(b).deleted != it.deleted()) {
				t.Fatalf("client %d: item %+v has branch %d", c.id, *it, b)
			}
			if it.deleted() {
				dead = appendSpan(dead, Span{c.id, it.clock, it.end()})
			}
			next, items = it.end(), items+1
		}
		if next != c.next || !slices.Equal(dead, c.deleteSet()) {
			t.Fatalf("client %d: items end at %d and delete %v, but it records %d and %v", c.id, next, dead, c.next, c.deleteSet())
		}
	}
	if items != s.items.Len() {
		t.Fatalf("%d items in clock order, %d in all", items, s.items.Len())
	}
	for b := Branch(1); uint32(b) < s.branches.Len(); b++ {
		s.checkBranch(t, b)
	}
}

func (s *Store) checkBranch(t fataler, b Branch) {
	t.Helper()
	var prev Ref
	var count uint32
	for r := s.First(b); r != 0; prev, r = r, s.Right(r) {
		it := s.item(r)
		if it.left != prev || it.parent != b || it.isEntry() || it.deleted() && it.weight() > 0 {
			t.Fatalf("branch %d: item %+v after %d", b, *it, prev)
		}
		if s.branch(b).index != 0 && s.Rank(r) != count {
			t.Fatalf("branch %d: item %d has rank %d, want %d", b, r, s.Rank(r), count)
		}
		count += it.weight()
		if it.weight() > 0 {
			if found, offset := s.Seek(b, count-1); found != r || offset != it.length-1 {
				t.Fatalf("branch %d: index %d is item %d+%d, want the end of %d", b, count-1, found, offset, r)
			}
		}
	}
	if prev != s.Last(b) || count != s.Count(b) {
		t.Fatalf("branch %d: ends at %d with count %d, but records %d and %d", b, prev, count, s.Last(b), s.Count(b))
	}
	for _, r := range s.Entries(b) {
		key, _ := s.Key(r)
		if s.Right(r) != 0 || s.Winner(b, key) != r {
			t.Fatalf("branch %d: item %d is not the winner of its key", b, r)
		}
		for left := s.Left(r); left != 0; r, left = left, s.Left(left) {
			if s.Right(left) != r || !s.Deleted(left) {
				t.Fatalf("branch %d: overwritten item %d is live or badly linked", b, left)
			}
		}
	}
}

func (s *Store) apply(data []byte) error {
	var u Update
	if err := u.Decode(data); err != nil {
		return err
	}
	return s.Apply(&u)
}

func mustApply(t fataler, s *Store, updates ...[]byte) {
	t.Helper()
	for _, update := range updates {
		if err := s.apply(update); err != nil {
			t.Fatalf("apply %x: %v", update, err)
		}
	}
}

func edit(s *Store, client uint64, fn func()) []byte {
	s.Begin(client)
	fn()
	s.End()
	return s.EncodeChanges()
}

func TestItemStaysSmall(t *testing.T) {
	if size := reflect.TypeFor[item]().Size(); size > 52 {
		t.Errorf("an item takes %d bytes", size)
	}
}

// Check and Repaired are for the tests outside this package.
func (s *Store) Check(t fataler) { s.check(t) }
func (s *Store) Repaired() bool  { return s.repairs != nil }
