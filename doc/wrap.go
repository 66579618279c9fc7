package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Wrap puts n code units of a text node into a new element, which is named as in [Tx.InsertElement].
// Marks and embeds go along. Either end moves to the end of a surrogate pair that it is inside.
//
// The text is cut into up to three nodes. The handle t, and concurrent edits, stay with the
// longest part, which only in a [Linked] document can be the wrapped one; the other parts are copies.
// Of text that stands directly in an element, as Yjs 14 writes it, only the wrapped part is a copy.
func (tx *Tx) Wrap(t tree.Text, offset, n int, name string) (tree.Element, error) {
	text, err := tx.locateKind(t.Node, tree.KindText)
	if err != nil {
		return tree.Element{}, err
	}
	r, err := tx.locateRange(t, offset, n)
	if err != nil {
		return tree.Element{}, err
	}
	parent := tx.d.tree.Parent(text)
	switch {
	case !r.inXML || tx.d.tree.Kind(parent) >= xmltree.Comment:
		return tree.Element{}, errcode.WrongKind.Errorf("%v is not in a place for elements", t)
	case parent == tx.d.tree.Main():
		return tree.Element{}, errcode.TopLevel.Errorf("an element cannot stand beside the root element of %q", xmltree.MainRoot)
	}
	tag, err := tx.tagIn(parent, name)
	if err != nil {
		return tree.Element{}, err
	}
	element, err := tx.d.tree.Wrap(text, r.at(offset), r.at(offset+n), tag)
	if err != nil {
		return tree.Element{}, tx.check(err)
	}
	return tree.Element{Node: tx.d.node(element)}, nil
}
