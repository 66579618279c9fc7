package xmlfile

import (
	"slices"
	"sync/atomic"
)

// A Slab allocates the nodes of one tree side by side, which spares the
// allocator and the collector, and numbers them for a [Table]. A node keeps its
// neighbours alive. The zero Slab is ready for use.
type Slab struct {
	nodes  []Node
	attrs  []Attr
	made   int
	serial uint64 // of the last node

	unnumbered bool // the nodes are too few to be worth a page of a table
}

// pages counts the pages of serial numbers that slabs have taken.
var pages atomic.Uint64

// New returns an empty node with a copy of attrs.
func (s *Slab) New(attrs []Attr) *Node {
	n := &Take(&s.nodes, 1, min(s.made, pageSize))[0]
	if !s.unnumbered {
		s.serial++
		if s.made%pageSize == 0 {
			s.serial = pages.Add(1) * pageSize
		}
		n.serial = s.serial
	}
	if len(attrs) > 0 {
		n.Attrs = Take(&s.attrs, len(attrs), 4*min(s.made, pageSize))
		copy(n.Attrs, attrs)
	}
	s.made++
	return n
}

// Shell returns a copy of n with neither parent nor children.
func (s *Slab) Shell(n *Node) *Node { return shell(s.New(n.Attrs), n) }

// SharingShell is [Slab.Shell] with n's attributes, not a copy of them.
func (s *Slab) SharingShell(n *Node) *Node {
	c := s.New(nil)
	c.Attrs = slices.Clip(n.Attrs)
	return shell(c, n)
}

// shell gives a new node c all of n but its links and attributes.
func shell(c, n *Node) *Node {
	attrs, serial := c.Attrs, c.serial
	*c = *n
	c.Attrs, c.serial = attrs, serial
	c.Parent, c.First, c.Last, c.Prev, c.Next = nil, nil, nil, nil, nil
	return c
}

// Take cuts n items off free, which it first renews with at least refill if it is short.
func Take[T any](free *[]T, n, refill int) []T {
	if len(*free) < n {
		*free = make([]T, max(n, refill))
	}
	taken := (*free)[:n:n]
	*free = (*free)[n:]
	return taken
}
