// Package boltfile reads a bbolt file that may be damaged.
//
// bbolt trusts its file. It follows any offset through a memory map, and on
// opening it walks the pages on a goroutine of its own, where no caller can
// recover a panic. If its newer meta page is damaged it uses the older one, and
// so drops the last commit in silence. A file in which this package finds no
// fault is safe to hand to bbolt.
package boltfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// bbolt writes its structures as they lie in memory.
var order = binary.NativeEndian

const (
	magic, version           = 0xED0CDAED, 2
	minPageSize, maxPageSize = 1 << 10, 1 << 24
	metaSize                 = 64
)

// A File is the last commit that a bbolt file shows.
type File struct {
	// Cut tells that the file is shorter than the commit left it.
	Cut bool
	// Doubtful tells that a meta page is unreadable or a copy of the other, so there may have been a later commit.
	Doubtful bool
	// Mended tells that a meta page has one flipped bit, which was read as it should be.
	Mended bool

	r    io.ReaderAt
	size uint64
	meta
}

// A meta is what a meta page says of a commit.
type meta struct{ pageSize, root, freeList, pages, commit uint64 }

// Open reads the two meta pages of a file of size bytes.
func Open(r io.ReaderAt, size int64) (*File, error) {
	f := &File{r: r, size: uint64(size)}
	first, firstOK := f.readMeta(0)
	var second meta
	var secondOK bool
	for at := uint64(minPageSize); at <= maxPageSize && !secondOK; at *= 2 {
		if !firstOK || at == first.pageSize {
			second, secondOK = f.readMeta(at)
		}
	}
	if !firstOK && !secondOK {
		return nil, errors.New("it has no readable header")
	}
	f.meta = first
	if !firstOK || second.commit > first.commit {
		f.meta = second
	}
	f.Doubtful = !firstOK || !secondOK || first.commit == second.commit
	f.Cut = f.size/f.pageSize < f.pages
	return f, nil
}

// Unused reports whether nothing was ever committed to the file.
func (f *File) Unused() bool { return f.commit <= 1 }

// readMeta reads the meta page at an offset, and tries each bit flipped if it fails.
func (f *File) readMeta(at uint64) (meta, bool) {
	b, err := f.read(at+headerSize, metaSize)
	if err != nil {
		return meta{}, false
	}
	m, ok := parseMeta(b)
	for bit := 0; !ok && bit < metaSize*8; bit++ {
		b[bit/8] ^= 1 << (bit % 8)
		m, ok = parseMeta(b)
		b[bit/8] ^= 1 << (bit % 8)
		f.Mended = f.Mended || ok
	}
	return m, ok
}

func parseMeta(b []byte) (meta, bool) {
	sum := fnv.New64a()
	sum.Write(b[:56])
	m := meta{
		pageSize: uint64(order.Uint32(b[8:])), root: order.Uint64(b[16:]), freeList: order.Uint64(b[32:]),
		pages: order.Uint64(b[40:]), commit: order.Uint64(b[48:]),
	}
	if order.Uint32(b) != magic || order.Uint32(b[4:]) != version || order.Uint64(b[56:]) != sum.Sum64() ||
		m.pageSize < minPageSize || m.pageSize > maxPageSize {
		return meta{}, false
	}
	return m, true
}

func (f *File) read(at, n uint64) ([]byte, error) {
	if at > f.size || n > f.size-at {
		return nil, fmt.Errorf("the file ends before byte %d", at+n)
	}
	b := make([]byte, n)
	if got, err := f.r.ReadAt(b, int64(at)); got < len(b) {
		return nil, err
	}
	return b, nil
}
