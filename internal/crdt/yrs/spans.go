package yrs

import (
	"cmp"
	"slices"
	"sort"
)

func compareSpans(a, b Span) int {
	if a.Client != b.Client {
		return cmp.Compare(a.Client, b.Client)
	}
	return cmp.Compare(a.Start, b.Start)
}

// Normalize puts spans, in place, into normal form: sorted by client and
// clock, with those that touch merged.
func Normalize(spans []Span) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, compareSpans)
	out := spans[:0]
	for _, sp := range spans {
		out = appendSpan(out, sp)
	}
	return out
}

// fewSpans is how many spans a plain sort handles as fast as any.
const fewSpans = 64

// normalizeDescending is [Normalize], in linear time for spans as Yjs lists them: by descending client, then by clock.
func normalizeDescending(spans []Span) []Span {
	slices.Reverse(spans)
	for rest := spans; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Client == rest[0].Client {
			n++
		}
		slices.Reverse(rest[:n])
		rest = rest[n:]
	}
	return Normalize(spans)
}

// hulls returns for each client the least span that covers its own. It overwrites spans.
func hulls(spans []Span) []Span {
	out := spans[:0]
	for _, sp := range Normalize(spans) {
		if n := len(out); n > 0 && out[n-1].Client == sp.Client {
			out[n-1].End = sp.End
		} else {
			out = append(out, sp)
		}
	}
	return out
}

// sortByStart sorts spans of one client that start before limit. It overwrites them, and may return another slice.
// On clocks, a radix sort is several times faster than comparing.
func sortByStart(spans []Span, limit uint32) []Span {
	if len(spans) < fewSpans {
		return Normalize(spans)
	}
	sorted := make([]Span, len(spans))
	for shift := 0; limit>>shift != 0; shift += 8 {
		var next [256]int
		for _, sp := range spans {
			next[byte(sp.Start>>shift)]++
		}
		at := 0
		for digit, n := range next {
			next[digit], at = at, at+n
		}
		for _, sp := range spans {
			sorted[next[byte(sp.Start>>shift)]] = sp
			next[byte(sp.Start>>shift)]++
		}
		spans, sorted = sorted, spans
	}
	return spans
}

// appendSpan appends sp, or merges it into the last span if it starts within it or at its end.
func appendSpan(spans []Span, sp Span) []Span {
	if n := len(spans); n > 0 {
		if last := &spans[n-1]; last.Client == sp.Client && last.Start <= sp.Start && sp.Start <= last.End {
			last.End = max(last.End, sp.End)
			return spans
		}
	}
	return append(spans, sp)
}

// union merges two sorted lists into a new one in normal form.
func union(a, b []Span) []Span {
	out := make([]Span, 0, len(a)+len(b)+4)
	for len(a) > 0 || len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && compareSpans(b[0], a[0]) < 0 {
			a, b = b, a
		}
		out, a = appendSpan(out, a[0]), a[1:]
	}
	return out
}

// Subtract returns the clocks of a that are not in b. All three are in normal form.
func Subtract(a, b []Span) []Span {
	var out []Span
	for _, sp := range a {
		b = b[firstAfter(b, ID{sp.Client, sp.Start}):]
		for _, hole := range b {
			if hole.Client != sp.Client || hole.Start >= sp.End {
				break
			}
			if hole.Start > sp.Start {
				out = append(out, Span{sp.Client, sp.Start, hole.Start})
			}
			sp.Start = hole.End
		}
		if sp.Start < sp.End {
			out = append(out, sp)
		}
	}
	return out
}

// Intersect returns the clocks that are in both a and b. All three are in normal form.
func Intersect(a, b []Span) []Span { return Subtract(a, Subtract(a, b)) }

// Covers reports whether spans in normal form hold id.
func Covers(spans []Span, id ID) bool {
	i := firstAfter(spans, id)
	return i < len(spans) && spans[i].Client == id.Client && spans[i].Start <= id.Clock
}

// firstAfter returns the index of the first span that holds id or lies after it.
func firstAfter(spans []Span, id ID) int {
	return sort.Search(len(spans), func(i int) bool {
		return spans[i].Client > id.Client || spans[i].Client == id.Client && spans[i].End > id.Clock
	})
}

// countClients returns the number of clients of spans in normal form.
func countClients(spans []Span) int {
	n := 0
	for i := range spans {
		if i == 0 || spans[i].Client != spans[i-1].Client {
			n++
		}
	}
	return n
}
