package yrs

const (
	chunkBits = 6
	chunkSize = 1 << chunkBits
)

// A table is a growing array whose elements never move.
type table[T any] struct {
	chunks []*[chunkSize]T
	n      uint32
}

func (t *table[T]) at(i uint32) *T { return &t.chunks[i>>chunkBits][i%chunkSize] }

// add appends an element, which the caller must overwrite whole.
func (t *table[T]) add() (uint32, *T) {
	i := t.n
	if int(i>>chunkBits) == len(t.chunks) {
		t.grow()
	}
	t.n++
	return i, t.at(i)
}

// grow adds an eighth, so that small tables stay small and large ones take few allocations.
func (t *table[T]) grow() {
	slab := make([][chunkSize]T, min(1+len(t.chunks)/8, 128))
	for i := range slab {
		t.chunks = append(t.chunks, &slab[i])
	}
}
