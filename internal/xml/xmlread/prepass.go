package xmlread

import (
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A prepass checks XML text and rewrites it into text that etree reads correctly.
type prepass struct {
	src      string // UTF-8 with LF line ends
	fragment bool   // src is the content of an element

	stopAt   int // if not 0, fail with stopWith at this start tag
	stopWith error
	scanner  *scanner // if not nil, it is given the nodes, and the output is not needed

	decl    decl
	doctype string // its source text
	dtd     DTD
	cdata   bool // there is a CDATA section

	// The output is out, then the current cursor's text from kept on. Input
	// that needs no rewriting is therefore never copied.
	out []byte

	text      string       // all of the output, once run has returned
	pieceSize int          // 0 to make no cuts
	lastTry   int          // where a cut was last considered
	cuts      []cut        // those not yet reached
	from      cut          // where the next piece starts
	parsing   []chan piece // those cut off and not yet walked

	open      []string // names of the open elements
	elements  int
	given     map[string]bool // scratch for defaultNamespaces
	expanding []*entity       // innermost last
	refAt     int             // offset in src of the reference to expanding[0]
	expanded  int64           // bytes that entities and defaults have added
}

// run returns the text for etree. It lacks the XML declaration, and its
// DOCTYPE is an empty placeholder.
func (p *prepass) run() (string, error) {
	if len(p.src) > MaxBytes {
		return "", errTooLarge()
	}
	c, read := &cursor{s: p.src}, p.balanced
	if !p.fragment {
		// First, because a bad declaration explains why the characters are bad.
		var err error
		p.decl, err = p.xmlDecl(c)
		if err != nil {
			return "", err
		}
		c.kept, read = c.i, p.document
		if p.scanner != nil {
			p.scanner.decl(c)
		}
	}
	if err := p.chars(); err != nil {
		return "", err
	}
	if err := read(c); err != nil {
		return "", err
	}
	if len(p.out) == 0 || p.scanner != nil {
		return c.s[c.kept:], nil
	}
	text := string(p.out) + c.s[c.kept:]
	p.out = nil
	return text, nil
}

func (p *prepass) chars() error {
	i := xmlname.IndexInvalid(p.src)
	if i < 0 {
		return nil
	}
	if r, n := utf8.DecodeRuneInString(p.src[i:]); r != utf8.RuneError || n > 1 {
		return p.malformed(i, "XML cannot hold the character %U", r)
	}
	return p.malformed(i, "the byte 0x%02X is not UTF-8; save the file as UTF-8 or declare its encoding", p.src[i])
}

// replace puts text in the output in place of c.s[from:c.i].
func (p *prepass) replace(c *cursor, from int, text string) {
	if p.out == nil && from-c.kept+len(text) > 0 {
		p.out = make([]byte, 0, len(p.src)+len(p.src)/16)
	}
	p.out = append(append(p.out, c.s[c.kept:from]...), text...)
	c.kept = c.i
}

// flush brings the output up to the cursor.
func (p *prepass) flush(c *cursor) { p.replace(c, c.i, "") }

// outputLen returns the length of the output as far as the cursor.
func (p *prepass) outputLen(c *cursor) int { return len(p.out) + c.i - c.kept }

// outputSince returns the output from an offset to the cursor.
func (p *prepass) outputSince(c *cursor, from int) string {
	if from >= len(p.out) {
		return c.s[c.kept+from-len(p.out) : c.i]
	}
	return string(p.out[from:]) + c.s[c.kept:c.i]
}

// scanned reads one piece of markup, and tells the scanner if there is one.
func (p *prepass) scanned(c *cursor, read func() error) error {
	if p.scanner == nil {
		return read()
	}
	if err := p.scanner.checkEntities(); err != nil {
		return err
	}
	start := c.i
	p.scanner.before(c)
	err := read()
	if err == nil {
		p.scanner.after(c, start)
	}
	return err
}

// fail places err at an offset in the current cursor's text.
func (p *prepass) fail(at int, err error) error {
	if n := len(p.expanding); n > 0 {
		at, err = p.refAt, inEntity(err, p.expanding[n-1])
	}
	return locate(p.src[:at], err)
}

func (p *prepass) malformed(at int, format string, args ...any) error {
	return p.fail(at, errcode.MalformedXML.Errorf(format, args...))
}

func (p *prepass) expected(c *cursor, what string) error {
	return p.malformed(c.i, "expected %s, found %s", what, c.next())
}

// document reads the root element and what stands around it.
func (p *prepass) document(c *cursor) error {
	for c.space(); !c.done(); c.space() {
		err := p.scanned(c, func() error { return p.topLevel(c) })
		if err == nil && len(p.open) > 0 {
			err = p.content(c, 0, true)
		}
		if err != nil {
			return err
		}
	}
	if p.elements == 0 {
		return p.malformed(c.i, "there is no root element")
	}
	return nil
}

// topLevel reads the root's start tag, or a node beside the root.
func (p *prepass) topLevel(c *cursor) error {
	switch start := c.i; {
	case c.at("<!--"):
		return p.comment(c)
	case c.at("<?"):
		return p.pi(c)
	case c.at("<!DOCTYPE") && p.doctype == "" && p.elements == 0:
		// A cursor of its own keeps the DOCTYPE out of the output.
		inner := cursor{s: c.s, i: start}
		err := p.doctypeDecl(&inner)
		c.i = inner.i
		p.replace(c, start, "<!DOCTYPE>")
		return err
	case c.at("<!"):
		return p.badMarkup(c)
	case c.at("</"):
		return p.endTag(c, 0)
	case c.peek() != '<':
		return p.malformed(start, "text outside the root element: found %s", c.next())
	case p.elements > 0:
		return p.malformed(start, "more than one root element")
	}
	return p.startTag(c)
}

// balanced reads content that closes exactly the elements that it opens.
func (p *prepass) balanced(c *cursor) error { return p.content(c, len(p.open), false) }

var textStops = byteSet("<&]\r")

// content reads to the end of the text or, if root is set, of the root
// element. The first floor open elements are not its to close.
func (p *prepass) content(c *cursor, floor int, root bool) error {
	for {
		var err error
		switch c.skipTo(textStops) {
		case 0:
			if len(p.open) > floor {
				return p.malformed(c.i, "<%s> is not closed", p.open[len(p.open)-1])
			}
			return nil
		case '&':
			err = p.contentRef(c)
		case ']':
			if c.at("]]>") {
				return p.malformed(c.i, `"]]>" in text must be written "]]&gt;"`)
			}
			c.i++
		case '\r': // from a character reference in an entity's value
			c.i++
			p.replace(c, c.i-1, "&#13;")
		case '<':
			err = p.scanned(c, func() error { return p.markup(c, floor) })
			if err == nil && root && len(p.open) == 0 {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

func (p *prepass) markup(c *cursor, floor int) error {
	switch {
	case c.at("</"):
		return p.endTag(c, floor)
	case c.at("<?"):
		return p.verbatim(c, p.pi)
	case !c.at("<!"):
		return p.startTag(c)
	case c.at("<!--"):
		return p.verbatim(c, p.comment)
	case c.at("<![CDATA["):
		return p.verbatim(c, p.cdataSection)
	}
	return p.badMarkup(c)
}

// verbatim reads a node that has no escapes, and so cannot keep a CR that an
// entity's value gave it.
func (p *prepass) verbatim(c *cursor, read func(*cursor) error) error {
	start := c.i
	err := read(c)
	if text := c.s[start:c.i]; len(p.expanding) > 0 && strings.Contains(text, "\r") {
		p.replace(c, start, normalizeLines(text))
	}
	return err
}

func (p *prepass) badMarkup(c *cursor) error {
	switch {
	case c.at("<!DOCTYPE"):
		return p.malformed(c.i, "a DOCTYPE may stand only once, before the root element")
	case c.at("<![CDATA["):
		return p.malformed(c.i, "a CDATA section outside the root element")
	}
	return p.malformed(c.i, `"<!" must start "<!--", "<![CDATA[" or "<!DOCTYPE"`)
}

func (p *prepass) cdataSection(c *cursor) error {
	p.cdata = true
	if _, ok := c.until("]]>"); !ok {
		return p.malformed(c.i, "the CDATA section is not closed")
	}
	return nil
}

func (p *prepass) comment(c *cursor) error {
	start := c.i
	c.i += len("<!--")
	if _, ok := c.until("--"); !ok {
		return p.malformed(start, "the comment is not closed")
	}
	if !c.eat(">") {
		return p.malformed(c.i-2, `a comment cannot contain "--"`)
	}
	return nil
}

func (p *prepass) pi(c *cursor) error {
	start := c.i
	c.i += len("<?")
	switch target := c.ncName(); {
	case target == "":
		return p.expected(c, "the target of a processing instruction")
	case !IsTarget(target):
		return p.malformed(start, `an XML declaration must be "<?xml" at the very start of a document`)
	case !c.space() && !c.at("?>"):
		return p.expected(c, `a space or "?>"`)
	}
	if _, ok := c.until("?>"); !ok {
		return p.malformed(start, "the processing instruction is not closed")
	}
	return nil
}
