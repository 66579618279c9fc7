package yrs

import "iter"

// Pending describes what waits in a store.
type Pending struct {
	// Items and Deletes are in normal form.
	Items, Deletes []Span
	// Missing has, for each client that something waits for, the first clock
	// that is neither integrated nor waiting itself; by ascending client.
	Missing []ID
	Bytes   int
}

// Pending lists what waits, and what for.
func (s *Store) Pending() Pending {
	if s.queue.bytes == 0 {
		return Pending{}
	}
	p := Pending{Deletes: s.pendingDeletes(), Bytes: s.queue.bytes}
	needed := append([]Span(nil), p.Deletes...)
	need := func(id ID) {
		if !s.Has(id) {
			needed = append(needed, Span{id.Client, s.Clock(id.Client), id.Clock + 1})
		}
	}
	for _, c := range s.clients.ascending() {
		for b := range s.parkedFrom(c, 0) {
			p.Items = appendSpan(p.Items, Span{c.id, b.Clock, b.End()})
			need(b.ID)
			if b.HasOrigin() {
				need(b.Origin)
			}
			if id, ok := s.missing(b); ok {
				need(id)
			}
			if b.HasRight() {
				need(b.Right)
			}
		}
	}
	for i := range needed {
		needed[i].Start = s.Clock(needed[i].Client)
	}
	for _, sp := range Subtract(Normalize(needed), p.Items) {
		if n := len(p.Missing); n == 0 || p.Missing[n-1].Client != sp.Client {
			p.Missing = append(p.Missing, ID{sp.Client, sp.Start})
		}
	}
	return p
}

// Awaited reports whether anything waits for a client's future clocks, or holds some of them.
func (s *Store) Awaited(client uint64) bool {
	c := s.clients.find(client)
	return c != nil && c.wait != nil
}

// parkedFrom yields the client's waiting blocks that end after a clock.
func (s *Store) parkedFrom(c *client, clock uint32) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		if c.wait == nil {
			return
		}
		blocks := &c.wait.blocks
		var b Block
		for at := blocks.seek(clock); blocks.valid(at); at = blocks.next(at) {
			s.queue.block(&b, c, blocks.at(at).val)
			if b.End() > clock && !yield(&b) {
				return
			}
		}
	}
}

// lastClock returns the end of a client's items, integrated or waiting.
func (s *Store) lastClock(c *client) uint32 {
	if c.wait == nil || c.wait.blocks.empty() {
		return c.next
	}
	return s.queue.parked.At(c.wait.blocks.at(c.wait.blocks.seek(MaxClock)).val).end()
}

func (s *Store) writeParked(w *sectionWriter, c *client, from uint32) {
	for b := range s.parkedFrom(c, from) {
		b.narrow(from, MaxClock)
		w.writeKept(b)
	}
}

func (s *Store) pendingDeletes() (spans []Span) {
	if s.queue.bytes == 0 {
		return nil
	}
	for _, c := range s.clients.ascending() {
		if c.wait == nil {
			continue
		}
		deletes := &c.wait.deletes
		for at := (cursor{}); deletes.valid(at); at = deletes.next(at) {
			spans = append(spans, Span{c.id, deletes.at(at).clock, deletes.at(at).val})
		}
	}
	return spans
}
