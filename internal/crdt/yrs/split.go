package yrs

import "unicode/utf8"

// startAt returns the item that starts at one of r's clocks, splitting r if need be.
func (s *Store) startAt(r Ref, clock uint32) Ref {
	if it := s.item(r); clock > it.clock && it.kind() != KindGC {
		_, r = s.Split(r, clock-it.clock)
	}
	return r
}

// endAt returns the item that ends with one of r's clocks, splitting r if need be.
func (s *Store) endAt(r Ref, clock uint32) Ref {
	if it := s.item(r); clock+1 < it.end() && it.kind() != KindGC {
		r, _ = s.Split(r, clock+1-it.clock)
	}
	return r
}

// Isolate splits runs so that integrated clocks start and end with an item.
func (s *Store) Isolate(sp Span) {
	c := s.clients.find(sp.Client)
	s.startAt(s.holding(c, sp.Start), sp.Start)
	s.endAt(s.holding(c, sp.End-1), sp.End-1)
}

// Split cuts an item after n clocks, where 0 < n < its length, and returns
// the items on either side of the cut. As in Yjs, a cut inside a surrogate
// pair turns each half into U+FFFD; local edits must not make one.
func (s *Store) Split(r Ref, n uint32) (left, right Ref) {
	it := s.item(r)
	i, inPair := contentOffset(it.kind(), s.contentOf(it), it.length, n)
	if !inPair {
		return r, s.splitAt(r, n, uint32(i))
	}
	// Give the pair an item of its own, so that no text needs copying.
	if n > 1 {
		r = s.splitAt(r, n-1, uint32(i))
	}
	pair := s.item(r)
	if pair.length > 2 {
		s.splitAt(r, 2, 4)
	}
	s.local.record(change{op: opMangle, ref: r, data: pair.data})
	if id := s.ID(r); !s.NewsOnly {
		char, _ := utf8.DecodeRune(s.contentOf(pair))
		s.witnesses.notePair(id, char)
		s.changes.cuts = append(s.changes.cuts, Span{id.Client, id.Clock, id.Clock + 2})
	}
	pair.data, pair.size = s.content.putShared([]byte(replacement+replacement)), 2*uint32(len(replacement))
	if s.Recording && !pair.deleted() {
		s.changes.Mangled = append(s.changes.Mangled, pair.parent)
	}
	return r, s.splitAt(r, 1, uint32(len(replacement)))
}

// splitAt cuts an item after n clocks and size bytes, and returns the second part.
func (s *Store) splitAt(r Ref, n, size uint32) Ref {
	it := s.item(r)
	i, rest := s.items.Add()
	*rest = item{
		clock: it.clock + n, length: it.length - n, bits: it.bits, left: r, parent: it.parent, aux: it.aux,
		origin: origin{it.client() + 1, it.clock + n - 1}, rightOrigin: it.rightOrigin, data: it.data + size, size: it.size - size,
	}
	s.local.record(change{op: opSplit, ref: r, length: it.length, size: it.size})
	if s.repairs != nil {
		if repaired, ok := s.repairs[it.first()]; ok {
			s.repairs[rest.first()] = repaired
		}
	}
	s.resize(r, it, n, size)
	s.clientOf(it).items.insert(entry{rest.clock, i})
	s.wire.bytes += structOverhead
	s.wire.addIDs(rest)
	if it.isEntry() {
		s.chain(Ref(i), rest)
	} else {
		s.linkListItem(Ref(i), rest, s.branch(it.parent))
	}
	return Ref(i)
}

// chop cuts a new, long run into pieces that are quick to scan.
func (s *Store) chop(r Ref) {
	for it := s.item(r); it.length > longRun && !it.kind().collected(); it = s.item(r) {
		if it.kind() == KindString && it.size == it.length {
			return
		}
		n := uint32(longRun)
		i, inPair := contentOffset(it.kind(), s.contentOf(it), it.length, n)
		if inPair {
			n--
		}
		r = s.splitAt(r, n, uint32(i))
	}
}
