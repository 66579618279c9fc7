// Package xmlpath evaluates XPath 1.0 over the visible tree.
//
// Operators, comparisons and functions are those of antchfx/xpath. Location paths are walked
// here, and reach it as finished node-sets, because its own are not fit for choosing what to
// edit: it has no processing instructions and no test "p:*", miscounts positions in groups,
// takes quadratic time to sort siblings, and ignores what follows a valid expression.
package xmlpath

import (
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// The limits of an expression: its bytes, and how deep brackets and parentheses nest.
const (
	MaxLength = 4096
	MaxDepth  = 32
)

// The work that an evaluation may do, in visits of a node: a fixed amount, and more for each item of the store.
const (
	baseWork    = 50_000_000
	workPerItem = 500
)

var (
	errTooLong = errcode.LimitExceeded.Errorf("an XPath expression has at most %d bytes", MaxLength)
	errTooDeep = errcode.LimitExceeded.Errorf("an XPath expression nests at most %d deep", MaxDepth)
	errTooSlow = errcode.LimitExceeded.Errorf("the XPath expression visits the document's nodes too many times")
)

// A Node is a node of the tree, or an attribute of one.
type Node struct {
	Branch yrs.Branch
	Attr   yrs.Ref // the attribute's entry, or zero
}

// Evaluate returns the value of an expression at a node that is in the
// document: a string, a float64, a bool, or a []Node in document order.
func Evaluate(t *xmltree.Tree, from yrs.Branch, source string) (value any, err error) {
	if len(source) > MaxLength {
		return nil, errTooLong
	}
	defer func() {
		if failure := recover(); failure != nil {
			err, _ = failure.(error)
			if errcode.Of(err) == "" {
				panic(failure)
			}
		}
	}()
	d := newDocument(t, from)
	p := parser{scanner: scanner{source: source, rest: source}, document: d}
	if !utf8.ValidString(source) || strings.Contains(source, "\x00") {
		p.fail("it is not UTF-8 text")
	}
	p.next()
	e := p.expr()
	if p.token != "" {
		p.unexpected("an operator or the end")
	}
	return d.value(e, focus{Node{Branch: from}, 1, 1}), nil
}
