// Package hostile writes updates that are well-formed, but that no editor would
// make: for the fuzzer, and for the model tests of the engine and of sessions.
package hostile

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf16"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// None is the ID that an absent origin or parent has.
var None = yrs.ID{Client: yrs.MaxClient + 1}

// A Unit is one clock, in one of the forms in which it can be sent.
type Unit struct {
	ID yrs.ID
	Place
	Kind    yrs.Kind
	Char    uint16 // of a string
	Content string // of any other kind, as on the wire
}

// A Place is where a unit says that it goes. Only one with neither origin has
// a Parent or a Root, and perhaps a Key.
type Place struct {
	Origin, Right, Parent yrs.ID
	Root, Key             string
}

// Nowhere is the place of a GC struct.
var Nowhere = Place{Origin: None, Right: None, Parent: None}

// An Update has at most one form of each unit.
type Update struct {
	Units   []Unit
	Deletes []yrs.ID
}

// follows reports whether u can be sent in one struct with prev.
func (u Unit) follows(prev Unit) bool {
	runs := u.Kind == yrs.KindString || u.Kind == yrs.KindAny || u.Kind == yrs.KindDeleted
	return u.Kind == prev.Kind && u.ID == (yrs.ID{Client: prev.ID.Client, Clock: prev.ID.Clock + 1}) &&
		(u.Kind == yrs.KindGC || runs && u.Origin == prev.ID && u.Right == prev.Right)
}

// tidy sorts the units, and makes U+FFFD of each half of a pair that UTF-8 cannot carry.
func (u *Update) tidy() {
	slices.SortStableFunc(u.Units, func(a, b Unit) int {
		return cmp.Or(cmp.Compare(b.ID.Client, a.ID.Client), cmp.Compare(a.ID.Clock, b.ID.Clock))
	})
	u.Units = slices.CompactFunc(u.Units, func(a, b Unit) bool { return a.ID == b.ID })
	for run := range u.runs {
		for i, char := range utf16.Encode(utf16.Decode(chars(run))) {
			run[i].Char = char
		}
	}
}

func (u *Update) runs(yield func([]Unit) bool) {
	for rest := u.Units; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].follows(rest[n-1]) {
			n++
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

func chars(run []Unit) (text []uint16) {
	for _, u := range run {
		text = append(text, u.Char)
	}
	return text
}

// Bytes returns the update in format v1.
func (u *Update) Bytes() []byte {
	type section struct {
		first   yrs.ID
		next    uint32
		structs int
		body    []byte
	}
	var sections []*section
	for run := range u.runs {
		id := run[0].ID
		if len(sections) == 0 || sections[len(sections)-1].first.Client != id.Client {
			sections = append(sections, &section{first: id, next: id.Clock})
		}
		s := sections[len(sections)-1]
		if id.Clock > s.next {
			s.body = appendNumber(append(s.body, byte(yrs.KindSkip)), id.Clock-s.next)
			s.structs++
		}
		s.body, s.next = appendStruct(s.body, run), id.Clock+uint32(len(run))
		s.structs++
	}
	out := appendNumber(nil, len(sections))
	for _, s := range sections {
		out = appendID(appendNumber(out, s.structs), s.first)
		out = append(out, s.body...)
	}
	out = appendNumber(out, len(u.Deletes))
	for _, id := range u.Deletes {
		out = append(appendNumber(out, id.Client), 1)
		out = append(appendNumber(out, id.Clock), 1)
	}
	return out
}

func appendStruct(dst []byte, run []Unit) []byte {
	u := run[0]
	info, place := byte(u.Kind), []byte(nil)
	if u.Origin != None {
		info, place = info|0x80, appendID(place, u.Origin)
	}
	if u.Right != None {
		info, place = info|0x40, appendID(place, u.Right)
	}
	if u.Parent != None {
		place = appendID([]byte{0}, u.Parent)
	} else if u.Root != "" {
		place = yrs.AppendPrefixed([]byte{1}, u.Root)
	}
	if u.Key != "" {
		info, place = info|0x20, yrs.AppendPrefixed(place, u.Key)
	}
	dst = append(append(dst, info), place...)
	switch u.Kind {
	case yrs.KindString:
		return yrs.AppendPrefixed(dst, string(utf16.Decode(chars(run))))
	case yrs.KindGC, yrs.KindDeleted, yrs.KindAny:
		dst = appendNumber(dst, len(run))
	}
	for _, u := range run {
		dst = append(dst, u.Content...)
	}
	return dst
}

func appendNumber[T int | uint32 | uint64](dst []byte, n T) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

func appendID(dst []byte, id yrs.ID) []byte {
	return appendNumber(appendNumber(dst, id.Client), id.Clock)
}
