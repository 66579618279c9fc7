package yrs

// A Cursor edits a text from left to right, as the operations of a Quill delta do.
// The end of a range that falls inside a surrogate pair moves to the pair's end.
type Cursor struct {
	caret
	at uint32 // the caret's offset
	// ahead is how far the caret is past the offset that it was asked for.
	ahead uint32
}

// CursorAt returns a cursor at an offset of a text.
func (s *Store) CursorAt(b Branch, offset uint32) Cursor {
	c := Cursor{caret: caret{Store: s, text: b}}
	c.Retain(offset, nil)
	return c
}

// reach returns the length of the range that the next n units come to.
func (c *Cursor) reach(n uint32) uint32 {
	asked := c.at + n - c.ahead
	_, end := c.textBoundary(c.text, asked)
	c.ahead = end - asked
	return end - c.at
}

// Retain passes n units, and sets marks on them.
func (c *Cursor) Retain(n uint32, marks Marks) {
	n = c.reach(n)
	c.at += n
	switch {
	case n == 0:
	case len(marks) == 0:
		c.left = c.Gap(c.text, c.at)
	default:
		c.restyle(n, marks)
	}
}

// Remove deletes the next n units.
func (c *Cursor) Remove(n uint32) {
	if last := c.DeleteRange(c.text, c.at, c.at+c.reach(n)); last != 0 {
		c.tidy()
		c.left = last
	}
}

// Put inserts content with exactly the given marks. If it is a shared type, fill is called to give it its own content.
func (c *Cursor) Put(kind Kind, content []byte, marks Marks, fill func(Branch)) {
	length := 1
	if kind == KindString {
		length = UTF16Len(content)
	}
	c.insert(kind, content, length, marks, fill)
	c.at += uint32(length)
}
