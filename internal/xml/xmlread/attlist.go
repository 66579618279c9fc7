package xmlread

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// An Attlist holds what a DOCTYPE declares about one element's attributes.
type Attlist struct {
	// Namespaces lists the declarations that the element has by default.
	Namespaces []xmlname.Binding
	// Prefixed lists its other default attributes that have a prefix.
	Prefixed []xmlname.QName

	tokens map[string]bool          // for each declared attribute, whether its type is not CDATA
	bound  map[xmlname.Binding]bool // Namespaces, as a set
}

// attlistDecl reads what follows "<!ATTLIST ".
func (p *parser) attlistDecl(c *cursor) error {
	element := c.qName()
	if element == "" {
		return p.expected(c, "a name")
	}
	for c.space() && c.peek() != '>' {
		start := c.i
		name, err := p.declName(c, c.qName)
		if err != nil {
			return err
		}
		tokens, err := p.attType(c)
		if err != nil {
			return err
		}
		if !c.space() {
			return p.expected(c, "a space and the attribute's default")
		}
		value, hasDefault, err := p.attDefault(c, tokens)
		if err != nil {
			return err
		}
		list := p.dtd.declare(element, name, tokens)
		if list == nil || !hasDefault {
			continue
		}
		switch prefix, local, _ := strings.Cut(name, ":"); {
		case prefix == "xmlns" && !xmlname.CanBind(local, value):
			return p.malformed(start, "%s=%.80q is not a legal namespace declaration", name, value)
		case prefix == "xmlns":
			b := xmlname.Binding{Prefix: local, URI: value}
			list.Namespaces, list.bound[b] = append(list.Namespaces, b), true
		case local != "":
			list.Prefixed = append(list.Prefixed, xmlname.QName{Prefix: prefix, Local: local})
		}
	}
	return nil
}

// declare records an attribute, or returns nil if the declaration does not count.
func (d *DTD) declare(element, name string, tokens bool) *Attlist {
	if d.skipping {
		return nil
	}
	if d.attlists == nil {
		d.attlists = map[string]*Attlist{}
	}
	list := d.attlists[element]
	if list == nil {
		list = &Attlist{tokens: map[string]bool{}, bound: map[xmlname.Binding]bool{}}
		d.attlists[element] = list
	}
	if _, ok := list.tokens[name]; ok { // the first declaration binds
		return nil
	}
	list.tokens[name] = tokens
	return list
}

// attType reads an attribute's type and reports whether its values are tokens.
func (p *parser) attType(c *cursor) (bool, error) {
	start := c.i
	switch c.ncName() {
	case "CDATA":
		return false, nil
	case "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS":
		return true, nil
	case "NOTATION":
		if c.space() && c.eat("(") {
			return true, p.enumeration(c, c.ncName)
		}
	case "":
		if c.eat("(") {
			return true, p.enumeration(c, c.nmtoken)
		}
	}
	return false, p.malformed(start, "expected an attribute type, such as CDATA or ID")
}

func (c *cursor) nmtoken() string {
	start := c.i
	for more := true; more; more = c.eat(":") {
		c.i += xmlname.NameCharsLen(c.s[c.i:])
	}
	return c.s[start:c.i]
}

func (p *parser) enumeration(c *cursor, read func() string) error {
	for {
		c.space()
		if read() == "" {
			return p.expected(c, "a name")
		}
		if c.spaceThen(")") {
			return nil
		}
		if !c.eat("|") {
			return p.expected(c, `"|" or ")"`)
		}
	}
}

// attDefault reads an attribute's default and returns its normalised value, if any.
func (p *parser) attDefault(c *cursor, tokens bool) (value string, ok bool, err error) {
	if c.eat("#REQUIRED") || c.eat("#IMPLIED") {
		return "", false, nil
	}
	if c.eat("#FIXED") && !c.space() {
		return "", false, p.expected(c, "a space")
	}
	value, err = p.literal(c, tokens)
	return value, true, err
}
