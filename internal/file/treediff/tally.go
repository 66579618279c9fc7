package treediff

// A tally counts how often each key occurs on the old and the new side. The
// zero tally is empty.
type tally[K comparable, V any] struct {
	index   map[K]int32
	keys    []K
	entries []occurrences[V]
	// Both sides mostly have their keys in one order, so the entry after the
	// last one found is tried first. That spares a large map's cache misses.
	next int32
}

type occurrences[V any] struct {
	count [2]int32
	last  [2]V
}

// newTally returns a tally with room for the likely number of keys. Its entries
// stay where they are while it has at most limit.
func newTally[K comparable, V any](likely, limit int) *tally[K, V] {
	return &tally[K, V]{index: make(map[K]int32, likely), keys: make([]K, 0, likely), entries: make([]occurrences[V], 0, limit)}
}

// tallyItems counts the items of both sides by a key.
func tallyItems[K comparable](old, updated []*item, key func(*item) K) (t tally[K, *item]) {
	for side, list := range [...][]*item{old, updated} {
		for _, it := range list {
			t.add(side, key(it), it)
		}
	}
	return t
}

// find returns a key's entry, or nil.
func (t *tally[K, V]) find(key K) *occurrences[V] {
	i := t.next
	if int(i) >= len(t.keys) || t.keys[i] != key {
		var ok bool
		i, ok = t.index[key]
		if !ok {
			return nil
		}
	}
	t.next = i + 1
	return &t.entries[i]
}

// entry returns a key's entry, which it makes if need be.
func (t *tally[K, V]) entry(key K) *occurrences[V] {
	if o := t.find(key); o != nil {
		return o
	}
	if t.index == nil {
		t.index = map[K]int32{}
	}
	t.index[key] = int32(len(t.keys))
	t.keys = append(t.keys, key)
	t.entries = append(t.entries, occurrences[V]{})
	return &t.entries[len(t.entries)-1]
}

func (t *tally[K, V]) add(side int, key K, value V) { t.entry(key).add(side, value) }

// unique returns the old value under a key that each side has exactly once.
func (t *tally[K, V]) unique(key K) (V, bool) { return t.find(key).unique() }

func (o *occurrences[V]) add(side int, value V) {
	o.count[side]++
	o.last[side] = value
}

func (o *occurrences[V]) unique() (old V, ok bool) {
	if o == nil {
		return old, false
	}
	return o.last[0], o.count == [2]int32{1, 1}
}

func (o *occurrences[V]) inBoth() bool { return o != nil && o.count[0] > 0 && o.count[1] > 0 }

// A sieve tallies a few wanted hashes among many. One bit for each turns most
// of the others away before they reach the tally.
type sieve struct {
	*tally[uint64, *item]
	bits []uint64
}

func newSieve(wanted []uint64) *sieve {
	words := 1
	for words < len(wanted)/2 {
		words *= 2
	}
	s := &sieve{newTally[uint64, *item](len(wanted)/2, len(wanted)), make([]uint64, words)}
	for _, h := range wanted {
		word, bit := s.place(h)
		*word |= bit
		s.entry(h)
	}
	return s
}

func (s *sieve) place(h uint64) (word *uint64, bit uint64) {
	return &s.bits[h/64&uint64(len(s.bits)-1)], 1 << (h % 64)
}

// wanted returns the entry of a hash, or nil if it is not wanted.
func (s *sieve) wanted(h uint64) *occurrences[*item] {
	if word, bit := s.place(h); *word&bit == 0 {
		return nil
	}
	return s.find(h)
}

// offer counts a hash if it is wanted.
func (s *sieve) offer(side int, h uint64, it *item) {
	if o := s.wanted(h); o != nil {
		o.add(side, it)
	}
}
