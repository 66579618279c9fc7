package xmlpath

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
)

// A document is XPath's data model of the tree around one node, for one evaluation.
type document struct {
	t          *xmltree.Tree
	root, from yrs.Branch
	work       int // what is left
	byID       map[string]yrs.Branch
}

func newDocument(t *xmltree.Tree, from yrs.Branch) *document {
	d := &document{t: t, root: from, from: from, work: baseWork + workPerItem*t.Store().NumItems()}
	if t.Visible(from) {
		d.root = t.Top()
	}
	for t.IsChild(d.root) {
		d.root = t.Parent(d.root)
	}
	return d
}

func (d *document) spend(work int) {
	d.work -= work
	if d.work < 0 {
		panic(errTooSlow)
	}
}

// exists reports whether XPath has a node for b. It has none for a declaration, a DOCTYPE or an empty text.
func (d *document) exists(b yrs.Branch) bool {
	kind := d.t.Kind(b)
	if kind == xmltree.Text {
		return d.t.IsInline(b) || d.t.Store().Count(b) > 0
	}
	return kind != xmltree.Decl && kind != xmltree.Doctype
}

// name returns a node's namespace and local name, which must not be kept.
func (d *document) name(n Node) (space, local []byte) {
	switch kind := d.t.Kind(n.Branch); {
	case n.Attr != 0:
		key, _ := d.t.Store().Key(n.Attr)
		return xmltree.SplitName(d.t.Store().KeyName(key))
	case kind == xmltree.Element:
		return xmltree.SplitName(d.t.Tag(n.Branch))
	case kind == xmltree.PI:
		local, _ = d.t.Attr(n.Branch, "target")
	}
	return nil, local
}

// text returns a node's string-value.
func (d *document) text(n Node) string {
	var text []byte
	visited := 1
	if n.Attr != 0 {
		text, _ = d.t.AttrText(n.Attr)
	} else {
		text, visited = d.t.TextContent(n.Branch)
	}
	d.spend(visited + len(text)/16)
	return string(text)
}

func anyNode(Node) bool { return true }

// typed returns the test for a node type. target is a literal, with its quotes, or empty.
func (d *document) typed(nodeType, target string) func(Node) bool {
	return func(n Node) bool {
		switch d.t.Kind(n.Branch) {
		case xmltree.Text, xmltree.CDATA:
			return nodeType == "node" || nodeType == "text"
		case xmltree.Comment:
			return nodeType == "node" || nodeType == "comment"
		case xmltree.PI:
			_, name := d.name(n)
			return nodeType == "node" || nodeType == "processing-instruction" && (target == "" || target[1:len(target)-1] == string(name))
		}
		return nodeType == "node"
	}
}

// principal reports whether a node is of the type that name tests choose on an axis.
func (d *document) principal(n Node, attr bool) bool {
	return d.t.Kind(n.Branch) == xmltree.Element && attr == (n.Attr != 0)
}

// named returns the test for an expanded name, whose local part may be "*".
func (d *document) named(uri, wanted string, attr bool) func(Node) bool {
	return func(n Node) bool {
		space, local := d.name(n)
		return d.principal(n, attr) && (wanted == "*" || string(local) == wanted) && string(space) == uri
	}
}

// unprefixed returns the test for a name with no prefix. Beyond XPath 1.0, it also chooses
// elements in the root element's namespace, and in any that the document makes the default.
func (d *document) unprefixed(wanted string, attr bool) func(Node) bool {
	rootSpace, _ := xmltree.SplitName(d.t.Tag(d.t.FirstElement(d.root)))
	return func(n Node) bool {
		if !d.principal(n, attr) || wanted == "*" {
			return d.principal(n, attr)
		}
		space, local := d.name(n)
		if string(local) != wanted {
			return false
		}
		return len(space) == 0 || !attr && (string(space) == string(rootSpace) || xmlwrite.Prefix(d.t, string(space)) == "")
	}
}

// prefixed returns the test for a name with a prefix, or nil if that means nothing.
// Unless the prefix is a fixed one, it also chooses what another program stored under the name as it is written.
func (d *document) prefixed(prefix, local string, attr bool) func(Node) bool {
	literal := d.named("", prefix+":"+local, attr)
	if uri, ok := xmlwrite.Namespace(d.t, d.from, prefix); ok {
		expanded := d.named(uri, local, attr)
		_, fixed := xmlname.FixedURI(prefix)
		return func(n Node) bool { return expanded(n) || !fixed && literal(n) }
	}
	for n := range d.along(descendantOrSelf, Node{Branch: d.root}) {
		if literal(n) || attr && !d.t.IsInline(n.Branch) && d.t.Store().Get(n.Branch, prefix+":"+local) != 0 {
			return literal
		}
	}
	return nil
}

// withID returns the first element that has an id or xml:id, or zero.
func (d *document) withID(id string) yrs.Branch {
	if d.root == d.t.Top() {
		return d.t.ByID(id)
	}
	if d.byID == nil { // the tree's index covers only its top
		d.byID = map[string]yrs.Branch{}
		for n := range d.along(descendantOrSelf, Node{Branch: d.root}) {
			for _, name := range xmltree.IDNames {
				if !d.principal(n, false) {
					break
				}
				if value, ok := d.t.Attr(n.Branch, name); ok && d.byID[string(value)] == 0 {
					d.byID[string(value)] = n.Branch
				}
			}
		}
	}
	return d.byID[id]
}
