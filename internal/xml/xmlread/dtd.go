package xmlread

import (
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A DTD holds the declarations in a DOCTYPE that change how a document is read.
type DTD struct {
	entities   map[string]*entity // by reference
	attlists   map[string]*Attlist
	unread     string // something external that could have declared more
	standalone bool
	skipping   bool // declarations are checked but ignored (XML 1.0, 5.1)
}

// Attlist returns the declarations for elements written with a qualified name, or nil.
func (d *DTD) Attlist(qname string) *Attlist { return d.attlists[qname] }

// ParseDoctype checks the text between "<!DOCTYPE " and ">", in a document
// whose XML declaration has the given fields.
func ParseDoctype(text, version, standalone string) (*DTD, error) {
	p := parser{decl: decl{version: version, standalone: standalone}, budget: new(xmllimit.Budget)}
	p.budget.Earn(len(text))
	return p.wholeDoctype(text)
}

// FileDoctype is [ParseDoctype] with [Options.KeepUnread], in a file of a size
// whose XML declaration has the text that its [Token] gives, or "".
func FileDoctype(text, declaration string, size int) (*DTD, error) {
	p := parser{options: Options{KeepUnread: true}, budget: new(xmllimit.Budget)}
	p.decl, _ = parseDecl(declaration) // without one, it has no fields
	p.budget.Earn(max(size, len(text)))
	return p.wholeDoctype(text)
}

func (p *parser) wholeDoctype(text string) (*DTD, error) {
	p.src = "<!DOCTYPE " + xmlbytes.NormalizeLines(text, p.decl.version == "1.1") + ">"
	if err := p.chars(); err != nil {
		return nil, err
	}
	c := cursor{s: p.src}
	if err := p.doctypeDecl(&c); err != nil {
		return nil, err
	}
	if !c.done() {
		return nil, p.malformed(c.i, "text after the DOCTYPE")
	}
	return &p.dtd, nil
}

func (p *parser) doctypeDecl(c *cursor) error {
	p.dtd = DTD{entities: map[string]*entity{}, standalone: p.decl.standalone == "yes"}
	c.i += len("<!DOCTYPE")
	start := c.i
	if !c.space() || c.qName() == "" {
		return p.expected(c, "a space and the root element's name")
	}
	if c.space() && c.peek() != '[' && c.peek() != '>' {
		system, err := p.externalID(c, false)
		if err != nil {
			return err
		}
		p.dtd.unread = fmt.Sprintf("the external DTD %q", system)
		c.space()
	}
	if c.eat("[") {
		if err := p.declarations(c); err != nil {
			return err
		}
		if !c.eat("]") {
			return p.expected(c, `a declaration or "]"`)
		}
		c.space()
	}
	if !c.eat(">") {
		return p.expected(c, `">" to end the DOCTYPE`)
	}
	p.dtd.skipping = false
	p.doctype = strings.Trim(c.s[start:c.i-1], xmlname.Space)
	return nil
}

// declarations reads as many as come next.
func (p *parser) declarations(c *cursor) error {
	for {
		var err error
		c.space()
		switch {
		case c.at("%"):
			err = p.parameterRef(c)
		case c.at("<!--"):
			_, err = p.comment(c)
		case c.at("<?"):
			_, _, err = p.pi(c)
		case c.eat("<!"):
			err = p.declaration(c)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// parameterRef reads a reference between declarations.
func (p *parser) parameterRef(c *cursor) error {
	start := c.i
	_, ref, err := p.reference(c)
	if err != nil {
		return err
	}
	e := p.dtd.entities[ref]
	if e != nil && e.external {
		// It could override whatever is declared after it.
		p.dtd.unread = fmt.Sprintf("the external entity %s (%q)", ref, e.system)
		p.dtd.skipping = p.decl.standalone != "yes"
		return nil
	}
	if e == nil && p.dtd.skipping {
		return nil
	}
	return p.expand(start, ref, func(inner *cursor) error {
		err := p.declarations(inner)
		if err == nil && !inner.done() {
			return p.expected(inner, "a declaration")
		}
		return err
	})
}

// declaration reads what follows "<!".
func (p *parser) declaration(c *cursor) error {
	start := c.i
	var read func(*cursor) error
	keyword := c.ncName()
	switch keyword {
	case "ENTITY":
		read = p.entityDecl
	case "ATTLIST":
		read = p.attlistDecl
	case "ELEMENT":
		read = p.elementDecl
	case "NOTATION":
		read = p.notationDecl
	default:
		return p.malformed(start, `expected ELEMENT, ATTLIST, ENTITY or NOTATION after "<!"`)
	}
	if !c.space() {
		return p.expected(c, "a space")
	}
	if err := read(c); err != nil {
		return err
	}
	if !c.spaceThen(">") {
		return p.expected(c, `">" to end the `+keyword+" declaration")
	}
	return nil
}

// declName reads a name and the space that must follow it.
func (p *parser) declName(c *cursor, read func() string) (string, error) {
	name := read()
	if name == "" {
		return "", p.expected(c, "a name")
	}
	if !c.space() {
		return "", p.expected(c, "a space after "+name)
	}
	return name, nil
}

const publicChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 \r\n-'()+,./:=?;!*#@$_%"

// externalID returns the system literal, which a notation may lack.
func (p *parser) externalID(c *cursor, notation bool) (string, error) {
	public := c.eat("PUBLIC")
	if !public && !c.eat("SYSTEM") {
		return "", p.expected(c, "SYSTEM or PUBLIC")
	}
	spaced := c.space()
	if public {
		id, ok := c.quoted()
		if !spaced || !ok {
			return "", p.expected(c, "a space and a quoted public identifier")
		}
		if bad := strings.TrimLeft(id, publicChars); bad != "" {
			return "", p.malformed(c.i-1-len(bad), "a public identifier cannot contain %.1q", bad)
		}
		spaced = c.space()
		if notation && c.peek() == '>' {
			return "", nil
		}
	}
	system, ok := c.quoted()
	if !spaced || !ok {
		return "", p.expected(c, "a space and a quoted system identifier")
	}
	return system, nil
}

func (p *parser) notationDecl(c *cursor) error {
	_, err := p.declName(c, c.ncName)
	if err == nil {
		_, err = p.externalID(c, true)
	}
	return err
}

func (p *parser) elementDecl(c *cursor) error {
	if _, err := p.declName(c, c.qName); err != nil {
		return err
	}
	if c.eat("EMPTY") || c.eat("ANY") {
		return nil
	}
	if !c.eat("(") {
		return p.expected(c, `EMPTY, ANY or "("`)
	}
	if !c.spaceThen("#PCDATA") {
		return p.contentModel(c)
	}
	names := false
	for c.spaceThen("|") {
		c.space()
		if c.qName() == "" {
			return p.expected(c, "a name")
		}
		names = true
	}
	if !c.eat(")*") && (names || !c.eat(")")) {
		return p.expected(c, `"|" or ")*"`)
	}
	return nil
}

// contentModel reads nested choices and sequences, after the first "(".
func (p *parser) contentModel(c *cursor) error {
	repeat := func() { _ = c.eat("?") || c.eat("*") || c.eat("+") }
	groups := []byte{0} // the separator of each open group, once known
	for {
		for c.spaceThen("(") {
			groups = append(groups, 0)
		}
		if c.qName() == "" {
			return p.expected(c, `a name or "("`)
		}
		repeat()
		for c.spaceThen(")") {
			repeat()
			groups = groups[:len(groups)-1]
			if len(groups) == 0 {
				return nil
			}
		}
		sep, known := c.peek(), &groups[len(groups)-1]
		if sep != '|' && sep != ',' || *known != 0 && *known != sep {
			return p.expected(c, `")" or the group's one separator, "|" or ","`)
		}
		*known = sep
		c.i++
	}
}
