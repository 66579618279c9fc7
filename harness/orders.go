package harness

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
)

// An Order is one way to deliver a list of updates.
type Order struct {
	// Kind is "listed", "given", "permuted", "reversed", "shuffled", "delayed",
	// "interleaved", "duplicated" or "merged".
	Kind string
	// Indexes says which update comes when.
	Indexes []int
	// Batch, if above 1, is how many updates at a time are merged into one.
	Batch int
}

// String lists the indexes, with a "+" between those that are merged.
func (o Order) String() string {
	text := []byte(o.Kind)
	for i, index := range o.Indexes {
		before := ' '
		if o.Batch > 1 && i%o.Batch != 0 {
			before = '+'
		}
		text = fmt.Appendf(text, "%c%d", before, index)
	}
	return string(text)
}

// unmerged returns the order with each update on its own.
func (o Order) unmerged() Order {
	if o.Batch > 1 {
		return Order{Kind: "shuffled", Indexes: o.Indexes}
	}
	return o
}

// A scheduler makes delivery orders for n updates. It reuses one list of indexes.
type scheduler struct {
	n       int
	streams [][]int
	rng     *rand.Rand
	list    []int
}

func newScheduler(n int, streams [][]int, seed uint64) *scheduler {
	return &scheduler{n: n, streams: streams, rng: rand.New(rand.NewPCG(seed, uint64(n)))}
}

// randomKinds is the cycle of random orders. A shuffle leaves most updates
// pending until near its end, so the kinds that keep the tree changing under
// late placements come more often.
var randomKinds = []string{"shuffled", "interleaved", "delayed", "duplicated", "interleaved", "delayed", "merged", "interleaved"}

// all yields the listed order, the given ones, and then up to count in all.
func (s *scheduler) all(count int, given [][]int) iter.Seq[Order] {
	return func(yield func(Order) bool) {
		more := yield(s.make("listed"))
		try := func(o Order) { more = more && yield(o) }
		for _, indexes := range given {
			try(Order{Kind: "given", Indexes: indexes})
		}
		if !permutationsAtMost(s.n, count) {
			if count > 1 {
				try(s.make("reversed"))
			}
			for i := 0; more && i < count-2; i++ {
				try(s.make(randomKinds[i%len(randomKinds)]))
			}
			return
		}
		// The list is still as listed, which is the first permutation.
		for more && nextPermutation(s.list) {
			try(Order{Kind: "permuted", Indexes: s.list})
		}
		if s.n > 0 {
			for _, kind := range []string{"duplicated", "merged", "duplicated", "merged"} {
				try(s.make(kind))
			}
		}
	}
}

func (s *scheduler) make(kind string) Order {
	s.list = s.list[:0]
	for i := range s.n {
		s.list = append(s.list, i)
	}
	o := Order{Kind: kind}
	switch kind {
	case "listed":
	case "reversed":
		slices.Reverse(s.list)
	case "shuffled":
		s.shuffle()
	case "delayed":
		s.delay()
	case "interleaved":
		s.interleave()
	case "duplicated":
		for range 1 + s.n/2 {
			s.list = append(s.list, s.rng.IntN(s.n))
		}
		s.shuffle()
	case "merged":
		s.shuffle()
		o.Batch = 2 + s.rng.IntN(max(s.n-1, 1))
	default:
		panic(fmt.Sprintf("harness: unknown kind of order %q", kind))
	}
	o.Indexes = s.list
	return o
}

func (s *scheduler) shuffle() {
	s.rng.Shuffle(len(s.list), func(i, j int) { s.list[i], s.list[j] = s.list[j], s.list[i] })
}

// delay holds back up to a quarter of the updates, each for a random time.
func (s *scheduler) delay() {
	for range 1 + s.rng.IntN(1+s.n/4) {
		from := s.rng.IntN(s.n)
		to := from + s.rng.IntN(s.n-from)
		late := s.list[from]
		copy(s.list[from:to], s.list[from+1:to+1])
		s.list[to] = late
	}
}

// interleave keeps each stream in order, and takes bursts from them at random.
func (s *scheduler) interleave() {
	if len(s.streams) < 2 {
		s.delay()
		return
	}
	s.list = s.list[:0]
	taken := make([]int, len(s.streams))
	for len(s.list) < s.n {
		i := s.rng.IntN(len(s.streams))
		rest := s.streams[i][taken[i]:]
		burst := min(len(rest), 1+s.rng.IntN(1+len(s.streams[i])/2))
		s.list = append(s.list, rest[:burst]...)
		taken[i] += burst
	}
}

// permutationsAtMost reports whether n! <= limit.
func permutationsAtMost(n, limit int) bool {
	for ; n > 1 && limit > 0; n-- {
		limit /= n
	}
	return limit > 0
}

// nextPermutation steps p to its lexicographic successor, if it has one.
func nextPermutation(p []int) bool {
	i := len(p) - 2
	for i >= 0 && p[i] > p[i+1] {
		i--
	}
	if i < 0 {
		return false
	}
	j := len(p) - 1
	for p[j] < p[i] {
		j--
	}
	p[i], p[j] = p[j], p[i]
	slices.Reverse(p[i+1:])
	return true
}
