package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// SetAttr sets an attribute. Of concurrent writes, one wins on every replica.
func (tx *Tx) SetAttr(e tree.Element, name, value string) error {
	b, name, err := tx.locateAttr(e, name)
	if err != nil {
		return err
	}
	if err := xmlname.CheckText(value); err != nil {
		return err
	}
	tx.d.store.SetString(b, name, value)
	return tx.check(tx.d.store.Err())
}

// RemoveAttr removes an attribute, if the element has it.
func (tx *Tx) RemoveAttr(e tree.Element, name string) error {
	b, name, err := tx.locateAttr(e, name)
	if err != nil {
		return err
	}
	if r := tx.d.store.Get(b, name); r != 0 {
		tx.d.store.Delete(r)
	}
	return nil
}

// locateAttr returns an element and an attribute's key. A name that XML cannot
// hold is accepted only if another program has already put it there.
func (tx *Tx) locateAttr(e tree.Element, name string) (yrs.Branch, string, error) {
	b, err := tx.locateKind(e.Node, tree.KindElement)
	if err != nil {
		return 0, "", err
	}
	key, err := xmlwrite.AttrKey(tx.d.tree, b, name)
	return b, key, err
}

// Remove takes a node or a nested type out of the document, with all that it holds.
func (tx *Tx) Remove(h tree.Handle) error {
	b, err := tx.locateChild(tree.NodeOf(h))
	if err != nil {
		return err
	}
	if t := tx.d.tree; t.Parent(b) == t.Main() && t.Kind(b) == xmltree.Element {
		return errcode.TopLevel.Errorf("a root element cannot be removed")
	}
	return tx.check(tx.d.tree.Remove(b))
}

// Move puts a node at an index of parent, counted before the node leaves its
// old place. It returns the node that is now there: the same one in a [Linked]
// document, and a copy in a [Plain] one.
func (tx *Tx) Move(h tree.Handle, parent tree.Element, index int) (tree.Node, error) {
	n := tree.NodeOf(h)
	b, err := tx.locateChild(n)
	if err != nil {
		return tree.Node{}, err
	}
	t := tx.d.tree
	if t.Parent(b) == t.Main() || parent.Node == tx.d.node(t.Main()) {
		return tree.Node{}, errcode.TopLevel.Errorf("%v cannot move from or to the top level", n)
	}
	to, left, err := tx.locateGap(parent, index)
	if err != nil {
		return tree.Node{}, err
	}
	switch {
	case !t.IsChild(b) || t.IsInline(b):
		return tree.Node{}, errcode.WrongKind.Errorf("%v is no XML child of its own, and cannot move: remove it and insert a copy", n)
	case t.InMain(b) != t.InMain(to):
		return tree.Node{}, errcode.WrongKind.Errorf("%v cannot move into or out of the root %q", n, xmltree.MainRoot)
	case t.Inside(to, b):
		return tree.Node{}, errcode.Cycle.Errorf("%v cannot move into itself", n)
	}
	b, err = t.Move(b, to, left)
	return tx.d.node(b), tx.check(err)
}

// locateChild returns a node that is to leave its parent.
func (tx *Tx) locateChild(n tree.Node) (yrs.Branch, error) {
	b, err := tx.locate(n)
	switch {
	case err != nil:
		return 0, err
	case n.Kind() == tree.KindTop || n.Kind() == tree.KindRoot:
		return 0, errcode.TopLevel.Errorf("a root cannot be moved or removed")
	case tx.d.tree.Kind(tx.d.tree.Parent(b)) >= xmltree.Comment:
		return 0, errcode.WrongKind.Errorf("the text of %v can only be edited", tx.Parent(n))
	}
	return b, nil
}

// locateGap returns a parent, and the item that a child inserted at an index follows.
func (tx *Tx) locateGap(parent tree.Element, index int) (yrs.Branch, yrs.Ref, error) {
	b, err := tx.locateAs(parent.Node, tree.KindElement, yrs.TypeXMLFragment)
	if err != nil {
		return 0, 0, err
	}
	if n := tx.d.tree.NumChildren(b); index < 0 || index > n {
		return 0, 0, errcode.OutOfRange.Errorf("index %d among %d children", index, n)
	}
	return b, tx.d.tree.Gap(b, index), nil
}
