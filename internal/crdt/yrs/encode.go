package yrs

import (
	"encoding/binary"
	"slices"
)

// Diff returns, as an update, what a peer with state vector sv lacks: later
// items, all that is pending, and the whole delete set.
func (s *Store) Diff(sv map[uint64]uint32) []byte {
	spans, deletes := s.spansFrom(sv), s.allDeletes()
	size := 16 + maxOverhead + rangeSize*len(deletes)
	if len(sv) == 0 {
		s.unpack()
		size += s.stateSize() + s.queue.bytes
	}
	return s.AppendUpdate(make([]byte, 0, size), spans, deletes)
}

// spansFrom returns the clocks, integrated or pending, that a state vector lacks.
func (s *Store) spansFrom(sv map[uint64]uint32) (spans []Span) {
	for _, c := range s.clients.ascending() {
		if from, to := sv[c.id], s.lastClock(c); from < to {
			spans = append(spans, Span{c.id, from, to})
		}
	}
	return spans
}

// allDeletes is [Store.DeleteSet] with the deletes that are pending.
func (s *Store) allDeletes() []Span {
	deletes := s.DeleteSet()
	if pending := s.pendingDeletes(); len(pending) > 0 {
		return union(deletes, pending)
	}
	return deletes
}

// DeleteSet returns all deleted clocks in normal form.
func (s *Store) DeleteSet() []Span {
	n := 0
	for _, c := range s.clients.all {
		n += len(c.deleteSet())
	}
	spans := make([]Span, 0, n)
	for _, c := range s.clients.ascending() {
		spans = append(spans, c.dead...)
	}
	return spans
}

// EncodeChanges returns the latest change as an update, or nil if nothing changed.
func (s *Store) EncodeChanges() []byte {
	c := &s.changes
	if c.Empty() {
		return nil
	}
	c.Added, c.Deleted = Normalize(c.Added), Normalize(c.Deleted)
	spans := c.Added
	if len(c.restated) > 0 {
		spans = hulls(slices.Concat(spans, c.restated))
	}
	out := s.AppendUpdate(s.scratch[:0], spans, c.Deleted)
	s.scratch = reuse(out)
	if s.scratch == nil {
		return out
	}
	update := make([]byte, len(out))
	copy(update, out)
	return update
}

// AppendUpdate appends an update that holds the items of spans, of which each
// client has at most one, and a delete set. Both lists are in normal form.
func (s *Store) AppendUpdate(dst []byte, spans, deletes []Span) []byte {
	if s.lost != nil {
		return s.appendErased(dst, spans, deletes, &erasure{gone: s.lost})
	}
	return s.appendErased(dst, spans, deletes, nil)
}

// appendErased is [Store.AppendUpdate] less what e, which may be nil, erases.
func (s *Store) appendErased(dst []byte, spans, deletes []Span, e *erasure) []byte {
	if s.past != nil && slices.ContainsFunc(spans, func(sp Span) bool { return sp.Start < s.clients.find(sp.Client).gapsEnd }) {
		s.unpack()
	}
	dst = appendUint(dst, uint64(len(spans)))
	if at, share := s.halve(spans); at > 0 {
		dst = s.appendInHalves(dst, spans[at:], spans[:at], share, e)
	} else {
		dst = s.appendSections(dst, spans, e)
	}
	return appendDeletes(dst, deletes)
}

// appendDeletes appends a delete set. Like Yjs, it lists the clients in descending order.
func appendDeletes(dst []byte, deletes []Span) []byte {
	dst = appendUint(dst, uint64(countClients(deletes)))
	for end := len(deletes); end > 0; {
		start := end - 1
		for start > 0 && deletes[start-1].Client == deletes[start].Client {
			start--
		}
		dst, end = appendRanges(dst, deletes[start:end]), start
	}
	return dst
}

// appendRanges appends one client's part of a delete set.
func appendRanges(dst []byte, spans []Span) []byte {
	dst = appendUint(appendUint(dst, spans[0].Client), uint64(len(spans)))
	for _, sp := range spans {
		dst = appendUint(appendUint(dst, uint64(sp.Start)), uint64(sp.End-sp.Start))
	}
	return dst
}

// appendSections appends the items of spans, by descending client. It changes nothing that another client's section reads.
func (s *Store) appendSections(dst []byte, spans []Span, e *erasure) []byte {
	for _, sp := range slices.Backward(spans) {
		dst = s.appendSection(dst, s.clients.byID[sp.Client], sp, e) // find would write to its cache
	}
	return dst
}

// itemsIn guesses the number of items in a span of c's clocks.
func (c *client) itemsIn(sp Span) int { return int(min(sp.End-sp.Start, c.items.count)) }

func (s *Store) appendSection(dst []byte, c *client, sp Span, e *erasure) []byte {
	// The count comes first but is known last: leave room for a guess.
	head, room := len(dst), uvarintLen(uint64(c.itemsIn(sp)))
	w := sectionWriter{dst: append(dst, make([]byte, room)...), erasure: e}
	if sp.Start < c.next {
		s.writeItems(&w, c, sp.Start, min(sp.End, c.next))
	}
	if sp.End > c.next {
		s.writeParked(&w, c, sp.Start)
	}
	if uvarintLen(w.count) == room {
		binary.PutUvarint(w.dst[head:], w.count)
		return w.dst
	}
	var count [binary.MaxVarintLen64]byte
	return slices.Replace(w.dst, head, head+room, appendUint(count[:0], w.count)...)
}

// writeItems writes the integrated clocks [from, to), in the longest runs that Yjs would merge.
func (s *Store) writeItems(w *sectionWriter, c *client, from, to uint32) {
	var b Block
	var joined []byte
	var newest Branch // the shared type written last, which is the parent of most that follows
	var newestID ID
	var items clockWalk
	items.start(c, from)
	for it := s.item(items.ref); it != nil; {
		s.blockOf(&b, c, it)
		switch {
		case !b.HasParent():
		case it.parent == newest:
			b.Parent, b.Rooted = newestID, false
		default:
			s.nameParent(&b, it.parent)
		}
		if it.kind() == KindType {
			newest, newestID = s.BranchOf(items.ref), b.ID
		}
		for copied := false; ; {
			if it.end() >= to {
				it = nil
				break
			}
			items.step(it.end())
			prev := it
			it = s.item(items.ref)
			if prev.right != items.ref && prev.kind() != KindGC || !continues(prev, it) {
				break
			}
			if !copied {
				joined, copied = append(joined[:0], b.Content...), true
			}
			joined = append(joined, s.contentOf(it)...)
			b.Content, b.Len = joined, b.Len+it.length
		}
		if b.Clock < from || b.End() > to {
			b.narrow(from, to)
		}
		w.writeKept(&b)
	}
}

// continues reports whether next, which follows prev in clock and list, is the same run.
func continues(prev, next *item) bool {
	const compared = kindMask | flagDeleted
	if prev.bits&compared != next.bits&compared || !prev.kind().runs() {
		return false
	}
	return prev.kind() == KindGC || prev.rightOrigin == next.rightOrigin && next.origin == prev.last()
}
