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
// It reports whether the section repeats a unit in another form.
func (s *Store) checkClashes(c *client, u *Update, sec Section) (repeats bool, err error) {
	first, last := u.at(sec.From), u.at(sec.To-1)
	if first.clock >= c.next && !s.anyParked(c, first.clock, last.end()) {
		return false, nil
	}
	var b Block
	for i := sec.From; i < sec.To && (c.wait != nil || u.at(i).clock < c.next); i++ {
		u.Block(&b, c.id, i)
		whole := b
		differs, err := s.checkBlock(c, &b)
		if err == nil && differs {
			repeats, err = true, s.witnesses.check(whole)
		}
		if err != nil {
			return false, err
		}
	}
	return repeats, nil
}

// checkBlock is checkClashes for one block, which it consumes.
func (s *Store) checkBlock(c *client, b *Block) (differs bool, err error) {
	s.overlaps(c, b, func(part, known *Block) bool {
		passedOver := s.NewsOnly && (part.Kind().collected() || known.Kind().collected())
		if !passedOver && !sameEdit(part, known) {
			err = errClash(part.ID)
		}
		differs = differs || !repeatsExactly(part, known)
		return err == nil
	})
	return differs, err
}

func errClash(id ID) error {
	return errcode.ClientClash.Errorf("client %d has made two different edits at clock %d: two replicas share its ID", id.Client, id.Clock)
}

// overlaps consumes b, and calls visit with each part of it that is integrated
// or waiting and with the form in which it is, until visit returns false.
func (s *Store) overlaps(c *client, b *Block, visit func(part, known *Block) bool) {
	part, known := &s.compared[0], &s.compared[1]
	defer clear(s.compared[:])
	match := func() bool {
		known.narrow(b.Clock, b.End())
		if known.Clock > b.Clock {
			b.cut(known.Clock - b.Clock)
		}
		*part = b.take(known.End())
		return visit(part, known)
	}
	for b.Len > 0 && b.Clock < c.next {
		it := s.item(s.holding(c, b.Clock))
		s.blockOf(known, c, it)
		if known.HasParent() {
			s.nameParent(known, it.parent)
		}
		if !match() {
			return
		}
	}
	if c.wait == nil {
		return
	}
	parked := &c.wait.blocks
	for at := parked.seek(b.Clock); b.Len > 0 && parked.valid(at) && parked.at(at).clock < b.End(); at = parked.next(at) {
		s.queue.block(known, c, parked.at(at).val)
		if known.End() > b.Clock && !match() {
			return
		}
	}
}

// sameEdit reports whether two blocks of the same clocks can be the same edit.
func sameEdit(a, b *Block) bool {
	if a.Kind() == KindGC || b.Kind() == KindGC {
		return true
	}
	if (a.Info^b.Info)&(infoOrigin|infoRight) != 0 || a.HasOrigin() && a.Origin != b.Origin || a.HasRight() && a.Right != b.Right {
		return false
	}
	if a.HasParent() {
		if a.HasKey() != b.HasKey() || a.Rooted != b.Rooted || a.HasKey() && !bytes.Equal(a.Key, b.Key) ||
			a.Rooted && !bytes.Equal(a.Root, b.Root) || !a.Rooted && a.Parent != b.Parent {
			return false
		}
	}
	switch {
	case a.Kind() != b.Kind():
		return a.Kind() == KindDeleted || b.Kind() == KindDeleted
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
