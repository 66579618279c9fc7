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
// n and m items. A score of 0 forbids a pair. Its time is linear in n+m,
// and it keeps a byte for each comparison.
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
	// A cell says from which of its neighbours a best path comes.
	const fromOld, fromNew, fromPair = 1, 2, 4
	cells := make([]uint8, (n+1)*width)
	totals := make([]int64, m+1) // of the row so far, and then of the row before
	for i := 1; i <= n; i++ {
		start := max(first(i), 1)
		left, diagonal := int64(0), totals[start-1]
		if first(i) > 0 {
			left = -1
		}
		for j := start; j <= min(i+above, m); j++ {
			up, paired := totals[j], int64(-1)
			if j == i+above {
				up = -1
			}
			if s := score(i-1, j-1); s > 0 {
				paired = diagonal + int64(s)
			}
			total := max(up, left, paired)
			cells[i*width+j-first(i)] = flagIf(up == total, fromOld) | flagIf(left == total, fromNew) | flagIf(paired == total, fromPair)
			left, diagonal, totals[j] = total, totals[j], total
		}
	}
	// Every best path lies between the two that keep furthest to either side.
	trace := func(rather uint8, di, dj int) (pairs []pairing) {
		for i, j := n, m; i > 0 && j > 0; {
			switch c := cells[i*width+j-first(i)]; {
			case c&rather != 0:
				i, j = i-di, j-dj
			case c&fromPair != 0:
				i, j = i-1, j-1
				if pairs == nil {
					pairs = make([]pairing, 0, min(i, j)+1)
				}
				pairs = append(pairs, pairing{old: i, new: j})
			default:
				i, j = i-dj, j-di
			}
		}
		slices.Reverse(pairs)
		return pairs
	}
	pairs, other := trace(fromOld, 1, 0), trace(fromNew, 0, 1)
	for i := range pairs {
		for len(other) > 0 && other[0].old < pairs[i].old {
			other = other[1:]
		}
		pairs[i].sure = len(other) > 0 && other[0] == pairs[i]
	}
	return pairs
}

func flagIf(set bool, flag uint8) uint8 {
	if set {
		return flag
	}
	return 0
}
