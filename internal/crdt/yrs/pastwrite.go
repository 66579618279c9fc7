package yrs

import (
	"cmp"
	"encoding/binary"
)

// The writes to a key form trees, by their origins. A write with no origin is a head.
// The past lists, for each head that has any, its descendants but for the key's last
// write, from left to right.

// The columns of the past, before its lanes.
const (
	pastCounts = iota
	pastKinds
	pastLengths
	pastPops
	pastClients
	pastSteps
	pastJumps
	pastLanes
)

type bitset []uint64

func (b bitset) has(r Ref) bool { return int(r/64) < len(b) && b[r/64]&(1<<(r%64)) != 0 }

func (b *bitset) add(r Ref) {
	for int(r/64) >= len(*b) {
		*b = append(*b, 0)
	}
	(*b)[r/64] |= 1 << (r % 64)
}

// packs reports whether content of a kind can be in the past: nothing can lie in it, and no cut changes it.
func (k Kind) packs() bool { return k != KindGC && k != KindString && k != KindType && k < KindSkip }

// overwritten returns the items that belong in the past, which it first parts from heads and last writes.
// headOf has the head of each last write whose origin is among them.
func (s *Store) overwritten() (packed bitset, headOf map[Ref]Ref) {
	headOf = map[Ref]Ref{}
	for b := Branch(1); int(b) < s.NumBranches(); b++ {
		for _, last := range s.Entries(b) {
			if it := s.item(last); it.left == 0 && it.length == 1 || !s.packable(last) {
				continue
			}
			if n := s.Len(last); n > 1 {
				_, last = s.Split(last, n-1)
			}
			if head := s.markPast(last, &packed); packed.has(s.Origin(last)) {
				headOf[last] = head
			}
		}
	}
	return packed, headOf
}

// markPast adds a key's writes between its heads and its last, and returns the last head before that.
func (s *Store) markPast(last Ref, packed *bitset) (head Ref) {
	for r := s.item(last).left; r != 0; r = s.item(r).left {
		it := s.item(r)
		if !it.origin.none() {
			packed.add(r)
			continue
		}
		if it.length > 1 {
			_, rest := s.Split(r, 1)
			packed.add(rest)
		}
		head = cmp.Or(head, r)
	}
	return head
}

// packable reports whether a key's writes, from its last, are such as an editor makes of plain values.
func (s *Store) packable(last Ref) bool {
	for r := last; r != 0; r = s.item(r).left {
		it := s.item(r)
		stays := it.length == 1 && it.kind() == KindType && (r == last || it.origin.none())
		if !it.rightOrigin.none() || !it.kind().packs() && !stays {
			return false
		}
	}
	return true
}

// A pastCursor is what the writer and the reader both know of the writes so far.
type pastCursor struct {
	// path leads from the head to the latest write, by the last unit of each run.
	path []origin
	ends []uint32 // by client, the clock after its latest write
}

type pastWriter struct {
	s    *Store
	cols [pastLanes + numLanes][]byte
	numbers
	pastCursor
	forks bitset // the origins of writes that do not follow them directly
	items uint32
}

func writePast(s *Store, heads []Ref, n numbers) *pastWriter {
	w := &pastWriter{s: s, numbers: n}
	w.ends = make([]uint32, len(s.clients.all))
	for _, head := range heads {
		w.writeTree(head)
	}
	return w
}

func (w *pastWriter) columns() [][]byte { return w.cols[:] }

func (w *pastWriter) put(column int, n uint32) {
	w.cols[column] = appendUint(w.cols[column], uint64(n))
}

func (w *pastWriter) writeTree(head Ref) {
	s, before := w.s, w.items
	first := s.Right(head)
	for r := first; r != 0 && !s.item(r).origin.none(); r = s.Right(r) {
		if from := s.Origin(r); from != s.item(r).left {
			w.forks.add(from)
		}
	}
	w.path = append(w.path[:0], s.firstOf(head))
	for r := first; !s.item(r).origin.none() && s.Right(r) != 0; w.items++ {
		var run savedRun
		run, r = s.runFrom(r, func(prev, next Ref) bool { return w.forks.has(prev) || s.Right(next) == 0 })
		w.writeRun(run)
	}
	w.put(pastCounts, w.items-before)
}

func (w *pastWriter) writeRun(run savedRun) {
	it := w.s.item(run.first)
	depth := len(w.path)
	for w.path[len(w.path)-1] != it.origin {
		w.path = w.path[:len(w.path)-1]
	}
	pops, step := uint32(depth-len(w.path)), int64(it.clock)-int64(w.ends[it.client()])
	if pops == 0 && it.origin.client == it.client()+1 && len(w.path) > 1 && step >= 0 {
		w.put(pastClients, 0)
		w.put(pastSteps, uint32(step))
	} else {
		w.put(pastClients, w.clients[it.client()]+1)
		w.put(pastPops, pops)
		w.cols[pastJumps] = binary.AppendVarint(w.cols[pastJumps], step)
	}
	w.cols[pastKinds] = append(w.cols[pastKinds], byte(it.kind()))
	w.s.appendRun(&w.cols[pastLengths], &w.cols[pastLanes+w.keys.lane(it.kind(), true, Key(it.aux))], run)
	w.ends[it.client()] = it.clock + run.length
	w.path = append(w.path, origin{it.client() + 1, it.clock + run.length - 1})
}
