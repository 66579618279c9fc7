package yrs

import "math/bits"

// A typeIndex finds the branch of an item without reading the item, which in a
// large document is seldom in the processor's cache. Branches are numbered in
// the order of their items, so it counts the shared types before a Ref.
// A root takes up an item for that purpose alone.
type typeIndex []typeWord

// A typeWord describes 64 consecutive items.
type typeWord struct {
	isType uint64
	first  Branch // of the first item that is one
}

// BranchOf returns the shared type that an item holds, or zero.
func (s *Store) BranchOf(r Ref) Branch {
	if int(r/64) >= len(s.types) {
		return 0
	}
	w, bit := s.types[r/64], uint64(1)<<(r%64)
	if w.isType&bit == 0 {
		return 0
	}
	return w.first + Branch(bits.OnesCount64(w.isType&(bit-1)))
}

// add enters the newest branch, which the newest item holds.
func (x *typeIndex) add(r Ref, b Branch) {
	for int(r/64) >= len(*x) {
		*x = append(*x, typeWord{})
	}
	w := &(*x)[r/64]
	if w.isType == 0 {
		w.first = b
	}
	w.isType |= 1 << (r % 64)
}

// drop takes back the latest add.
func (x typeIndex) drop(r Ref) { x[r/64].isType &^= 1 << (r % 64) }
