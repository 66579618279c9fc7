package xmlread

import (
	"strings"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A FileSink receives nodes in document order, and how the source spells them,
// which etree does not keep. It may keep the strings that it is given, most of
// which are parts of the source. After an error it has seen only part of the input.
type FileSink interface {
	Start(*Tag) // the tag is valid during the call
	End()
	Text(text, source string)
	Comment(string)
	CDATA(string)
	PI(target, data string)
	Doctype(string)
	Decl(text, source string) // text is as [FormatDecl] gives it, with no encoding
	// Space is what stands before the next top-level node, or after the last.
	Space(string)
}

// A Tag is a start tag.
type Tag struct {
	Name, Prefix string    // the name is expanded
	Attrs        []TagAttr // with the declarations; those that a DOCTYPE supplies come last
	End          string    // as written after the last attribute
}

// A TagAttr is an attribute under its expanded name, or a declaration named
// "xmlns" or "xmlns:p".
type TagAttr struct {
	Name, Prefix, Value string
	Lead                string // the white space before it
	Source              string // as written, from the end of the name; "" if a DOCTYPE supplies it
}

// Scan sends the document that [Decode] gave to sink, straight from the
// pre-pass. It accepts what [Read] accepts, with the same errors. inSource is
// false if entities brought in markup; then the spellings are to be ignored.
func Scan(src string, sink FileSink) (inSource bool, err error) {
	p := prepass{src: src}
	s := &scanner{p: &p, sink: sink, names: p.walker(nil)}
	p.scanner = s
	if _, err := p.run(); err != nil {
		return false, err
	}
	if s.err != nil {
		return false, p.atElement(s.names.elements, s.err)
	}
	s.before(&cursor{s: src, i: len(src)})
	return !s.entityMarkup, nil
}

// A scanner turns what the pre-pass has checked into nodes.
type scanner struct {
	p     *prepass
	sink  FileSink
	names walker
	err   error // the first fault in a name; one in the grammar, even a later one, outranks it

	scopes       []int // the length of the scope around each open element
	entityMarkup bool

	// Where the last markup ended, in the source and in the output.
	sourceAt, outputAt int

	tag     Tag
	written etree.Element // tag with its names unresolved
}

// checkEntities runs the pre-pass alone once an entity brings in markup, so that
// an expansion past the limit is refused before any of it becomes nodes.
func (s *scanner) checkEntities() error {
	if s.entityMarkup || len(s.p.expanding) == 0 {
		return nil
	}
	_, err := (&prepass{src: s.p.src}).run()
	return err
}

// before sends what stands between the last markup and the one at c.
func (s *scanner) before(c *cursor) {
	source := ""
	s.entityMarkup = s.entityMarkup || len(s.p.expanding) > 0
	if !s.entityMarkup {
		source = c.s[s.sourceAt:c.i]
	}
	if len(s.scopes) == 0 {
		s.sink.Space(source)
	} else if text := s.p.outputSince(c, s.outputAt); text != "" {
		s.sink.Text(unescape(text), source)
	}
}

// after sends the markup from c.s[start] up to the cursor.
func (s *scanner) after(c *cursor, start int) {
	s.sourceAt, s.outputAt = c.i, s.p.outputLen(c)
	switch markup := c.s[start:c.i]; markup[1] {
	case '/':
		s.end()
	case '!', '?':
		s.leaf(normalizeLines(markup))
	default:
		s.start(markup)
		if strings.HasSuffix(markup, "/>") {
			s.end()
		}
	}
}

// decl sends the XML declaration, which ends at the cursor, if there is one.
func (s *scanner) decl(c *cursor) {
	if d := s.p.decl; d.version != "" {
		s.sourceAt = c.i
		s.sink.Decl(FormatDecl(d.version, "", d.standalone), c.s[:c.i])
	}
}

func (s *scanner) leaf(markup string) {
	inside := func(open, closing string) string { return markup[len(open) : len(markup)-len(closing)] }
	switch {
	case markup[1] == '?':
		text := inside("<?", "?>")
		n := xmlname.NCNameLen(text)
		s.sink.PI(text[:n], strings.TrimLeft(text[n:], xmlname.Space))
	case markup[2] == '-':
		s.sink.Comment(inside("<!--", "-->"))
	case markup[2] == '[':
		s.sink.CDATA(inside("<![CDATA[", "]]>"))
	default:
		s.sink.Doctype(s.p.doctype)
	}
}

// attr adds an attribute to the tag being read. value is from the pre-pass's output.
func (s *scanner) attr(lead, name, source, value string) {
	prefix, local := splitName(name)
	value = unescape(value)
	s.written.Attr = append(s.written.Attr, etree.Attr{Space: prefix, Key: local, Value: value})
	s.tag.Attrs = append(s.tag.Attrs, TagAttr{Name: name, Value: value, Lead: lead, Source: source})
}

// start sends a start tag, whose attributes have been added.
func (s *scanner) start(markup string) {
	name := (&cursor{s: markup, i: 1}).qName()
	s.written.Space, s.written.Tag = splitName(name)
	s.scopes = append(s.scopes, s.names.scope.Len())
	if s.err == nil {
		s.tag.Name, s.err = s.names.resolve(&s.written)
	}
	if s.err == nil {
		resolved, end := s.names.attrs, len("<")+len(name)
		for i := range s.tag.Attrs {
			a, written := &s.tag.Attrs[i], &s.written.Attr[i]
			if a.Source != "" {
				end += len(a.Lead) + len(a.Name) + len(a.Source)
			}
			if _, ok := declares(written); !ok {
				a.Name, a.Prefix, resolved = resolved[0].Name, written.Space, resolved[1:]
			}
		}
		s.tag.Prefix, s.tag.End = s.written.Space, markup[end:]
	}
	s.sink.Start(&s.tag)
	s.tag.Attrs, s.written.Attr = s.tag.Attrs[:0], s.written.Attr[:0]
}

func (s *scanner) end() {
	last := len(s.scopes) - 1
	s.names.scope.Truncate(s.scopes[last])
	s.scopes = s.scopes[:last]
	s.sink.End()
}

func splitName(name string) (prefix, local string) {
	for i := range len(name) {
		if name[i] == ':' {
			return name[:i], name[i+1:]
		}
	}
	return "", name
}

// unescape replaces the references in the pre-pass's output, all of which stand
// for one character.
func unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for p, c := (prepass{src: text}), (cursor{s: text}); ; {
		plain, _, found := strings.Cut(text[c.i:], "&")
		b.WriteString(plain)
		if !found {
			return b.String()
		}
		c.i += len(plain)
		char, ref, _ := p.reference(&c)
		b.WriteRune(max(char, predefined(ref)))
	}
}
