package linemerge

import "math"

// maxCost is how many edits deep a search goes before it settles for the path
// that has come furthest. That keeps the time linear.
const maxCost = 256

// search marks the lines outside a longest common subsequence as changed. It is
// the linear-space algorithm of Myers, "An O(ND) Difference Algorithm" (1986).
func search(a, b *file) {
	size := len(a.kept) + len(b.kept) + 3
	s := searcher{a: a.kept, b: b.kept, forward: make([]int, size), backward: make([]int, size), zero: len(b.kept) + 1}
	for todo := []Hunk{{Range{0, len(s.a)}, Range{0, len(s.b)}}}; len(todo) > 0; {
		x, y := todo[len(todo)-1].Old, todo[len(todo)-1].New
		todo = todo[:len(todo)-1]
		for x.Start < x.End && y.Start < y.End && s.a[x.Start] == s.b[y.Start] {
			x.Start++
			y.Start++
		}
		for x.Start < x.End && y.Start < y.End && s.a[x.End-1] == s.b[y.End-1] {
			x.End--
			y.End--
		}
		if x.Start < x.End && y.Start < y.End {
			i, j := s.middle(x, y)
			todo = append(todo, Hunk{Range{x.Start, i}, Range{y.Start, j}}, Hunk{Range{i, x.End}, Range{j, y.End}})
			continue
		}
		for _, line := range a.at[x.Start:x.End] {
			a.changed[line] = true
		}
		for _, line := range b.at[y.Start:y.End] {
			b.changed[line] = true
		}
	}
}

// A searcher knows, for each diagonal i-j+zero, how far in a the paths from the
// start and from the end have come.
type searcher struct {
	a, b              []int32
	forward, backward []int
	zero              int
}

// A front is every second diagonal from low to high.
type front struct{ low, high int }

func (f front) has(d int) bool { return f.low <= d && d <= f.high }

// next returns the front after one more edit, and fences it with a value that no path picks.
func (f front) next(bounds front, reach []int, fence int) front {
	f = front{f.low - 1, f.high + 1}
	if f.low < bounds.low {
		f.low += 2
	} else {
		reach[f.low-1] = fence
	}
	if f.high > bounds.high {
		f.high -= 2
	} else {
		reach[f.high+1] = fence
	}
	return f
}

// middle returns a point on a shortest path through two ranges, which differ at both ends.
func (s *searcher) middle(x, y Range) (i, j int) {
	bounds := front{x.Start - y.End + s.zero, x.End - y.Start + s.zero}
	first, last := x.Start-y.Start+s.zero, x.End-y.End+s.zero
	odd := (first-last)%2 != 0
	ahead, behind := front{first, first}, front{last, last}
	s.forward[first], s.backward[last] = x.Start, x.End
	for range maxCost {
		ahead = ahead.next(bounds, s.forward, -1)
		for d := ahead.high; d >= ahead.low; d -= 2 {
			i = max(s.forward[d-1]+1, s.forward[d+1])
			for j = i - d + s.zero; i < x.End && j < y.End && s.a[i] == s.b[j]; j++ {
				i++
			}
			s.forward[d] = i
			if odd && behind.has(d) && s.backward[d] <= i {
				return i, j
			}
		}
		behind = behind.next(bounds, s.backward, math.MaxInt)
		for d := behind.high; d >= behind.low; d -= 2 {
			i = min(s.backward[d-1], s.backward[d+1]-1)
			for j = i - d + s.zero; i > x.Start && j > y.Start && s.a[i-1] == s.b[j-1]; j-- {
				i--
			}
			s.backward[d] = i
			if !odd && ahead.has(d) && i <= s.forward[d] {
				return i, j
			}
		}
	}
	return s.furthest(x, y, ahead, behind)
}

// furthest returns the end of the path that has come furthest from its corner.
func (s *searcher) furthest(x, y Range, ahead, behind front) (i, j int) {
	best := -1
	for d := behind.high; d >= behind.low; d -= 2 {
		at := max(s.backward[d], x.Start, y.Start+d-s.zero)
		if gain := x.End + y.End - (2*at - d + s.zero); gain > best {
			best, i, j = gain, at, at-d+s.zero
		}
	}
	for d := ahead.high; d >= ahead.low; d -= 2 {
		at := min(s.forward[d], x.End, y.End+d-s.zero)
		if gain := 2*at - d + s.zero - x.Start - y.Start; gain > best {
			best, i, j = gain, at, at-d+s.zero
		}
	}
	return i, j
}
