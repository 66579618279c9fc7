// Package xmltree is the visible XML tree of a Yrs store: which shared types
// are nodes, where placements put them, and how edits are written in each profile.
//
// The tree is the store's [yrs.Layout]. A node is named by its [yrs.Branch]. Each node in the document has exactly
// one shown item, its own or that of its placement, so the store's lists and
// indexes give visible children directly. Placements take effect lazily: call
// [Tree.Resolve] after the store has changed, before reading.
package xmltree

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// The names that the format fixes.
const (
	MainRoot    = "xmesh"
	RemovedRoot = "xtxp.removed"
	MetaRoot    = "xtxp"
	FlagKey     = "tree"
	LinkedFlag  = "linked/1"
)

// A node is what the tree knows of one branch.
type node struct {
	parent    yrs.Branch // under the placements applied so far
	placement uint32     // the one in force, or zero; for a branch that is a placement, itself
	// related is read through firstPlacement in a node, and through placed in a
	// placement. They share a field to keep a node at 24 bytes.
	related uint32
	shown   yrs.Ref // the item that shows the node, as of the last Resolve
	era     uint32  // the latest era in which it was found under the top
	kind    Kind
	flags   uint8
}

// firstPlacement returns the earliest placement that names a node, or zero.
func (n *node) firstPlacement() uint32 { return n.related }

// placed returns the node of a placement, or zero while that is absent.
func (n *node) placed() yrs.Branch { return yrs.Branch(n.related) }

const (
	flagChild     = 1 << iota // it is shown if its parent is
	flagPlaceable             // a placement can move or remove it
	flagPlacement             // it is a placement that counts
	flagParent                // something is, or once was, under it
	flagDeleted
	flagTouched // it is in Tree.touched
	flagHidden  // it is never shown itself: a placement, or one that has a tag like it
	flagInMain  // it was created among the nodes of MainRoot
)

// A Tree is the XML view of one store.
type Tree struct {
	store *yrs.Store
	// top is the root fragment that is the document, and main the one named MainRoot.
	top, main, removed, meta yrs.Branch
	nodes                    []node
	// buried tells that a node or placement lies inside an element that is never shown.
	buried bool

	resolver
	ancestry
	ids      idIndex
	prefixes prefixIndex
	tx       transaction
	log      *history.Log
	tag      []byte // scratch space
}

// New returns the tree of an empty store, seen from the root fragment with a name.
func New(s *yrs.Store, root string) *Tree {
	t := &Tree{store: s, nodes: make([]node, 1, 32), ancestry: ancestry{era: 1}}
	s.SetLayout((*layout)(t))
	t.top, t.main, t.removed, t.meta = s.Root(root), s.Root(MainRoot), s.Root(RemovedRoot), s.Root(MetaRoot)
	for _, own := range [...]yrs.Branch{t.removed, t.meta} {
		s.Conceal(own)
		s.Restrict(own, false)
		t.nodes[own].kind = None
	}
	s.Restrict(t.main, false)
	t.nodes[t.top].kind = Top
	t.nodes[t.main].flags |= flagInMain
	t.nodes[t.removed].flags |= flagInMain
	return t
}

// Main returns the root named [MainRoot].
func (t *Tree) Main() yrs.Branch { return t.main }

// Store returns the store under the tree.
func (t *Tree) Store() *yrs.Store { return t.store }

// Top returns the root fragment.
func (t *Tree) Top() yrs.Branch { return t.top }

// IsMain reports whether the root fragment is [MainRoot], which holds one XML document.
func (t *Tree) IsMain() bool { return t.top == t.main }

// Linked reports whether the edits of [MainRoot] are written in the linked profile. It fails
// for a profile that this version does not know.
func (t *Tree) Linked() (bool, error) {
	flag := t.store.Get(t.meta, FlagKey)
	if flag == 0 {
		return false, nil
	}
	if !IsLinkedFlag(t.store, flag) {
		return false, errcode.UnknownProfile.Errorf("the document's tree layer is %#v, and this version knows only %q", t.store.Value(flag), LinkedFlag)
	}
	return true, nil
}

// IsLinkedFlag reports whether an item's value is [LinkedFlag].
func IsLinkedFlag(s *yrs.Store, item yrs.Ref) bool {
	value, _ := s.StringValue(item)
	return string(value) == LinkedFlag || s.Value(item) == LinkedFlag
}
