package treediff

import "slices"

// increasing picks from distinct positions below limit the increasing
// subsequence of greatest weight, in O(n log limit).
func increasing(pos []int, limit int, weight func(i int) int64) []bool {
	if slices.IsSorted(pos) {
		return slices.Repeat([]bool{true}, len(pos))
	}
	// Subsequences are named by their last index plus one.
	total := make([]int64, len(pos)+1)
	prev := make([]int, len(pos)+1)
	fenwick := make([]int, limit+1) // the best that ends in each range of positions
	best := 0
	for i, p := range pos {
		before := 0
		for k := p; k > 0; k &= k - 1 {
			if total[fenwick[k]] > total[before] {
				before = fenwick[k]
			}
		}
		this := i + 1
		total[this] = total[before] + weight(i)
		prev[this] = before
		for k := p + 1; k <= limit; k += k & -k {
			if total[this] > total[fenwick[k]] {
				fenwick[k] = this
			}
		}
		if total[this] > total[best] {
			best = this
		}
	}
	picked := make([]bool, len(pos))
	for ; best > 0; best = prev[best] {
		picked[best-1] = true
	}
	return picked
}

// A pairing joins an index in an old sequence with one in a new sequence.
type pairing struct {
	old, new int
	sure     bool // no equally good alignment disagrees
}

// An alignment strays at most this far from the diagonal, and is given up if
// it would compare each item with more than maxCompared others on average.
const (
	maxDrift    = 12
	maxCompared = 64
)

// align returns the pairs, in order, of greatest total score for sequences of
// n and m items. A score of 0 forbids a pair. Its cost is linear in n+m.
func align(n, m int, score func(i, j int) int32) []pairing {
	if n == 0 || m == 0 {
		return nil
	}
	// Row i holds the columns from i-below to i+above.
	below, above := max(n-m, 0)+maxDrift, max(m-n, 0)+maxDrift
	width := min(below+above, m) + 1
	if n*width > 2*maxCompared*(n+m) {
		return nil
	}
	first := func(i int) int { return max(i-below, 0) }
	type cell struct {
		total int64
		pair  int32
	}
	table := make([]cell, (n+1)*width)
	at := func(i, j int) cell {
		if i < 0 || j < first(i) || j > i+above {
			return cell{total: -1}
		}
		return table[i*width+j-first(i)]
	}
	for i := 1; i <= n; i++ {
		for j := max(first(i), 1); j <= min(i+above, m); j++ {
			c := cell{max(at(i-1, j).total, at(i, j-1).total), score(i-1, j-1)}
			if c.pair > 0 {
				c.total = max(c.total, at(i-1, j-1).total+int64(c.pair))
			}
			table[i*width+j-first(i)] = c
		}
	}
	// Every best path lies between the two that keep furthest to either side.
	trace := func(di, dj int) (pairs []pairing) {
		for i, j := n, m; i > 0 && j > 0; {
			switch c := at(i, j); {
			case at(i-di, j-dj).total == c.total:
				i, j = i-di, j-dj
			case c.pair > 0 && at(i-1, j-1).total+int64(c.pair) == c.total:
				i, j = i-1, j-1
				pairs = append(pairs, pairing{old: i, new: j})
			default:
				i, j = i-dj, j-di
			}
		}
		slices.Reverse(pairs)
		return pairs
	}
	pairs, other := trace(1, 0), trace(0, 1)
	for i := range pairs {
		for len(other) > 0 && other[0].old < pairs[i].old {
			other = other[1:]
		}
		pairs[i].sure = len(other) > 0 && other[0] == pairs[i]
	}
	return pairs
}
