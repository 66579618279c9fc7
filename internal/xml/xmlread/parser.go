package xmlread

import (
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A parser reads one input.
type parser struct {
	src      string // UTF-8 with LF line ends
	fragment bool   // src is the content of an element
	sink     Sink   // nil to check only the grammar and the entities
	// nameErr is the first fault in a name. One in the grammar, even a later one, outranks it.
	nameErr error

	decl    decl
	doctype string // its source text
	dtd     DTD
	names   resolver
	open    []string // the names of the open elements, as written
	rooted  bool     // the root element has begun

	expanding    []*entity // innermost last
	refAt        int       // the offset in src of the reference to expanding[0]
	expanded     int64     // bytes that entities and defaults have added
	entityMarkup bool      // an entity has brought in markup

	sent        int // the offset in src after the last markup
	text, value joiner
	attrs       []Attr
	token       Token
}

func (p *parser) run() error {
	if len(p.src) > MaxBytes {
		return errTooLarge()
	}
	p.names.maxBytes = nameAllowance + nameFactor*int64(len(p.src))
	read := p.document
	if p.fragment {
		read = p.wholeFragment
	}
	if err := read(&cursor{s: p.src}); err != nil {
		return err
	}
	return p.nameErr
}

func (p *parser) send(t Token) {
	if p.sink != nil {
		p.token = t
		p.sink(&p.token)
	}
}

func (p *parser) chars() error {
	i := xmlname.IndexInvalid(p.src)
	if i < 0 {
		return nil
	}
	if r, n := utf8.DecodeRuneInString(p.src[i:]); r != utf8.RuneError || n > 1 {
		return p.malformed(i, "XML cannot hold the character %U", r)
	}
	return p.malformed(i, "the byte 0x%02X is not UTF-8; save the file as UTF-8 or declare its encoding", p.src[i])
}

// fail places err at an offset in the current cursor's text.
func (p *parser) fail(at int, err error) error {
	if n := len(p.expanding); n > 0 {
		at, err = p.refAt, inEntity(err, p.expanding[n-1])
	}
	return locate(p.src[:at], err)
}

func (p *parser) malformed(at int, format string, args ...any) error {
	return p.fail(at, errcode.MalformedXML.Errorf(format, args...))
}

func (p *parser) expected(c *cursor, what string) error {
	return p.malformed(c.i, "expected %s, found %s", what, c.next())
}

// document reads the root element and what stands around it.
func (p *parser) document(c *cursor) (err error) {
	// First, because a bad declaration explains why the characters are bad.
	p.decl, err = p.xmlDecl(c)
	if err != nil {
		return err
	}
	if err := p.chars(); err != nil {
		return err
	}
	if p.decl.version != "" {
		p.send(p.decl.token(c.s[:c.i]))
	}
	for {
		p.sent = c.i
		c.space()
		if c.done() {
			break
		}
		if err := p.topLevel(c, c.s[p.sent:c.i]); err != nil {
			return err
		}
	}
	if !p.rooted {
		return p.malformed(c.i, "there is no root element")
	}
	return nil
}

// topLevel reads the root element, or a node beside it.
func (p *parser) topLevel(c *cursor, lead string) error {
	switch {
	case c.at("<!DOCTYPE") && p.doctype == "" && !p.rooted:
		if err := p.doctypeDecl(c); err != nil {
			return err
		}
		p.send(Token{Kind: Doctype, Text: p.doctype, Lead: lead})
		return nil
	case c.at("<![CDATA["):
		return p.malformed(c.i, "a CDATA section outside the root element")
	case c.at("<!"), c.at("<?"), c.at("</"):
		return p.markup(c, 0, lead)
	case c.peek() != '<':
		return p.malformed(c.i, "text outside the root element: found %s", c.next())
	case p.rooted:
		return p.malformed(c.i, "more than one root element")
	}
	p.rooted = true
	if err := p.startTag(c, lead); err != nil || len(p.open) == 0 {
		return err
	}
	p.sent = c.i
	return p.content(c, 0)
}

func (p *parser) wholeFragment(c *cursor) error {
	if err := p.chars(); err != nil {
		return err
	}
	if err := p.content(c, 0); err != nil {
		return err
	}
	p.sendText(c)
	return nil
}

var textStops = byteSet("<&]")

// content reads to the end of the cursor's text, or of the root element. The
// first floor open elements are not its to close.
func (p *parser) content(c *cursor, floor int) error {
	for from := c.i; ; {
		stop := c.skipTo(textStops)
		if stop == ']' {
			if c.at("]]>") {
				return p.malformed(c.i, `"]]>" in text must be written "]]&gt;"`)
			}
			c.i++
			continue
		}
		p.text.add(c.s[from:c.i])
		var err error
		switch {
		case stop == '&':
			err = p.contentRef(c)
		case stop == '<':
			err = p.inlineMarkup(c, floor)
		case len(p.open) > floor:
			return p.malformed(c.i, "<%s> is not closed", p.open[len(p.open)-1])
		}
		if err != nil || stop == 0 || len(p.open) == 0 && !p.fragment {
			return err
		}
		from = c.i
	}
}

// inlineMarkup sends the text so far, and the markup that ends it.
func (p *parser) inlineMarkup(c *cursor, floor int) error {
	if len(p.expanding) > 0 && !p.entityMarkup && p.sink != nil {
		// An expansion past the limit is refused before any of it becomes nodes.
		if err := (&parser{src: p.src}).run(); err != nil {
			return err
		}
		p.entityMarkup = true
	}
	p.sendText(c)
	err := p.markup(c, floor, "")
	if len(p.expanding) == 0 {
		p.sent = c.i
	}
	return err
}

// sendText sends the text that ends at the cursor, if there is any.
func (p *parser) sendText(c *cursor) {
	text := p.text.take()
	switch {
	case text == "":
	case len(p.expanding) > 0:
		p.send(Token{Kind: Text, Text: text})
	default:
		p.send(Token{Kind: Text, Text: text, Source: c.s[p.sent:c.i]})
	}
}

// markup reads a tag, a comment, a processing instruction or a CDATA section.
func (p *parser) markup(c *cursor, floor int, lead string) (err error) {
	switch {
	case c.at("</"):
		return p.endTag(c, floor)
	case !c.at("<!") && !c.at("<?"):
		return p.startTag(c, lead)
	}
	t := Token{Lead: lead}
	switch {
	case c.at("<?"):
		t.Kind = PI
		t.Name, t.Text, err = p.pi(c)
	case c.at("<!--"):
		t.Kind = Comment
		t.Text, err = p.comment(c)
	case c.at("<![CDATA["):
		t.Kind = CDATA
		t.Text, err = p.cdata(c)
	case c.at("<!DOCTYPE"):
		err = p.malformed(c.i, "a DOCTYPE may stand only once, before the root element")
	default:
		err = p.malformed(c.i, `"<!" must start "<!--", "<![CDATA[" or "<!DOCTYPE"`)
	}
	if err == nil {
		t.Text = normalizeLines(t.Text) // these have no escape for a CR that an entity brings
		p.send(t)
	}
	return err
}

func (p *parser) cdata(c *cursor) (string, error) {
	start := c.i
	c.i += len("<![CDATA[")
	text, closed := c.until("]]>")
	if !closed {
		return "", p.malformed(start, "the CDATA section is not closed")
	}
	return text, nil
}

func (p *parser) comment(c *cursor) (string, error) {
	start := c.i
	c.i += len("<!--")
	text, closed := c.until("--")
	if !closed {
		return "", p.malformed(start, "the comment is not closed")
	}
	if !c.eat(">") {
		return "", p.malformed(c.i-2, `a comment cannot contain "--"`)
	}
	return text, nil
}

func (p *parser) pi(c *cursor) (target, data string, err error) {
	start := c.i
	c.i += len("<?")
	target = c.ncName()
	switch {
	case target == "":
		return "", "", p.expected(c, "the target of a processing instruction")
	case !IsTarget(target):
		return "", "", p.malformed(start, `an XML declaration must be "<?xml" at the very start of a document`)
	case !c.space() && !c.at("?>"):
		return "", "", p.expected(c, `a space or "?>"`)
	}
	data, closed := c.until("?>")
	if !closed {
		return "", "", p.malformed(start, "the processing instruction is not closed")
	}
	return target, data, nil
}

// IsTarget reports whether s can be the target of a processing instruction.
func IsTarget(s string) bool { return xmlname.IsNCName(s) && !strings.EqualFold(s, "xml") }
