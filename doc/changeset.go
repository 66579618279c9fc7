package doc

import (
	"encoding/json"
	"slices"

	"github.com/xtxp/xtxp/tree"
)

// A ChangeSet is what one transaction or update did to the document's shared types, of whatever kind.
//
// It is exact and complete: a mirror that takes the edits in order equals the document,
// formatting included, without ever reading it. Subscribers share it, and must not modify it.
type ChangeSet struct {
	// Origin and Local are as in an [Event].
	Origin any
	Local  bool
	// Edits has one entry for each type that changed, after that of the type that holds it.
	Edits []Edit
}

// An Edit is the difference in one shared type. Values are in the forms of [tree.View.Get].
//
// A type that enters the document is first a handle among its parent's values, still
// empty. A later Edit, with New set, gives it all its content. To this view an XML
// element is a type whose keys are its attributes and whose list is its children, and
// a move deletes a node and inserts it again; [Doc.Subscribe] tells a move as such.
type Edit struct {
	Node tree.Node
	// Path leads to the type, once the edits before this one are made.
	Path *Path
	New  bool
	// Tag is the name of a new XML element, as it is stored.
	Tag string
	// Keys are the changes to its keys or attributes.
	Keys []KeyChange
	// Delta is the change to its text, values or children.
	Delta tree.Delta
}

// A KeyChange is a key that has another value.
type KeyChange struct {
	Key string
	// Added tells that there was no Old value, and Deleted that there is no new one.
	Added, Deleted bool
	Old, Value     any
}

// A Path leads from a root to a shared type.
type Path struct {
	parent *Path
	step   any
	depth  int
}

func (p *Path) to(step any) *Path { return &Path{p, step, p.depth + 1} }

// Steps returns the name of the root, then a string for each key and an int for each index, as [tree.View.ValueAt] takes them.
func (p *Path) Steps() (steps []any) {
	for ; p != nil; p = p.parent {
		steps = append(steps, p.step)
	}
	slices.Reverse(steps)
	return steps
}

// MarshalJSON writes the steps as an array.
func (p *Path) MarshalJSON() ([]byte, error) { return json.Marshal(p.Steps()) }

// String returns the steps as JSON.
func (p *Path) String() string {
	text, _ := p.MarshalJSON() // strings and ints never fail
	return string(text)
}
