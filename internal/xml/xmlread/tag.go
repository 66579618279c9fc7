package xmlread

import (
	"bytes"
	"strings"
)

func (p *prepass) startTag(c *cursor) error {
	start := c.i
	c.i++
	name := c.qName()
	if name == "" {
		return p.expected(c, `a name after "<" (in text, write "&lt;")`)
	}
	p.elements++
	if p.elements == p.stopAt {
		return p.fail(start, p.stopWith)
	}
	if len(p.open) == MaxDepth {
		return p.fail(start, errTooDeep())
	}
	p.noteCut(c, start)
	list := p.dtd.attlists[name]
	if list != nil && len(list.Namespaces) > 0 {
		p.given = map[string]bool{}
	}
	for {
		lead := c.i
		spaced := c.space()
		if c.peek() == '>' || c.at("/>") {
			break
		}
		if !spaced {
			return p.expected(c, `a space, ">" or "/>" in <`+name+">")
		}
		if err := p.attribute(c, c.s[lead:c.i], list); err != nil {
			return err
		}
	}
	if list != nil {
		if err := p.defaultNamespaces(c, list); err != nil {
			return err
		}
	}
	if !c.eat("/>") {
		c.i++
		p.open = append(p.open, name)
	}
	return nil
}

func (p *prepass) endTag(c *cursor, floor int) error {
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
	p.open = p.open[:last]
	return nil
}

func (p *prepass) equals(c *cursor, name string) error {
	c.space()
	if !c.eat("=") {
		return p.expected(c, `"=" after `+name)
	}
	c.space()
	return nil
}

// attribute reads one attribute of an element whose declarations are list, or nil.
func (p *prepass) attribute(c *cursor, lead string, list *Attlist) error {
	name := c.qName()
	if name == "" {
		return p.expected(c, `an attribute, ">" or "/>"`)
	}
	nameEnd := c.i
	if err := p.equals(c, name); err != nil {
		return err
	}
	if list != nil && len(list.Namespaces) > 0 {
		p.given[name] = true
	}
	from := p.outputLen(c)
	err := p.literal(c, list != nil && list.tokens[name])
	if err == nil && p.scanner != nil {
		quoted := p.outputSince(c, from)
		p.scanner.attr(lead, name, c.s[nameEnd:c.i], quoted[1:len(quoted)-1])
	}
	return err
}

// literal reads a quoted attribute value and normalises it (XML 1.0, 3.3.3).
func (p *prepass) literal(c *cursor, tokens bool) error {
	quote := c.peek()
	if quote != '"' && quote != '\'' {
		return p.expected(c, "a quoted value")
	}
	c.i++
	if tokens {
		p.flush(c)
	}
	mark := len(p.out)
	if err := p.value(c, quote); err != nil {
		return err
	}
	if tokens {
		p.flush(c)
		words := bytes.FieldsFunc(p.out[mark:], func(r rune) bool { return r == ' ' })
		p.out = append(p.out[:mark], bytes.Join(words, []byte{' '})...)
	}
	c.i++
	return nil
}

var valueStops = byteSet("\"'<&\n\t\r")

// value reads up to quote or, in an entity's value, where quote is 0, to the end.
func (p *prepass) value(c *cursor, quote byte) error {
	for start := c.i; ; {
		switch b := c.skipTo(valueStops); b {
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
			c.i++
			if quote == 0 {
				p.replace(c, c.i-1, escapeValue(string(b)))
			}
		default:
			c.i++
			p.replace(c, c.i-1, " ")
		}
	}
}

var escapeValue = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", `"`, "&quot;", "'", "&apos;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;").Replace

// defaultNamespaces adds to a start tag the namespace declarations that the
// DOCTYPE gives it by default. They decide what names mean; other default
// attributes stay in the DOCTYPE.
func (p *prepass) defaultNamespaces(c *cursor, list *Attlist) error {
	for _, b := range list.Namespaces {
		name := b.Attr().String()
		if p.given[name] {
			continue
		}
		value := escapeValue(b.URI)
		text := " " + name + `="` + value + `"`
		if err := p.spend(c.i, len(text)); err != nil {
			return err
		}
		p.replace(c, c.i, text)
		if p.scanner != nil {
			p.scanner.attr("", name, "", value)
		}
	}
	return nil
}
