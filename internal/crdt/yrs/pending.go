package yrs

import (
	"container/heap"

	"github.com/xtxp/xtxp/internal/crdt/table"
)

// What waiting data costs beyond its own bytes.
const (
	blockCost    = 112
	deleteCost   = 16
	waitlistCost = 384
)

// The queue holds what cannot be integrated yet. Only a client's earliest
// block is ever looked at, and only when what it waits for arrives.
type queue struct {
	parked table.Table[parked]
	free   []uint32
	blocks int
	bytes  int
	// borrows tells that the updates outlive the queue, which only encodes them again.
	borrows bool
	ready   []*client // clients that may be able to go on
}

// A parked block has its root's name, key and content in a buffer of its own.
type parked struct {
	packed
	buf []byte
}

// A waitlist is what waits of one client, and who waits for it.
type waitlist struct {
	blocks  clockMap // clock to index in queue.parked; none overlap
	deletes clockMap // start to end; none touch
	waiters waiters
	// blockedOn is the ID for which the client is among another's waiters.
	blockedOn ID
	blocked   bool
}

type waiter struct {
	clock  uint32
	client *client
}

// waiters is a heap, earliest clock first.
type waiters []waiter

func (w waiters) Len() int           { return len(w) }
func (w waiters) Less(i, j int) bool { return w[i].clock < w[j].clock }
func (w waiters) Swap(i, j int)      { w[i], w[j] = w[j], w[i] }
func (w *waiters) Push(x any)        { *w = append(*w, x.(waiter)) }

func (w *waiters) Pop() any {
	*w = (*w)[:len(*w)-1]
	return nil
}

func (s *Store) waitlist(c *client) *waitlist {
	if c.wait == nil {
		c.wait = &waitlist{}
		s.queue.bytes += waitlistCost
	}
	return c.wait
}

// parkingCost bounds what parking the structs [from, to) of c, which may be nil, adds to the queue.
func (s *Store) parkingCost(c *client, u *Update, from, to int) (cost int) {
	// Near the limit, be exact about redelivery, which adds nothing.
	exact := c != nil && c.wait != nil && s.queue.bytes+2*waitlistCost+len(u.buf)+(to-from)*blockCost > s.PendingLimit
	for i := from; i < to; i++ {
		if p := u.at(i); !exact || !s.isParked(c, p.clock, p.end()) {
			cost += blockCost + int(p.keySize) + int(p.size)
			if p.rooted {
				cost += maxVarint + len(p.rootName(u.buf))
			}
		}
	}
	if cost > 0 {
		cost += 2 * waitlistCost
	}
	return cost
}

// anyParked reports whether any of the clocks [from, to) waits.
func (s *Store) anyParked(c *client, from, to uint32) bool {
	if c.wait == nil {
		return false
	}
	at, ok := c.wait.blocks.floor(to - 1)
	return ok && s.queue.parked.At(c.wait.blocks.at(at).val).end() > from
}

// isParked reports whether all of the clocks [from, to) wait.
func (s *Store) isParked(c *client, from, to uint32) bool {
	blocks := &c.wait.blocks
	for at := blocks.seek(from); from < to && blocks.valid(at) && blocks.at(at).clock <= from; at = blocks.next(at) {
		from = max(from, s.queue.parked.At(blocks.at(at).val).end())
	}
	return from >= to
}

// deleteCost bounds what parking a delete adds to the queue.
func (s *Store) deleteCost(sp Span, firstOfClient bool) int {
	c := s.clients.find(sp.Client)
	if c != nil && c.wait != nil {
		if at, ok := c.wait.deletes.floor(max(sp.Start, c.next)); ok && c.wait.deletes.at(at).val >= sp.End {
			return 0
		}
	} else if firstOfClient {
		return deleteCost + waitlistCost
	}
	return deleteCost
}

// parkSection queues the clocks of structs [from, to) that are neither integrated nor queued.
func (s *Store) parkSection(c *client, u *Update, from, to int) {
	blocks := &s.waitlist(c).blocks
	first, last := u.at(from), u.at(to-1)
	fresh := first.clock >= c.next && !s.anyParked(c, first.clock, last.end())
	var b Block
	for i := from; i < to; i++ {
		if fresh && s.queue.borrows {
			blocks.insert(entry{u.at(i).clock, s.queue.borrow(u, i)})
			continue
		}
		u.Block(&b, c.id, i)
		if fresh {
			blocks.insert(entry{b.Clock, s.queue.park(&b)})
			continue
		}
		if b.Clock < c.next {
			b.take(c.next)
		}
		s.parkGaps(c, &b)
	}
}

// parkGaps consumes b, and queues those of its clocks that are not queued.
func (s *Store) parkGaps(c *client, b *Block) {
	blocks := &s.waitlist(c).blocks
	for b.Len > 0 {
		end := b.End()
		at, ok := blocks.floor(b.Clock)
		if ok {
			if known := s.queue.parked.At(blocks.at(at).val).end(); known > b.Clock {
				b.take(known)
				continue
			}
			at = blocks.next(at)
		}
		if blocks.valid(at) {
			end = min(end, blocks.at(at).clock)
		}
		part := b.take(end)
		blocks.insert(entry{part.Clock, s.queue.park(&part)})
	}
}

