// Package ops holds edits as data.
//
// A replica takes edits in three forms, each as one transaction: the seven JSON
// operations ([Parse], [Apply]), an XML Patch ([ApplyPatch]), or a file that it
// should now look like ([ApplyFile]).
//
// [Diff], [Patch] and [Merge] work on XML files and need no replica. Patch and
// Merge keep the file's encoding and line ends, and the layout of whatever did
// not change.
package ops

import (
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A Kind names an operation, as the JSON field "op" does.
type Kind string

// The operations, each with the fields of [Op] that it reads.
const (
	Insert     Kind = "insert"      // Parent, Index, XML
	Remove     Kind = "remove"      // Path
	Move       Kind = "move"        // Path, NewParent, Index
	SetAttr    Kind = "set_attr"    // Path, Name, Value
	RemoveAttr Kind = "remove_attr" // Path, Name
	InsertText Kind = "insert_text" // Path, Offset, Text
	DeleteText Kind = "delete_text" // Path, Offset, Len
)

// An Op is one edit. A path lists indexes among children, text nodes and
// comments included, from the root element; the empty path is the root.
//
// As JSON an Op is an object with exactly the fields of its kind.
type Op struct {
	Kind      Kind
	Path      []int  // the node to edit
	Parent    []int  // the element to insert into
	NewParent []int  // the element to move into
	Index     int    // among children; a move counts before the node leaves
	XML       string // one or more nodes
	Name      string // "fill", "{uri}local" or "xlink:href"
	Value     string // the attribute's new value
	Offset    int    // in UTF-16 code units
	Text      string // the text to insert
	Len       int    // in UTF-16 code units
}

// Apply runs operations as one transaction, and returns its update, which is
// nil if they changed nothing. If one fails, none has happened.
func Apply(d *doc.Doc, ops ...Op) (update []byte, err error) {
	return d.Update(func(tx *doc.Tx) error { return ApplyTx(tx, ops...) })
}

// ApplyTx runs operations inside a transaction. Each sees what those before it
// did. It stops at the first failure: return the error to undo the others.
//
// The operations count as one input to the limits, whose error comes after the
// operation that passed them.
func ApplyTx(tx *doc.Tx, ops ...Op) error {
	var m meter
	for i := range ops {
		m.budget.Earn(ops[i].size())
	}
	for i := range ops {
		if err := ops[i].apply(tx, &m); err != nil {
			return fmt.Errorf("operation %d (%s): %w", i+1, ops[i].Kind, err)
		}
	}
	return nil
}

func (op *Op) apply(tx *doc.Tx, m *meter) error {
	switch op.Kind {
	case Insert:
		parent, err := elementAt(tx, op.Parent)
		if err != nil {
			return err
		}
		nodes, err := tx.InsertXML(parent, op.Index, op.XML)
		if err != nil {
			return err
		}
		return m.inserted(tx.View, nodes)
	case Remove:
		n, err := tx.At(op.Path...)
		if err != nil {
			return err
		}
		return tx.Remove(n)
	case Move:
		n, err := tx.At(op.Path...)
		if err != nil {
			return err
		}
		parent, err := elementAt(tx, op.NewParent)
		if err != nil {
			return err
		}
		moved, err := tx.Move(n, parent, op.Index)
		if err != nil || moved.ID() == n.ID() {
			return err
		}
		return m.copied(tx.View, moved)
	case SetAttr, RemoveAttr:
		e, err := elementAt(tx, op.Path)
		if err != nil {
			return err
		}
		if op.Kind == RemoveAttr {
			return tx.RemoveAttr(e, op.Name)
		}
		return tx.SetAttr(e, op.Name, op.Value)
	case InsertText, DeleteText:
		t, err := textAt(tx, op.Path)
		if err != nil {
			return err
		}
		if op.Kind == DeleteText {
			return tx.DeleteText(t, op.Offset, op.Len)
		}
		return tx.InsertText(t, op.Offset, op.Text)
	}
	return errUnknown(op.Kind)
}

func errUnknown(k Kind) error {
	return errcode.InvalidOp.Errorf("%.40q is not one of insert, remove, move, set_attr, remove_attr, insert_text and delete_text", k)
}

func elementAt(tx *doc.Tx, path []int) (tree.Element, error) {
	n, err := tx.At(path...)
	e, ok := n.Element()
	if err == nil && !ok {
		err = errcode.WrongKind.Errorf("the node at %v is of kind %v, not an element", path, n.Kind())
	}
	return e, err
}

func textAt(tx *doc.Tx, path []int) (tree.Text, error) {
	n, err := tx.At(path...)
	t, ok := n.Text()
	if err == nil && !ok {
		err = errcode.WrongKind.Errorf("the node at %v is of kind %v, not text; its own text, if any, is among its children", path, n.Kind())
	}
	return t, err
}
