package yrs

import "slices"

// A pastItem is a run of overwritten values that is read, and not yet in the store.
type pastItem struct {
	origin        origin
	client        uint32
	clock, length uint32
	data, size    uint32 // in its lane
	lane          uint8
	kind          Kind
}

// A pastReader reads the whole past, and changes nothing.
type pastReader struct {
	s    *Store
	past *packedPast
	cols columnReaders
	pastCursor
	items  []pastItem
	counts []int // of items, for each head
	heirs  int
	// failed is where a fault that no one column has is noted.
	failed *reader
}

func readPast(s *Store, past *packedPast) (*pastReader, error) {
	cols, err := past.readers(pastLanes + numLanes)
	if err != nil {
		return nil, err
	}
	r := &pastReader{s: s, past: past, cols: cols, failed: &cols[pastKinds]}
	r.ends = make([]uint32, past.clients)
	r.items = make([]pastItem, 0, past.items)
	for _, head := range past.heads {
		r.readTree(head)
	}
	if r.heirs != past.heirs {
		r.failed.fail("a key's last write has its origin under another key")
	}
	return r, cols.fault()
}

func (r *pastReader) readTree(head Ref) {
	s, before := r.s, len(r.items)
	r.path = append(r.path[:0], s.firstOf(head))
	for n := r.cols[pastCounts].uint(); n > 0 && r.failed.err == nil; n-- {
		r.readRun(Key(s.item(head).aux))
	}
	r.counts = append(r.counts, len(r.items)-before)
	next := s.item(s.Right(head))
	if s.Right(head) == 0 {
		r.failed.fail("a key ends in the past")
	} else if !next.origin.none() {
		r.returnTo(slices.Index(r.path, next.origin)+1, next.first())
		if len(r.path) > 1 {
			r.heirs++
		}
	}
}

// returnTo shortens the path for a unit, which must sort after the sibling that this drops.
func (r *pastReader) returnTo(depth int, unit origin) {
	if depth < 1 || depth < len(r.path) && r.path[depth].client > unit.client {
		r.failed.fail("the writes to a key are out of order")
		return
	}
	r.path = r.path[:depth]
}

func (r *pastReader) readRun(key Key) {
	number, step := r.cols[pastClients].uint(), int64(0)
	if number == 0 {
		number = uint64(r.path[len(r.path)-1].client)
		step = int64(r.cols[pastSteps].clock())
	} else {
		r.returnTo(len(r.path)-int(r.cols[pastPops].clock()), origin{client: uint32(number)})
		zigzag := int64(r.cols[pastJumps].uint())
		step = zigzag>>1 ^ -(zigzag & 1)
	}
	kind := Kind(r.cols[pastKinds].byte())
	if number > uint64(r.past.clients) || !kind.packs() || len(r.items) == cap(r.items) {
		r.failed.fail("a write has an unknown client or kind, or is one too many")
		return
	}
	lane := r.past.keys.lane(kind, true, key)
	var p packed
	p.readContent(&r.cols[pastLengths], &r.cols[pastLanes+lane], kind)
	client := uint32(number - 1)
	clock := int64(r.ends[client]) + step
	if p.length == 0 || clock < 0 || clock+int64(p.length) > MaxClock {
		r.failed.fail("a write at clock %d has length %d", clock, p.length)
		return
	}
	r.items = append(r.items, pastItem{r.path[len(r.path)-1], client, uint32(clock), p.length, p.data, p.size, uint8(lane), kind})
	r.ends[client] = uint32(clock) + p.length
	r.path = append(r.path, origin{client + 1, r.ends[client] - 1})
}

// inClockOrder returns, for each client, the positions of its items, and whether they fill its gaps exactly.
// A position has the item's clock in its upper half.
func (r *pastReader) inClockOrder() (order [][]uint64, exact bool) {
	order = make([][]uint64, r.past.clients)
	for i := range r.items {
		it := &r.items[i]
		order[it.client] = append(order[it.client], uint64(it.clock)<<32|uint64(i))
	}
	for index, positions := range order {
		slices.Sort(positions)
		for gap := range r.s.clients.all[index].gaps {
			for ; gap.Start < gap.End; positions = positions[1:] {
				if len(positions) == 0 || uint32(positions[0]>>32) != gap.Start {
					return nil, false
				}
				gap.Start += r.items[uint32(positions[0])].length
			}
			if gap.Start != gap.End {
				return nil, false
			}
		}
		if len(positions) > 0 {
			return nil, false
		}
	}
	return order, true
}
