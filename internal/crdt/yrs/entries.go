package yrs

import (
	"cmp"
	"math/bits"
	"slices"
)

// smallMap is how many entries of a map are searched one by one.
const smallMap = 16

type mapKey struct {
	branch Branch
	key    Key
}

// Entries returns the winning item of each key of a branch, tombstones
// included, in the order in which the keys arrived. The slice is valid until
// the next change and must not be modified.
func (s *Store) Entries(b Branch) []Ref {
	br := s.branch(b)
	return s.slots[br.slots : br.slots+br.entries]
}

// EntryKeys returns the keys of [Store.Entries], on the same terms.
func (s *Store) EntryKeys(b Branch) []Key {
	br := s.branch(b)
	return s.slotKeys[br.slots : br.slots+br.entries]
}

// Get returns the live item under a key, or zero.
func (s *Store) Get(b Branch, name string) Ref {
	if k, ok := s.keys.find(name); ok {
		return s.Entry(b, k)
	}
	return 0
}

// Written is Get, but returns a tombstone too.
func (s *Store) Written(b Branch, name string) Ref {
	if k, ok := s.keys.find(name); ok {
		return s.Winner(b, k)
	}
	return 0
}

// Entry is Get for an interned key.
func (s *Store) Entry(b Branch, k Key) Ref {
	if r := s.Winner(b, k); r != 0 && !s.Deleted(r) {
		return r
	}
	return 0
}

// Winner returns the last item under a key, deleted or not, or zero.
func (s *Store) Winner(b Branch, k Key) Ref {
	if slot := s.slot(b, k); slot != nil {
		return *slot
	}
	return 0
}

// slot returns where the winner of a key is kept, or nil.
func (s *Store) slot(b Branch, k Key) *Ref {
	br := s.branch(b)
	if i := slices.Index(s.slotKeys[br.slots:][:min(br.entries, smallMap)], k); i >= 0 {
		return &s.slots[int(br.slots)+i]
	}
	if br.entries > smallMap {
		if i, ok := s.large.get(b, k); ok {
			return &s.slots[br.slots+i]
		}
	}
	return nil
}

// firstWrite returns the leftmost item under a key, or zero.
func (s *Store) firstWrite(b Branch, k Key) Ref { return s.FirstWrite(s.Winner(b, k)) }

// FirstWrite returns the leftmost item under the key of a winner. A long way there is remembered.
func (s *Store) FirstWrite(r Ref) Ref {
	it := s.item(r)
	for range smallMap {
		if it.left == 0 {
			return r
		}
		r, it = it.left, s.item(it.left)
	}
	key := mapKey{it.parent, Key(it.aux)}
	if s.firstWrites[key] == 0 {
		for it.left != 0 {
			r, it = it.left, s.item(it.left)
		}
		if s.firstWrites == nil {
			s.firstWrites = map[mapKey]Ref{}
		}
		s.firstWrites[key] = r
	}
	return s.firstWrites[key]
}

// addEntry makes r the winner of a key that the branch does not have yet.
func (s *Store) addEntry(b Branch, br *branch, k Key, r Ref) {
	n := br.entries
	if n == 0 {
		br.slots = uint32(len(s.slots))
		br.marks &^= markRoomy
	}
	switch {
	case br.marks&markRoomy != 0 && n&(n-1) != 0:
	case int(br.slots+n) == len(s.slots):
		// The newest element grows in place, so a loaded document wastes no slot.
		s.resizeSlots(len(s.slots) + 1)
		br.marks &^= markRoomy
	default:
		moved := len(s.slots)
		s.resizeSlots(moved + 1<<bits.Len32(n))
		copy(s.slots[moved:], s.slots[br.slots:br.slots+n])
		copy(s.slotKeys[moved:], s.slotKeys[br.slots:br.slots+n])
		br.slots = uint32(moved)
		br.marks |= markRoomy
	}
	s.slots[br.slots+n], s.slotKeys[br.slots+n] = r, k
	br.entries++
	if n >= smallMap {
		s.large.set(b, k, n)
	}
}

func (s *Store) resizeSlots(n int) {
	if n > cap(s.slots) {
		s.reserveSlots(n - len(s.slots))
	}
	s.slots, s.slotKeys = s.slots[:n], s.slotKeys[:n]
}

// reserveSlots makes room for n more slots.
func (s *Store) reserveSlots(n int) {
	if size := len(s.slots) + n; size > cap(s.slots) {
		size = max(size, 2*cap(s.slots), 16)
		s.slots, s.slotKeys = append(make([]Ref, 0, size), s.slots...), append(make([]Key, 0, size), s.slotKeys...)
	}
}

// packSlots gives back the room of maps that have moved, if there is much of it.
func (s *Store) packSlots(entries int) {
	if len(s.slots) <= entries+entries/4 {
		return
	}
	slots, keys := s.slots, s.slotKeys
	s.slots, s.slotKeys = nil, nil
	s.reserveSlots(entries + entries/16)
	for b := Branch(1); int(b) < s.NumBranches(); b++ {
		br, at := s.branch(b), len(s.slots)
		s.resizeSlots(at + int(br.entries))
		copy(s.slots[at:], slots[br.slots:])
		copy(s.slotKeys[at:], keys[br.slots:])
		br.slots = uint32(at)
		br.marks &^= markRoomy
	}
}

// dropEntry undoes the latest addEntry of a branch.
func (s *Store) dropEntry(b Branch, br *branch, k Key) {
	if br.marks&markRoomy == 0 && int(br.slots+br.entries) == len(s.slots) {
		s.resizeSlots(len(s.slots) - 1)
	}
	br.entries--
	if br.entries == 0 {
		br.slots = 0
	}
	s.large.drop(b, k)
	delete(s.firstWrites, mapKey{b, k})
}

// EntryOrder returns the positions of a branch's entries in an order that is the
// same on every replica: by the ID of each key's first write, the branch's creator
// first. It is nil if they arrived in that order, as they mostly do.
func (s *Store) EntryOrder(b Branch) []int {
	entries := s.Entries(b)
	if len(entries) < 2 {
		return nil
	}
	var creator uint64
	if s.ItemOf(b) != 0 {
		creator = s.BranchID(b).Client
	}
	rank := func(i int) ID {
		id := s.ID(s.FirstWrite(entries[i]))
		id.Client++
		if id.Client == creator+1 {
			id.Client = 0
		}
		return id
	}
	compare := func(i, j int) int {
		a, b := rank(i), rank(j)
		return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.Clock, b.Clock))
	}
	for i := 1; i < len(entries); i++ {
		if compare(i-1, i) > 0 {
			order := make([]int, len(entries))
			for i := range order {
				order[i] = i
			}
			slices.SortFunc(order, compare)
			return order
		}
	}
	return nil
}
