// Package tree reads a replicated document: its XML tree, and the maps, arrays
// and texts beside and inside that.
//
// A [View] comes from package doc, inside Doc.View or Doc.Update. Nodes and other
// shared types are named by handles that hold only an [ID] or the name of a root:
// they are comparable, outlive the transaction, and mean the same on every
// replica. In a linked document they also survive moves, removal and undo.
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

	KindMap   = Kind(xmltree.Map)
	KindArray = Kind(xmltree.Array)
	// KindRoot is any root but [View.Top], and KindFragment a nested XmlFragment, which
	// is also what Yjs 14 writes for a map, an array or a text. [View.Typed] tells what they hold.
	KindRoot     = Kind(xmltree.Root)
	KindFragment = Kind(xmltree.Fragment)
	KindLink     = Kind(xmltree.Link) // a weak link of Yrs, which is kept and passed on
)

var kindNames = [...]string{"none", "top", "element", "text", "comment", "cdata", "pi", "doctype", "decl", "map", "array", "root", "fragment", "link"}

// String returns the kind in one lowercase word.
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// A Node is the handle of a node or shared type of any kind. The zero Node is no node.
type Node xmltree.Handle

// An Element is the handle of a node that can be given children: an element, [View.Top] or another fragment.
type Element struct{ Node }

// A Text is the handle of a text: an XML text node, or a Y.Text.
type Text struct{ Node }

// A Map is the handle of a Y.Map. Concurrent edits of different keys all hold.
type Map struct{ Node }

// An Array is the handle of a Y.Array.
type Array struct{ Node }

// A Handle is a [Node], an [Element], a [Text], a [Map] or an [Array], or a type of yours that embeds one.
type Handle interface{ handle() Node }

func (n Node) handle() Node { return n }

// NodeOf returns the node that a handle names.
func NodeOf(h Handle) Node {
	if h == nil {
		return Node{}
	}
	return h.handle()
}

// ID returns the node's ID. A root has none.
func (n Node) ID() ID { return ID(xmltree.Handle(n).ID()) }

// Kind returns the node's kind, which never changes.
func (n Node) Kind() Kind { return Kind(xmltree.Handle(n).Kind()) }

// IsZero reports whether n is no node.
func (n Node) IsZero() bool { return n == Node{} }

// as returns n if it is of a kind, or if only its content can tell.
func (n Node) as(kind Kind) (Node, bool) {
	if n.Kind() != kind && n.Kind() != KindRoot && n.Kind() != KindFragment {
		return Node{}, false
	}
	return n, true
}

// Element returns n as an element, if it is one or is [View.Top]. Like the
// three below, it also converts a root or a fragment, whatever that holds.
func (n Node) Element() (Element, bool) {
	if n.Kind() == KindTop {
		return Element{n}, true
	}
	n, ok := n.as(KindElement)
	return Element{n}, ok
}

// Text returns n as a text, if it is one.
func (n Node) Text() (Text, bool) {
	n, ok := n.as(KindText)
	return Text{n}, ok
}

// Map returns n as a map, if it is one.
func (n Node) Map() (Map, bool) {
	n, ok := n.as(KindMap)
	return Map{n}, ok
}

// Array returns n as an array, if it is one.
func (n Node) Array() (Array, bool) {
	n, ok := n.as(KindArray)
	return Array{n}, ok
}

// RootName returns the name of a handle of [KindRoot], and "" for any other.
func (n Node) RootName() string {
	if n.Kind() != KindRoot {
		return ""
	}
	return xmltree.Handle(n).RootName()
}

// Attributes returns the attributes of a text, an element or a root as a map, under the keys as they are stored.
func (n Node) Attributes() Map { return Map{n} }

// String returns the kind and ID, as in "element 0:3", or the name of a root.
func (n Node) String() string {
	switch {
	case n.Kind() <= KindTop:
		return n.Kind().String()
	case n.Kind() == KindRoot:
		return fmt.Sprintf("root %q", n.RootName())
	}
	return n.Kind().String() + " " + n.ID().String()
}

// A Name is the name of an element or attribute.
//
// Functions take names as strings: "fill", "{uri}local", or "prefix:local". The prefixes
// inkscape, sodipodi, svg, xlink and xml are fixed. Any other means what the nearest declaration
// around the node says, or else another in the document, or else what it does in the export.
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