// evict takes clocks out of the queue. They must lie within one block.
func (s *Store) evict(c *client, sp Span) {
	at := c.wait.blocks.seek(sp.Start)
	i := c.wait.blocks.at(at).val
	var b Block
	s.queue.block(&b, c, i)
	c.wait.blocks.remove(at)
	s.queue.unpark(i)
	if b.Clock < sp.Start {
		s.parkGaps(c, new(b.take(sp.Start)))
	}
	b.take(sp.End)
	s.parkGaps(c, &b)
}

// park stores a copy of b that shares no bytes with its update.
func (q *queue) park(b *Block) (i uint32) {
	if n := len(q.free); n > 0 {
		i, q.free = q.free[n-1], q.free[:n-1]
	} else {
		i, _ = q.parked.Add()
	}
	p := q.parked.At(i)
	*p = parked{buf: make([]byte, 0, len(b.Key)+len(b.Content))}
	p.clock, p.length, p.info = b.Clock, b.Len, b.Info
	p.anchorClient, p.anchorClock = b.Origin.Client, b.Origin.Clock
	p.rightClient, p.rightClock = b.Right.Client, b.Right.Clock
	if b.HasParent() {
		p.anchorClient, p.anchorClock, p.rooted = b.Parent.Client, b.Parent.Clock, b.Rooted
	}
	if p.rooted {
		p.buf = AppendPrefixed(p.buf, b.Root)
	}
	p.key, p.keySize = uint32(len(p.buf)), uint32(len(b.Key))
	p.data, p.size = p.key+p.keySize, uint32(len(b.Content))
	p.buf = append(append(p.buf, b.Key...), b.Content...)
	q.blocks++
	q.bytes += blockCost + len(p.buf)
	return i
}

// borrow is park without a copy, for struct i of u. It counts only about its size on the wire.
func (q *queue) borrow(u *Update, i int) uint32 {
	at, p := q.parked.Add()
	p.packed, p.buf = *u.at(i), u.buf
	q.bytes += 2*maxVarint + int(p.keySize) + int(p.size)
	return at
}

// block describes parked block i, which is c's, in b.
func (q *queue) block(b *Block, c *client, i uint32) {
	p := q.parked.At(i)
	p.unpack(b, c.id, p.buf)
}

func (q *queue) unpark(i uint32) {
	p := q.parked.At(i)
	q.bytes -= blockCost + len(p.buf)
	p.buf = nil
	q.free = append(q.free, i)
	q.blocks--
	if q.blocks == 0 && q.parked.Len() > 256 {
		q.parked, q.free = table.Table[parked]{}, nil
	}
}

func (s *Store) parkDelete(sp Span) {
	deletes := &s.waitlist(s.clients.ensure(sp.Client)).deletes
	for {
		at, ok := deletes.floor(sp.End)
		if !ok || deletes.at(at).val < sp.Start {
			break
		}
		e := deletes.at(at)
		sp.Start, sp.End = min(sp.Start, e.clock), max(sp.End, e.val)
		deletes.remove(at)
		s.queue.bytes -= deleteCost
	}
	deletes.insert(entry{sp.Start, sp.End})
	s.queue.bytes += deleteCost
}

// drain integrates all that the ready clients release.
func (s *Store) drain() {
	q := &s.queue
	for len(q.ready) > 0 {
		c := q.ready[len(q.ready)-1]
		q.ready = q.ready[:len(q.ready)-1]
		w := c.wait
		if w == nil {
			continue
		}
		s.releaseBlocks(c, w)
		for !w.deletes.empty() && w.deletes.at(cursor{}).clock < c.next {
			e := w.deletes.at(cursor{})
			w.deletes.remove(cursor{})
			q.bytes -= deleteCost
			s.deleteOrPark(Span{c.id, e.clock, e.val})
		}
		for len(w.waiters) > 0 && w.waiters[0].clock < c.next {
			q.ready = append(q.ready, w.waiters[0].client)
			heap.Pop(&w.waiters)
		}
		if w.blocks.empty() && w.deletes.empty() && len(w.waiters) == 0 {
			c.wait = nil
			q.bytes -= waitlistCost
		}
	}
}

func (s *Store) releaseBlocks(c *client, w *waitlist) {
	var b Block
	for !w.blocks.empty() {
		head := w.blocks.at(cursor{})
		if head.clock > c.next {
			return
		}
		s.queue.block(&b, c, head.val)
		if b.End() > c.next {
			if id, missing := s.missing(&b); missing {
				if !w.blocked || w.blockedOn != id {
					w.blocked, w.blockedOn = true, id
					heap.Push(&s.waitlist(s.clients.ensure(id.Client)).waiters, waiter{id.Clock, c})
				}
				if b.Clock < c.next { // keep the queue clear of integrated clocks
					w.blocks.remove(cursor{})
					s.queue.unpark(head.val)
					b.cut(c.next - b.Clock)
					w.blocks.insert(entry{b.Clock, s.queue.park(&b)})
					continue
				}
				return
			}
			s.integrate(c, &b)
		}
		w.blocks.remove(cursor{})
		s.queue.unpark(head.val)
	}
}

// missing returns an origin or parent of b that is not integrated.
func (s *Store) missing(b *Block) (ID, bool) {
	switch {
	case b.HasOrigin() && !s.Has(b.Origin):
		return b.Origin, true
	case b.HasRight() && !s.Has(b.Right):
		return b.Right, true
	}
	return b.Parent, b.HasParent() && !b.Rooted && !s.Has(b.Parent)
}
