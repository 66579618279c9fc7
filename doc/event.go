package doc

import (
	"fmt"

	"github.com/xtxp/xtxp/tree"
)

// An Event is what one transaction or update did to the visible XML tree.
// A [ChangeSet] tells of all other roots too.
//
// It is exact and complete: a mirror that takes the changes in order equals
// the document, without ever reading it. A node that enters the document comes
// with its attributes, text and subtree, one change at a time.
type Event struct {
	// Origin is what was given to [Doc.ApplyFrom] or [Tx.SetOrigin]; for an undo or redo, the [*Undo].
	Origin any
	// Local tells an edit of this replica from an applied update.
	Local   bool
	Changes []Change
}

// A ChangeKind says what happened to a node, and which fields of a [Change] are set.
type ChangeKind uint8

const (
	// Inserted says that Node entered the document, still empty, in Parent after After. An element has its Name.
	Inserted ChangeKind = iota + 1
	// Removed says that Node left OldParent and the document, with what is still under it.
	Removed
	// Moved says that Node went from OldParent to Parent, after After, with its subtree.
	Moved
	// AttrSet says that Node's attribute Name now has Value.
	AttrSet
	// AttrRemoved says that Node lost its attribute Name.
	AttrRemoved
	// TextEdited says that at Offset in Node, Deleted code units gave way to Value.
	// That has no marks, until a Formatted change gives it some.
	TextEdited
	// Formatted says that Marks were set on Length code units from Offset in Node. A nil value removes a mark.
	Formatted
)

var changeNames = [...]string{"inserted", "removed", "moved", "attr_set", "attr_removed", "text_edited", "formatted"}

// String returns the kind in lowercase, as in "attr_set".
func (k ChangeKind) String() string {
	if k >= Inserted && k <= Formatted {
		return changeNames[k-Inserted]
	}
	return fmt.Sprintf("ChangeKind(%d)", k)
}

// A Change is one step of an [Event].
type Change struct {
	Kind              ChangeKind
	Node              tree.Node
	Parent, OldParent tree.Node
	// After is the sibling that Node directly follows, or zero if it is first.
	After tree.Node
	// Index is Node's position in Parent once the whole event has happened.
	Index           int
	Name            tree.Name
	Value           string
	Offset, Deleted int
	Length          int
	Marks           tree.Marks
	// Typed tells that Value only stands for Data: an attribute that is no string, or
	// one embed, which reads as U+FFFC. Data is in the forms of [tree.View.Get].
	Typed bool
	Data  any
}
