package yrs

import (
	"maps"
	"slices"
	"unicode/utf8"
)

// A summary is what lies under a node of a text's index, besides its weight.
// It is worked out when it is first read, so an edit only has to clear
// indexNode.summed on its way up.
type summary struct {
	size extent
	// formats has the last live Format item of each key.
	formats []Ref
}

// The bits of indexNode.summed.
const (
	summedSize = 1 << iota
	summedFormats
)

// A Unit is a way of counting text.
type Unit uint8

// The units. An embed counts as U+FFFC.
const (
	UTF16 Unit = iota
	Runes
	Bytes
)

// An extent is a length in each [Unit].
type extent struct{ utf16, runes, bytes int }

func (e extent) plus(other extent) extent {
	return extent{e.utf16 + other.utf16, e.runes + other.runes, e.bytes + other.bytes}
}

func (e extent) in(unit Unit) int {
	switch unit {
	case UTF16:
		return e.utf16
	case Runes:
		return e.runes
	}
	return e.bytes
}

// summaryOf returns a node's summary, and whether a part of it is stale, which the caller must then mend.
func (s *Store) summaryOf(node uint32, part uint8) (_ *summary, stale bool) {
	for s.summaries.Len() <= node {
		s.summaries.Add()
	}
	nd := s.nodes.At(node)
	stale = nd.summed&part == 0
	nd.summed |= part
	return s.summaries.At(node), stale
}

// formatToggled accounts for a Format item that died or came back.
func (s *Store) formatToggled(it *item) {
	if it.kind() == KindFormat && !it.isEntry() && s.branch(it.parent).index != 0 {
		s.addWeight(s.nodes.At(it.aux), 0, 0)
	}
}

func (s *Store) itemSize(r Ref) extent {
	it := s.item(r)
	switch n := int(it.weight()); {
	case it.kind() != KindString:
		return extent{n, n, len(replacement) * n}
	case n == 0 || it.size == it.length:
		return extent{n, n, n}
	default:
		return extent{n, utf8.RuneCount(s.contentOf(it)), int(it.size)}
	}
}

func (s *Store) kidSize(nd *indexNode, i int) extent {
	if nd.kids[i].weight == 0 {
		return extent{}
	}
	if nd.leaf {
		return s.itemSize(Ref(nd.kids[i].id))
	}
	sum, stale := s.summaryOf(nd.kids[i].id, summedSize)
	if stale {
		kid := s.nodes.At(nd.kids[i].id)
		var size extent
		for k := range int(kid.n) {
			size = size.plus(s.kidSize(kid, k))
		}
		sum.size = size
	}
	return sum.size
}

// Convert counts an offset of a text in another unit. One inside a character
// moves to its end; ok is false for one past the end of the text.
func (s *Store) Convert(b Branch, offset int, from, to Unit) (_ int, ok bool) {
	r, at := s.seekUnit(s.branch(b), offset, from)
	it, n := s.item(r), offset-at.in(from)
	switch {
	case r == 0:
		return at.in(to), n == 0
	case it.kind() != KindString:
		each := extent{1, 1, len(replacement)}
		return at.in(to) + (n+each.in(from)-1)/each.in(from)*each.in(to), true
	case it.size == it.length:
		return at.in(to) + n, true
	}
	for text := s.contentOf(it); at.in(from) < offset; {
		_, width := utf8.DecodeRune(text)
		at = at.plus(extent{1 + width/4, 1, width})
		text = text[width:]
	}
	return at.in(to), true
}

// seekUnit returns the item that holds an offset, or zero, and the length before it.
func (s *Store) seekUnit(br *branch, offset int, unit Unit) (r Ref, before extent) {
	if br.index == 0 {
		r = br.first
		for range shortWalk {
			size := s.itemSize(r)
			if r == 0 || offset < before.in(unit)+size.in(unit) {
				return r, before
			}
			before = before.plus(size)
			r = s.Right(r)
		}
		s.buildIndex(br)
	}
	before = extent{}
	for nd, i := s.nodes.At(br.index), 0; i < int(nd.n); {
		switch size := s.kidSize(nd, i); {
		case offset >= before.in(unit)+size.in(unit):
			before = before.plus(size)
			i++
		case nd.leaf:
			return Ref(nd.kids[i].id), before
		default:
			nd, i = s.nodes.At(nd.kids[i].id), 0
		}
	}
	return 0, before
}

// lastFormats gathers, from right to left, the last live Format item of each key.
type lastFormats map[string]Ref

func (last lastFormats) offer(s *Store, r Ref) {
	if it := s.item(r); it.kind() == KindFormat && !it.deleted() {
		if key, _ := CutPrefixed(s.contentOf(it)); last[string(key)] == 0 {
			last[string(key)] = r
		}
	}
}

// offerKids offers what is under the first n kids of a node.
func (last lastFormats) offerKids(s *Store, nd *indexNode, n int) {
	for _, kid := range slices.Backward(nd.kids[:n]) {
		if nd.leaf {
			last.offer(s, Ref(kid.id))
			continue
		}
		for _, r := range s.formatsUnder(kid.id) {
			last.offer(s, r)
		}
	}
}

func (s *Store) formatsUnder(node uint32) []Ref {
	sum, stale := s.summaryOf(node, summedFormats)
	if stale {
		last, nd := lastFormats{}, s.nodes.At(node)
		last.offerKids(s, nd, int(nd.n))
		sum.formats = slices.AppendSeq(sum.formats[:0], maps.Values(last))
	}
	return sum.formats
}

// MarksAfter returns the marks in force directly after an item of a text, or at its start.
func (s *Store) MarksAfter(r Ref) Marks {
	if !s.Formatted(s.Parent(r)) {
		return Marks{}
	}
	last := lastFormats{}
	for steps := 0; r != 0 && steps < shortWalk && s.branch(s.Parent(r)).index == 0; steps++ {
		last.offer(s, r)
		r = s.Left(r)
	}
	if r != 0 {
		nd := s.leafOf(r)
		for n := nd.position(r) + 1; ; nd, n = s.nodes.At(nd.parent), int(nd.slot) {
			last.offerKids(s, nd, n)
			if nd.parent == 0 {
				break
			}
		}
	}
	marks := Marks{}
	for _, r := range last {
		marks.Apply(s.FormatOf(r))
	}
	return marks
}

// leafOf returns the leaf that holds an item of a list, building the index if need be.
func (s *Store) leafOf(r Ref) *indexNode {
	if br := s.branch(s.Parent(r)); br.index == 0 {
		s.buildIndex(br)
	}
	return s.nodes.At(s.item(r).aux)
}

// NextCounted returns r or the first item of its text after it that counts, or zero.
func (s *Store) NextCounted(r Ref) Ref {
	for range shortWalk {
		if r == 0 || s.Counts(r) {
			return r
		}
		r = s.Right(r)
	}
	if r == 0 {
		return 0
	}
	nd := s.leafOf(r)
	for i := nd.position(r); ; {
		switch {
		case i == int(nd.n) && nd.parent == 0:
			return 0
		case i == int(nd.n):
			nd, i = s.nodes.At(nd.parent), int(nd.slot)+1
		case nd.leaf && s.Counts(Ref(nd.kids[i].id)):
			return Ref(nd.kids[i].id)
		case !nd.leaf && (nd.kids[i].weight > 0 || len(s.formatsUnder(nd.kids[i].id)) > 0):
			nd, i = s.nodes.At(nd.kids[i].id), 0
		default:
			i++
		}
	}
}
