package xmltree

import (
	"fmt"
	"iter"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// EmbedRune stands for an embed in text that is indexed by offsets.
const EmbedRune = "\uFFFC"

// A Handle names a node on any replica. Package tree gives it a public face.
type Handle struct {
	client uint64
	clock  uint32
	kind   Kind
}

// ID returns the ID of the item that created the node.
func (h Handle) ID() yrs.ID { return yrs.ID{Client: h.client, Clock: h.clock} }

// Kind returns the node's kind.
func (h Handle) Kind() Kind { return h.kind }

// Handle returns the handle of a node; the zero handle for anything else.
func (t *Tree) Handle(b yrs.Branch) Handle {
	kind := t.nodes[b].kind
	if kind <= Top {
		return Handle{kind: kind}
	}
	id := t.store.BranchID(b)
	return Handle{id.Client, id.Clock, kind}
}

// Find returns the node that a handle names, in the document or not, or zero.
func (t *Tree) Find(h Handle) yrs.Branch {
	if h.kind == Top {
		return t.top
	}
	if b := t.FindID(h.ID()); h.kind != None && t.nodes[b].kind == h.kind {
		return b
	}
	return 0
}

// FindID returns the branch that the item with an ID holds, or zero.
func (t *Tree) FindID(id yrs.ID) yrs.Branch { return t.store.BranchOf(t.store.Find(id)) }

// NumBranches returns one more than the highest branch.
func (t *Tree) NumBranches() int { return len(t.nodes) }

// Kind returns the kind of a node.
func (t *Tree) Kind(b yrs.Branch) Kind { return t.nodes[b].kind }

// Parent returns the branch that a node is under; zero for a root.
func (t *Tree) Parent(b yrs.Branch) yrs.Branch { return t.nodes[b].parent }

// CreatedIn returns the branch in which a node was created.
func (t *Tree) CreatedIn(b yrs.Branch) yrs.Branch { return t.store.Parent(t.store.ItemOf(b)) }

// ShownAt returns the item that shows a node in its parent's list, or zero.
func (t *Tree) ShownAt(b yrs.Branch) yrs.Ref { return t.nodes[b].shown }

// NodeAt returns the node that a shown item shows; zero for the zero item.
func (t *Tree) NodeAt(r yrs.Ref) yrs.Branch {
	b := t.store.BranchOf(r)
	if n := &t.nodes[b]; n.flags&flagPlacement != 0 {
		return n.placed()
	}
	return b
}

// NumChildren returns the number of a node's visible children.
func (t *Tree) NumChildren(b yrs.Branch) int {
	if kind := t.nodes[b].kind; kind == None || kind == Text {
		return 0
	}
	return int(t.store.Count(b))
}

// Child returns the visible child at an index, or zero.
func (t *Tree) Child(b yrs.Branch, i int) yrs.Branch {
	if i < 0 || i >= t.NumChildren(b) {
		return 0
	}
	r, _ := t.store.Seek(b, uint32(i))
	return t.NodeAt(r)
}

// Index returns the position of a shown node among its parent's children.
func (t *Tree) Index(b yrs.Branch) int { return int(t.store.Rank(t.nodes[b].shown)) }

// FirstChild returns the first visible child, or zero.
func (t *Tree) FirstChild(b yrs.Branch) yrs.Branch {
	if t.NumChildren(b) == 0 {
		return 0
	}
	return t.NodeAt(t.store.NextShown(t.store.First(b)))
}

// NextSibling returns the visible node after a shown one, or zero.
func (t *Tree) NextSibling(b yrs.Branch) yrs.Branch {
	return t.NodeAt(t.store.NextShown(t.store.Right(t.nodes[b].shown)))
}

// Next returns the node after b in document order, among those under root, or
// zero. It leaves out what is under b unless descend is set.
func (t *Tree) Next(b, root yrs.Branch, descend bool) yrs.Branch {
	if descend {
		if child := t.FirstChild(b); child != 0 {
			return child
		}
	}
	for ; b != root && b != 0; b = t.nodes[b].parent {
		if next := t.NextSibling(b); next != 0 {
			return next
		}
	}
	return 0
}

// Root returns the root element, or zero.
func (t *Tree) Root() yrs.Branch {
	b := t.FirstChild(t.top)
	for b != 0 && t.nodes[b].kind != Element {
		b = t.NextSibling(b)
	}
	return b
}

// namedRoots is how many roots an error lists.
const namedRoots = 20

// NoRoot returns the error for a document that has no root element.
func (t *Tree) NoRoot() error {
	name, others := string(t.store.Name(t.top)), t.store.Roots()
	if t.store.First(t.top) != 0 || len(others) == 0 {
		return errcode.NoRoot.Errorf("the root fragment %q has no element", name)
	}
	if more := len(others) - namedRoots; more > 0 {
		others = append(others[:namedRoots], fmt.Sprintf("and %d more", more))
	}
	return errcode.NoRoot.Errorf("the document has no root fragment %q; its roots are: %s", name, strings.Join(others, ", "))
}

// Tag returns an element's expanded name, which must not be modified or kept.
func (t *Tree) Tag(b yrs.Branch) []byte { return t.store.Name(b) }

// Strings yields the pieces of a text node, or of a reserved element's text.
// An embed is a nil piece. They must not be modified or kept.
func (t *Tree) Strings(b yrs.Branch) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s, text := t.store, b
		if t.nodes[b].kind >= Comment {
			text = t.FirstChild(b)
		}
		for ; t.nodes[text].kind == Text; text = t.NextSibling(text) {
			for r := s.NextShown(s.First(text)); r != 0; r = s.NextShown(s.Right(r)) {
				if s.Kind(r) == yrs.KindString {
					if !yield(s.Content(r)) {
						return
					}
					continue
				}
				for range s.Len(r) {
					if !yield(nil) {
						return
					}
				}
			}
			if text == b {
				return
			}
		}
	}
}

// AppendText appends the text of a text node or reserved element, with embed for each embed.
func (t *Tree) AppendText(dst []byte, b yrs.Branch, embed string) []byte {
	for piece := range t.Strings(b) {
		if piece == nil {
			dst = append(dst, embed...)
		}
		dst = append(dst, piece...)
	}
	return dst
}
