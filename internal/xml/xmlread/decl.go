package xmlread

import (
	"regexp"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A decl is the content of an XML declaration.
type decl struct{ version, encoding, standalone string }

var (
	// IsVersion reports whether an XML declaration can give the version.
	IsVersion = regexp.MustCompile(`^1\.[0-9]+$`).MatchString
	// IsStandalone does the same for the value of standalone.
	IsStandalone = regexp.MustCompile(`^(yes|no)$`).MatchString

	isEncoding = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]*$`).MatchString
)

// FormatDecl returns the text between "<?xml " and "?>". It leaves out an
// empty encoding or standalone.
func FormatDecl(version, encoding, standalone string) string {
	s := `version="` + version + `"`
	if encoding != "" {
		s += ` encoding="` + encoding + `"`
	}
	if standalone != "" {
		s += ` standalone="` + standalone + `"`
	}
	return s
}

func (d decl) token() Token {
	attrs := []Attr{{Name: "version", Value: d.version}}
	if d.standalone != "" {
		attrs = append(attrs, Attr{Name: "standalone", Value: d.standalone})
	}
	return Token{Kind: Decl, Text: FormatDecl(d.version, "", d.standalone), Attrs: attrs}
}

// parseDecl is the reverse of FormatDecl.
func parseDecl(inst string) (decl, error) {
	p := parser{src: "<?xml " + inst + "?>"}
	c := cursor{s: p.src}
	d, err := p.xmlDecl(&c)
	if err == nil && !c.done() {
		err = p.malformed(c.i, "text after the XML declaration")
	}
	return d, err
}

// xmlDecl reads the XML declaration, if one comes next.
func (p *parser) xmlDecl(c *cursor) (decl, error) {
	var d decl
	if !c.at("<?xml") || xmlname.NameCharsLen(c.s[c.i+len("<?xml"):]) > 0 {
		return d, nil
	}
	c.i += len("<?xml")
	spaced := c.space()
	for _, field := range []struct {
		name  string
		value *string
		valid func(string) bool
	}{
		{"version", &d.version, IsVersion},
		{"encoding", &d.encoding, isEncoding},
		{"standalone", &d.standalone, IsStandalone},
	} {
		if !spaced || !c.eat(field.name) {
			if d.version == "" {
				return d, p.expected(c, "version in the XML declaration")
			}
			continue
		}
		if err := p.equals(c, field.name); err != nil {
			return d, err
		}
		at := c.i
		value, ok := c.quoted()
		if !ok {
			return d, p.expected(c, "a quoted value")
		}
		if !field.valid(value) {
			return d, p.malformed(at, "%.40q is not a valid %s", value, field.name)
		}
		*field.value = value
		spaced = c.space()
	}
	if !c.eat("?>") {
		return d, p.expected(c, `"?>" to end the XML declaration`)
	}
	return d, nil
}
