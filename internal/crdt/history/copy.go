package history

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A copier writes copies of items, with all that they hold.
type copier struct {
	src, dst *yrs.Store
	log      *Log // of dst, or nil
	// order, if set, sorts the keys of each type.
	order func(a, b []byte) int
	// revive, if set, lists the tombstones to copy instead of what is live.
	revive []yrs.Span
	// copied, if set, is told the first ID of each item's copy.
	copied func(src yrs.Ref, to yrs.ID)
	stack  []copyFrame
}

// A copyFrame is a list being copied.
type copyFrame struct {
	src, dst   yrs.Branch
	next, left yrs.Ref
	started    bool
}

// copy copies an item into a list after left, and returns the last item of the copy there.
func (c *copier) copy(r yrs.Ref, parent yrs.Branch, left yrs.Ref) yrs.Ref {
	last := c.insert(r, parent, left)
	c.log.NoteInsert(c.dst, c.dst.BranchOf(last))
	c.fill()
	return last
}

// copyEntry copies a map entry into parent.
func (c *copier) copyEntry(r yrs.Ref, parent yrs.Branch) {
	c.set(r, parent)
	c.fill()
}

func (c *copier) insert(r yrs.Ref, parent yrs.Branch, left yrs.Ref) yrs.Ref {
	src, dst := c.src, c.dst
	id := dst.NextID()
	c.note(r, id, dst.Insert(parent, left, src.Kind(r), src.Content(r), int(src.Len(r))))
	return dst.Newest()
}

func (c *copier) set(r yrs.Ref, parent yrs.Branch) {
	src, dst := c.src, c.dst
	key, _ := src.Key(r)
	if kind := src.Kind(r); kind != yrs.KindString { // no writer puts characters under a key
		id := dst.NextID()
		c.note(r, id, dst.Set(parent, src.KeyName(key), kind, src.LastContent(r)))
	}
}

// note reports a copy, and queues what the item holds.
func (c *copier) note(r yrs.Ref, id yrs.ID, made yrs.Ref) {
	if c.copied != nil {
		c.copied(r, id)
	}
	if b := c.dst.BranchOf(made); b != 0 {
		c.stack = append(c.stack, copyFrame{src: c.src.BranchOf(r), dst: b})
	}
}

// fill copies the queued branches, in document order.
func (c *copier) fill() {
	src := c.src
	for len(c.stack) > 0 {
		top := len(c.stack) - 1
		f := c.stack[top]
		switch {
		case !f.started:
			c.stack[top].started, c.stack[top].next = true, src.First(f.src)
			for _, r := range c.entries(f.src) {
				c.set(r, f.dst)
			}
		case f.next == 0:
			c.stack = c.stack[:top]
		default:
			if r := c.source(f.next); r != 0 {
				left := c.insert(r, f.dst, f.left)
				c.stack[top].left = left
			}
			c.stack[top].next = src.Right(f.next)
		}
	}
}

// source returns the item to copy for an item of a list, or zero.
func (c *copier) source(r yrs.Ref) yrs.Ref {
	s := c.src
	b := s.TypeAt(r)
	switch {
	case c.revive != nil:
		if yrs.Covers(c.revive, s.ID(r)) && b == s.BranchOf(r) {
			return r
		}
	case !s.Counts(r):
	case b != 0:
		return s.ItemOf(b)
	default:
		return r
	}
	return 0
}

func (c *copier) entries(b yrs.Branch) (refs []yrs.Ref) {
	s := c.src
	order := s.EntryOrder(b)
	for i, r := range s.Entries(b) {
		if order != nil {
			r = s.Entries(b)[order[i]]
		}
		for c.revive != nil && r != 0 && !yrs.Covers(c.revive, s.ID(r)) {
			r = s.Left(r)
		}
		if r != 0 && (c.revive != nil || !s.Deleted(r)) {
			refs = append(refs, r)
		}
	}
	if c.order != nil {
		slices.SortFunc(refs, func(x, y yrs.Ref) int {
			a, _ := s.Key(x)
			b, _ := s.Key(y)
			return c.order(s.KeyName(a), s.KeyName(b))
		})
	}
	return refs
}

// Copy copies a type, with all that it holds, into a list after the item left.
func Copy(s *yrs.Store, b, parent yrs.Branch, left yrs.Ref) yrs.Branch {
	c := copier{src: s, dst: s}
	return s.BranchOf(c.copy(s.ItemOf(b), parent, left))
}
