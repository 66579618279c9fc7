package harness

import (
	"fmt"
	"slices"
	"testing"
)

func TestFewUpdatesComeInEveryOrder(t *testing.T) {
	seen := map[string]bool{}
	for o := range newScheduler(5, nil, 1).all(120, nil) {
		if o.Kind == "listed" || o.Kind == "permuted" {
			seen[fmt.Sprint(o.Indexes)] = true
		}
	}
	if len(seen) != 120 {
		t.Errorf("5 updates came in %d orders, want 120", len(seen))
	}
}

func TestManyUpdatesComeInEveryKindOfOrder(t *testing.T) {
	streams := [][]int{{0}, {1, 4, 5, 8}, {}, {2, 3, 6, 7}}
	list := func(seed uint64) (orders []string) {
		kinds := map[string]int{}
		for o := range newScheduler(9, streams, seed).all(50, nil) {
			kinds[o.Kind]++
			orders = append(orders, o.String())
			if !namesAll(o.Indexes, 9) || (len(o.Indexes) > 9) != (o.Kind == "duplicated") || (o.Batch > 1) != (o.Kind == "merged") {
				t.Errorf("bad order: %v", o)
			}
			for _, stream := range streams {
				own := slices.DeleteFunc(slices.Clone(o.Indexes), func(i int) bool { return !slices.Contains(stream, i) })
				if o.Kind == "interleaved" && !slices.Equal(own, stream) {
					t.Errorf("%v reorders the stream %v", o, stream)
				}
			}
		}
		if len(kinds) != 7 || len(orders) != 50 {
			t.Errorf("got the orders %v, want 50 of 7 kinds", kinds)
		}
		return orders
	}
	if !slices.Equal(list(1), list(1)) || slices.Equal(list(1), list(2)) {
		t.Error("the orders must follow from the seed")
	}
}
