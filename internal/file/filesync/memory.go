package filesync

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A deed is a kind of thing that others have done to a node.
type deed byte

// These numbers are stored.
const (
	touched  deed = iota // added, edited or moved it
	gave                 // gave an attribute, or its text, a value
	replaced             // took a value from an attribute, or from its text
	typed                // put a word into its text
	erased               // parted two words of its text, or deleted one of them
	tookFrom             // moved or removed it from a parent
	parted               // parted two of its children
	ended                // changed a child that had some content, or its place
	removed              // removed it
	copied               // made it as a copy of another
)

// keyOf returns what a node is remembered by.
func (m *memory) keyOf(n *xmlfile.Node) string {
	switch {
	case n == nil:
		return ""
	case n.IDAttr() != "":
		return "#" + n.IDAttr()
	case n.Kind == tree.KindText && n.Prev == nil && n.Next == nil && n.Parent.IDAttr() != "":
		return "/" + n.Parent.IDAttr()
	case !n.HasID:
		return "?"
	}
	return m.origin(n.ID).String()
}

// origin returns the first ID of a node that moves in the plain profile have copied.
func (m *memory) origin(id tree.ID) tree.ID {
	if e, ok := m.Facts[factOf(copied, id.String())]; ok {
		return e.Node
	}
	return id
}

// A fact is a hash of a deed, its node and its details.
type fact uint64

func factOf(d deed, node string, details ...string) fact {
	var h xxhash.Digest
	h.Reset()
	_, _ = h.WriteString(string(rune(d)) + node + unknown) // never fails
	for _, detail := range details {
		_, _ = h.WriteString(detail)
		_, _ = h.WriteString(unknown)
	}
	return fact(h.Sum64())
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
	Node tree.ID // the child, for the deed ended; the original, for copied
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

func (m *memory) note(d deed, node string, details ...string) {
	m.add(factOf(d, node, details...), tree.ID{})
}

func (m *memory) has(d deed, node string, details ...string) bool {
	_, ok := m.Facts[factOf(d, node, details...)]
	return ok
}
