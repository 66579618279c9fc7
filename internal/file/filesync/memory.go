package filesync

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/tree"
)

// A deed is a kind of thing that others have done to a node.
type deed byte

// These numbers are stored.
const (
	touched  deed = iota // added, edited or moved it
	gave                 // gave an attribute a value
	replaced             // took a value from an attribute
	typed                // put a word into its text
	erased               // parted two words of its text, or deleted one of them
	tookFrom             // moved it out of a parent
	passed               // moved it past the sibling that followed it
	ended                // removed or changed a child that had some content
	removed              // removed an element with an id, from anywhere
)

// A fact is a hash of a deed, its node and its details.
type fact uint64

func factOf(d deed, node tree.ID, details ...string) fact {
	var h xxhash.Digest
	h.Reset()
	_, _ = h.WriteString(string(rune(d)) + idKey(node)) // never fails
	for _, detail := range details {
		_, _ = h.WriteString(detail)
		_, _ = h.WriteString(unknown)
	}
	return fact(h.Sum64())
}

func idKey(id tree.ID) string {
	return string(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, id.Client), id.Clock))
}

func hashKey(hash uint64) string { return string(binary.BigEndian.AppendUint64(nil, hash)) }

// maxFacts is how many facts a memory holds before it forgets the older half.
const maxFacts = 1 << 18

// A memory is a set of facts. It is stored as it is.
type memory struct {
	Facts map[fact]entry
	Count uint64
}

type entry struct {
	When uint64  // the memory's Count
	Node tree.ID // that the deed was done to
}

func (m *memory) add(f fact, node tree.ID) {
	if m.Facts == nil {
		m.Facts = map[fact]entry{}
	}
	m.Count++
	m.Facts[f] = entry{m.Count, node}
	if len(m.Facts) <= maxFacts {
		return
	}
	times := make([]uint64, 0, len(m.Facts))
	for _, e := range m.Facts {
		times = append(times, e.When)
	}
	slices.Sort(times)
	maps.DeleteFunc(m.Facts, func(_ fact, e entry) bool { return e.When < times[len(times)/2] })
}

func (m *memory) note(d deed, node tree.ID, details ...string) {
	m.add(factOf(d, node, details...), node)
}

func (m *memory) has(d deed, node tree.ID, details ...string) bool {
	_, ok := m.Facts[factOf(d, node, details...)]
	return ok
}
