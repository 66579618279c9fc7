package doc_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// A plainNode is a tree with nothing clever in it. It serves as the model of
// local edits, and as the mirror that events keep.
type plainNode struct {
	handle tree.Node
	kind   tree.Kind
	name   string
	attrs  map[string]string
	text   []uint16
	// typed has the attributes that are no strings, and rich the embeds and marks of each unit of text.
	typed  map[string]any
	rich   []unit
	kids   []*plainNode
	parent *plainNode
}

func copyOf(v *tree.View, h tree.Node) *plainNode {
	n := &plainNode{handle: h, kind: h.Kind(), attrs: map[string]string{}, typed: map[string]any{}}
	if e, ok := h.Element(); ok {
		n.name = v.Name(e).String()
	} else if h.Kind() == tree.KindText {
		n.text = utf16.Encode([]rune(v.Text(h)))
		for _, op := range v.Delta(tree.Text{Node: h}) {
			n.rich = append(n.rich, unitsOf(op)...)
		}
	}
	for name, value := range v.Attrs(h) {
		n.attrs[name.String()] = value
		if data, _ := v.AttrValue(h, name.String()); !reflect.DeepEqual(data, value) {
			n.typed[name.String()] = data
		}
	}
	for kid := range v.Children(h) {
		n.insert(len(n.kids), copyOf(v, kid))
	}
	return n
}

func current(d *doc.Doc) (n *plainNode) {
	if err := d.View(func(v *tree.View) error { n = copyOf(v, v.Top().Node); return nil }); err != nil {
		panic(err)
	}
	return n
}

func (n *plainNode) insert(i int, kid *plainNode) {
	n.kids, kid.parent = slices.Insert(n.kids, i, kid), n
}

func (n *plainNode) index() int { return slices.Index(n.parent.kids, n) }

func (n *plainNode) detach() {
	n.parent.kids = slices.Delete(n.parent.kids, n.index(), n.index()+1)
	n.parent = nil
}

func (n *plainNode) all() []*plainNode {
	nodes := []*plainNode{n}
	for _, kid := range n.kids {
		nodes = append(nodes, kid.all()...)
	}
	return nodes
}

func (n *plainNode) describe(withIDs bool) string {
	var b strings.Builder
	fmt.Fprint(&b, "<", n.kind, " ", n.name)
	if withIDs {
		fmt.Fprint(&b, " ", n.handle.ID(), n.typed)
		for i, u := range n.rich {
			if _, isChar := u.value.(uint16); !isChar || len(u.marks) > 0 {
				fmt.Fprint(&b, " ", i, u.value, u.marks)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		fmt.Fprintf(&b, " %s=%q", name, n.attrs[name])
	}
	b.WriteString(">" + string(utf16.Decode(n.text)))
	for _, kid := range n.kids {
		b.WriteString(kid.describe(withIDs))
	}
	return b.String() + "</>"
}

// A mirror follows a document by its events alone.
type mirror struct {
	top   *plainNode
	nodes map[tree.Node]*plainNode
}

func newMirror(d *doc.Doc) *mirror {
	top := &plainNode{handle: current(d).handle, kind: tree.KindTop, attrs: map[string]string{}, typed: map[string]any{}}
	m := &mirror{top: top, nodes: map[tree.Node]*plainNode{top.handle: top}}
	d.Follow(m.follow)
	return m
}

func (m *mirror) follow(e doc.Event) {
	for _, c := range e.Changes {
		n := m.nodes[c.Node]
		if (n == nil) != (c.Kind == doc.Inserted) || !c.OldParent.IsZero() && n.parent.handle != c.OldParent {
			panic(fmt.Sprintf("%+v does not fit the mirror", c))
		}
		switch c.Kind {
		case doc.Inserted, doc.Moved:
			if n == nil {
				n = &plainNode{handle: c.Node, kind: c.Node.Kind(), name: c.Name.String(), attrs: map[string]string{}, typed: map[string]any{}}
				m.nodes[c.Node] = n
			} else {
				n.detach()
			}
			if c.After.IsZero() {
				m.nodes[c.Parent].insert(0, n)
			} else {
				m.nodes[c.Parent].insert(m.nodes[c.After].index()+1, n)
			}
		case doc.Removed:
			n.detach()
			for _, gone := range n.all() {
				delete(m.nodes, gone.handle)
			}
		case doc.AttrSet:
			n.attrs[c.Name.String()] = c.Value
			delete(n.typed, c.Name.String())
			if c.Typed {
				n.typed[c.Name.String()] = c.Data
			}
		case doc.Formatted:
			restyle(n.rich[c.Offset:c.Offset+c.Length], c.Marks)
		case doc.AttrRemoved:
			delete(n.typed, c.Name.String())
			delete(n.attrs, c.Name.String())
		case doc.TextEdited:
			op := tree.Op{Insert: c.Value}
			if c.Typed {
				op.Insert = tree.Values{c.Data}
			}
			n.rich = slices.Replace(n.rich, c.Offset, c.Offset+c.Deleted, unitsOf(op)...)
			n.text = slices.Replace(n.text, c.Offset, c.Offset+c.Deleted, utf16.Encode([]rune(c.Value))...)
		}
	}
	for _, c := range e.Changes {
		if !c.Parent.IsZero() && m.nodes[c.Node].index() != c.Index {
			panic(fmt.Sprintf("%+v ended at index %d", c, m.nodes[c.Node].index()))
		}
	}
}
