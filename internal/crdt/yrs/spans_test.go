package yrs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpansSortAtEverySizeOfClock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, step := range []uint32{2, 300, 70_000, MaxClock / 200} {
		for _, n := range []uint32{0, 1, 63, 64, 127, 200} {
			var want []Span
			for i := range n {
				want = append(want, Span{7, i * step, i*step + 1})
			}
			spans := slices.Clone(want)
			random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
			if got := sortByStart(spans, n*step); !slices.Equal(got, want) {
				t.Fatalf("%d spans, %d apart, sort as %v", n, step, got)
			}
		}
	}
}
