package ops

import (
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// An edit is an operation under way.
type edit struct {
	Op
	tx        *doc.Tx
	meter     *meter
	newParent tree.Node
	content   content
}

// make edits one node.
func (e *edit) make(n tree.Node) error {
	switch e.Kind {
	case Insert:
		return e.insert(n)
	case Remove:
		return e.tx.Remove(n)
	case Move:
		return e.move(n)
	case SetAttr:
		return e.tx.SetAttr(tree.Element{Node: n}, e.Name, e.Value)
	case RemoveAttr:
		return e.tx.RemoveAttr(tree.Element{Node: n}, e.Name)
	case Set, Delete:
		return e.editKey(n)
	case InsertValues, Append, DeleteValues:
		return e.editValues(n)
	case Assign:
		return e.tx.Assign(n, e.content.value)
	}
	return e.editText(n)
}

func (e *edit) insert(parent tree.Node) error {
	nodes, err := e.tx.InsertXML(tree.Element{Node: parent}, e.Index, e.XML)
	if err != nil {
		return err
	}
	return e.meter.inserted(e.tx.View, nodes)
}

func (e *edit) move(n tree.Node) error {
	moved, err := e.tx.Move(n, tree.Element{Node: e.newParent}, e.Index)
	if err != nil {
		return err
	}
	if e.All {
		e.Index = e.tx.Index(moved) + 1 // the matches keep their order
	}
	if moved.ID() == n.ID() {
		return nil
	}
	return e.meter.copied(e.tx.View, moved)
}

// editKey edits a map, or the attributes of an XML element or XML text.
func (e *edit) editKey(n tree.Node) error {
	t := xmltree.Of(e.tx.View)
	switch {
	case n.Kind() == tree.KindElement && e.Kind == Set:
		return e.tx.SetAttrValue(tree.Element{Node: n}, e.Key, e.content.value)
	case n.Kind() == tree.KindElement:
		return e.tx.RemoveAttr(tree.Element{Node: n}, e.Key)
	case n.Kind() == tree.KindText && t.IsXMLText(t.Find(xmltree.Handle(n))):
	default:
		if _, err := e.tx.MapAt(n); err != nil {
			return err
		}
	}
	if e.Kind == Set {
		return e.tx.Set(n.Attributes(), e.Key, e.content.value)
	}
	return e.tx.Delete(n.Attributes(), e.Key)
}

func (e *edit) editValues(n tree.Node) error {
	a, err := e.tx.ArrayAt(n)
	switch {
	case err != nil:
		return err
	case e.Kind == InsertValues:
		return e.tx.Insert(a, e.Index, e.content.values...)
	case e.Kind == Append:
		return e.tx.Append(a, e.content.values...)
	}
	return e.tx.DeleteValues(a, e.Index, e.Len)
}

func (e *edit) editText(n tree.Node) error {
	if kind := n.Kind(); kind != tree.KindText && kind < tree.KindMap {
		return errcode.WrongKind.Errorf("%v is no text; its own text, if any, is among its children", n)
	}
	text, err := e.tx.TextAt(n)
	switch {
	case err != nil:
		return err
	case e.Kind == InsertText:
		return e.tx.InsertText(text, e.Offset, e.Text)
	case e.Kind == DeleteText:
		return e.tx.DeleteText(text, e.Offset, e.Len)
	}
	written := xmltree.Of(e.tx.View).Tally()
	if e.Kind == Wrap {
		_, err = e.tx.Wrap(text, e.Offset, e.Len, e.Name)
	} else {
		err = e.tx.ApplyDelta(text, e.content.delta)
	}
	if err != nil {
		return err
	}
	return e.meter.charge(e.tx.View, weight{written: written()}, "the text or the marks that are cut are written again")
}
