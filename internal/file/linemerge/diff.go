package linemerge

import (
	"math/bits"
	"slices"
)

// A Range is the items from Start up to End.
type Range struct{ Start, End int }

// A Hunk replaces a range of an old sequence with a range of a new one.
type Hunk struct{ Old, New Range }

// Diff returns the hunks, in order, that turn old into updated. No two touch.
// Among equally short answers it picks the one that git does.
func Diff(old, updated []string) []Hunk {
	numbers := map[string]int32{}
	a := number(old, numbers, nil, nil)
	b := number(updated, numbers, old, a)
	return diffNumbers(a, b, len(numbers))
}

// number gives equal lines equal numbers. Most lines follow the one that they
// follow in old, whose numbers are known, and that spares a look into the map.
func number(lines []string, numbers map[string]int32, old []string, known []int32) []int32 {
	const ahead = 4
	out := make([]int32, len(lines))
	next := 0
	for i, line := range lines {
		if k := slices.Index(old[next:min(next+ahead, len(old))], line); k >= 0 {
			out[i] = known[next+k]
			next += k + 1
			continue
		}
		n, ok := numbers[line]
		if !ok {
			n = int32(len(numbers))
			numbers[line] = n
		}
		out[i] = n
	}
	return out
}

// A file is one side of a comparison.
type file struct {
	lines   []int32
	changed []bool  // by line, with one more at the end that is never set
	kept    []int32 // the lines that the search compares
	at      []int32 // where each of those is in lines
}

// diffNumbers is [Diff] for numbers below limit.
func diffNumbers(old, updated []int32, limit int) []Hunk {
	a := &file{lines: old, changed: make([]bool, len(old)+1)}
	b := &file{lines: updated, changed: make([]bool, len(updated)+1)}
	head, tail := 0, 0
	for head < min(len(old), len(updated)) && old[head] == updated[head] {
		head++
	}
	for head+tail < min(len(old), len(updated)) && old[len(old)-1-tail] == updated[len(updated)-1-tail] {
		tail++
	}
	a.sift(head, len(old)-tail, b, limit)
	b.sift(head, len(updated)-tail, a, limit)
	search(a, b)
	a.slide(b)
	b.slide(a)

	var hunks []Hunk
	for i, j := 0, 0; i <= len(old); i, j = i+1, j+1 {
		h := Hunk{a.runAt(i), b.runAt(j)}
		if h.Old.End > i || h.New.End > j {
			hunks = append(hunks, h)
		}
		i, j = h.Old.End, h.New.End
	}
	return hunks
}

// sift spares the search the lines that the other file lacks, and the very
// common ones, such as blank lines, that stand among those.
func (f *file) sift(from, to int, other *file, limit int) {
	counts := make([]int32, limit)
	for _, line := range other.lines {
		counts[line]++
	}
	many := min(int32(1)<<((bits.Len(uint(len(f.lines)))+1)/2), 1024)
	around := func(i, step int) (lacking, common int) {
		const window = 100
		for k := i + step; k >= max(from, i-window) && k < min(to, i+window+1); k += step {
			switch n := counts[f.lines[k]]; {
			case n == 0:
				lacking++
			case n >= many:
				common++
			default:
				return lacking, common
			}
		}
		return lacking, common
	}
	f.kept, f.at = make([]int32, 0, to-from), make([]int32, 0, to-from)
	lastLacking := -1
	for i := from; i < to; i++ {
		n := counts[f.lines[i]]
		f.changed[i] = n == 0
		if n == 0 {
			lastLacking = i
		}
		if n >= many && lastLacking >= 0 {
			before, commonBefore := around(i, -1)
			after, commonAfter := around(i, 1)
			f.changed[i] = before > 0 && after > 0 && 3*(commonBefore+commonAfter+2) < before+after
		}
		if !f.changed[i] {
			f.kept = append(f.kept, f.lines[i])
			f.at = append(f.at, int32(i))
		}
	}
}

// runAt returns the changed lines that begin at start, which may be none.
func (f *file) runAt(start int) Range {
	end := start
	for f.changed[end] {
		end++
	}
	return Range{start, end}
}

// runUpTo returns the changed lines that end at end, which may be none.
func (f *file) runUpTo(end int) Range {
	start := end
	for start > 0 && f.changed[start-1] {
		start--
	}
	return Range{start, end}
}

// slide settles each run of changed lines that could as well stand a line
// higher or lower: opposite a change in the other file, or else as low as it goes.
func (f *file) slide(other *file) {
	var run, opposite Range
	up := func() {
		f.changed[run.Start-1], f.changed[run.End-1] = true, false
		run = Range{f.runUpTo(run.Start).Start, run.End - 1}
		opposite = other.runUpTo(opposite.Start - 1)
	}
	down := func() {
		f.changed[run.Start], f.changed[run.End] = false, true
		run = Range{run.Start + 1, f.runAt(run.End).End}
		opposite = other.runAt(opposite.End + 1)
	}
	for i, j := 0, 0; i < len(f.lines); i, j = run.End+1, opposite.End+1 {
		run, opposite = f.runAt(i), other.runAt(j)
		faced := false
		for size := 0; size != run.End-run.Start; { // again, if it has swallowed a neighbour
			size = run.End - run.Start
			for run.Start > 0 && f.lines[run.Start-1] == f.lines[run.End-1] {
				up()
			}
			faced = opposite.End > opposite.Start
			for run.End < len(f.lines) && f.lines[run.Start] == f.lines[run.End] {
				down()
				faced = faced || opposite.End > opposite.Start
			}
		}
		for faced && opposite.End == opposite.Start {
			up()
		}
	}
}
