package xmlread

import (
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A reference is one to an entity, in the input itself.
type reference struct {
	from, to int
	pending  int  // how much text had gathered before it
	markup   bool // the entity has brought markup
}

// A parser reads one input.
type parser struct {
	src      string // UTF-8 with LF line ends
	fragment bool   // src is the content of an element
	options  Options
	budget   *xmllimit.Budget
	sink     Sink // nil to check only the grammar and the entities
	// nameErr is the first fault in a name. One in the grammar, even a later one, outranks it.
	nameErr error

	decl    decl
	doctype string // its source text
	dtd     DTD
	names   resolver
	open    []string // the names of the open elements, as written
	rooted  bool     // the root element has begun

	expanding []*entity // innermost last
	outermost reference // to expanding[0]
	rehearsed bool      // the input is known to expand within the limits

	sent        int // the offset in src after the last markup
	text, value joiner
	attrs       []Attr
	token       Token
}

func (p *parser) run() error {
	if len(p.src) > xmllimit.MaxBytes {
		return xmllimit.TooLarge()
	}
	read := p.document
	if p.fragment {
		read = p.wholeFragment
	}
	if err := read(&cursor{s: p.src}); err != nil {
		return err
	}
	return p.nameErr
}

// send sends a token that stands between two offsets of the current cursor's text.
func (p *parser) send(t Token, from, to int) {
	if p.sink != nil {
		p.token = t
		p.place(from, to)
		p.sink(&p.token)
	}
}

func (p *parser) place(from, to int) {
	if p.outermost.markup {
		from, to, p.token.InEntity = p.outermost.from, p.outermost.to, true
	}
	p.token.From, p.token.To = from, to
}

func (p *parser) chars() error {
	i := xmlname.IndexInvalid(p.src)
	if i < 0 && p.decl.version == "1.1" {
		i = strings.IndexFunc(p.src, xmlname.IsRestricted)
	}
	if i < 0 {
		return nil
	}
	if r, _ := utf8.DecodeRuneInString(p.src[i:]); p.decl.version == "1.1" && xmlname.IsRestricted(r) {
		return p.malformed(i, `in XML 1.1 the character %U must be written "&#x%X;"`, r, r)
	}
	if r, n := utf8.DecodeRuneInString(p.src[i:]); r != utf8.RuneError || n > 1 {
		return p.malformed(i, "XML cannot hold the character %U", r)
	}
	return p.malformed(i, "the byte 0x%02X is not UTF-8; save the file as UTF-8 or declare its encoding", p.src[i])
}

// fail places err at an offset in the current cursor's text.
func (p *parser) fail(at int, err error) error {
	if n := len(p.expanding); n > 0 {
		at, err = p.outermost.from, inEntity(err, p.expanding[n-1])
	}
	return xmlbytes.Locate(p.src[:at], err)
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
		p.send(p.decl.token(), 0, c.i)
	}
	for {
		c.space()
		if c.done() {
			break
		}
		if err := p.topLevel(c); err != nil {
			return err
		}
	}
	if !p.rooted {
		return p.malformed(c.i, "there is no root element")
	}
	return nil
}

// topLevel reads the root element, or a node beside it.
func (p *parser) topLevel(c *cursor) error {
	start := c.i
	switch {
	case c.at("<!DOCTYPE") && p.doctype == "" && !p.rooted:
		if err := p.doctypeDecl(c); err != nil {
			return err
		}
		p.send(Token{Kind: Doctype, Text: p.doctype}, start, c.i)
		return nil
	case c.at("<![CDATA["):
		return p.malformed(c.i, "a CDATA section outside the root element")
	case c.at("<!"), c.at("<?"), c.at("</"):
		return p.markup(c, 0)
	case c.peek() != '<':
		return p.malformed(c.i, "text outside the root element: found %s", c.next())
	case p.rooted:
		return p.malformed(c.i, "more than one root element")
	}
	p.rooted = true
	if err := p.startTag(c); err != nil || len(p.open) == 0 {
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
	return p.sendText(p.text.take(), c.i)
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
	text := p.text.take()
	if len(p.expanding) > 0 && !p.outermost.markup {
		if err := p.rehearse(); err != nil {
			return err
		}
		if ref := p.outermost; p.options.SplitText && ref.pending > 0 {
			p.send(Token{Kind: Text, Text: text[:ref.pending]}, p.sent, ref.from)
			text = text[ref.pending:]
		}
		p.outermost.markup = true
	}
	if err := p.sendText(text, c.i); err != nil {
		return err
	}
	err := p.markup(c, floor)
	if len(p.expanding) == 0 {
		p.sent = c.i
	}
	return err
}

// rehearse reads the whole input once without a sink, so that an expansion past
// the limit is refused before any of it becomes nodes.
func (p *parser) rehearse() error {
	if p.rehearsed || p.sink == nil {
		return nil
	}
	p.rehearsed = true
	return (&parser{src: p.src, options: p.options, budget: p.budget.Fresh()}).run()
}

// sendText sends text that ends at an offset, if there is any.
func (p *parser) sendText(text string, end int) error {
	if text == "" {
		return nil
	}
	if err := p.budget.Nodes(1, 0); err != nil {
		return p.fail(end, err)
	}
	p.send(Token{Kind: Text, Text: text}, p.sent, end)
	return nil
}

// markup reads a tag, a comment, a processing instruction or a CDATA section.
func (p *parser) markup(c *cursor, floor int) (err error) {
	switch {
	case c.at("</"):
		return p.endTag(c, floor)
	case !c.at("<!") && !c.at("<?"):
		return p.startTag(c)
	}
	var t Token
	start := c.i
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
	if err != nil {
		return err
	}
	if err := p.budget.Nodes(1, 0); err != nil {
		return p.fail(start, err)
	}
	t.Text = xmlbytes.NormalizeLines(t.Text, false) // these have no escape for a CR that an entity brings
	p.send(t, start, c.i)
	return nil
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
