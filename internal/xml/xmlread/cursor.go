package xmlread

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A cursor is a place in the input, or in an entity's value.
type cursor struct {
	s string
	i int
}

func (c *cursor) done() bool { return c.i >= len(c.s) }

// peek returns the next byte, or 0, which XML cannot hold, at the end.
func (c *cursor) peek() byte {
	if c.i < len(c.s) {
		return c.s[c.i]
	}
	return 0
}

func (c *cursor) at(prefix string) bool { return strings.HasPrefix(c.s[c.i:], prefix) }

// eat steps over prefix if it comes next.
func (c *cursor) eat(prefix string) bool {
	if !c.at(prefix) {
		return false
	}
	c.i += len(prefix)
	return true
}

// space steps over white space and reports whether there was any.
func (c *cursor) space() bool {
	s, i := c.s, c.i
	for i < len(s) && xmlname.IsSpace(s[i]) {
		i++
	}
	moved := i > c.i
	c.i = i
	return moved
}

// spaceThen steps over white space, and then over prefix if that comes next.
func (c *cursor) spaceThen(prefix string) bool {
	c.space()
	return c.eat(prefix)
}

// skipTo steps to the next byte in set and returns it, or 0 at the end.
func (c *cursor) skipTo(set *[256]bool) byte {
	for n, b := range []byte(c.s[c.i:]) {
		if set[b] {
			c.i += n
			return b
		}
	}
	c.i = len(c.s)
	return 0
}

func byteSet(chars string) *[256]bool {
	var set [256]bool
	for _, b := range []byte(chars) {
		set[b] = true
	}
	return &set
}

// until returns the text before end and steps over both.
func (c *cursor) until(end string) (string, bool) {
	text, _, ok := strings.Cut(c.s[c.i:], end)
	if ok {
		c.i += len(text) + len(end)
	}
	return text, ok
}

// ncName reads a name without a colon; it returns "" if none comes next.
func (c *cursor) ncName() string {
	start := c.i
	c.i += xmlname.NCNameLen(c.s[start:])
	return c.s[start:c.i]
}

// qName reads a name with an optional prefix.
func (c *cursor) qName() string {
	start := c.i
	if c.ncName() != "" && c.peek() == ':' {
		if n := xmlname.NCNameLen(c.s[c.i+1:]); n > 0 {
			c.i += 1 + n
		}
	}
	return c.s[start:c.i]
}

// quoted reads a literal and returns what is between its quotes.
func (c *cursor) quoted() (string, bool) {
	if q := c.peek(); q == '"' || q == '\'' {
		if n := strings.IndexByte(c.s[c.i+1:], q); n >= 0 {
			c.i += n + 2
			return c.s[c.i-n-1 : c.i-1], true
		}
	}
	return "", false
}

// next describes what comes next, for a message.
func (c *cursor) next() string {
	if c.done() {
		return "the end of the text"
	}
	r, _ := utf8.DecodeRuneInString(c.s[c.i:])
	return fmt.Sprintf("%q", r)
}
