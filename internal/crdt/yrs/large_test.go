package yrs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestScatteredListLoadsAndReadsInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	written := NewStore()
	list := written.Root("list")
	written.Begin(1)
	for n := range 2 * cachedItems {
		at := random.Uint32N(written.Count(list) + 1)
		written.Insert(list, written.Gap(list, at), KindAny, AppendAny(nil, float64(n)), 1)
		if n%5 == 0 {
			at = random.Uint32N(written.Count(list))
			written.DeleteRange(list, at, at+1)
		}
	}
	written.End()
	var want []any
	for r := range written.Marked(written.Whole(list)) {
		want = slices.AppendSeq(want, written.Values(r))
	}

	var u Update
	loaded := NewStore()
	if err := u.Decode(written.Diff(nil)); err != nil {
		t.Fatal(err)
	}
	if err := loaded.Apply(&u); err != nil {
		t.Fatal(err)
	}
	var got []any
	for r := range loaded.ShownItems(loaded.Root("list")) {
		got = slices.AppendSeq(got, loaded.Values(r))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%d values differ from the %d that were written", len(got), len(want))
	}
}

func TestLargeMapsShareKeys(t *testing.T) {
	const size = 3 * smallMap
	s := NewStore()
	fill := func(name string, from int) {
		s.Begin(1)
		for i := range size {
			key := fmt.Sprint((from + i) % size)
			s.SetString(s.Root(name), key, name+key)
		}
	}
	fill("a", 0)
	s.End()
	fill("gone", 20)
	s.Rollback()
	fill("b", 7)
	s.End()
	fill("c", 30)
	s.End()
	for _, name := range []string{"a", "b", "c"} {
		for i := range size {
			key := fmt.Sprint(i)
			if got := s.Value(s.Get(s.Root(name), key)); got != name+key {
				t.Errorf("%s[%s] is %v", name, key, got)
			}
		}
	}
}
