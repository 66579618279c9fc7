package xmlread

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// An entity is a declared general or parameter entity.
type entity struct {
	ref         string // "&name;" or "%name;"
	value       string // the replacement text
	system      string // where an external entity is
	external    bool
	unparsed    bool   // it has a notation
	indirect    bool   // declared inside a parameter entity
	open        bool   // being expanded
	fingerprint uint64 // 0 until it is needed
}

func inEntity(err error, e *entity) error { return fmt.Errorf("%w (in the value of %s)", err, e.ref) }

// reference reads what starts with "&" or "%". It returns the character of a
// character reference, or else the whole reference.
func (p *parser) reference(c *cursor) (char rune, ref string, err error) {
	start := c.i
	if !c.eat("&#") {
		c.i++
		if c.ncName() != "" && c.eat(";") {
			return 0, c.s[start:c.i], nil
		}
		if c.s[start] == '%' {
			return 0, "", p.malformed(start, `"%%" must start a reference, or be written "&#37;"`)
		}
		return 0, "", p.malformed(start, `"&" must start a reference, or be written "&amp;"`)
	}
	base := 10
	if c.eat("x") {
		base = 16
	}
	digits, closed := c.until(";")
	n, err := strconv.ParseUint(digits, base, 31)
	if !closed || err != nil {
		return 0, "", p.malformed(start, "malformed character reference")
	}
	if !xmlname.IsChar(rune(n)) && (p.decl.version != "1.1" || !xmlname.IsRestricted(rune(n))) {
		return 0, "", p.malformed(start, "XML cannot hold the character %U", n)
	}
	return rune(n), "", nil
}

// predefined returns the character of one of XML's own five entities, or 0.
func predefined(ref string) rune {
	switch ref {
	case "&amp;":
		return '&'
	case "&lt;":
		return '<'
	case "&gt;":
		return '>'
	case "&quot;":
		return '"'
	case "&apos;":
		return '\''
	}
	return 0
}

// contentRef reads a reference in text.
func (p *parser) contentRef(c *cursor) error {
	start := c.i
	ref, err := p.entityRef(c, &p.text)
	if ref == "" {
		return err
	}
	if p.keeps(ref, false) {
		p.text.add(Unread + ref)
		return nil
	}
	err = p.expand(start, ref, func(inner *cursor) error { return p.content(inner, len(p.open)) })
	if err != nil || len(p.expanding) > 0 || !p.outermost.markup {
		return err
	}
	if p.options.SplitText {
		err = p.sendText(p.text.take(), c.i)
	}
	p.outermost.markup, p.sent = false, c.i
	return err
}

// valueRef reads a reference in an attribute value.
func (p *parser) valueRef(c *cursor) error {
	start := c.i
	ref, err := p.entityRef(c, &p.value)
	if ref == "" || p.dtd.skipping {
		return err
	}
	if p.keeps(ref, true) {
		p.value.add(Unread + ref)
		return nil
	}
	return p.expand(start, ref, func(inner *cursor) error { return p.valueText(inner, 0) })
}

// keeps reports whether a reference in text, or in a value, stays as it is written.
func (p *parser) keeps(ref string, inValue bool) bool {
	return p.options.KeepUnread && p.dtd.leavesUnread(ref, inValue)
}

// entityRef returns a reference to a declared entity. For any other, it adds the character to out.
func (p *parser) entityRef(c *cursor, out *joiner) (string, error) {
	char, ref, err := p.reference(c)
	char = max(char, predefined(ref))
	if char == 0 {
		return ref, err
	}
	out.addRune(char)
	return "", nil
}

// expand calls read on the value of the entity referred to at offset at.
func (p *parser) expand(at int, ref string, read func(*cursor) error) error {
	e := p.dtd.entities[ref]
	switch {
	case e == nil && p.dtd.unread != "":
		return p.fail(at, errcode.UnresolvedEntity.Errorf("entity %s is undefined: %s is never read", ref, p.dtd.unread))
	case e == nil:
		return p.fail(at, errcode.UnresolvedEntity.Errorf("entity %s is undefined", ref))
	case e.external:
		return p.fail(at, errcode.UnresolvedEntity.Errorf("entity %s is external (%q), and is never fetched", ref, e.system))
	case e.open:
		return p.malformed(at, "entity %s refers to itself", ref)
	case e.indirect && p.decl.standalone == "yes" && !p.inParameter():
		return p.malformed(at, "a standalone document cannot use %s, which a parameter entity declares", ref)
	case len(p.expanding) == xmllimit.MaxEntityDepth:
		return p.fail(at, errcode.LimitExceeded.Errorf("entities are nested more than %d deep", xmllimit.MaxEntityDepth))
	}
	if err := p.spend(at, len(e.value)); err != nil {
		return err
	}
	if len(p.expanding) == 0 {
		p.outermost = reference{from: at, to: at + len(ref), pending: p.text.len()}
	}
	e.open, p.expanding = true, append(p.expanding, e)
	err := read(&cursor{s: e.value})
	e.open, p.expanding = false, p.expanding[:len(p.expanding)-1]
	return err
}

func (p *parser) inParameter() bool { return len(p.expanding) > 0 && p.expanding[0].ref[0] == '%' }

// spend counts n bytes of expansion against the limit.
func (p *parser) spend(at, n int) error {
	if err := p.budget.Expand(n); err != nil {
		return p.fail(at, err)
	}
	return nil
}

// entityDecl reads what follows "<!ENTITY ".
func (p *parser) entityDecl(c *cursor) error {
	sigil := "&"
	if c.eat("%") {
		sigil = "%"
		if !c.space() {
			return p.expected(c, "a space")
		}
	}
	name, err := p.declName(c, c.ncName)
	if err != nil {
		return err
	}
	e := &entity{ref: sigil + name + ";", indirect: p.inParameter()}
	if text, ok := c.quoted(); ok {
		var b strings.Builder
		err = p.entityValue(&cursor{s: c.s[:c.i-1], i: c.i - 1 - len(text)}, &b)
		e.value = b.String()
	} else {
		e.external = true
		e.system, err = p.externalID(c, false)
		e.unparsed = err == nil && c.space() && sigil == "&" && c.eat("NDATA")
		if e.unparsed && (!c.space() || c.ncName() == "") {
			err = p.expected(c, "a notation's name")
		}
	}
	if !p.dtd.skipping && p.dtd.entities[e.ref] == nil { // the first declaration binds
		p.dtd.entities[e.ref] = e
	}
	return err
}

var entityStops = byteSet("&%")

// entityValue builds replacement text: character and parameter references are
// replaced now, and general ones when the entity is used (XML 1.0, 4.5).
func (p *parser) entityValue(c *cursor, b *strings.Builder) error {
	for {
		from := c.i
		stop := c.skipTo(entityStops)
		b.WriteString(c.s[from:c.i])
		if stop == 0 {
			return nil
		}
		start := c.i
		char, ref, err := p.reference(c)
		switch {
		case err != nil:
		case char != 0:
			b.WriteRune(char)
		case stop == '&':
			b.WriteString(ref)
		case !p.inParameter():
			err = p.malformed(start, "%s cannot stand inside a declaration in the internal subset", ref)
		case !p.dtd.skipping:
			err = p.expand(start, ref, func(inner *cursor) error { return p.entityValue(inner, b) })
		}
		if err != nil {
			return err
		}
	}
}
