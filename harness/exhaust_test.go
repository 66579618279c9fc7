package harness

import (
	"context"
	"errors"
	"slices"
	"testing"
)

// Ordered trees are counted by the Catalan numbers, and labelled partial orders by OEIS A001035.
func TestTheSearchHasEveryTreeAndEveryPast(t *testing.T) {
	trees := slices.Compact(slices.Sorted(treesUpTo(6)))
	if want := 1 + 1 + 2 + 5 + 14 + 42; len(trees) != want {
		t.Errorf("%d trees, want %d", len(trees), want)
	}
	for edits, want := range []int{1, 1, 3, 19, 219} {
		if got := len(allPasts(edits, true)); got != want {
			t.Errorf("%d pasts of %d edits, want %d", got, edits, want)
		}
	}
}

func TestTheSearchHasEveryEditInEveryOrder(t *testing.T) {
	// A tree of n elements has 2n-1 places to insert at, n-1 elements to remove,
	// and 2(n-s) places for each that is the top of s elements to move to.
	editsOfEachTree := []int64{1, 3 + 1 + 2, 5 + 2 + 4 + 4, 5 + 2 + 2 + 4}
	var histories, orders int64
	for _, n := range editsOfEachTree {
		histories += 2 * (n + n*n + n*n*n)
		orders += 2 * (n*(1+1) + n*n*(2+1) + n*n*n*(6+1))
	}
	done, parts := 0, -1
	r, err := Exhaust(t.Context(), ExhaustOptions{Nodes: 3, Progress: func(d, p int) { done, parts = d, p }})
	if err != nil || r.Histories != histories || r.Orders != orders || done != parts {
		t.Errorf("got %+v, %v, %d of %d parts; want %d histories in %d orders", r, err, done, parts, histories, orders)
	}
}

func TestAnEditThatHasSeenAnotherBuildsOnIt(t *testing.T) {
	// In <a/> there is one edit. A second has that one too, or after seeing the first the 6 of a tree of two.
	r, err := Exhaust(t.Context(), ExhaustOptions{Options: Options{Profile: "linked"}, Nodes: 1, Edits: 2, Causal: true})
	if err != nil || r.Histories != 1+1+6+6 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestExhaustStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Exhaust(ctx, ExhaustOptions{Nodes: 9, Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestExhaustRefusesABoundOutOfRange(t *testing.T) {
	for _, o := range []ExhaustOptions{{Nodes: -1}, {Nodes: MaxNodes + 1}, {Edits: MaxEdits + 1}} {
		if _, err := Exhaust(t.Context(), o); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}
