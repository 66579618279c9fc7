package yrs

import "iter"

// A Ref is the index of an item; zero means none. A split leaves the Ref with
// the first part, so a Ref always stands for the same first clock.
type Ref uint32

// A Kind is a type of content, numbered as on the wire.
type Kind uint8

// The kinds of content, with the bytes that the store keeps for each.
const (
	KindGC      Kind = iota // nothing
	KindDeleted             // nothing
	KindJSON                // one length-prefixed JSON text for each clock
	KindBinary              // length-prefixed bytes
	KindString              // UTF-8; one clock for each UTF-16 unit
	KindEmbed               // a length-prefixed JSON text
	KindFormat              // a length-prefixed key, then a length-prefixed JSON text
	KindType                // the Type, then a length-prefixed name if it has one, or what a weak link quotes
	KindAny                 // one Any for each clock
	KindDoc                 // a length-prefixed GUID, then an Any
	KindSkip                // a gap; only on the wire
)

// collected reports whether the content was thrown away.
func (k Kind) collected() bool { return k <= KindDeleted }

// runs reports whether one item can hold several clocks.
func (k Kind) runs() bool { return k <= KindJSON || k == KindString || k == KindAny }

// The layout of item.bits, above the kind.
const (
	kindMask        = 1<<4 - 1
	flagDeleted     = 1 << 4
	flagShown       = 1 << 5 // counts towards indexes in its list
	flagEntry       = 1 << 6 // belongs to a map entry, not to a list
	flagScanned     = 1 << 7 // set only during a conflict scan
	flagConflicting = 1 << 8 // likewise
	clientShift     = 9
)

// An item takes 52 bytes.
type item struct {
	clock, length uint32
	bits          uint32 // kind, flags and the client's index
	left, right   Ref
	parent        Branch
	aux           uint32 // an entry's Key; in a list, its leaf in the index
	origin        origin
	rightOrigin   origin
	data, size    uint32 // the content in the arena
}

// An origin is an ID, not a Ref: splits move the last clock of an item to
// another, and an item is encoded without reading its neighbours.
type origin struct {
	client uint32 // its index plus one; zero for none
	clock  uint32
}

func (o origin) none() bool { return o.client == 0 }

func (it *item) first() origin  { return origin{it.client() + 1, it.clock} }
func (it *item) last() origin   { return origin{it.client() + 1, it.end() - 1} }
func (it *item) kind() Kind     { return Kind(it.bits & kindMask) }
func (it *item) client() uint32 { return it.bits >> clientShift }
func (it *item) end() uint32    { return it.clock + it.length }
func (it *item) deleted() bool  { return it.bits&flagDeleted != 0 }
func (it *item) isEntry() bool  { return it.bits&flagEntry != 0 }

func (it *item) weight() uint32 {
	if it.bits&flagShown != 0 {
		return it.length
	}
	return 0
}

func (s *Store) item(r Ref) *item          { return s.items.At(uint32(r)) }
func (s *Store) clientOf(it *item) *client { return s.clients.all[it.client()] }

func (s *Store) idOf(o origin) ID { return ID{s.clients.all[o.client-1].id, o.clock} }

// firstOf and lastOf return an item's first and last clock; none for the zero item.
func (s *Store) firstOf(r Ref) origin {
	if r == 0 {
		return origin{}
	}
	return s.item(r).first()
}

func (s *Store) lastOf(r Ref) origin {
	if r == 0 {
		return origin{}
	}
	return s.item(r).last()
}

// Find returns the item that holds id, or zero if it is not integrated.
func (s *Store) Find(id ID) Ref {
	if c := s.clients.find(id.Client); c != nil && id.Clock < c.next {
		return s.holding(c, id.Clock)
	}
	return 0
}

// Items yields the items that overlap sp, each with the part of sp that it holds.
// The loop body may edit the store.
func (s *Store) Items(sp Span) iter.Seq2[Ref, Span] {
	return func(yield func(Ref, Span) bool) {
		for clock, end := sp.Start, min(sp.End, s.Clock(sp.Client)); clock < end; {
			r := s.Find(ID{sp.Client, clock})
			part := Span{sp.Client, clock, min(s.item(r).end(), end)}
			if !yield(r, part) {
				return
			}
			clock = part.End
		}
	}
}

// ID returns the first clock of an item.
func (s *Store) ID(r Ref) ID {
	it := s.item(r)
	return ID{s.clientOf(it).id, it.clock}
}

// Kind returns the type of an item's content.
func (s *Store) Kind(r Ref) Kind { return s.item(r).kind() }

// Len returns the number of clocks in an item.
func (s *Store) Len(r Ref) uint32 { return s.item(r).length }

// Deleted reports whether an item is a tombstone.
func (s *Store) Deleted(r Ref) bool { return s.item(r).deleted() }

// Shown reports whether an item counts towards indexes in its list.
func (s *Store) Shown(r Ref) bool { return s.item(r).bits&flagShown != 0 }

// Left returns the item before r in its list or map entry.
func (s *Store) Left(r Ref) Ref {
	it := s.item(r)
	if s.past != nil && it.isEntry() && it.left != 0 {
		s.unpack()
	}
	return it.left
}

// Right returns the item after r in its list or map entry.
func (s *Store) Right(r Ref) Ref { return s.item(r).right }

// Origin returns the item that ends with r's origin, or zero.
func (s *Store) Origin(r Ref) Ref {
	it := s.item(r)
	if it.left != 0 && s.item(it.left).last() == it.origin {
		return it.left
	}
	return s.holder(it.origin)
}

// WrittenBefore reports whether r was inserted directly before another item.
func (s *Store) WrittenBefore(r, other Ref) bool { return s.item(r).rightOrigin == s.firstOf(other) }

// Span returns the clocks of an item.
func (s *Store) Span(r Ref) Span {
	it := s.item(r)
	return Span{s.clientOf(it).id, it.clock, it.end()}
}

// NumItems returns one more than the highest item.
func (s *Store) NumItems() int { return int(s.items.Len()) }

// Edits returns a number that grows when an item is added or deleted. Only a rollback lowers it.
func (s *Store) Edits() uint64 { return uint64(s.items.Len()) + s.deletions }

// Parent returns the branch that holds an item; zero for a GC struct.
func (s *Store) Parent(r Ref) Branch { return s.item(r).parent }

// Key returns the map key of an item; ok is false for an item of a list.
func (s *Store) Key(r Ref) (k Key, ok bool) {
	it := s.item(r)
	return Key(it.aux), it.isEntry()
}

// Content returns an item's bytes, as [Kind] describes them. They are valid
// until the next change and must not be modified.
func (s *Store) Content(r Ref) []byte {
	it := s.item(r)
	return s.contentOf(it)[:it.size:it.size]
}

func (s *Store) contentOf(it *item) []byte { return s.content.get(it.data, it.size) }
