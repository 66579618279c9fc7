package xmlpatch

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// A selector is the subset of XPath that RFC 5261 allows.
type selector struct {
	id        *string // start from id('…'), not from the document
	steps     []step
	attr      string // the expanded name after a final "@"
	namespace string // the prefix after a final "namespace::"
}

type step struct {
	test       test
	predicates []predicate
}

// A test picks children by kind and, unless it is "", by name.
type test struct {
	kind tree.Kind
	name string
}

// A predicate is [n], [@attr='value'], [child='value'] or else [.='value'].
type predicate struct {
	positional         bool
	position           int
	attr, child, value string
}

// A parser reads a selector or a "type". Its first error sticks.
type parser struct {
	rest  string
	scope *xmlname.Scope
	names *xmllimit.Budget
	err   error
}

func parseSelector(s string, scope *xmlname.Scope, names *xmllimit.Budget) (selector, error) {
	p := parser{rest: s, scope: scope, names: names}
	var sel selector
	p.eat("/")
	more := true
	if p.eat("id(") {
		id := p.literal()
		p.expect(")")
		sel.id = &id
		more = p.eat("/")
	}
	for ; more && p.err == nil; more = p.eat("/") {
		if p.eat("@") {
			sel.attr, _ = p.name(true)
			break
		}
		if p.eat("namespace::") {
			sel.namespace = p.ncname()
			break
		}
		st := p.step()
		sel.steps = append(sel.steps, st)
		if st.test.kind != tree.KindElement {
			break
		}
	}
	return sel, p.end()
}

func (p *parser) step() step {
	st := step{test: test{kind: tree.KindElement}}
	switch {
	case p.eat("*"):
	case p.eat("text()"):
		st.test.kind = tree.KindText
	case p.eat("comment()"):
		st.test.kind = tree.KindComment
	case p.eat("processing-instruction()"):
		st.test.kind = tree.KindPI
	case p.eat("processing-instruction("):
		st.test = test{tree.KindPI, p.literal()}
		if !xmlname.IsNCName(st.test.name) {
			p.fail("a target")
		}
		p.expect(")")
	default:
		st.test.name, _ = p.name(false)
	}
	for p.err == nil && p.eat("[") {
		st.predicates = append(st.predicates, p.predicate())
		p.expect("]")
	}
	return st
}

func (p *parser) predicate() (pred predicate) {
	p.eat("")
	if digits := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789")); digits > 0 {
		// A number that is too large becomes the largest, which selects nothing.
		pred.position, _ = strconv.Atoi(p.rest[:digits])
		pred.positional = true
		p.rest = p.rest[digits:]
		return pred
	}
	if p.eat("@") {
		pred.attr, _ = p.name(true)
	} else if !p.eat(".") {
		pred.child, _ = p.name(false)
	}
	p.expect("=")
	pred.value = p.literal()
	return pred
}

// name reads a qualified name. Unlike in XPath 1.0, an element's name without a
// prefix is in the patch's default namespace.
func (p *parser) name(attr bool) (expanded, prefix string) {
	local := p.ncname()
	if rest, ok := strings.CutPrefix(p.rest, ":"); ok {
		prefix, p.rest = local, rest
		local = p.ncname()
	}
	if attr && prefix == "" {
		if local == "xmlns" {
			p.fail("a name other than xmlns")
		}
		return local, ""
	}
	uri, ok := p.scope.URI(prefix)
	if !ok && p.err == nil {
		p.err = errcode.InvalidNamespacePrefix.Errorf("the patch does not declare the prefix %q", prefix)
	}
	p.err = cmp.Or(p.err, p.names.Names(len(uri)+len(local)))
	return xmlname.Join(uri, local), prefix
}

func (p *parser) ncname() string {
	p.eat("")
	name, _, _ := strings.Cut(p.rest[:xmlname.NameCharsLen(p.rest)], ":")
	if !xmlname.IsNCName(name) {
		p.fail("a name")
	}
	p.rest = p.rest[len(name):]
	return name
}

func (p *parser) literal() string {
	for _, quote := range [...]string{"'", `"`} {
		if p.eat(quote) {
			value, rest, closed := strings.Cut(p.rest, quote)
			p.rest = rest
			if !closed {
				p.fail("a closing quote")
			}
			return value
		}
	}
	p.fail("a quoted value")
	return ""
}

// eat skips white space, and then s if it comes next.
func (p *parser) eat(s string) (ok bool) {
	p.rest, ok = strings.CutPrefix(strings.TrimLeft(p.rest, xmlname.Space), s)
	return ok
}

func (p *parser) expect(s string) {
	if !p.eat(s) {
		p.fail(strconv.Quote(s))
	}
}

func (p *parser) end() error {
	p.eat("")
	if p.rest != "" {
		p.fail("the end")
	}
	return p.err
}

func (p *parser) fail(want string) {
	if p.err == nil {
		p.err = errcode.InvalidAttributeValue.Errorf("expected %s at %.20q", want, p.rest)
	}
}
