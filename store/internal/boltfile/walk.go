package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// maxDepth bounds pages and buckets within each other. No sound file comes near it.
const maxDepth = 64

// An Entry is a key of a bucket.
type Entry struct {
	// Path names the buckets that hold the entry, from the outermost, and then its key.
	Path []string
	// Bucket tells that the entry is a bucket, whose own entries come next.
	Bucket bool

	value span
}

// Value reads the value of an entry that is no bucket. It must not be changed.
func (e Entry) Value() ([]byte, error) { return e.value.read(0, e.value.size) }

// Walk gives visit every entry that it can reach, in the order of the file's
// trees. It gives fault whatever is wrong on the way and each error of visit,
// with the path of the bucket in which that happened, and carries on.
func (f *File) Walk(visit func(Entry) error, fault func(bucket []string, err error)) {
	w := walker{f, visit, fault, make([]bool, f.size/f.pageSize)}
	w.page(f.root, place{})
}

type walker struct {
	f     *File
	visit func(Entry) error
	fault func([]string, error)
	seen  []bool // by page
}

// A place is what the pages above a page say of it.
type place struct {
	bucket      []string
	first, stop []byte // its first key, and one above all its keys, unless nil
	depth       int
	inline      bool
}

func (w *walker) page(id uint64, at place) {
	s, pages, err := w.f.page(id)
	if err == nil && slices.Contains(w.seen[id:id+pages], true) {
		err = fmt.Errorf("page %d is used twice", id)
	}
	if err != nil {
		w.fault(at.bucket, err)
		return
	}
	for i := range pages {
		w.seen[id+i] = true
	}
	w.node(s, at)
}

func (w *walker) node(s span, at place) {
	list, leaf, err := s.elements()
	if at.depth > maxDepth || at.inline && !leaf {
		list, err = nil, errors.New("a page is where none can be")
	}
	if err == nil && !ordered(list, at) {
		err = errors.New("keys are out of order")
	}
	if err != nil {
		w.fault(at.bucket, fmt.Errorf("at byte %d: %w", s.at, err))
	}
	for i, e := range list {
		if leaf {
			w.entry(e, at)
			continue
		}
		below := place{bucket: at.bucket, first: e.key, stop: at.stop, depth: at.depth + 1}
		if i+1 < len(list) {
			below.stop = list[i+1].key
		}
		w.page(e.child, below)
	}
}

func ordered(list []element, at place) bool {
	if len(list) == 0 {
		return at.first == nil
	}
	for i := 1; i < len(list); i++ {
		if bytes.Compare(list[i-1].key, list[i].key) >= 0 {
			return false
		}
	}
	return (at.first == nil || bytes.Equal(list[0].key, at.first)) &&
		(at.stop == nil || bytes.Compare(list[len(list)-1].key, at.stop) < 0)
}

func (w *walker) entry(e element, at place) {
	entry := Entry{Path: append(slices.Clip(at.bucket), string(e.key)), Bucket: e.flags == bucketElement, value: e.value}
	if err := w.visit(entry); err != nil {
		w.fault(at.bucket, err)
	}
	if !entry.Bucket {
		return
	}
	inside := place{bucket: entry.Path, depth: at.depth + 1}
	header, err := e.value.read(0, bucketSize)
	switch {
	case err != nil || at.inline:
		w.fault(entry.Path, errors.New("a bucket has a damaged header"))
	case order.Uint64(header) != 0:
		w.page(order.Uint64(header), inside)
	default: // a small bucket's one page follows its header
		inside.inline = true
		page, _ := e.value.part(bucketSize, e.value.size-bucketSize) // the header was there to read
		w.node(page, inside)
	}
}
