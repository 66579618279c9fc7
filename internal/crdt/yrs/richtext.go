package yrs

import (
	"maps"
	"slices"
)

// A caret is a place between two items of a text. Its edits write the items
// that Yjs writes, since those decide how concurrent formatting turns out.
type caret struct {
	*Store
	text Branch
	left Ref
	// marks are those in force at the caret, until it has opened new ones.
	marks Marks
}

// caretAt returns the place directly after the character before an offset.
func (s *Store) caretAt(b Branch, offset uint32) caret {
	c := caret{Store: s, text: b}
	if offset > 0 {
		_, offset = s.textBoundary(b, offset)
		c.left, _ = s.Seek(b, offset-1)
	}
	return c
}

// peek passes tombstones, and returns the item after the caret, or zero.
func (c *caret) peek() Ref {
	r := c.First(c.text)
	if c.left != 0 {
		r = c.Right(c.left)
	}
	r = c.nextLive(r)
	if r != 0 {
		c.left = c.Left(r)
	} else {
		c.left = c.Last(c.text)
	}
	return r
}

// formats yields the Format items up to the next character or embed, and passes
// each unless the loop breaks at it.
func (c *caret) formats(yield func(key, value string) bool) {
	for r := c.peek(); c.Kind(r) == KindFormat && yield(c.format(r)); r = c.peek() {
		c.left = r
	}
}

func (c *caret) write(kind Kind, content []byte, length int) {
	if c.Insert(c.text, c.left, kind, content, length) != 0 {
		c.left = c.Newest()
	}
}

func (c *caret) writeFormat(key, value string) {
	c.write(KindFormat, AppendPrefixed(AppendPrefixed(nil, key), value), 1)
}

// approach passes the Format items that already set what is wanted.
func (c *caret) approach(want Marks) {
	for key, value := range c.formats {
		if !sameJSON(want.get(key), value) {
			break
		}
		c.marks.apply(key, value)
	}
}

// A closing holds the marks to set again where an edit ends. They are written
// in the order in which they were entered.
type closing struct {
	marks   Marks
	entered []string // the last time counts
}

func (cl *closing) set(key, value string) {
	if cl.marks[key] == "" {
		cl.entered = append(cl.entered, key)
	}
	cl.marks[key] = value
}

// open sets the wanted marks.
func (c *caret) open(want Marks) closing {
	c.approach(want)
	resume := closing{marks: Marks{}}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if old := c.marks.get(key); !sameJSON(old, want[key]) {
			resume.set(key, old)
			c.writeFormat(key, want[key])
		}
	}
	return resume
}

// close sets the marks to resume, where the Format items at the caret do not.
func (c *caret) close(resume closing) {
	for key, value := range c.formats {
		if old, ok := resume.marks[key]; !ok || !sameJSON(old, value) {
			break
		}
		delete(resume.marks, key)
	}
	last := map[string]int{}
	for i, key := range resume.entered {
		last[key] = i
	}
	for i, key := range resume.entered {
		if value, ok := resume.marks[key]; ok && last[key] == i {
			c.writeFormat(key, value)
		}
	}
}

// InsertMarked inserts String or Embed content with exactly the given marks.
func (s *Store) InsertMarked(b Branch, offset uint32, kind Kind, content []byte, marks Marks) {
	length := 1
	if kind == KindString {
		length = UTF16Len(content)
	}
	c := s.caretAt(b, offset)
	c.marks = s.marksAfter(c.left)
	want := make(Marks, len(marks))
	for key := range c.marks {
		want[key] = null
	}
	maps.Copy(want, marks)
	resume := c.open(want)
	c.write(kind, content, length)
	c.close(resume)
}

// Format sets marks on the code units [from, to) of a text, and leaves their other marks alone.
func (s *Store) Format(b Branch, from, to uint32, marks Marks) {
	_, to = s.textBoundary(b, to)
	_, from = s.textBoundary(b, from)
	if from == to {
		return
	}
	c := s.caretAt(b, from)
	c.marks = s.marksAfter(c.left)
	resume := c.open(marks)
	for n, r := to-from, c.peek(); n > 0 || len(resume.marks) > 0 && s.Kind(r) == KindFormat; r = c.peek() {
		if s.Kind(r) != KindFormat {
			n -= s.Len(r)
		} else if key, value := s.format(r); marks[key] != "" {
			wanted := sameJSON(marks[key], value)
			if !wanted && n == 0 {
				break
			}
			resume.set(key, value)
			if wanted {
				delete(resume.marks, key)
			}
			s.Delete(r)
		}
		c.left = r
	}
	c.close(resume)
}

// inheritingGap returns the item after which text with no marks of its own goes.
func (s *Store) inheritingGap(b Branch, offset uint32) Ref {
	c := s.caretAt(b, offset)
	if s.Kind(c.peek()) == KindFormat {
		c.marks = s.marksAfter(c.left)
		c.approach(c.marks)
	}
	return c.left
}

// tidyGap deletes the Format items at an offset that a deletion has left with no effect.
func (s *Store) tidyGap(b Branch, offset uint32) {
	c := s.caretAt(b, offset)
	if s.Kind(c.peek()) != KindFormat {
		return
	}
	before, last := s.marksAfter(c.left), map[string]Ref{}
	for key := range c.formats {
		if r := last[key]; r != 0 {
			s.Delete(r)
		}
		last[key] = c.peek()
	}
	for _, key := range slices.Sorted(maps.Keys(last)) {
		// Yjs compares arrays and objects by identity here, so it keeps those.
		if _, value := s.format(last[key]); value[0] != '{' && value[0] != '[' && sameJSON(before.get(key), value) {
			s.Delete(last[key])
		}
	}
}
