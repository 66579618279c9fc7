package yrs

import (
	"cmp"
	"slices"
)

// A client is all that a store knows of one client ID.
type client struct {
	id    uint64
	index uint32
	next  uint32 // the first clock that is not integrated
	items clockOrder
	// gapsEnd is the clock after the last that is packed, or zero.
	gapsEnd uint32
	// dead is the client's delete set. The first tidy spans are in normal
	// form; the rest are in the order of deletion.
	dead []Span
	tidy int
	wait *waitlist
}

// A clientTable gives client IDs dense indexes.
type clientTable struct {
	all    []*client
	byID   map[uint64]*client
	recent [32]*client
	sorted []*client // by ascending ID; stale while shorter than all
}

func recentSlot(id uint64) uint64 { return id * 0x9e3779b97f4a7c15 >> 59 }

// find returns nil for a client that the store has never heard of.
func (t *clientTable) find(id uint64) *client {
	if c := t.recent[recentSlot(id)]; c != nil && c.id == id {
		return c
	}
	return t.findSlow(id)
}

func (t *clientTable) findSlow(id uint64) *client {
	c := t.byID[id]
	if c != nil {
		t.recent[recentSlot(id)] = c
	}
	return c
}

func (t *clientTable) ensure(id uint64) *client {
	if c := t.find(id); c != nil {
		return c
	}
	if t.byID == nil {
		t.byID = map[uint64]*client{}
	}
	c := &client{id: id, index: uint32(len(t.all))}
	t.all = append(t.all, c)
	t.byID[id], t.recent[recentSlot(id)] = c, c
	return c
}

// truncate forgets the clients from index n on, which have no items.
func (t *clientTable) truncate(n int) {
	if n == len(t.all) {
		return
	}
	for _, c := range t.all[n:] {
		delete(t.byID, c.id)
	}
	t.all, t.sorted = slices.Delete(t.all, n, len(t.all)), nil
	clear(t.recent[:])
}

func (t *clientTable) ascending() []*client {
	if len(t.sorted) < len(t.all) {
		t.sorted = append(t.sorted, t.all[len(t.sorted):]...)
		slices.SortFunc(t.sorted, func(a, b *client) int { return cmp.Compare(a.id, b.id) })
	}
	return t.sorted
}

// Clock returns the first clock of a client that is not integrated.
func (s *Store) Clock(client uint64) uint32 {
	if c := s.clients.find(client); c != nil {
		return c.next
	}
	return 0
}

// Has reports whether id is integrated.
func (s *Store) Has(id ID) bool { return id.Clock < s.Clock(id.Client) }

// StateVector returns the next clock of each client that has items, by ascending client.
func (s *Store) StateVector() []ID {
	clients := s.clients.ascending()
	sv := make([]ID, 0, len(clients))
	for _, c := range clients {
		if c.next > 0 {
			sv = append(sv, ID{c.id, c.next})
		}
	}
	return sv
}

// deleteSet returns the client's deleted clocks in normal form.
func (c *client) deleteSet() []Span {
	if c.tidy < len(c.dead) {
		c.dead = union(c.dead[:c.tidy], sortByStart(c.dead[c.tidy:], c.next))
		c.tidy = len(c.dead)
	}
	return c.dead
}
