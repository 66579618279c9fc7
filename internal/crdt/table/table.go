// Package table is a growing array that is never copied.
package table

import "slices"

const (
	chunkBits = 6
	chunkSize = 1 << chunkBits
)

// A Table holds elements that never move. The zero value is empty.
type Table[T any] struct {
	chunks []*[chunkSize]T
	n      uint32
}

// Len returns the number of elements.
func (t *Table[T]) Len() uint32 { return t.n }

// Cap returns the number of elements that there is room for.
func (t *Table[T]) Cap() int { return len(t.chunks) * chunkSize }

// At returns element i.
func (t *Table[T]) At(i uint32) *T {
	chunk := t.chunks[i>>chunkBits]
	if chunk == nil { // the compiler's own check would read the chunk's start, at the cost of a cache miss
		panic("table: missing chunk")
	}
	return &chunk[i%chunkSize]
}

// Add appends an element, which the caller must overwrite whole.
func (t *Table[T]) Add() (uint32, *T) {
	i := t.n
	if int(i>>chunkBits) == len(t.chunks) {
		t.grow(1)
	}
	t.n++
	return i, t.At(i)
}

// Reserve makes room for n more elements. It adds at least an eighth, so that
// small tables stay small and large ones take few allocations.
func (t *Table[T]) Reserve(n int) {
	if missing := (int(t.n)+n+chunkSize-1)>>chunkBits - len(t.chunks); missing > 0 {
		t.grow(missing)
	}
}

func (t *Table[T]) grow(missing int) {
	slab := make([][chunkSize]T, max(missing, min(1+len(t.chunks)/8, 128)))
	t.chunks = slices.Grow(t.chunks, len(slab))
	for i := range slab {
		t.chunks = append(t.chunks, &slab[i])
	}
}

// Truncate drops the elements from n on, and keeps their room.
func (t *Table[T]) Truncate(n uint32) { t.n = min(t.n, n) }
