package treediff

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A tally counts how often each hash occurs on the old and the new side. It has
// room for a fixed number of hashes.
type tally[V any] struct {
	slots   []int32 // an open-addressed table of indexes in entries, plus one
	entries []occurrences[V]
	filter  []uint64 // a bit for each hash, which turns most others away before the table
	// Both sides mostly have their hashes in one order, so the entry after the
	// last one found is tried first. That spares a large table's cache misses.
	next int32
}

type occurrences[V any] struct {
	hash  uint64
	count [2]int32
	old   V // the last on the old side
}

// spread is random, so that no file can choose the slots of its hashes.
var spread = rand.Uint64() | 1

func newTally[V any](room int) *tally[V] {
	return &tally[V]{slots: make([]int32, 2*room+1), filter: make([]uint64, 1<<bits.Len(uint(room/4))), entries: make([]occurrences[V], 0, min(room, 32))}
}

// tallyItems counts the items of both sides by a hash, where 0 stands for none.
// It leaves out the hashes that only the new side has.
func tallyItems(old, updated []*item, hash func(*item) uint64) *tally[*item] {
	t := newTally[*item](len(old))
	for _, it := range old {
		if h := hash(it); h != 0 {
			t.entry(h).add(0, it)
		}
	}
	for _, it := range updated {
		t.find(hash(it)).add(1, it)
	}
	return t
}

// probe returns a hash's entry, or else the free slot for it.
func (t *tally[V]) probe(hash uint64) (*occurrences[V], *int32) {
	if int(t.next) < len(t.entries) && t.entries[t.next].hash == hash {
		t.next++
		return &t.entries[t.next-1], nil
	}
	i, _ := bits.Mul64(mix(hash, spread), uint64(len(t.slots)))
	for t.slots[i] != 0 {
		if o := &t.entries[t.slots[i]-1]; o.hash == hash {
			t.next = t.slots[i]
			return o, nil
		}
		i++
		if i == uint64(len(t.slots)) {
			i = 0
		}
	}
	return nil, &t.slots[i]
}

func (t *tally[V]) word(hash uint64) *uint64 { return &t.filter[hash/64&uint64(len(t.filter)-1)] }

// find returns a hash's entry, or nil.
func (t *tally[V]) find(hash uint64) *occurrences[V] {
	if *t.word(hash)&(1<<(hash%64)) == 0 {
		return nil
	}
	o, _ := t.probe(hash)
	return o
}

// entry returns a hash's entry, which it makes if need be.
func (t *tally[V]) entry(hash uint64) *occurrences[V] {
	o, slot := t.probe(hash)
	if o != nil {
		return o
	}
	if len(t.entries) == cap(t.entries) {
		t.entries = slices.Grow(t.entries, len(t.slots)/2-len(t.entries))
	}
	t.entries = append(t.entries, occurrences[V]{hash: hash})
	*t.word(hash) |= 1 << (hash % 64)
	*slot = int32(len(t.entries))
	return &t.entries[*slot-1]
}

// unique returns the old value under a hash that each side has exactly once.
func (t *tally[V]) unique(hash uint64) (V, bool) { return t.find(hash).unique() }

// add counts a value, unless o is nil.
func (o *occurrences[V]) add(side int, value V) {
	if o == nil {
		return
	}
	o.count[side]++
	if side == 0 {
		o.old = value
	}
}

func (o *occurrences[V]) unique() (old V, ok bool) {
	if o == nil {
		return old, false
	}
	return o.old, o.count == [2]int32{1, 1}
}

func (o *occurrences[V]) inBoth() bool { return o != nil && o.count[0] > 0 && o.count[1] > 0 }
