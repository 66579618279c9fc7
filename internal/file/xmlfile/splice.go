package xmlfile

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/tree"
)

// An Excerpt is some bytes of a node's text.
type Excerpt struct {
	Node     *Node
	From, To int
}

// A Splicer makes texts for a document out of excerpts from others, and keeps
// their references as they were written.
type Splicer struct {
	prolog
	top     *Node
	doctype string
	budget  int               // for the bytes that it parses to learn what references stand for
	values  map[string]string // by reference
	cursors map[*Node]cursor
}

// A cursor is one place in a node's text and in its source.
type cursor struct {
	source string // what is left of it
	offset int
}

// NewSplicer returns a splicer for a document, which must have its DOCTYPE before the first [Splicer.Splice].
func NewSplicer(top *Node) *Splicer { return &Splicer{top: top, budget: 16 << 20} }

// Splice returns a node with the text of the excerpts. Those of one node must be in order.
func (s *Splicer) Splice(kind tree.Kind, excerpts []Excerpt) *Node {
	if len(excerpts) == 1 && excerpts[0].To-excerpts[0].From == len(excerpts[0].Node.Text) {
		return excerpts[0].Node.Shell()
	}
	s.prepare()
	var text, source strings.Builder
	spelled := kind == tree.KindText
	for _, x := range excerpts {
		text.WriteString(x.Node.Text[x.From:x.To])
		_, reached := s.advance(x.Node, x.From)
		part, ok := s.advance(x.Node, x.To)
		source.WriteString(part)
		spelled = spelled && reached && ok
	}
	n := &Node{Kind: kind, Text: text.String()}
	if spelled && !strings.Contains(source.String(), "]]>") {
		n.Source = Source{source.String(), &rarities{checked: true, value: n.Text, meaning: s.meaning(source.String())}}
	}
	return n
}

func (s *Splicer) prepare() {
	s.cursors = map[*Node]cursor{}
	if s.values != nil {
		return
	}
	s.values, s.dtd = map[string]string{}, noDTD
	if decl := s.top.Child(tree.KindDecl); decl != nil {
		s.declaration = decl.Text
	}
	if doctype := s.top.Child(tree.KindDoctype); doctype != nil {
		s.doctype = "<!DOCTYPE " + doctype.Text + ">"
		_ = s.readDoctype(doctype.Text, s.top.Size()) // the writer reports it
	}
}

// advance moves a node's cursor to an offset in its text, and returns the source that it passed.
// It fails if the source does not spell the text in this document, or the offset is inside a reference.
func (s *Splicer) advance(n *Node, to int) (passed string, ok bool) {
	c, known := s.cursors[n]
	if !known {
		c.source = xmlbytes.NormalizeLines(xmlbytes.WithoutNotes(n.Source.text), s.is11())
	}
	start := c.source
	for c.offset < to && c.source != "" {
		written := c.source[:1]
		value := written
		if written == "&" {
			written = c.source[:strings.IndexByte(c.source, ';')+1]
			value = s.valueOf(written)
		}
		if value == "" || !strings.HasPrefix(n.Text[c.offset:], value) {
			break
		}
		c = cursor{c.source[len(written):], c.offset + len(value)}
	}
	s.cursors[n] = c
	return start[:len(start)-len(c.source)], c.offset == to
}

// valueOf returns the text that a reference stands for, or "" if it is not plain text.
func (s *Splicer) valueOf(reference string) string {
	value, known := s.values[reference]
	if known || s.budget < 0 {
		return value
	}
	probe := "<a>" + reference + "</a>"
	if !strings.HasPrefix(reference, "&#") {
		probe = s.doctype + probe
	}
	if top, err := Parse(probe); err == nil && top.Last.First == top.Last.Last && top.Last.First.Is(tree.KindText) {
		value = top.Last.First.Text
	}
	s.budget -= len(probe) + len(value)
	s.values[reference] = value
	return value
}
