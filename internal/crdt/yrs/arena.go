package yrs

import (
	"bytes"
	"math"
)

const (
	pageBits = 16
	pageSize = 1 << pageBits
	// maxContent leaves room below 2^32 for the last, partly used block.
	maxContent = math.MaxUint32 - 4*pageSize
)

// An arena holds the content of all items, addressed by 32-bit offsets.
// A value is contiguous: page i runs from offset i*pageSize to the end of the
// block that holds it, and a block spans as many pages as its largest value needs.
type arena struct {
	pages [][]byte
	used  uint32
	limit uint32 // the end of the last block
	// recent remembers where short, often repeated values were stored.
	recent [32]struct{ off, size uint32 }
}

// get returns a value. Its capacity reaches into later ones, so nothing may be appended to it.
func (a *arena) get(off, size uint32) []byte {
	if size == 0 {
		return nil
	}
	return a.pages[off>>pageBits][off%pageSize:][:size]
}

// from returns the rest of the block that holds an offset.
func (a *arena) from(off uint32) []byte { return a.pages[off>>pageBits][off%pageSize:] }

// fits reports whether n more bytes can be stored. Skipping to a new block
// wastes less than the value that causes it, hence the factor.
func (a *arena) fits(n int) bool { return uint64(a.used)+2*uint64(n) <= maxContent }

// follows reports whether n bytes put now would directly follow offset end.
func (a *arena) follows(end uint32, n int) bool {
	return end == a.used && n <= int(a.limit-a.used)
}

func (a *arena) put(b []byte) uint32 {
	if len(b) == 0 {
		return 0
	}
	a.reserve(len(b))
	off := a.used
	copy(a.from(off), b)
	a.used += uint32(len(b))
	return off
}

// putShared is put for values that repeat, such as tags.
func (a *arena) putShared(b []byte) uint32 {
	n := len(b)
	e := &a.recent[(n*7+int(b[n-1])+int(b[max(n-2, 0)])*3)%len(a.recent)]
	if !bytes.Equal(a.get(e.off, e.size), b) {
		e.off, e.size = a.put(b), uint32(n)
	}
	return e.off
}

// reserve makes room for n bytes.
func (a *arena) reserve(n int) {
	if n > int(a.limit-a.used) {
		a.grow(n)
	}
}

func (a *arena) grow(n int) {
	if need := int(a.used) + n; a.limit < pageSize && need <= pageSize {
		// The first page starts small and doubles.
		page := make([]byte, min(max(need, 2*int(a.limit), 512), pageSize))
		if len(a.pages) > 0 {
			copy(page, a.pages[0])
		}
		a.pages, a.limit = append(a.pages[:0], page), uint32(len(page))
		return
	}
	a.used = uint32(len(a.pages)) << pageBits
	block := make([]byte, (n+pageSize-1)&^(pageSize-1))
	a.limit = a.used + uint32(len(block))
	for ; len(block) > 0; block = block[pageSize:] {
		a.pages = append(a.pages, block)
	}
}

// An arenaEnd is where an arena ended at some time. The arena can be truncated to it.
type arenaEnd struct {
	used  uint32
	pages int
}

func (a *arena) end() arenaEnd { return arenaEnd{a.used, len(a.pages)} }

func (a *arena) truncate(e arenaEnd) {
	clear(a.pages[e.pages:])
	a.pages, a.used, a.limit = a.pages[:e.pages], e.used, 0
	if last := e.pages - 1; last >= 0 {
		a.limit = uint32(last<<pageBits + len(a.pages[last]))
	}
	clear(a.recent[:])
}
