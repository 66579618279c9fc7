package xmlwrite

import (
	"bufio"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

type qname = xmlname.QName

// An output receives nodes that XML can hold, in document order.
type output interface {
	use11() // the document is XML 1.1
	start(name qname)
	attr(name qname, value []byte) // it repairs the value, and does not keep it
	end(name qname)
	text(s string)
	cdata(s string) // s holds neither "]]>" nor a character that needs a reference
	comment(s string)
	pi(target, data string)
	doctype(s string)
}

// A stream is the output that writes text. Its writer remembers any error.
type stream struct {
	w     *bufio.Writer
	inTag bool // the last start tag still lacks its ">"
	v11   bool
}

func (s *stream) use11() { s.v11 = true }

func (s *stream) put(text string) { _, _ = s.w.WriteString(text) }

func (s *stream) closeTag() {
	if s.inTag {
		s.inTag = false
		s.put(">")
	}
}

func (s *stream) name(before string, q qname, after string) {
	b := appendName(append(s.w.AvailableBuffer(), before...), q)
	_, _ = s.w.Write(append(b, after...))
}

func appendName(b []byte, q qname) []byte {
	if q.Prefix != "" {
		b = append(append(b, q.Prefix...), ':')
	}
	return append(b, q.Local...)
}

func (s *stream) start(name qname) {
	s.closeTag()
	s.name("<", name, "")
	s.inTag = true
}

func (s *stream) attr(name qname, value []byte) {
	b := appendName(append(s.w.AvailableBuffer(), ' '), name)
	b = append(b, `="`...)
	if isPlain(value) && len(value) < cap(b)-len(b) {
		_, _ = s.w.Write(append(append(b, value...), '"'))
		return
	}
	_, _ = s.w.Write(b)
	s.escape(RepairChars(string(value), s.v11), valueEscapes)
	s.put(`"`)
}

func (s *stream) end(name qname) {
	if s.inTag {
		s.inTag = false
		s.put("/>")
		return
	}
	s.name("</", name, ">")
}

func (s *stream) text(text string) {
	s.closeTag()
	s.escape(text, textEscapes)
}

func (s *stream) between(open, text, closing string) {
	s.closeTag()
	s.put(open)
	s.put(text)
	s.put(closing)
}

func (s *stream) cdata(text string)   { s.between("<![CDATA[", text, "]]>") }
func (s *stream) comment(text string) { s.between("<!--", text, "-->") }
func (s *stream) doctype(text string) { s.between("<!DOCTYPE ", text, ">") }

func (s *stream) pi(target, data string) {
	if data != "" {
		target += " "
	}
	s.between("<?"+target, data, "?>")
}

// escapes holds what each byte is written as, or "" for itself.
type escapes [256]string

var (
	textEscapes  = &escapes{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}
	valueEscapes = &escapes{'&': "&amp;", '<': "&lt;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;"}
)

// unusual is 1 for the bytes that may need a repair or an escape in a value.
var unusual = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c >= 0x7F || valueEscapes[c] != "" {
			table[c] = 1
		}
	}
	return table
}()

// isPlain reports whether a value is sure to be written as it is.
func isPlain(value []byte) bool {
	var found byte
	for ; len(value) >= 4; value = value[4:] {
		found |= unusual[value[0]] | unusual[value[1]] | unusual[value[2]] | unusual[value[3]]
	}
	for _, c := range value {
		found |= unusual[c]
	}
	return found == 0
}

func (s *stream) escape(text string, table *escapes) {
	for s.v11 {
		i := strings.IndexFunc(text, xmlname.NeedsReference)
		if i < 0 {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		s.escapeBytes(text[:i], table)
		fmt.Fprintf(s.w, "&#x%X;", r)
		text = text[i+size:]
	}
	s.escapeBytes(text, table)
}

func (s *stream) escapeBytes(text string, table *escapes) {
	from := 0
	for i, c := range []byte(text) {
		if e := table[c]; e != "" {
			s.put(text[from:i])
			s.put(e)
			from = i + 1
		}
	}
	s.put(text[from:])
}
