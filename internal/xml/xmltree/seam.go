package xmltree

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// IsInlineID reports whether an ID is that of an inline text's handle.
func IsInlineID(client uint64) bool { return client > yrs.MaxClient }

// A Seam is a place among a node's children that goes from left to right. Unlike an index, it can be inside an inline text.
type Seam struct {
	t      *Tree
	parent yrs.Branch
	left   yrs.Ref
}

// Seam returns the place after a child, or before all children if that is the zero handle.
func (t *Tree) Seam(parent, child Handle) *Seam {
	return &Seam{t, t.Find(parent), t.ShownAt(t.Find(child))}
}

func (c *Seam) next() yrs.Ref {
	s := c.t.store
	if c.left == 0 {
		return s.NextShown(s.First(c.parent))
	}
	return s.NextShown(s.Right(c.left))
}

// Text returns the handle of the inline text that starts at a new seam.
func (c *Seam) Text() Handle { return c.t.InlineHandle(c.parent, c.left) }

// Texts returns the inline texts from a new seam up to a child, or to the end if that is the zero handle.
func (c *Seam) Texts(child Handle) (texts []Handle) {
	for b, end := c.t.NodeAt(c.next()), c.t.Find(child); b != end; b = c.t.NextSibling(b) {
		if c.t.IsInline(b) {
			texts = append(texts, c.t.Handle(b))
		}
	}
	return texts
}

// InsertText inserts inline text, which must not be empty, ahead of the seam.
func (c *Seam) InsertText(text string) error {
	c.t.store.InsertText(c.parent, c.offset(), text)
	return c.t.store.Err()
}

func (c *Seam) offset() uint32 {
	if c.left == 0 {
		return 0
	}
	return c.t.store.Rank(c.left) + c.t.store.Len(c.left)
}

// Pass goes past n units of text. Children and embeds do not count.
func (c *Seam) Pass(n int) {
	for s := c.t.store; n > 0; {
		c.left = c.next()
		if s.Kind(c.left) != yrs.KindString {
			continue
		}
		if n < int(s.Len(c.left)) {
			s.Gap(c.parent, s.Rank(c.left)+uint32(n))
		}
		n -= int(s.Len(c.left))
	}
}

// Move is [Tree.Move] to behind the seam.
func (c *Seam) Move(h Handle) (Handle, error) {
	b, err := c.t.Move(c.t.Find(h), c.parent, c.left)
	c.left = c.t.ShownAt(b)
	return c.t.Handle(b), err
}

// InsertXML inserts one node, which is no text, behind the seam.
func (c *Seam) InsertXML(xml string) (Handle, error) {
	b := c.t.Build(c.parent, c.left)
	if err := xmlread.ReadFragment(xml, xmlread.Context{}, b.Add); err != nil {
		return Handle{}, err
	}
	c.left = b.First
	return c.t.Handle(c.t.NodeAt(b.First)), b.Finish()
}
