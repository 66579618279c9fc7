package yrs

// Delete makes a tombstone of an item and of all that it holds.
func (s *Store) Delete(r Ref) {
	stack := s.doomed[:0]
	for {
		if it := s.item(r); !it.deleted() {
			s.local.record(change{op: opDelete, ref: r})
			if it.bits&flagShown != 0 {
				s.Show(r, false)
			}
			s.noteDeleted(it)
			s.formatToggled(it)
			if it.kind() == KindType {
				b := s.BranchOf(r)
				s.branch(b).deleted = true
				stack = s.appendContents(stack, b)
				if s.layout != nil {
					s.layout.Toggled(b)
				}
			}
		}
		if len(stack) == 0 {
			break
		}
		r, stack = stack[len(stack)-1], stack[:len(stack)-1]
	}
	s.doomed = reuse(stack)
}

// appendContents pushes what a branch holds so that it pops in document order,
// which is mostly clock order and keeps the delete set short.
func (s *Store) appendContents(stack []Ref, b Branch) []Ref {
	for r := s.Last(b); r != 0; r = s.Left(r) {
		stack = append(stack, r)
	}
	entries := s.Entries(b)
	for i := len(entries) - 1; i >= 0; i-- {
		stack = append(stack, entries[i])
	}
	return stack
}

func (s *Store) noteDeleted(it *item) {
	s.deletions++
	it.bits |= flagDeleted
	c := s.clientOf(it)
	sp := Span{c.id, it.clock, it.end()}
	if s.Recording || s.local.open {
		s.changes.Deleted = appendSince(s.changes.Deleted, s.changes.cutDeleted, sp)
	}
	if !s.local.open { // a transaction's deletes count once it ends
		c.addDead(sp)
	}
}

// addDead enters newly deleted clocks into the client's delete set.
func (c *client) addDead(sp Span) {
	inOrder := c.tidy == len(c.dead) && (c.tidy == 0 || c.dead[c.tidy-1].End <= sp.Start)
	c.dead = appendSpan(c.dead, sp)
	if inOrder {
		c.tidy = len(c.dead)
	}
}

// deleteOrPark deletes the integrated clocks of sp, and leaves the rest waiting.
func (s *Store) deleteOrPark(sp Span) {
	c := s.clients.ensure(sp.Client)
	if sp.End > c.next {
		s.parkDelete(Span{sp.Client, max(sp.Start, c.next), sp.End})
	}
	s.deleteRange(c, sp.Start, min(sp.End, c.next))
}

func (s *Store) deleteRange(c *client, from, to uint32) {
	if from >= to {
		return
	}
	var w clockWalk
	w.start(c, from)
	for {
		if w.ref == 0 { // what is packed is deleted
			if w.until >= to {
				return
			}
			from = w.until
			w.enter(from)
			continue
		}
		it := s.item(w.ref)
		if !it.deleted() && (it.clock < from || it.end() > to) {
			s.Isolate(Span{c.id, from, min(it.end(), to)})
			w.start(c, from)
			continue
		}
		s.Delete(w.ref)
		if it.end() >= to {
			return
		}
		from = it.end()
		w.step(from)
	}
}
