package tree

import (
	"iter"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A View reads one document. It and its iterators are valid only inside the
// function that was given it; the strings and handles that it returns are yours.
// Used later, a method returns [errcode.TxDone], or panics with it if it has no
// error to return.
//
// Otherwise reading never fails: a node that the replica does not have is empty.
// [View.Contains] tells whether a node is in the document.
type View struct{ loan }

type loan = xmltree.Loan

func (v *View) tree() *xmltree.Tree      { return xmltree.Of(&v.loan) }
func (v *View) find(h Handle) yrs.Branch { return v.tree().Find(xmltree.Handle(NodeOf(h))) }
func (v *View) node(b yrs.Branch) Node   { return Node(v.tree().Handle(b)) }

// branch is find for a caller that reads the store, where an inline text has no branch.
func (v *View) branch(h Handle) yrs.Branch {
	if b := v.find(h); !v.tree().IsInline(b) {
		return b
	}
	return 0
}

// Top returns the root fragment, whose children are the root element and the nodes around it.
func (v *View) Top() Element { return Element{v.node(v.tree().Top())} }

// Root returns the root element, or the zero handle if there is none yet.
func (v *View) Root() Element { return Element{v.node(v.tree().Root())} }

// Lookup returns the node with an ID, if it is in the document.
func (v *View) Lookup(id ID) (Node, bool) {
	if b := v.tree().FindID(yrs.ID(id)); v.tree().Live(b) {
		return v.node(b), true
	}
	return Node{}, false
}

// Contains reports whether a node is in the document, under any root.
func (v *View) Contains(h Handle) bool {
	return NodeOf(h).Kind() == KindRoot || v.tree().Live(v.find(h))
}

// pathStart returns the node that the empty path names.
func (v *View) pathStart() yrs.Branch {
	if v.tree().IsMain() {
		return v.tree().Root()
	}
	return v.tree().Top()
}

// At returns the node at a path: indexes among children, from the root
// element. In a root fragment other than "xmesh", paths start at [View.Top].
func (v *View) At(path ...int) (Node, error) {
	t, err := xmltree.Borrow(v)
	if err != nil {
		return Node{}, err
	}
	b := v.pathStart()
	if b == 0 {
		return Node{}, t.NoRoot()
	}
	for depth, i := range path {
		child := t.Child(b, i)
		if child == 0 {
			return Node{}, errcode.OutOfRange.Errorf("no child %d at path %v, which has %d", i, slices.Clone(path[:depth]), t.NumChildren(b))
		}
		b = child
	}
	return v.node(b), nil
}

// Path is the inverse of [View.At]. A node that is not in the document, or is beside the root element, has none.
func (v *View) Path(h Handle) ([]int, bool) {
	t, b, start := v.tree(), v.find(h), v.pathStart()
	if start == 0 || !t.Visible(b) || !t.Inside(b, start) {
		return nil, false
	}
	return t.Path(b, start), true
}

// Parent returns the node or type that holds a node; the zero Node for a root and for a node that was removed.
func (v *View) Parent(h Handle) Node {
	t, b := v.tree(), v.find(h)
	if t.IsChild(b) && t.ShownAt(b) != 0 || !t.IsChild(b) && t.Store().PlaceOf(b) != 0 {
		return v.node(t.Parent(b))
	}
	return Node{}
}

// Index returns a node's position among its parent's children, or in the array
// or text that holds it. It is -1 if the node has no parent, or is under a key.
func (v *View) Index(h Handle) int {
	t, b := v.tree(), v.find(h)
	switch s := t.Store(); {
	case v.Parent(h).IsZero():
	case t.IsChild(b) && (s.Shape(t.Parent(b)) != yrs.TypeArray || t.IsInline(b)):
		return t.Index(b)
	case s.Shown(s.PlaceOf(b)):
		return int(s.Rank(s.PlaceOf(b)))
	}
	return -1
}

// NumChildren returns the number of a node's children, of all kinds.
func (v *View) NumChildren(h Handle) int { return v.tree().NumChildren(v.find(h)) }

// Child returns the child at an index, or the zero Node. It takes logarithmic time.
func (v *View) Child(h Handle, i int) Node { return v.node(v.tree().Child(v.find(h), i)) }

// Children yields a node's children in order. The loop body may edit the
// tree: the loop takes the children as they were when it began, and leaves out
// those that have since left the parent.
func (v *View) Children(h Handle) iter.Seq[Node] {
	parent := v.find(h)
	return func(yield func(Node) bool) {
		t := v.tree()
		children := make([]yrs.Branch, 0, 64)
		for b := t.FirstChild(parent); b != 0; b = t.NextSibling(b) {
			children = append(children, b)
		}
		for _, b := range children {
			if t := v.tree(); t.ShownAt(b) != 0 && t.Parent(b) == parent && !yield(v.node(b)) {
				return
			}
		}
	}
}

// Elements is [View.Children] for the children that are elements.
func (v *View) Elements(h Handle) iter.Seq[Element] {
	children := v.Children(h)
	return func(yield func(Element) bool) {
		for n := range children {
			if e, ok := n.Element(); ok && !yield(e) {
				return
			}
		}
	}
}

// Descendants yields all nodes under a node, in document order. The loop body
// may edit the tree: the loop takes the nodes as they were when it began.
func (v *View) Descendants(h Handle) iter.Seq[Node] {
	root := v.find(h)
	return func(yield func(Node) bool) {
		var nodes []yrs.Branch
		for b := v.tree().FirstChild(root); b != 0; b = v.tree().Next(b, root, true) {
			nodes = append(nodes, b)
		}
		for _, b := range nodes {
			if !yield(v.node(b)) {
				return
			}
		}
	}
}

// Name returns an element's name.
func (v *View) Name(e Element) Name {
	if e.Kind() != KindElement {
		return Name{}
	}
	return ParseName(string(v.tree().Tag(v.find(e))))
}

// Attr returns the value of an attribute. One that another program stored as
// a number, boolean, null, array or object reads as JSON.
func (v *View) Attr(h Handle, name string) (string, bool) {
	b := v.branch(h)
	value, ok := v.tree().Attr(b, v.attrKey(b, name))
	return string(value), ok
}

// Attrs yields a node's attributes in source order, then those that others
// added. The order is the same on every replica.
func (v *View) Attrs(h Handle) iter.Seq2[Name, string] {
	b := v.branch(h)
	return func(yield func(Name, string) bool) {
		for key, value := range v.tree().Attrs(b) {
			if !yield(ParseName(string(v.tree().Store().KeyName(key))), string(value)) {
				return
			}
		}
	}
}

// Text returns the content of a text node, comment, CDATA section, processing
// instruction or DOCTYPE. An embed in rich text reads as U+FFFC, so that offsets fit.
func (v *View) Text(h Handle) string {
	var buf [128]byte
	return string(v.tree().AppendText(buf[:0], v.find(h), xmltree.EmbedRune))
}

// Len returns the length of a text in UTF-16 code units, the number of an array's
// values, or that of a map's keys. Only the last are counted one by one.
func (v *View) Len(h Handle) (n int) {
	if _, isMap := h.(Map); !isMap && NodeOf(h).Kind() != KindMap {
		st := v.tree().Stretch(v.find(h))
		return int(st.To - st.From)
	}
	s := v.tree().Store()
	for _, r := range s.Entries(v.branch(h)) {
		if !s.Deleted(r) && s.Defined(r) {
			n++
		}
	}
	return n
}
