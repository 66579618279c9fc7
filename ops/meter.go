package ops

import (
	"cmp"
	"fmt"

	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A meter holds the operations of one call to the limits of one input. Some
// write more than they say: an insert stores each name with its namespace, a
// move in a plain document stores a copy, a wrap or a delta writes again the text
// or the marks that it cuts, and an operation on all matches is made once for each.
type meter struct {
	budget xmllimit.Budget
	// Copies may take as much as the document holds. Weighing that takes time,
	// so it joins the budget only when the operations' own runs out.
	hasDocument bool
}

// size returns about how long op is as JSON.
func (op *Op) size() int {
	const fields = 32
	steps := len(op.Path) + len(op.Parent) + len(op.NewParent) + len(op.At.Steps) + len(op.To.Steps)
	return fields + 2*steps + op.written()
}

// written returns the size of what op puts into the document.
func (op *Op) written() int {
	return len(op.XML) + len(op.Name) + len(op.Value) + len(op.Text) + len(op.Key) + len(op.JSON)
}

// repeated counts one more match of an operation.
func (m *meter) repeated(v *tree.View, op *Op) error {
	return m.charge(v, weight{written: op.written()}, "the operation is made once for each match")
}

func (m *meter) inserted(v *tree.View, nodes []tree.Node) error {
	t := xmltree.Of(v)
	names := len(t.Tag(t.Root())) // whose namespace each insert starts with
	for _, n := range nodes {
		names += weigh(t, n).names
	}
	return m.budget.Names(names)
}

func (m *meter) copied(v *tree.View, n tree.Node) error {
	return m.charge(v, weigh(xmltree.Of(v), n), "each move in a plain document is a copy")
}

func (m *meter) charge(v *tree.View, w weight, why string) error {
	err := m.spend(w)
	if err != nil {
		m.earnDocument(v)
		err = m.spend(weight{})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", why, err)
	}
	return nil
}

func (m *meter) earnDocument(v *tree.View) {
	if m.hasDocument {
		return
	}
	m.hasDocument = true
	t := xmltree.Of(v)
	for _, name := range v.Roots() {
		m.budget.Earn(weigh(t, tree.Node(t.RootHandle(name))).written)
	}
}

func (m *meter) spend(w weight) error {
	return cmp.Or(m.budget.Nodes(w.nodes, w.attrs), m.budget.Names(w.names), m.budget.Copy(w.written))
}

// A weight is the size of a subtree.
type weight struct {
	nodes, attrs int
	names        int // their bytes, with their namespaces
	written      int // about the bytes of the subtree as XML
}

func weigh(t *xmltree.Tree, n tree.Node) (w weight) {
	name := func(stored []byte) {
		_, local := xmltree.SplitName(stored)
		w.names += len(stored)
		w.written += len(local) + len(` =""`)
	}
	top := t.Find(xmltree.Handle(n))
	for b := top; b != 0; b = t.Next(b, top, t.Kind(b) != xmltree.Text) {
		w.nodes++
		switch t.Kind(b) {
		case xmltree.Top, xmltree.Root:
		case xmltree.Text:
			text := t.Stretch(b)
			w.written += int(text.To - text.From)
		default:
			name(t.Tag(b))
			for key, value := range t.Attrs(b) {
				name(t.Store().KeyName(key))
				w.attrs++
				w.written += len(value)
			}
		}
	}
	return w
}
