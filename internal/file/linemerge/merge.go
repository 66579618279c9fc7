// Package linemerge merges text line by line, as git merge-file does.
package linemerge

import (
	"slices"
	"strings"
)

// A Region is a stretch of a base that one side or both changed.
type Region struct {
	Base    Range
	Sides   [2]Range // what each side has for it
	Changed [2]bool
}

// Regions groups two sides' hunks. A hunk joins the region before it if they
// overlap, or if they touch and joins says so.
func Regions(hunks [2][]Hunk, joins func(region, hunk Range) bool) []Region {
	var regions []Region
	var shift [2]int // of each side against the base, after the hunks so far
	for len(hunks[0]) > 0 || len(hunks[1]) > 0 {
		s := 0
		if len(hunks[0]) == 0 || len(hunks[1]) > 0 && before(hunks[1][0].Old, hunks[0][0].Old) {
			s = 1
		}
		h := hunks[s][0]
		hunks[s] = hunks[s][1:]
		last := len(regions) - 1
		if last < 0 || h.Old.Start > regions[last].Base.End || h.Old.Start == regions[last].Base.End && !joins(regions[last].Base, h.Old) {
			start := h.Old.Start
			regions = append(regions, Region{Base: h.Old, Sides: [2]Range{{Start: start + shift[0]}, {Start: start + shift[1]}}})
		}
		r := &regions[len(regions)-1]
		shift[s] = h.New.End - h.Old.End
		r.Changed[s] = true
		r.Base.End = max(r.Base.End, h.Old.End)
		r.Sides[0].End, r.Sides[1].End = r.Base.End+shift[0], r.Base.End+shift[1]
	}
	return regions
}

func before(a, b Range) bool { return a.Start < b.Start || a.Start == b.Start && a.End < b.End }

// A Conflict is lines that the two sides changed in different ways.
type Conflict struct {
	Line  int // of its first marker in the result, from 1
	Sides [2]string
}

// Merge returns base with the changes of both sides. Changes that overlap or
// touch, and differ, stand between git's markers of the given length.
func Merge(base, ours, theirs string, markerSize int) (string, []Conflict) {
	sides, regions := compare(base, ours, theirs)
	return join(sides, regions, len(ours), markerSize)
}

// Clean returns the result of [Merge] if that has no conflicts.
func Clean(base, ours, theirs string) (result string, ok bool) {
	sides, regions := compare(base, ours, theirs)
	for _, r := range regions {
		a, b := r.Sides[0], r.Sides[1]
		if r.Changed[0] && r.Changed[1] && !slices.Equal(sides[0][a.Start:a.End], sides[1][b.Start:b.End]) {
			return "", false
		}
	}
	result, _ = join(sides, regions, len(ours), MarkerSize)
	return result, true
}

// compare returns each side's lines, and the regions in which they differ from the base.
func compare(base, ours, theirs string) ([2][]string, []Region) {
	old, sides := split(base), [2][]string{split(ours), split(theirs)}
	numbers := make(map[string]int32, len(old))
	ofBase := number(old, numbers, nil, nil)
	ofOurs, ofTheirs := number(sides[0], numbers, old, ofBase), number(sides[1], numbers, old, ofBase)
	hunks := [2][]Hunk{diffNumbers(ofBase, ofOurs, len(numbers)), diffNumbers(ofBase, ofTheirs, len(numbers))}
	return sides, Regions(hunks, func(Range, Range) bool { return true })
}

// join writes the result, which is likely to have about size bytes.
func join(sides [2][]string, regions []Region, size, markerSize int) (string, []Conflict) {
	w := writer{ours: sides[0], markerSize: markerSize, lineEnd: "\n"}
	w.text.Grow(size + size/16)
	if len(sides[0]) > 0 && strings.HasSuffix(sides[0][0], "\r\n") {
		w.lineEnd = "\r\n"
	}
	for _, r := range regions {
		at, other := r.Sides[0], sides[1][r.Sides[1].Start:r.Sides[1].End]
		switch {
		case !r.Changed[0]:
			w.keep(at.Start)
			w.put(other)
			w.done = at.End
		case r.Changed[1]:
			for _, h := range disputes(sides[0][at.Start:at.End], other) {
				w.keep(at.Start + h.Old.Start)
				w.conflict(at.Start+h.Old.End, other[h.New.Start:h.New.End])
			}
		}
	}
	w.keep(len(w.ours))
	return w.text.String(), w.conflicts
}

func split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// disputes returns where two versions of a region differ. A few equal lines do not part two disputes.
func disputes(ours, theirs []string) (out []Hunk) {
	const near = 3
	for _, h := range Diff(ours, theirs) {
		if last := len(out) - 1; last >= 0 && h.Old.Start-out[last].Old.End <= near {
			out[last].Old.End, out[last].New.End = h.Old.End, h.New.End
		} else {
			out = append(out, h)
		}
	}
	return out
}

// A writer makes the result out of our lines.
type writer struct {
	ours       []string
	done       int // how many of them are dealt with
	markerSize int
	lineEnd    string
	text       strings.Builder
	lines      int
	conflicts  []Conflict
}

func (w *writer) put(lines []string) {
	for _, line := range lines {
		w.text.WriteString(line)
	}
	w.lines += len(lines)
}

// keep writes our lines up to end.
func (w *writer) keep(end int) {
	w.put(w.ours[w.done:end])
	w.done = end
}

// conflict sets our lines up to end against theirs.
func (w *writer) conflict(end int, theirs []string) {
	c := Conflict{w.lines + 1, [2]string{strings.Join(w.ours[w.done:end], ""), strings.Join(theirs, "")}}
	w.conflicts = append(w.conflicts, c)
	w.put(split(Marked(c.Sides, w.markerSize, w.lineEnd)))
	w.done = end
}
