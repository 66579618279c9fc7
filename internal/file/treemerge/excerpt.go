package treemerge

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/linemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// An excerpt is some bytes of one side's text.
type excerpt struct{ side, from, to int }

// An outcome says whether two sides' edits to a text go together.
type outcome int

const (
	merged    outcome = iota
	clashes           // in code or a list, where the line merge may know better
	rewritten         // both changed one sentence
)

// mergeSentences merges edits to different [units] of a text. If it cannot, it
// returns all of the first side's text.
func (m *merger) mergeSentences(base string, sides [2]string) ([]excerpt, outcome) {
	// Units take many times their text's memory, which only a text in proportion to its file may ask for.
	const allowance, perByte = 128 << 10, 8
	if len(base)+len(sides[0])+len(sides[1]) > allowance+perByte*(m.base.Size()+m.sides[0].Tree.Size()+m.sides[1].Tree.Size()) {
		return []excerpt{{0, 0, len(sides[0])}}, clashes
	}
	t := textMerger{base: units(base), sides: [2][]string{units(sides[0]), units(sides[1])}}
	hunks := [2][]linemerge.Hunk{t.hunks(0), t.hunks(1)}
	bothInsert := func(a, b linemerge.Range) bool { return a.Start == a.End && b.Start == b.End }
	done := 0
	for _, r := range linemerge.Regions(hunks, bothInsert) {
		t.take(0, linemerge.Range{Start: done, End: r.Sides[0].Start})
		done = r.Sides[0].End
		if !t.settle(r.Base, r.Sides) {
			t.settleEach(r.Base, r.Sides)
		}
	}
	t.take(0, linemerge.Range{Start: done, End: len(t.sides[0])})
	if t.outcome == merged && !t.keepsCounts() {
		t.outcome = clashes
	}
	if t.outcome != merged {
		return []excerpt{{0, 0, len(sides[0])}}, t.outcome
	}
	return t.inBytes(), merged
}

type textMerger struct {
	base    []string
	sides   [2][]string
	taken   []excerpt // in units
	outcome outcome
}

// hunks returns a side's changes. Equal white space does not part two of them,
// since it could as well be any other.
func (t *textMerger) hunks(s int) (out []linemerge.Hunk) {
	for _, h := range linemerge.Diff(t.base, t.sides[s]) {
		last := len(out) - 1
		if last >= 0 && h.Old.Start == out[last].Old.End+1 && xmlfile.IsBlank(t.base[h.Old.Start-1]) {
			out[last].Old.End, out[last].New.End = h.Old.End, h.New.End
		} else {
			out = append(out, h)
		}
	}
	return out
}

func (t *textMerger) take(s int, r linemerge.Range) {
	if r.Start < r.End {
		t.taken = append(t.taken, excerpt{s, r.Start, r.End})
	}
}

// settle takes the version of the side that changed a range, and reports
// whether there is just one. To break a sentence's lines elsewhere is no change.
func (t *textMerger) settle(base linemerge.Range, sides [2]linemerge.Range) bool {
	old := t.base[base.Start:base.End]
	ours, theirs := t.sides[0][sides[0].Start:sides[0].End], t.sides[1][sides[1].Start:sides[1].End]
	rewrapped := func(version []string) bool {
		return len(old) > 0 && slices.EqualFunc(old, version, func(a, b string) bool {
			return a == b || (isSentence(a) || xmlfile.IsBlank(a)) && unwrap(a) == unwrap(b)
		})
	}
	switch {
	case slices.Equal(ours, old):
		t.take(1, sides[1])
	case slices.Equal(theirs, old), slices.Equal(theirs, ours), rewrapped(theirs):
		t.take(0, sides[0])
	case rewrapped(ours):
		t.take(1, sides[1])
	default:
		return false
	}
	return true
}

// settleEach settles a range unit by unit, if every version has as many.
func (t *textMerger) settleEach(base linemerge.Range, sides [2]linemerge.Range) {
	size := base.End - base.Start
	ok := sides[0].End-sides[0].Start == size && sides[1].End-sides[1].Start == size
	for i := 0; ok && i < size; i++ {
		one := func(r linemerge.Range) linemerge.Range {
			return linemerge.Range{Start: r.Start + i, End: r.Start + i + 1}
		}
		ok = t.settle(one(base), [2]linemerge.Range{one(sides[0]), one(sides[1])})
	}
	switch {
	case ok:
	case slices.ContainsFunc(t.base[base.Start:base.End], isSentence) && t.rewords(0, base, sides[0]) && t.rewords(1, base, sides[1]):
		t.outcome = rewritten
	default:
		t.outcome = max(t.outcome, clashes)
	}
}

// rewords reports whether a side has done more to a range than to put in blocks or white space.
func (t *textMerger) rewords(s int, base, side linemerge.Range) bool {
	words := func(list []string) (out []string) {
		for _, u := range list {
			if !strings.HasPrefix(u, blockStart) {
				out = slices.AppendSeq(out, strings.FieldsSeq(u))
			}
		}
		return out
	}
	return !slices.Equal(words(t.base[base.Start:base.End]), words(t.sides[s][side.Start:side.End]))
}

// unwrap puts a text on one line.
func unwrap(text string) string {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		lines[i-1], lines[i] = strings.TrimRight(lines[i-1], " \t"), strings.TrimLeft(lines[i], " \t")
	}
	return strings.Join(lines, " ")
}

// keepsCounts reports whether each sentence and block is in the result as often
// as the sides ask. It is not if both added it, in two places, or if one removed it and the other moved it.
func (t *textMerger) keepsCounts() bool {
	counts := map[string][4]int{}
	count := func(version int, list []string) {
		for _, u := range list {
			if isSentence(u) || strings.HasPrefix(u, blockStart) {
				u = unwrap(u)
				c := counts[u]
				c[version]++
				counts[u] = c
			}
		}
	}
	count(0, t.base)
	count(1, t.sides[0])
	count(2, t.sides[1])
	for _, e := range t.taken {
		count(3, t.sides[e.side][e.from:e.to])
	}
	for _, c := range counts {
		if want, ok := pick(c[0], c[1], c[2]); ok && c[3] != want {
			return false
		}
	}
	return true
}

// inBytes returns what was taken, with offsets in place of the numbers of units.
func (t *textMerger) inBytes() (out []excerpt) {
	var unit, offset [2]int
	advance := func(s, to int) int {
		for ; unit[s] < to; unit[s]++ {
			offset[s] += len(t.sides[s][unit[s]])
		}
		return offset[s]
	}
	for _, e := range t.taken {
		from := advance(e.side, e.from)
		to := advance(e.side, e.to)
		if last := len(out) - 1; last >= 0 && out[last].side == e.side && out[last].to == from {
			out[last].to = to
		} else {
			out = append(out, excerpt{e.side, from, to})
		}
	}
	return out
}
