package yrs

import (
	"bytes"
	"math/bits"
	"slices"
)

// A Key is an interned map key. Keys are numbered consecutively from zero.
type Key uint32

type keyTable struct {
	names  [][]byte
	spare  []byte // where the next names go
	byName map[string]Key
	recent [128]Key // plus one
}

func (t *keyTable) slot(name []byte) *Key {
	h := uint(len(name))
	if h > 0 {
		h = h*29 + uint(name[0])*7 + uint(name[h-1])*3 + uint(name[h/2])
	}
	return &t.recent[h%uint(len(t.recent))]
}

func (t *keyTable) find(name []byte) (Key, bool) {
	slot := t.slot(name)
	if k := *slot; k != 0 && bytes.Equal(t.names[k-1], name) {
		return k - 1, true
	}
	k, ok := t.byName[string(name)]
	if ok {
		*slot = k + 1
	}
	return k, ok
}

func (t *keyTable) intern(name []byte) Key {
	k, ok := t.find(name)
	if !ok {
		if t.byName == nil {
			t.byName = map[string]Key{}
		}
		k = Key(len(t.names))
		if cap(t.spare) < len(name)+shortCopy {
			t.spare = make([]byte, 0, len(name)+shortCopy+min(64+16*len(t.names), 4096))
		}
		own := append(t.spare, name...)
		t.names, t.spare = append(t.names, own), own[len(own):]
		t.byName[string(name)] = k
	}
	return k
}

func (t *keyTable) truncate(n int) {
	for _, name := range t.names[n:] {
		delete(t.byName, string(name))
		*t.slot(name) = 0
	}
	t.names = slices.Delete(t.names, n, len(t.names))
}

// KeyName returns the text of a key, which must not be modified.
func (s *Store) KeyName(k Key) []byte { return slices.Clip(s.keys.names[k]) }

// NumKeys returns the number of keys interned so far.
func (s *Store) NumKeys() int { return len(s.keys.names) }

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
	if k, ok := s.keys.find([]byte(name)); ok {
		return s.Entry(b, k)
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
		if i, ok := s.slotOf[mapKey{b, k}]; ok {
			return &s.slots[br.slots+i]
		}
	}
	return nil
}

// firstWrite returns the leftmost item under a key, or zero.
func (s *Store) firstWrite(b Branch, k Key) Ref {
	if slot := s.slot(b, k); slot != nil {
		return s.FirstWrite(*slot)
	}
	return 0
}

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
		br.slots, br.roomy = uint32(len(s.slots)), false
	}
	switch {
	case br.roomy && n&(n-1) != 0:
	case int(br.slots+n) == len(s.slots):
		// The newest element grows in place, so a loaded document wastes no slot.
		s.resizeSlots(len(s.slots) + 1)
		br.roomy = false
	default:
		moved := len(s.slots)
		s.resizeSlots(moved + 1<<bits.Len32(n))
		copy(s.slots[moved:], s.slots[br.slots:br.slots+n])
		copy(s.slotKeys[moved:], s.slotKeys[br.slots:br.slots+n])
		br.slots, br.roomy = uint32(moved), true
	}
	s.slots[br.slots+n], s.slotKeys[br.slots+n] = r, k
	br.entries++
	if n >= smallMap {
		if s.slotOf == nil {
			s.slotOf = map[mapKey]uint32{}
		}
		s.slotOf[mapKey{b, k}] = n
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

// dropEntry undoes the latest addEntry of a branch.
func (s *Store) dropEntry(b Branch, br *branch, k Key) {
	if !br.roomy && int(br.slots+br.entries) == len(s.slots) {
		s.resizeSlots(len(s.slots) - 1)
	}
	if br.entries--; br.entries == 0 {
		br.slots = 0
	}
	delete(s.slotOf, mapKey{b, k})
	delete(s.firstWrites, mapKey{b, k})
}
