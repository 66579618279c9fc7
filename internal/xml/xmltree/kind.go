package xmltree

import (
	"bytes"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// A Kind is a class of node.
type Kind = xmlread.Kind

// The kinds. Those from Comment on are reserved elements.
const (
	None    = xmlread.None // a shared type that is not a node
	Top     = xmlread.Top  // in the tree, any root or XmlFragment
	Element = xmlread.Element
	Text    = xmlread.Text
	Comment = xmlread.Comment
	CDATA   = xmlread.CDATA
	PI      = xmlread.PI
	Doctype = xmlread.Doctype
	Decl    = xmlread.Decl
)

// The further kinds of a [Handle].
const (
	Map = Decl + 1 + iota
	Array
	Root
	Fragment
	Link
)

// A Class is what a shared type is by itself, wherever it stands.
type Class struct {
	Kind Kind
	// Hidden tells an element that is a placement, or has a tag like one. Its Kind is None.
	Hidden bool
}

// ClassOf returns the class of a shared type with a tag.
func ClassOf(t yrs.Type, tag []byte) Class {
	switch {
	case t == yrs.TypeXMLText:
		return Class{Kind: Text}
	case t != yrs.TypeXMLElement:
		return Class{}
	case bytes.HasPrefix(tag, []byte(placementPrefix)):
		return Class{Hidden: true}
	}
	return Class{Kind: xmlread.KindOf(tag)}
}

// holds reports whether a node of kind parent shows one of kind child that is in its list.
func holds(parent, child Kind) bool {
	return parent == Element || parent == Top || parent >= Comment && child == Text
}

// KeptInRoot reports whether a linked document must keep what is in the list of a root.
func (c Class) KeptInRoot(root string) bool {
	return root == RemovedRoot && c != Class{} || root == MainRoot && (c.Kind == Element || c.Hidden)
}

// KeptIn reports whether a linked document must keep what is in the list of a
// type under [MainRoot]. Only the text of a top-level comment or the like may go.
func (c Class) KeptIn(parent Class, topLevel bool) bool {
	return c != Class{} && (parent.Kind == Element || parent.Hidden || parent.Kind >= Comment && !topLevel)
}
