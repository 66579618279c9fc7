package tree

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlpath"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A Match is a node that an XPath expression selected, or an attribute of one.
type Match struct {
	Node
	// Attr is the name of the selected attribute of Node, or the zero Name.
	Attr Name
}

// handle names no node for an attribute, so that an edit meant for that cannot hit its element.
func (m Match) handle() Node {
	if m.Attr != (Name{}) {
		return Node{}
	}
	return m.Node
}

// Select returns what an XPath 1.0 expression selects, in document order. Relative
// paths start at from, or at [View.Top] if that is nil, and "/" is the root or fragment that holds it.
//
// Prefixes mean what they do in a [Name] at from. An element name with no prefix matches in no
// namespace, in that of the root element, and in any that the document declares as the default.
//
// An expression that is malformed, has an unknown prefix or gives no node-set is
// [errcode.InvalidXPath]. One of more than 4,096 bytes, nested more than 32 deep, or
// that visits each node many hundreds of times is [errcode.LimitExceeded].
func (v *View) Select(from Handle, expr string) ([]Match, error) {
	value, err := v.Evaluate(from, expr)
	matches, ok := value.([]Match)
	if err == nil && !ok {
		err = errcode.InvalidXPath.Errorf("%.200q gives %s, not nodes", expr, describePlain(value))
	}
	return matches, err
}

// Evaluate is [View.Select] for an expression of any type. It returns a string, a float64, a bool or a []Match.
func (v *View) Evaluate(from Handle, expr string) (any, error) {
	t, err := xmltree.Borrow(v)
	if err != nil {
		return nil, err
	}
	b, err := v.context(from)
	if err != nil {
		return nil, err
	}
	value, err := xmlpath.Evaluate(t, b, expr)
	nodes, ok := value.([]xmlpath.Node)
	if !ok {
		return value, err
	}
	matches := make([]Match, len(nodes))
	for i, n := range nodes {
		matches[i].Node = v.node(n.Branch)
		if n.Branch == 0 {
			matches[i].Node = NodeOf(from)
		}
		if n.Attr != 0 {
			key, _ := t.Store().Key(n.Attr)
			matches[i].Attr = ParseName(string(t.Store().KeyName(key)))
		}
	}
	return matches, nil
}

// context returns the node at which an expression starts; zero for a root that nobody has written to.
func (v *View) context(from Handle) (yrs.Branch, error) {
	if from == nil {
		from = v.Top()
		if err := v.tree().CheckTop(); err != nil && len(v.Roots()) > 0 {
			return 0, err
		}
	}
	t, b := v.tree(), v.find(from)
	switch {
	case !v.Contains(from):
		return 0, errcode.NodeGone.Errorf("%v is not in the document", NodeOf(from))
	case t.IsChild(b) && t.Kind(t.Parent(b)) >= xmltree.Comment:
		return t.Parent(b), nil
	case t.IsChild(b) || t.Kind(b) == xmltree.Element:
		return b, nil
	}
	return b, t.CheckShape(b, yrs.TypeXMLFragment)
}

// TextContent returns the text of an element or a fragment with that of its descendants, as in
// the DOM: comments and processing instructions are left out, and so are embeds. Any other node gives its own text.
func (v *View) TextContent(h Handle) string {
	if m, ok := h.(Match); ok && m.Attr != (Name{}) {
		value, _ := v.Attr(m.Node, m.Attr.String())
		return value
	}
	text, _ := v.tree().TextContent(v.find(h))
	return string(text)
}
