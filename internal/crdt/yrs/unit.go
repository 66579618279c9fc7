package yrs

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"
)

// A Subdoc is a reference to another document, which is stored and synced apart.
type Subdoc struct {
	GUID string
	// Options are Yjs's "gc", "autoLoad" and "meta"; nil if there are none.
	Options map[string]any
}

// Values yields the value of each unit of an item: nil, bool, float64, int64
// (a BigInt), string, []byte, []any, map[string]any, a [Subdoc], or the [Branch]
// of a shared type. What is undefined reads as nil, and a character as a string.
func (s *Store) Values(r Ref) iter.Seq[any] {
	return func(yield func(any) bool) {
		content := reader{buf: s.Content(r)}
		for content.pos < len(content.buf) {
			if value, _ := s.nextValue(r, &content); !yield(value) {
				return
			}
		}
	}
}

// ValueAt returns one of an item's [Store.Values]; ok is false if it is undefined.
func (s *Store) ValueAt(r Ref, offset uint32) (value any, ok bool) {
	content := reader{buf: s.Content(r)}
	if offset > 0 {
		content.pos, _ = contentOffset(s.Kind(r), content.buf, s.Len(r), offset)
	}
	return s.nextValue(r, &content)
}

// EntryValue returns the value that a write to a key holds, deleted or not; ok is
// false for the zero item, and for content that is no value.
func (s *Store) EntryValue(r Ref) (value any, ok bool) {
	if kind := s.Kind(r); kind.collected() || kind == KindString || kind == KindFormat {
		return nil, false
	}
	return s.ValueAt(r, s.Len(r)-1)
}

// Defined reports whether a write to a key holds a value.
func (s *Store) Defined(r Ref) bool {
	switch s.Kind(r) {
	case KindAny:
		return s.LastContent(r)[0] != anyUndefined
	case KindType:
		return true
	}
	_, ok := s.EntryValue(r)
	return ok
}

func (s *Store) nextValue(r Ref, content *reader) (value any, ok bool) {
	switch s.Kind(r) {
	case KindAny:
		return defined(content.any())
	case KindJSON, KindEmbed:
		return defined(decodeJSON(content.bytes()))
	case KindBinary:
		return slices.Clone(content.bytes()), true
	case KindString:
		char, size := utf8.DecodeRune(content.buf[content.pos:])
		content.pos += size
		return string(char), true
	case KindDoc:
		sub := Subdoc{GUID: string(content.bytes())}
		options, _ := defined(content.any())
		sub.Options, _ = options.(map[string]any)
		if len(sub.Options) == 0 {
			sub.Options = nil
		}
		return sub, true
	}
	content.pos = len(content.buf)
	return s.TypeAt(r), true
}

// SameValue reports whether two writes to keys hold equal values, of which neither is a shared type.
func (s *Store) SameValue(a, b Ref) bool {
	return s.Kind(a) == s.Kind(b) && s.Kind(a) != KindType && bytes.Equal(s.LastContent(a), s.LastContent(b))
}
