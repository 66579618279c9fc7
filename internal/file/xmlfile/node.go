// Package xmlfile is a plain tree of XML nodes that remembers how its file was
// laid out, so that whatever is not edited is written back as it was read.
// Diff, patch and merge work on it, and need no replica.
package xmlfile

import (
	"iter"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// A Node is one node of a document. The document itself has kind [tree.KindTop].
// After [Parse], text and values may hold references: see [Readable].
type Node struct {
	Kind tree.Kind
	// HasID says that ID is the node's identity in a replica.
	HasID bool
	// LaidOut tells a Lead that is empty from one that is unknown.
	LaidOut bool

	Parent, First, Last, Prev, Next *Node

	serial uint64 // its number from a [Slab], or 0

	Name   string // an element's expanded name, or an instruction's target
	Prefix string // the prefix that the author gave an element
	Attrs  []Attr // with the namespace declarations, in source order
	Text   string // the content of every kind but an element
	ID     tree.ID

	// Source is how the node was written, apart from its attributes and children.
	// That of a document is what follows its last node.
	Source Source
	Lead   string // the white space before a top-level node, if LaidOut
}

// An Attr is an attribute, or a declaration named "xmlns" or "xmlns:p". The
// value of one that is to be written is changed by [Attr.SetValue].
type Attr struct {
	Name, Prefix, Value string
	layout              *attrLayout // nil if it has none
}

// Declares returns the prefix that a declares, if it is a namespace declaration.
func (a *Attr) Declares() (prefix string, ok bool) {
	if a.Name == "xmlns" {
		return "", true
	}
	return strings.CutPrefix(a.Name, "xmlns:")
}

// IsDeclaration reports whether a is a namespace declaration.
func (a *Attr) IsDeclaration() bool {
	_, ok := a.Declares()
	return ok
}

// Declaration returns the attribute that binds prefix to uri.
func Declaration(prefix, uri string) Attr {
	return Attr{Name: xmlname.Binding{Prefix: prefix}.Attr().String(), Value: uri}
}

// Attr returns the attribute with an expanded name, or nil.
func (n *Node) Attr(name string) *Attr {
	for i := range n.Attrs {
		if n.Attrs[i].Name == name {
			return &n.Attrs[i]
		}
	}
	return nil
}

// AttrLookup returns [Node.Attr] in a form that is fast for any number of
// attributes. A nil node has none.
func (n *Node) AttrLookup() func(name string) *Attr {
	if n == nil {
		return func(string) *Attr { return nil }
	}
	if len(n.Attrs) <= 32 {
		return n.Attr
	}
	byName := make(map[string]*Attr, len(n.Attrs))
	for i := range n.Attrs {
		byName[n.Attrs[i].Name] = &n.Attrs[i]
	}
	return func(name string) *Attr { return byName[name] }
}

// Value returns the value of an attribute, or "" if n lacks it.
func (n *Node) Value(name string) string {
	if a := n.Attr(name); a != nil {
		return a.Value
	}
	return ""
}

// XMLID is the expanded name of xml:id.
const XMLID = "{" + xmlname.XML + "}id"

// IsID reports whether an attribute's name is id or xml:id.
func IsID(name string) bool { return name == "id" || name == XMLID }

// IDAttr returns an element's id, or else its xml:id, or else "".
func (n *Node) IDAttr() string {
	if a := n.Attr("id"); a != nil {
		return a.Value
	}
	return n.Value(XMLID)
}

// ByID returns the nodes of a tree that have an identity in a replica.
func (n *Node) ByID() map[tree.ID]*Node {
	byID := map[tree.ID]*Node{}
	for c := range n.All() {
		if c.HasID {
			byID[c.ID] = c
		}
	}
	return byID
}

// Is reports whether n exists and is of a kind.
func (n *Node) Is(kind tree.Kind) bool { return n != nil && n.Kind == kind }

// Blank reports whether n is a text node of nothing but white space.
func (n *Node) Blank() bool { return n.Is(tree.KindText) && IsBlank(n.Text) }

// IsBlank reports whether s is nothing but white space.
func IsBlank(s string) bool {
	for i := range len(s) {
		if !xmlname.IsSpace(s[i]) {
			return false
		}
	}
	return true
}

// JoinText returns the texts of some nodes as one.
func JoinText(nodes []*Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.Text)
	}
	return b.String()
}

// Sibling returns the node after or before n, or nil.
func (n *Node) Sibling(forward bool) *Node {
	if forward {
		return n.Next
	}
	return n.Prev
}

// Child returns the first child of a kind, or nil.
func (n *Node) Child(kind tree.Kind) *Node {
	c := n.First
	for c != nil && c.Kind != kind {
		c = c.Next
	}
	return c
}

// IsOnly reports whether n has no sibling of its kind, as a root element has none.
func (n *Node) IsOnly() bool {
	if n == nil {
		return false
	}
	for c := range n.Parent.Children() {
		if c != n && c.Kind == n.Kind {
			return false
		}
	}
	return true
}

// Children yields n's children. The loop may remove the one it is given.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := n.First; c != nil; {
			next := c.Next
			if !yield(c) {
				return
			}
			c = next
		}
	}
}

// All yields n and its descendants in document order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := n; c != nil; c = c.Following(n) {
			if !yield(c) {
				return
			}
		}
	}
}

// Following returns the node after n in document order, or nil if that is outside top.
func (n *Node) Following(top *Node) *Node {
	if n.First != nil {
		return n.First
	}
	return n.Skip(top)
}

// Skip returns the node after n's subtree in document order, or nil if that is
// outside top.
func (n *Node) Skip(top *Node) *Node {
	for ; n != top; n = n.Parent {
		if n.Next != nil {
			return n.Next
		}
	}
	return nil
}

// InsertAfter makes c, which has no parent, the child of n that follows prev,
// or the first child if prev is nil.
func (n *Node) InsertAfter(prev, c *Node) {
	c.Parent, c.Prev = n, prev
	if prev == nil {
		c.Next, n.First = n.First, c
	} else {
		c.Next, prev.Next = prev.Next, c
	}
	if c.Next == nil {
		n.Last = c
	} else {
		c.Next.Prev = c
	}
}

// Append makes c, which has no parent, n's last child.
func (n *Node) Append(c *Node) { n.InsertAfter(n.Last, c) }

// Remove takes n from its parent.
func (n *Node) Remove() {
	if n.Prev == nil {
		n.Parent.First = n.Next
	} else {
		n.Prev.Next = n.Next
	}
	if n.Next == nil {
		n.Parent.Last = n.Prev
	} else {
		n.Next.Prev = n.Prev
	}
	n.Parent, n.Prev, n.Next = nil, nil, nil
}

// Shell returns a copy of n with neither parent nor children.
func (n *Node) Shell() *Node { return (&Slab{unnumbered: true}).Shell(n) }

// Clone returns a copy of n and its descendants.
func (n *Node) Clone() *Node {
	slab := Slab{unnumbered: n.Kind != tree.KindTop}
	top := slab.Shell(n)
	from, to := n, top
	for c := range n.All() {
		if c == n {
			continue
		}
		for from != c.Parent {
			from, to = from.Parent, to.Parent
		}
		to.Append(slab.Shell(c))
		from, to = c, to.Last
	}
	return top
}
