package boltfile

import (
	"errors"
	"math"
)

// FreePages returns the pages that the commit lists as free, in order. It fails if the
// commit has written no such list.
func (f *File) FreePages() ([]uint64, error) {
	s, _, err := f.page(f.freeList)
	if err != nil {
		return nil, err
	}
	if order.Uint16(s.start[8:]) != freeListPage {
		return nil, errors.New("the list of free pages is none")
	}
	at, count := uint64(headerSize), uint64(order.Uint16(s.start[10:]))
	if count == math.MaxUint16 { // too many for the header
		at, count = at+8, order.Uint64(s.start[at:])
	}
	list, err := s.read(at, min(count, s.size)*8)
	pages := make([]uint64, len(list)/8)
	for i := range pages {
		pages[i] = order.Uint64(list[i*8:])
	}
	return pages, err
}
