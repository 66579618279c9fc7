package treediff

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// A Hunk replaces the bytes from Start to End of an old text with Text.
type Hunk struct {
	Start, End int
	Text       string
}

// Words returns the edits, in order, that turn one text into another. Each
// replaces whole words, and no two touch.
func Words(old, updated string) []Hunk {
	if old == updated {
		return nil
	}
	a, b := Tokens(old), Tokens(updated)
	var hunks []Hunk
	offset, i, j := 0, 0, 0
	for _, l := range append(common(a, b), pairing{old: len(a), new: len(b)}) {
		h := Hunk{Start: offset, Text: strings.Join(b[j:l.new], "")}
		for _, w := range a[i:l.old] {
			offset += len(w)
		}
		h.End = offset
		if h.End > h.Start || h.Text != "" {
			hunks = append(hunks, h)
		}
		i, j = l.old+1, l.new+1
		if l.old < len(a) {
			offset += len(a[l.old])
		}
	}
	return hunks
}

// Characters is [Words] without the characters that a hunk's ends leave as they are.
func Characters(old, updated string) []Hunk {
	hunks := Words(old, updated)
	for i, h := range hunks {
		hunks[i] = h.Trimmed(old)
	}
	return hunks
}

// Trimmed returns h without the characters at its ends that it leaves as they are in old.
func (h Hunk) Trimmed(old string) Hunk {
	for h.Start < h.End {
		_, n := utf8.DecodeRuneInString(old[h.Start:h.End])
		rest, ok := strings.CutPrefix(h.Text, old[h.Start:h.Start+n])
		if !ok {
			break
		}
		h.Start, h.Text = h.Start+n, rest
	}
	for h.Start < h.End {
		_, n := utf8.DecodeLastRuneInString(old[h.Start:h.End])
		rest, ok := strings.CutSuffix(h.Text, old[h.End-n:h.End])
		if !ok {
			break
		}
		h.End, h.Text = h.End-n, rest
	}
	return h
}

// Common yields, in order, the indexes in a and in b of the tokens that stay.
func Common(a, b []string) iter.Seq2[int, int] {
	return func(yield func(i, j int) bool) {
		for _, l := range common(a, b) {
			if !yield(l.old, l.new) {
				return
			}
		}
	}
}

// common returns the words that stay: those at either end, those that each
// text has once, and then what aligns between these.
func common(a, b []string) []pairing {
	pairs := make([]pairing, 0, min(len(a), len(b))+1)
	between := func(i, n, j, m int, middle func(i, n, j, m int)) {
		for ; i < n && j < m && a[i] == b[j]; i, j = i+1, j+1 {
			pairs = append(pairs, pairing{old: i, new: j})
		}
		end := 0
		for ; i < n && j < m && a[n-1] == b[m-1]; n, m = n-1, m-1 {
			end++
		}
		middle(i, n, j, m)
		for k := range end {
			pairs = append(pairs, pairing{old: n + k, new: m + k})
		}
	}
	aligned := func(i, n, j, m int) {
		for _, l := range align(n-i, m-j, func(x, y int) int32 {
			if a[i+x] != b[j+y] {
				return 0
			}
			return int32(min(len(a[i+x]), 8))
		}) {
			pairs = append(pairs, pairing{old: i + l.old, new: j + l.new})
		}
	}
	between(0, len(a), 0, len(b), func(i, n, j, m int) {
		seen := newTally[int](n - i)
		for k := i; k < n; k++ {
			seen.entry(xxhash.Sum64String(a[k])).add(0, k)
		}
		for k := j; k < m; k++ {
			seen.find(xxhash.Sum64String(b[k])).add(1, k)
		}
		var olds, news []int
		for k := j; k < m; k++ {
			if at, ok := seen.unique(xxhash.Sum64String(b[k])); ok && a[at] == b[k] {
				olds = append(olds, at)
				news = append(news, k)
			}
		}
		for k, stays := range increasing(olds, n, func(int) int64 { return 1 }) {
			if stays {
				between(i, olds[k], j, news[k], aligned)
				pairs = append(pairs, pairing{old: olds[k], new: news[k]})
				i, j = olds[k]+1, news[k]+1
			}
		}
		between(i, n, j, m, aligned)
	})
	return pairs
}

// NewSpeller returns a speller for a parsed file that finds what has changed by [Characters].
func NewSpeller(top *xmlfile.Node) *xmlfile.Speller {
	return xmlfile.NewSpeller(top, func(old, updated string) (list []xmlfile.Replacement) {
		for _, h := range Characters(old, updated) {
			list = append(list, xmlfile.Replacement(h))
		}
		return list
	})
}
