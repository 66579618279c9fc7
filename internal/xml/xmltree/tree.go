// Package xmltree is the visible XML tree of a Yrs store: which shared types
// are nodes, where placements put them, and how edits are written in each profile.
//
// A node is named by its [yrs.Branch]. Each node in the document has exactly
// one shown item, its own or that of its placement, so the store's lists and
// indexes give visible children directly. Placements take effect lazily: call
// [Tree.Resolve] after the store has changed, before reading.
package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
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
)

// A Tree is the XML view of one store.
type Tree struct {
	store              *yrs.Store
	top, removed, meta yrs.Branch
	main               bool // top is MainRoot
	nodes              []node
	// buried tells that a node or placement lies inside an element that is never shown.
	buried bool

	resolver
	ancestry
	tx  transaction
	log *Log
	tag []byte // scratch space
}

// New returns the tree of a new, empty store, seen from the root fragment with a name.
func New(root string) *Tree {
	t := &Tree{main: root == MainRoot, nodes: make([]node, 1, 32), ancestry: ancestry{era: 1}}
	t.store = yrs.NewStore((*observer)(t))
	t.top, t.removed, t.meta = t.store.Root(root), t.store.Root(RemovedRoot), t.store.Root(MetaRoot)
	t.nodes[t.top].kind = Top
	return t
}

// Store returns the store under the tree.
func (t *Tree) Store() *yrs.Store { return t.store }

// Top returns the root fragment.
func (t *Tree) Top() yrs.Branch { return t.top }

// IsMain reports whether the root fragment is [MainRoot], which holds one XML document.
func (t *Tree) IsMain() bool { return t.main }

// Linked reports whether edits are written in the linked profile. It fails
// for a profile that this version does not know.
func (t *Tree) Linked() (bool, error) {
	flag := t.store.Get(t.meta, FlagKey)
	if flag == 0 {
		return false, nil
	}
	if !IsLinkedFlag(t.store, flag) {
		return false, errcode.UnknownProfile.Errorf("the document's tree layer is %#v, and this version knows only %q", t.store.Value(flag), LinkedFlag)
	}
	return t.main, nil
}

// IsLinkedFlag reports whether an item's value is [LinkedFlag].
func IsLinkedFlag(s *yrs.Store, item yrs.Ref) bool {
	value, _ := s.StringValue(item)
	return string(value) == LinkedFlag || s.Value(item) == LinkedFlag
}

// observer keeps the store's callbacks out of Tree's methods.
type observer Tree

func (o *observer) Reserve(n int) {
	if n > cap(o.nodes)-len(o.nodes) {
		o.nodes = slices.Grow(o.nodes, max(n+n/64, len(o.nodes))) // append would copy a large one far more often
	}
}

func (o *observer) Added(b yrs.Branch) bool {
	t := (*Tree)(o)
	s := t.store
	o.Reserve(1)
	t.nodes = append(t.nodes, node{})
	r := s.ItemOf(b)
	if r == 0 {
		return false
	}
	n := &t.nodes[b]
	n.parent = s.Parent(r)
	parent := &t.nodes[n.parent]
	parent.flags |= flagParent
	_, isEntry := s.Key(r)
	t.buried = t.buried || parent.kind > Top && parent.flags&flagChild == 0
	class := ClassOf(s.Type(b), s.Name(b))
	if class.Hidden && !isEntry && (parent.kind == Element || n.parent == t.removed) {
		t.addPlacement(b, s.Name(b))
	}
	n.kind = class.Kind
	if n.kind == None {
		return false
	}
	inRoot := parent.parent == 0
	if !isEntry && (inRoot || holds(parent.kind, n.kind)) {
		n.flags, n.shown = flagChild, r
		if parent.kind == Element {
			n.flags |= flagPlaceable
			t.claimPlacements(b)
		}
	}
	return n.shown != 0
}

func (o *observer) Toggled(b yrs.Branch) {
	t := (*Tree)(o)
	if int(b) >= len(t.nodes) { // being rolled back
		return
	}
	n := &t.nodes[b]
	n.flags ^= flagDeleted
	if n.flags&flagPlacement != 0 {
		t.placements.At(n.placement).deleted = n.flags&flagDeleted != 0
		t.invalidate(n.placement)
		b = t.placements.At(n.placement).node
	} else if n.firstPlacement() != 0 {
		t.invalidate(n.firstPlacement())
	}
	if t.nodes[b].flags&flagChild != 0 {
		t.touch(b)
	}
}
