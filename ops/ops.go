// Package ops holds edits as data.
//
// A replica takes edits in three forms, each as one transaction: JSON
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

	Wrap         Kind = "wrap"          // Path, Offset, Len, Name
	Set          Kind = "set"           // Path, Key, JSON, As
	Delete       Kind = "delete"        // Path, Key
	InsertValues Kind = "insert_values" // Path, Index, JSON, As
	Append       Kind = "append"        // Path, JSON, As
	DeleteValues Kind = "delete_values" // Path, Index, Len
	ApplyDelta   Kind = "apply_delta"   // Path, JSON
	Assign       Kind = "assign"        // Path, JSON, As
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
	Len       int    // in UTF-16 code units, or in values

	At  Target // unless it is zero, stands in for Path or Parent
	To  Target // likewise for NewParent
	All bool   // edit every node that At selects, be they none or many

	Key  string // of a map
	JSON string // the value, the array of values or the Quill delta to write
	// As makes each value something else than plain JSON: "map", "array", "text", "shared" (maps and
	// arrays at every depth), "xml_text", "xml_element", "xml_fragment", "subdoc" or "bytes".
	// A map[string]any makes a map, and says the same of some of its keys.
	As any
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
	if op.fields() == nil {
		return errUnknown(op.Kind)
	}
	content, err := op.content()
	if err != nil {
		return err
	}
	nodes, err := op.subjects(tx.View)
	if err != nil {
		return err
	}
	if len(nodes) > 1 {
		m.earnDocument(tx.View) // before the copies are part of it
	}
	e := edit{Op: *op, tx: tx, meter: m, content: content}
	if op.Kind == Move {
		e.newParent, err = op.To.one(tx.View, op.NewParent)
		if err != nil {
			return err
		}
	}
	for i, n := range nodes {
		if i > 0 && !tx.Contains(n) { // it went with an earlier match
			continue
		}
		if i > 0 {
			err = m.repeated(tx.View, op)
		}
		if err == nil {
			err = e.make(n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// subjects returns the nodes that op edits, or inserts into.
func (op *Op) subjects(v *tree.View) ([]tree.Node, error) {
	if op.All {
		return op.At.all(v)
	}
	path := op.Path
	if op.Kind == Insert {
		path = op.Parent
	}
	n, err := op.At.one(v, path)
	return []tree.Node{n}, err
}

func errUnknown(k Kind) error {
	return errcode.InvalidOp.Errorf("%.40q is not one of insert, remove, move, set_attr, remove_attr, insert_text, delete_text, "+
		"wrap, set, delete, insert_values, append, delete_values, apply_delta and assign", k)
}
