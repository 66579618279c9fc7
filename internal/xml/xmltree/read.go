package xmltree

import (
	"iter"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// EmbedRune stands for an embed in text that is indexed by offsets.
const EmbedRune = "\uFFFC"

// NumBranches returns one more than the highest branch.
func (t *Tree) NumBranches() int { return len(t.nodes) }

// Kind returns the kind of a node.
func (t *Tree) Kind(b yrs.Branch) Kind {
	if uint(b) < uint(len(t.nodes)) {
		return t.nodes[b].kind
	}
	return Text
}

// IsChild reports whether b is a node that a list shows as a child, and not as a value.
func (t *Tree) IsChild(b yrs.Branch) bool { return t.IsInline(b) || t.nodes[b].flags&flagChild != 0 }

// Parent returns the branch that a node is under; zero for a root.
func (t *Tree) Parent(b yrs.Branch) yrs.Branch {
	if t.IsInline(b) {
		return t.store.Parent(yrs.Ref(b - inlineBit))
	}
	return t.nodes[b].parent
}

// CreatedIn returns the branch in which a node was created.
func (t *Tree) CreatedIn(b yrs.Branch) yrs.Branch { return t.store.Parent(t.store.ItemOf(b)) }

// ShownAt returns the item that shows a node in its parent's list, or zero.
func (t *Tree) ShownAt(b yrs.Branch) yrs.Ref {
	if !t.IsInline(b) {
		return t.nodes[b].shown
	}
	if r := yrs.Ref(b - inlineBit); t.store.Shown(r) {
		return r
	}
	return 0
}

// NodeAt returns the node that starts with a shown item; zero for the zero item.
func (t *Tree) NodeAt(r yrs.Ref) yrs.Branch {
	b := t.store.BranchOf(r)
	switch n := &t.nodes[b]; {
	case n.flags&flagChild != 0 || r == 0:
		return b
	case n.flags&flagPlacement != 0:
		return n.placed()
	}
	return inlineBit + yrs.Branch(r)
}

func (t *Tree) hasChildren(b yrs.Branch) bool {
	kind := t.Kind(b)
	return kind != None && kind != Text && t.store.Count(b) > 0
}

// NumChildren returns the number of a node's visible children.
func (t *Tree) NumChildren(b yrs.Branch) (n int) {
	switch {
	case !t.hasChildren(b):
	case t.Mixed(b):
		_, n = t.childBefore(b, -1, 0)
	default:
		n = int(t.store.Count(b))
	}
	return n
}

// Child returns the visible child at an index, or zero.
func (t *Tree) Child(b yrs.Branch, i int) (child yrs.Branch) {
	switch {
	case i < 0 || !t.hasChildren(b) || i >= int(t.store.Count(b)):
	case t.Mixed(b):
		child, _ = t.childBefore(b, i, 0)
	default:
		r, _ := t.store.Seek(b, uint32(i))
		child = t.NodeAt(r)
	}
	return child
}

// Index returns the position of a shown node among its parent's children.
func (t *Tree) Index(b yrs.Branch) int {
	if parent := t.Parent(b); t.Mixed(parent) {
		_, i := t.childBefore(parent, -1, b)
		return i
	}
	return int(t.store.Rank(t.nodes[b].shown))
}

// FirstChild returns the first visible child, or zero.
func (t *Tree) FirstChild(b yrs.Branch) yrs.Branch {
	if !t.hasChildren(b) {
		return 0
	}
	return t.NodeAt(t.store.NextShown(t.store.First(b)))
}

// NextSibling returns the visible node after a shown one, or zero.
func (t *Tree) NextSibling(b yrs.Branch) yrs.Branch {
	if t.IsInline(b) {
		return t.NodeAt(t.store.NextShown(t.store.Right(t.lastItem(b))))
	}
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
	for ; b != root && b != 0; b = t.Parent(b) {
		if next := t.NextSibling(b); next != 0 {
			return next
		}
	}
	return 0
}

// Root returns the root element, or zero.
func (t *Tree) Root() yrs.Branch { return t.FirstElement(t.top) }

// FirstElement returns the first child that is an element, or zero.
func (t *Tree) FirstElement(parent yrs.Branch) yrs.Branch {
	b := t.FirstChild(parent)
	for b != 0 && t.Kind(b) != Element {
		b = t.NextSibling(b)
	}
	return b
}

// Tag returns an element's expanded name, which must not be modified or kept.
func (t *Tree) Tag(b yrs.Branch) []byte { return t.store.Name(b) }

// Strings yields the pieces of a text, or of a reserved element's text.
// An embed is a nil piece. They must not be modified or kept.
func (t *Tree) Strings(b yrs.Branch) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s, text := t.store, b
		if t.Kind(b) >= Comment {
			text = t.FirstChild(b)
		}
		for ; t.Kind(text) == Text || t.Kind(text) == Top && t.CheckShape(text, yrs.TypeText) == nil; text = t.NextSibling(text) {
			r, inline := t.ShownAt(text), t.IsInline(text)
			if !inline {
				r = s.NextShown(s.First(text))
			}
			for ; r != 0 && (!inline || !t.ShowsChild(r)); r = s.NextShown(s.Right(r)) {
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
