package yrs

// A packedPast is the overwritten values of a saved form, before any is needed. Their
// clocks are gaps in their clients' orders, and each key's last write follows its head directly.
// Whatever looks into a gap, or between those two, unpacks them all. That can
// happen at any time, also in a transaction, and no rollback takes it back.
type packedPast struct {
	savedTable
	heads   []Ref
	heirs   int // the last writes whose origins are packed
	keys    keyOrder
	clients int
}

// addGap passes over a client's next clocks, which are in the past.
func (c *client) addGap(length uint32) {
	c.items.push(entry{c.next, 0})
	c.items.follower = 0
	c.addDead(Span{c.id, c.next, c.next + length})
	c.next += length
	c.gapsEnd = c.next
}

// gaps yields the client's clocks that are in the past.
func (c *client) gaps(yield func(Span) bool) {
	o := &c.items
	for at := (cursor{}); o.valid(at) && o.at(at).clock < c.gapsEnd; at = o.next(at) {
		gap := Span{c.id, o.at(at).clock, c.gapsEnd}
		if next := o.next(at); o.valid(next) {
			gap.End = o.at(next).clock
		}
		if o.at(at).val == 0 && !yield(gap) {
			return
		}
	}
}

// holding returns the item that holds an integrated clock.
func (s *Store) holding(c *client, clock uint32) Ref {
	r := c.holding(clock)
	if r == 0 && s.past != nil {
		s.unpack()
		return c.holding(clock)
	}
	return r
}

// unpack makes items of the past, if it is packed.
func (s *Store) unpack() {
	past := s.past
	if past == nil {
		return
	}
	s.past = nil
	before := s.wire
	if r, err := readPast(s, past); err != nil || !s.restorePast(r) {
		s.collectPast(past)
	}
	tx := &s.local
	tx.arena = s.content.end()
	tx.wire.bytes += s.wire.bytes - before.bytes
	tx.wire.ids += s.wire.ids - before.ids
}

// restorePast adds the items that were read, unless they do not fit the gaps.
func (s *Store) restorePast(r *pastReader) bool {
	order, exact := r.inClockOrder()
	if !exact {
		return false
	}
	s.items.Reserve(len(r.items))
	refs := make([]Ref, len(r.items))
	for index, positions := range order {
		c := s.clients.all[index]
		s.fillGaps(c, func(_ Span, it *item, ref Ref) {
			i := uint32(positions[0])
			positions, refs[i] = positions[1:], ref
			read := &r.items[i]
			it.length, it.origin, it.size = read.length, read.origin, read.size
			it.bits |= uint32(read.kind) | flagEntry
			it.data = s.content.put(r.cols[pastLanes+int(read.lane)].buf[read.data:][:read.size])
		})
	}
	for i, left := range r.past.heads {
		head := s.item(left)
		for _, ref := range refs[:r.counts[i]] {
			it := s.item(ref)
			it.parent, it.aux, it.left = head.parent, head.aux, left
			s.chain(ref, it)
			left = ref
		}
		refs = refs[r.counts[i]:]
	}
	return true
}

// collectPast gives up a past that is unreadable though its checksum was right: it counts as collected.
func (s *Store) collectPast(past *packedPast) {
	for _, c := range s.clients.all[:past.clients] {
		s.fillGaps(c, func(gap Span, it *item, _ Ref) {
			it.length = gap.End - gap.Start
			s.lost = append(s.lost, gap)
		})
	}
	s.lost = Normalize(s.lost)
}

// fillGaps covers a client's gaps with new tombstones. fill completes each, at the start of what is left of a gap.
func (s *Store) fillGaps(c *client, fill func(gap Span, it *item, r Ref)) {
	filled := clockOrder{count: c.items.count}
	old, at := &c.items, cursor{}
	for gap := range c.gaps {
		for ; old.at(at).clock < gap.Start; at = old.next(at) {
			filled.push(old.at(at))
		}
		at, filled.follower = old.next(at), 0
		for gap.Start < gap.End {
			i, it := s.items.Add()
			*it = item{clock: gap.Start, bits: c.index<<clientShift | flagDeleted}
			fill(gap, it, Ref(i))
			filled.add(Ref(i), it)
			s.wire.bytes += structOverhead + int(it.size)
			s.wire.addIDs(it)
			gap.Start = it.end()
		}
	}
	for ; old.valid(at); at = old.next(at) {
		filled.push(old.at(at))
	}
	filled.follower = 0
	c.items, c.gapsEnd = filled, 0
}
