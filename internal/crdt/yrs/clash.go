package yrs

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// checkClashes fails if a section gives different content to a clock that is integrated or waiting.
func (s *Store) checkClashes(c *client, u *Update, sec Section) error {
	first, last := u.at(sec.From), u.at(sec.To-1)
	if first.clock >= c.next && !s.anyParked(c, first.clock, last.end()) {
		return nil
	}
	var b, known Block
	for i := sec.From; i < sec.To; i++ {
		u.Block(&b, c.id, i)
		for b.Len > 0 && b.Clock < c.next {
			it := s.item(c.holding(b.Clock))
			s.blockOf(&known, c, it)
			if known.HasParent() {
				s.nameParent(&known, it.parent)
			}
			if err := matchOverlap(&b, &known); err != nil {
				return err
			}
		}
		if b.Len == 0 {
			continue
		}
		if c.wait == nil {
			break
		}
		parked := &c.wait.blocks
		for at := parked.seek(b.Clock); b.Len > 0 && parked.valid(at) && parked.at(at).clock < b.End(); at = parked.next(at) {
			s.queue.block(&known, c, parked.at(at).val)
			if known.End() > b.Clock {
				if err := matchOverlap(&b, &known); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// matchOverlap compares two blocks where they overlap, and consumes b up to the end of known.
func matchOverlap(b, known *Block) error {
	known.narrow(b.Clock, b.End())
	if known.Clock > b.Clock {
		b.cut(known.Clock - b.Clock)
	}
	if part := b.take(known.End()); !sameEdit(&part, known) {
		return errcode.ClientClash.Errorf("client %d has made two different edits at clock %d: two replicas share its ID",
			part.Client, part.Clock)
	}
	return nil
}

// sameEdit reports whether two blocks of the same clocks can be the same edit.
func sameEdit(a, b *Block) bool {
	if a.Kind().collected() || b.Kind().collected() {
		return true
	}
	if (a.Info^b.Info)&^infoKey != 0 || a.HasOrigin() && a.Origin != b.Origin || a.HasRight() && a.Right != b.Right {
		return false
	}
	if a.HasParent() {
		if a.Info != b.Info || a.Rooted != b.Rooted || a.HasKey() && !bytes.Equal(a.Key, b.Key) ||
			a.Rooted && !bytes.Equal(a.Root, b.Root) || !a.Rooted && a.Parent != b.Parent {
			return false
		}
	}
	switch {
	case bytes.Equal(a.Content, b.Content):
		return true
	case a.Kind() == KindString:
		return slices.EqualFunc(codeUnits(a.Content), codeUnits(b.Content), func(x, y uint16) bool {
			return x == y || x == utf8.RuneError && utf16.IsSurrogate(rune(y)) || y == utf8.RuneError && utf16.IsSurrogate(rune(x))
		})
	}
	return meaning(a) == meaning(b)
}

func codeUnits(text []byte) []uint16 { return utf16.Encode(bytes.Runes(text)) }

// meaning describes content apart from its encoding: a relay may reorder an
// object's keys, respace JSON or widen a number.
func meaning(b *Block) string {
	r := reader{buf: b.Content}
	var values []any
	switch b.Kind() {
	case KindDoc: // Yrs writes options that Yjs leaves out
		return string(r.bytes())
	case KindAny:
		for r.pos < len(r.buf) {
			values = append(values, r.any())
		}
	case KindFormat:
		values = append(values, string(r.bytes()))
		fallthrough
	case KindEmbed, KindJSON:
		for r.pos < len(r.buf) {
			values = append(values, decodeJSON(r.bytes()))
		}
	default:
		return string(b.Content)
	}
	return fmt.Sprintf("%#v", values) // sorts keys, and equates NaN with itself
}
