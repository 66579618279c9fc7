package yrs

import (
	"hash/maphash"
	"slices"
)

// A Key is an interned map key. Keys are numbered consecutively from zero.
type Key uint32

// A keyTable interns names. It has no pointer for each, since a map of records brings a key for each record.
type keyTable struct {
	text   []byte    // the names, one after another
	starts []int     // of each in text, and then its end
	hashed []keySlot // open addressing, at most half full
	recent [128]Key  // keys plus one, or zero
}

// A keySlot keeps a name's hash, so that neither a search nor growth reads other names.
type keySlot struct {
	hash uint32
	key  Key // plus one, or zero
}

var keySeed = maphash.MakeSeed()

func (t *keyTable) len() int          { return max(len(t.starts)-1, 0) }
func (t *keyTable) name(k Key) []byte { return t.text[t.starts[k]:t.starts[k+1]] }

func recentKey[T string | []byte](t *keyTable, name T) *Key {
	h := uint(len(name))
	if h > 0 {
		h = h*29 + uint(name[0])*7 + uint(name[h-1])*3 + uint(name[h/2])
	}
	return &t.recent[h%uint(len(t.recent))]
}

// hashedSlot returns where a name is, or else belongs.
func hashedSlot[T string | []byte](t *keyTable, hash uint32, name T) *keySlot {
	for i := hash; ; i++ {
		slot := t.at(i)
		if slot.key == 0 || slot.hash == hash && string(t.name(slot.key-1)) == string(name) {
			return slot
		}
	}
}

func (t *keyTable) find(name string) (Key, bool) {
	recent := recentKey(t, name)
	if k := *recent; k != 0 && string(t.name(k-1)) == name {
		return k - 1, true
	}
	if t.hashed != nil {
		if k := hashedSlot(t, uint32(maphash.String(keySeed, name)), name).key; k != 0 {
			*recent = k
			return k - 1, true
		}
	}
	return 0, false
}

func (t *keyTable) intern(name []byte) Key {
	recent := recentKey(t, name)
	if k := *recent; k != 0 && string(t.name(k-1)) == string(name) {
		return k - 1
	}
	if 2*t.len() >= len(t.hashed) {
		t.grow()
	}
	t.text = withRoom(t.text, len(name)+shortCopy)
	// Hashing a copy lets the compiler pass a caller's string as name without copying it.
	text := append(t.text, name...) //nolint:gocritic // it is kept only if the name is new
	hash := uint32(maphash.Bytes(keySeed, text[len(t.text):]))
	slot := hashedSlot(t, hash, name)
	if slot.key == 0 {
		t.text, t.starts = text, append(t.starts, len(text))
		*slot = keySlot{hash, Key(t.len())}
	} else {
		*recent = slot.key
	}
	return slot.key - 1
}

func (t *keyTable) grow() {
	old := t.hashed
	t.hashed = make([]keySlot, max(4*len(old), 64))
	for _, slot := range old {
		if slot.key != 0 {
			t.place(slot)
		}
	}
	starts := make([]int, t.len()+1, len(t.hashed)/2+1)
	copy(starts, t.starts)
	t.starts = starts
}

// at returns a slot. Positions wrap around.
func (t *keyTable) at(i uint32) *keySlot { return &t.hashed[i&uint32(len(t.hashed)-1)] }

// place enters a key that hashed does not have.
func (t *keyTable) place(slot keySlot) {
	i := slot.hash
	for t.at(i).key != 0 {
		i++
	}
	*t.at(i) = slot
}

// truncate forgets the keys from n on.
func (t *keyTable) truncate(n int) {
	for k := t.len() - 1; k >= n; k-- {
		name := t.name(Key(k))
		*recentKey(t, name) = 0
		t.vacate(hashedSlot(t, uint32(maphash.Bytes(keySeed, name)), name))
		t.text, t.starts = t.text[:t.starts[k]], t.starts[:k+1]
	}
}

// vacate empties a slot, and enters again the keys that a search may have reached by way of it.
func (t *keyTable) vacate(slot *keySlot) {
	i := slot.hash
	for t.at(i) != slot {
		i++
	}
	*slot = keySlot{}
	for i++; t.at(i).key != 0; i++ {
		moved := *t.at(i)
		*t.at(i) = keySlot{}
		t.place(moved)
	}
}

// KeyName returns the text of a key. It must not be modified, nor kept past a rollback.
func (s *Store) KeyName(k Key) []byte { return slices.Clip(s.keys.name(k)) }

// NumKeys returns the number of keys interned so far.
func (s *Store) NumKeys() int { return s.keys.len() }
