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
	return caret{Store: s, text: b, left: s.Gap(b, offset)}
}

// peek passes tombstones, and returns the item after the caret, or zero.
func (c *caret) peek() Ref {
	r := c.First(c.text)
	if c.left != 0 {
		r = c.Right(c.left)
	}
	r = c.NextCounted(r)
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
	for r := c.peek(); c.Kind(r) == KindFormat && yield(c.FormatOf(r)); r = c.peek() {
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
		c.marks.Apply(key, value)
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

// openExactly sets the given marks, and ends all others.
func (c *caret) openExactly(marks Marks) closing {
	c.marks = c.MarksAfter(c.left)
	want := make(Marks, len(marks))
	for key := range c.marks {
		want[key] = null
	}
	maps.Copy(want, marks)
	return c.open(want)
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

// insert writes content with exactly the given marks. If it is a shared
// type, fill gives it its content before the marks are closed.
func (c *caret) insert(kind Kind, content []byte, length int, marks Marks, fill func(Branch)) {
	resume := c.openExactly(marks)
	c.write(kind, content, length)
	if kind == KindType && c.Err() == nil {
		fill(c.BranchOf(c.left))
	}
	c.close(resume)
}

// restyle sets marks on the next n units, and leaves their other marks alone.
func (c *caret) restyle(n uint32, marks Marks) {
	c.marks = c.MarksAfter(c.left)
	resume := c.open(marks)
	for r := c.peek(); n > 0 || len(resume.marks) > 0 && c.Kind(r) == KindFormat; r = c.peek() {
		if c.Kind(r) != KindFormat {
			n -= c.Len(r)
		} else if key, value := c.FormatOf(r); marks[key] != "" {
			wanted := sameJSON(marks[key], value)
			if !wanted && n == 0 {
				break
			}
			resume.set(key, value)
			if wanted {
				delete(resume.marks, key)
			}
			c.Delete(r)
		}
		c.left = r
	}
	c.close(resume)
}

// inheritingGap returns the item after which text with no marks of its own goes.
func (s *Store) inheritingGap(b Branch, offset uint32) Ref {
	c := s.caretAt(b, offset)
	if s.Kind(c.peek()) == KindFormat {
		c.marks = s.MarksAfter(c.left)
		c.approach(c.marks)
	}
	return c.left
}

// UnmarkedGap returns the item after which content that is to follow left has no
// marks. If it must, it ends those that are in force, and resumes them after that item.
func (s *Store) UnmarkedGap(b Branch, left Ref) Ref {
	if !s.Formatted(b) {
		return left
	}
	c := caret{Store: s, text: b, left: left}
	resume := c.openExactly(nil)
	gap := c.left
	c.close(resume)
	return gap
}

// tidy deletes the Format items at the caret that a deletion has left with no effect.
func (c caret) tidy() {
	s := c.Store
	if s.Kind(c.peek()) != KindFormat {
		return
	}
	before, last := s.MarksAfter(c.left), map[string]Ref{}
	for key := range c.formats {
		if r := last[key]; r != 0 {
			s.Delete(r)
		}
		last[key] = c.peek()
	}
	for _, key := range slices.Sorted(maps.Keys(last)) {
		// Yjs compares arrays and objects by identity here, so it keeps those.
		if _, value := s.FormatOf(last[key]); value[0] != '{' && value[0] != '[' && sameJSON(before.get(key), value) {
			s.Delete(last[key])
		}
	}
}
