package xmltree

import (
	"unique"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Handle names a node or a shared type on any replica. Package tree gives it a public face.
type Handle struct {
	client uint64
	clock  uint32
	kind   Kind
	root   unique.Handle[string] // the name of a root
}

// RootHandle returns the handle of a root, whether the store has it or not.
func (t *Tree) RootHandle(name string) Handle {
	if name == string(t.store.Name(t.top)) {
		return Handle{kind: Top}
	}
	return Handle{kind: Root, root: unique.Make(name)}
}

// ID returns the ID of the item that created the node.
func (h Handle) ID() yrs.ID { return yrs.ID{Client: h.client, Clock: h.clock} }

// Kind returns the node's kind.
func (h Handle) Kind() Kind { return h.kind }

// RootName returns the name of a handle of kind [Root].
func (h Handle) RootName() string { return h.root.Value() }

var otherKinds = [...]Kind{
	yrs.TypeArray: Array, yrs.TypeMap: Map, yrs.TypeXMLHook: Map, yrs.TypeXMLFragment: Fragment, yrs.TypeWeakLink: Link, yrs.TypeRoot: Root,
	yrs.TypeXMLElement: Fragment, // one with a tag like a placement's, which can stand as a value
}

// Handle returns the handle of a node or type; the zero handle for a private root.
func (t *Tree) Handle(b yrs.Branch) Handle {
	if t.IsInline(b) {
		return t.InlineHandle(t.Parent(b), t.anchorOf(b))
	}
	kind := t.nodes[b].kind
	if kind <= Top {
		kind = t.otherKind(b)
	}
	switch kind {
	case None, Top:
		return Handle{kind: kind}
	case Root:
		return t.RootHandle(string(t.store.Name(b)))
	}
	id := t.store.BranchID(b)
	return Handle{client: id.Client, clock: id.Clock, kind: kind}
}

func (t *Tree) otherKind(b yrs.Branch) Kind {
	switch {
	case b == t.top:
		return Top
	case b == 0 || t.store.Private(b):
		return None
	}
	return otherKinds[t.store.Type(b)]
}

// Find returns the node or type that a handle names, in the document or not, or zero.
func (t *Tree) Find(h Handle) yrs.Branch {
	switch {
	case h.kind == Top:
		return t.top
	case h.kind == Root:
		return t.store.FindRoot(h.RootName())
	case h.client > yrs.MaxClient:
		return t.findInline(h)
	}
	b := t.FindID(h.ID())
	if kind := t.nodes[b].kind; h.kind != None && (kind == h.kind || kind <= Top && t.otherKind(b) == h.kind) {
		return b
	}
	return 0
}

// FindID returns the branch that the item with an ID holds, or the inline text that has it, or zero.
func (t *Tree) FindID(id yrs.ID) yrs.Branch {
	if id.Client > yrs.MaxClient {
		return t.findInline(Handle{client: id.Client, clock: id.Clock})
	}
	return t.store.BranchOf(t.store.Find(id))
}
