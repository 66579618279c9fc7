package yrs

import (
	"hash/maphash"
	"slices"
)

// A Key is an interned map key. Keys are numbered consecutively from zero.
type Key uint32

// A keyTable interns names. Its arrays hold keys plus one, and zero for none.
type keyTable struct {
	names  [][]byte
	spare  []byte // where the next names go
	hashed []Key  // open addressing, at most half full
	recent [128]Key
}

var keySeed = maphash.MakeSeed()

func recentKey[T string | []byte](t *keyTable, name T) *Key {
	h := uint(len(name))
	if h > 0 {
		h = h*29 + uint(name[0])*7 + uint(name[h-1])*3 + uint(name[h/2])
	}
	return &t.recent[h%uint(len(t.recent))]
}

// hashedSlot returns where a name is, or else belongs.
func (t *keyTable) hashedSlot(name string) *Key {
	for i := maphash.String(keySeed, name); ; i++ {
		if slot := &t.hashed[i&uint64(len(t.hashed)-1)]; *slot == 0 || string(t.names[*slot-1]) == name {
			return slot
		}
	}
}

func findKey[T string | []byte](t *keyTable, name T) (Key, bool) {
	slot := recentKey(t, name)
	if k := *slot; k != 0 && string(t.names[k-1]) == string(name) {
		return k - 1, true
	}
	if len(t.names) > 0 {
		if k := *t.hashedSlot(string(name)); k != 0 {
			*slot = k
			return k - 1, true
		}
	}
	return 0, false
}

func (t *keyTable) intern(name []byte) Key {
	if k, ok := findKey(t, name); ok {
		return k
	}
	if 2*len(t.names) >= len(t.hashed) {
		t.hashed = make([]Key, max(4*len(t.hashed), 64))
		for k, known := range t.names {
			*t.hashedSlot(string(known)) = Key(k + 1)
		}
	}
	if cap(t.spare) < len(name)+shortCopy {
		t.spare = make([]byte, 0, len(name)+shortCopy+min(128+16*len(t.names), 4096))
	}
	own := append(t.spare, name...) //nolint:gocritic // spare is what is left after it
	*t.hashedSlot(string(name)) = Key(len(t.names) + 1)
	t.names, t.spare = append(t.names, own), own[len(own):]
	return Key(len(t.names) - 1)
}

// truncate forgets the keys from n on, newest first: no search has passed over that one.
func (t *keyTable) truncate(n int) {
	for _, name := range slices.Backward(t.names[n:]) {
		*t.hashedSlot(string(name)), *recentKey(t, name) = 0, 0
	}
	t.names = slices.Delete(t.names, n, len(t.names))
}

// KeyName returns the text of a key, which must not be modified.
func (s *Store) KeyName(k Key) []byte { return slices.Clip(s.keys.names[k]) }

// NumKeys returns the number of keys interned so far.
func (s *Store) NumKeys() int { return len(s.keys.names) }
