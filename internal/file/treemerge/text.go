package treemerge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
)

// mergeWords merges edits to different words. If it cannot, it returns first and false.
func mergeWords(base, first, second string) (string, bool) {
	ofFirst := treediff.Words(base, first)
	hunks := slices.Concat(ofFirst, treediff.Words(base, second))
	slices.SortStableFunc(hunks, func(a, b treediff.Hunk) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	if sharesValue(base, hunks, ofFirst) {
		return first, false
	}
	var b strings.Builder
	last := treediff.Hunk{Start: -1}
	for _, h := range slices.Compact(hunks) {
		if h.Start == last.Start && h.End == last.End {
			return first, false
		}
		b.WriteString(base[last.End:h.Start])
		b.WriteString(h.Text)
		last = h
	}
	return b.String() + base[last.End:], true
}

// valueCharacters make up a number, a date, a version or a path. Half of one
// side's and half of the other's would be a value that no one wrote.
const valueCharacters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_:/+@"

// sharesValue reports whether each side has an edit of its own to one value.
// Edits that overlap count too. hunks are both sides' edits, in order.
func sharesValue(base string, hunks, first []treediff.Hunk) bool {
	isValue := func(s string) bool { return strings.Trim(s, valueCharacters) == "" }
	var edited [2]bool
	var last treediff.Hunk
	for i := 0; i < len(hunks); i++ {
		h := hunks[i]
		if h.Start < last.End {
			return true
		}
		if !isValue(base[last.End:h.Start]) || !isValue(last.Text[max(len(last.Text)-1, 0):]) || !isValue(h.Text[:min(len(h.Text), 1)]) {
			edited = [2]bool{}
		}
		inFirst := len(first) > 0 && first[0] == h
		if inFirst {
			first = first[1:]
		}
		last = h
		switch {
		case i+1 < len(hunks) && hunks[i+1] == h:
			i++
		case inFirst:
			edited[0] = true
		default:
			edited[1] = true
		}
		if edited[0] && edited[1] {
			return true
		}
	}
	return false
}
