// Package tree reads the visible XML tree of a replicated document.
//
// A [View] comes from package doc, inside Doc.View or Doc.Update. Nodes are
// named by handles that hold only an [ID]: they are comparable, outlive the
// transaction, and mean the same node on every replica. In a linked document
// they also survive moves, removal and undo.
//
// Text offsets count UTF-16 code units, as they do in Yjs.
package tree

import (
	"fmt"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// An ID names one step of one client's edits. A node has the ID of the step that created it.
type ID struct {
	Client uint64
	Clock  uint32
}

// String returns "client:clock".
func (id ID) String() string { return fmt.Sprintf("%d:%d", id.Client, id.Clock) }

// A Kind is a class of node.
type Kind uint8

// The kinds of node. A comment, CDATA section, processing instruction or
// DOCTYPE has one child, the [Text] through which it is edited.
const (
	KindNone    = Kind(xmltree.None) // the zero Node
	KindTop     = Kind(xmltree.Top)  // the parent of the top-level nodes
	KindElement = Kind(xmltree.Element)
	KindText    = Kind(xmltree.Text)
	KindComment = Kind(xmltree.Comment)
	KindCDATA   = Kind(xmltree.CDATA)
	KindPI      = Kind(xmltree.PI) // its target is the attribute "target"
	KindDoctype = Kind(xmltree.Doctype)
	KindDecl    = Kind(xmltree.Decl) // with the attributes "version" and "standalone"
)

var kindNames = [...]string{"none", "top", "element", "text", "comment", "cdata", "pi", "doctype", "decl"}

// String returns the kind in one lowercase word.
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// A Node is the handle of a node of any kind. The zero Node is no node.
type Node xmltree.Handle

// An Element is the handle of a node that can be given children: an element, or [View.Top].
type Element struct{ Node }

// A Text is the handle of a text node.
type Text struct{ Node }

// A Handle is a [Node], an [Element] or a [Text], or a type of yours that embeds one.
type Handle interface{ handle() Node }

func (n Node) handle() Node { return n }

// NodeOf returns the node that a handle names.
func NodeOf(h Handle) Node {
	if h == nil {
		return Node{}
	}
	return h.handle()
}

// ID returns the node's ID. [View.Top] has none.
func (n Node) ID() ID { return ID(xmltree.Handle(n).ID()) }

// Kind returns the node's kind, which never changes.
func (n Node) Kind() Kind { return Kind(xmltree.Handle(n).Kind()) }

// IsZero reports whether n is no node.
func (n Node) IsZero() bool { return n == Node{} }

// Element returns n as an element, if it is one or is [View.Top].
func (n Node) Element() (Element, bool) {
	if n.Kind() != KindElement && n.Kind() != KindTop {
		return Element{}, false
	}
	return Element{n}, true
}

// Text returns n as a text node, if it is one.
func (n Node) Text() (Text, bool) {
	if n.Kind() != KindText {
		return Text{}, false
	}
	return Text{n}, true
}

// String returns the kind and ID, as in "element 0:3".
func (n Node) String() string {
	if n.Kind() <= KindTop {
		return n.Kind().String()
	}
	return n.Kind().String() + " " + n.ID().String()
}

// A Name is the name of an element or attribute.
//
// Functions take names as strings: "fill", "{uri}local", or one with the
// prefix inkscape, sodipodi, svg, xlink or xml.
type Name struct {
	Space string // the namespace URI, or "" for none
	Local string
}

// String returns the expanded name: "{uri}local", or "local" with no namespace.
func (n Name) String() string { return xmlname.Join(n.Space, n.Local) }

// ParseName splits an expanded name.
func ParseName(expanded string) Name {
	space, local := xmlname.Split(expanded)
	return Name{space, local}
}
