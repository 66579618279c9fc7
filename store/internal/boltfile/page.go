package boltfile

import (
	"errors"
	"fmt"
)

// Sizes and flags of bbolt's version 2.
const (
	headerSize, elementSize, bucketSize = 16, 16, 16

	branchPage, leafPage, freeListPage = 1, 2, 16
	bucketElement                      = 1

	maxKeySize = 1 << 15
)

// A span is a stretch of the file, of which the start may have been read.
type span struct {
	f        *File
	at, size uint64
	start    []byte
}

func (s span) part(at, size uint64) (span, error) {
	if at > s.size || size > s.size-at {
		return span{}, errors.New("an element reaches past its page")
	}
	have := uint64(len(s.start))
	return span{s.f, s.at + at, size, s.start[min(at, have):min(at+size, have)]}, nil
}

func (s span) read(at, size uint64) ([]byte, error) {
	part, err := s.part(at, size)
	if err != nil || uint64(len(part.start)) == size {
		return part.start, err
	}
	return s.f.read(part.at, size)
}

// An element is a key of a page, and either its child page or its value.
type element struct {
	key   []byte
	child uint64
	flags uint32
	value span
}

// page returns the page id with its overflow, and how many pages that is.
func (f *File) page(id uint64) (s span, pages uint64, err error) {
	if id < 2 || id >= f.pages || id >= f.size/f.pageSize {
		return s, 0, fmt.Errorf("page %d is outside the file", id)
	}
	start, err := f.read(id*f.pageSize, f.pageSize)
	if err != nil {
		return s, 0, err
	}
	pages = uint64(order.Uint32(start[12:])) + 1
	if order.Uint64(start) != id || pages > f.pages-id {
		return s, 0, fmt.Errorf("page %d has a damaged header", id)
	}
	pages = min(pages, f.size/f.pageSize-id)
	return span{f, id * f.pageSize, pages * f.pageSize, start}, pages, nil
}

// elements parses a page. After an error it returns the elements before the damage.
func (s span) elements() (list []element, leaf bool, err error) {
	header, err := s.read(0, headerSize)
	if err != nil {
		return nil, false, err
	}
	flags, count := order.Uint16(header[8:]), uint64(order.Uint16(header[10:]))
	leaf = flags == leafPage
	if !leaf && (flags != branchPage || count == 0) {
		return nil, false, errors.New("a page is neither a branch nor a leaf")
	}
	table, err := s.read(headerSize, count*elementSize)
	if err != nil {
		return nil, leaf, err
	}
	// Keys and values follow the table without a gap, which vouches for its count and sizes.
	next := headerSize + count*elementSize
	for i := range count {
		var e element
		var offset, keySize, valueSize uint32
		if b := table[i*elementSize:]; leaf {
			e.flags, offset, keySize, valueSize = order.Uint32(b), order.Uint32(b[4:]), order.Uint32(b[8:]), order.Uint32(b[12:])
		} else {
			offset, keySize, e.child = order.Uint32(b), order.Uint32(b[4:]), order.Uint64(b[8:])
		}
		if headerSize+i*elementSize+uint64(offset) != next || keySize == 0 || keySize > maxKeySize || e.flags > bucketElement {
			return list, leaf, errors.New("a page has a damaged element")
		}
		e.key, err = s.read(next, uint64(keySize))
		if err == nil {
			e.value, err = s.part(next+uint64(keySize), uint64(valueSize))
		}
		if err != nil {
			return list, leaf, err
		}
		next += uint64(keySize) + uint64(valueSize)
		list = append(list, e)
	}
	return list, leaf, nil
}
