package xmlread

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

func (p *parser) startTag(c *cursor) error {
	start := c.i
	c.i++
	name := c.qName()
	if name == "" {
		return p.expected(c, `a name after "<" (in text, write "&lt;")`)
	}
	if len(p.open) == xmllimit.MaxDepth {
		return p.fail(start, xmllimit.TooDeep())
	}
	list := p.dtd.attlists[name]
	p.attrs = p.attrs[:0]
	end := c.i
	for {
		spaced := c.space()
		if c.peek() == '>' || c.at("/>") {
			break
		}
		if !spaced {
			return p.expected(c, `a space, ">" or "/>" in <`+name+">")
		}
		if err := p.attribute(c, c.s[end:c.i], list); err != nil {
			return err
		}
		if err := p.budget.Nodes(0, 1); err != nil {
			return p.fail(start, err)
		}
		end = c.i
	}
	written := len(p.attrs)
	if list != nil && len(list.Namespaces) > 0 {
		if err := p.defaultNamespaces(c, list); err != nil {
			return err
		}
	}
	empty := c.eat("/")
	c.i++
	if err := p.budget.Nodes(1, len(p.attrs)-written); err != nil {
		return p.fail(start, err)
	}
	p.token = Token{Kind: Element, Attrs: p.attrs}
	p.place(start, c.i)
	p.token.Prefix, p.token.Name = splitName(name)
	p.openElement(name, start)
	if empty {
		p.closeElement(c.i, c.i)
	}
	return nil
}

// openElement resolves and sends p.token, the tag that starts at an offset.
func (p *parser) openElement(name string, at int) {
	p.open = append(p.open, name)
	if p.sink == nil {
		return
	}
	if err := p.names.start(&p.token, p.budget); err != nil {
		p.nameErr, p.sink = p.fail(at, err), nil
		return
	}
	p.sink(&p.token)
}

func (p *parser) closeElement(from, to int) {
	p.open = p.open[:len(p.open)-1]
	if p.sink != nil {
		p.names.end()
		p.send(Token{}, from, to)
	}
}

func splitName(name string) (prefix, local string) {
	for i := range len(name) {
		if name[i] == ':' {
			return name[:i], name[i+1:]
		}
	}
	return "", name
}

func (p *parser) endTag(c *cursor, floor int) error {
	start := c.i
	c.i += len("</")
	name := c.qName()
	c.space()
	if name == "" || !c.eat(">") {
		return p.expected(c, `a name and ">" in the end tag`)
	}
	last := len(p.open) - 1
	if last < floor {
		return p.malformed(start, "</%s> has no start tag", name)
	}
	if name != p.open[last] {
		return p.malformed(start, "expected </%s>, found </%s>", p.open[last], name)
	}
	p.closeElement(start, c.i)
	return nil
}

func (p *parser) equals(c *cursor, name string) error {
	if !c.spaceThen("=") {
		return p.expected(c, `"=" after `+name)
	}
	c.space()
	return nil
}

// attribute reads one attribute of an element whose declarations are list, or nil.
func (p *parser) attribute(c *cursor, lead string, list *Attlist) error {
	name := c.qName()
	if name == "" {
		return p.expected(c, `an attribute, ">" or "/>"`)
	}
	nameEnd := c.i
	if err := p.equals(c, name); err != nil {
		return err
	}
	value, err := p.literal(c, list.HasTokens(name))
	if err != nil {
		return err
	}
	prefix, local := splitName(name)
	p.attrs = append(p.attrs, Attr{Name: local, Prefix: prefix, Value: value, Lead: lead, Source: c.s[nameEnd:c.i]})
	return nil
}

// literal reads a quoted attribute value and normalises it (XML 1.0, 3.3.3).
func (p *parser) literal(c *cursor, tokens bool) (string, error) {
	quote := c.peek()
	if quote != '"' && quote != '\'' {
		return "", p.expected(c, "a quoted value")
	}
	c.i++
	if err := p.valueText(c, quote); err != nil {
		return "", err
	}
	c.i++
	value := p.value.take()
	if tokens {
		value = strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' }), " ")
	}
	return value, nil
}

var valueStops = byteSet("\"'<&\n\t\r")

// valueText reads up to quote or, in an entity's value, where quote is 0, to the end.
func (p *parser) valueText(c *cursor, quote byte) error {
	for start := c.i; ; {
		from := c.i
		stop := c.skipTo(valueStops)
		p.value.add(c.s[from:c.i])
		switch stop {
		case quote:
			return nil
		case 0:
			return p.malformed(start-1, "the attribute value is not closed")
		case '<':
			return p.malformed(c.i, `"<" in an attribute value must be written "&lt;"; is a quote missing?`)
		case '&':
			if err := p.valueRef(c); err != nil {
				return err
			}
		case '"', '\'':
			p.value.add(c.s[c.i : c.i+1])
			c.i++
		default:
			p.value.add(" ")
			c.i++
		}
	}
}

// defaultNamespaces adds to a start tag the namespace declarations that the
// DOCTYPE gives it by default. They decide what names mean; other default
// attributes stay in the DOCTYPE.
func (p *parser) defaultNamespaces(c *cursor, list *Attlist) error {
	given := map[string]bool{}
	for i := range p.attrs {
		if prefix, ok := p.attrs[i].declared(); ok {
			given[prefix] = true
		}
	}
	for _, b := range list.Namespaces {
		if given[b.Prefix] {
			continue
		}
		name := b.Attr()
		if err := p.spend(c.i, len(` =""`)+len(name.String())+len(b.URI)); err != nil {
			return err
		}
		p.attrs = append(p.attrs, Attr{Name: name.Local, Prefix: name.Prefix, Value: b.URI})
	}
	return nil
}
