package yrs

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// A unit can arrive again in another form that is no clash: collected, or as
// U+FFFD for half of a surrogate pair. The form that says less then stands,
// whichever came first. The other is kept as a witness, so that a third form
// clashes with it in every order.

// witnesses holds what was said of units whose stored form says less.
type witnesses struct {
	// Both stores only queue: the first Deleted content, the second all other.
	stores [2]*Store
	pairs  map[ID]rune // surrogate pairs, by their first unit
}

// detail ranks the kinds of content by how much they say of a unit.
func (k Kind) detail() Kind { return min(k, KindDeleted+1) }

// repeatsExactly reports whether two forms of the same units leave nothing to reconcile.
func repeatsExactly(a, b *Block) bool {
	if a.Kind() == KindString && b.Kind() == KindString {
		return bytes.Equal(a.Content, b.Content) && !bytes.Contains(a.Content, []byte(replacement))
	}
	return a.Kind().detail() == b.Kind().detail()
}

// reconcile prepares the commit of a section that repeats units in other forms.
func (s *Store) reconcile(c *client, u *Update, sec Section) {
	var outbid []Span
	var b Block
	for i := sec.From; i < sec.To; i++ {
		u.Block(&b, c.id, i)
		whole := b
		differs := false
		s.overlaps(c, &b, func(part, known *Block) bool {
			if repeatsExactly(part, known) {
				return true
			}
			differs = true
			if known.Clock >= c.next && part.Kind() == KindGC {
				outbid = append(outbid, Span{c.id, known.Clock, known.End()})
			}
			s.reconcileUnits(part, known, known.Clock < c.next)
			return true
		})
		if !differs {
			continue
		}
		// Any of their pairs may now be cut or dropped.
		s.witnesses.notePairs(&whole)
		for parked := range s.parkedFrom(c, whole.Clock) {
			if parked.Clock >= whole.End() {
				break
			}
			s.witnesses.notePairs(parked)
		}
	}
	// A GC struct needs no origins, so it must not wait behind content that does.
	for _, sp := range outbid {
		s.evict(c, sp)
	}
}

// reconcileUnits sees to two forms of the same units. stored tells that known is integrated.
func (s *Store) reconcileUnits(part, known *Block, stored bool) {
	if part.Kind() == known.Kind() {
		a, b := codeUnits(part.Content), codeUnits(known.Content)
		for i := range a {
			// U+FFFD at either end may be what is left of a pair that reaches beyond the overlap.
			if a[i] != b[i] || a[i] == utf8.RuneError && (i == 0 || i == len(a)-1) {
				s.addGhost(ghost{Block: Block{ID: ID{part.Client, part.Clock + uint32(i)}, Len: 1}, cutOnly: true})
			}
		}
		return
	}
	more, less := part, known
	if known.Kind().detail() > part.Kind().detail() {
		more, less = known, part
	}
	if more == part || !stored {
		s.witnesses.add(more)
	}
	if less.Kind() == KindGC {
		s.addGhost(ghost{Block: *more})
	}
}

func (w *witnesses) add(b *Block) {
	store := &w.stores[b.Kind().detail()-KindDeleted]
	if *store == nil {
		*store = NewStore()
	}
	w.notePairs(b)
	own := *b
	own.private = false
	(*store).parkGaps((*store).clients.ensure(b.Client), &own)
}

func (w *witnesses) notePairs(b *Block) {
	for id, pair := range b.pairs {
		w.notePair(id, pair)
	}
}

func (w *witnesses) notePair(id ID, pair rune) {
	if w.pairs == nil {
		w.pairs = map[ID]rune{}
	}
	w.pairs[id] = pair
}

// check fails if a witness says something else than b of any unit.
func (w *witnesses) check(b Block) error {
	if w.pairs != nil {
		for id, pair := range b.pairs {
			if seen, ok := w.pairs[id]; ok && seen != pair {
				return errClash(id)
			}
		}
	}
	for _, s := range w.stores {
		if s == nil || s.clients.find(b.Client) == nil {
			continue
		}
		own := b
		if _, err := s.checkBlock(s.clients.find(b.Client), &own); err != nil {
			return err
		}
	}
	return nil
}

// pairs yields each surrogate pair of a string, with the ID of its first unit.
func (b *Block) pairs(yield func(ID, rune) bool) {
	if b.Kind() != KindString || !slices.ContainsFunc(b.Content, func(c byte) bool { return c >= 0xf0 }) {
		return
	}
	id := b.ID
	for _, r := range string(b.Content) {
		if utf16.RuneLen(r) == 2 && !yield(id, r) {
			return
		}
		id.Clock += uint32(utf16.RuneLen(r))
	}
}
