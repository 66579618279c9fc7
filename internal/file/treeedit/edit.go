// Package treeedit edits a replica until it looks like a given tree.
package treeedit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Apply edits tx's document, of which current is the [xmlfile.Shown] tree, into
// want. Nodes that m pairs keep their identity where the profile allows, and so
// does running text, which is cut up to suit. Every node of want is given its
// ID. The XML declaration stays as it is.
func Apply(tx *doc.Tx, current, want *xmlfile.Node, m *treediff.Matching) error {
	t := xmltree.Of(tx.View)
	linked, err := t.Linked()
	if err != nil {
		return err
	}
	e := editor{tx: tx, m: m, current: current, plain: !linked || !t.IsMain(), copies: map[tree.ID]tree.ID{}, stored: map[attrOf]string{}}
	e.noteStoredNames(current)
	if root := want.Child(tree.KindElement); root != nil {
		if old := m.Old[root]; old != nil && old.Name != root.Name {
			return errcode.TopLevel.Errorf("the root element cannot change from %s to %s", old.Name, root.Name)
		}
		uri, _ := xmlname.Split(root.Name)
		e.scope = append([]xmlname.Binding{{URI: uri}}, xmlname.Fixed[:]...)
	}
	e.pairText(want)
	// Parents are placed before their children, so no move makes a cycle.
	for n := range want.All() {
		if err := e.children(n); err != nil {
			return err
		}
	}
	// Removals come last, when what stays has been moved out.
	for old := range current.All() {
		if m.New[old] == nil && m.New[old.Parent] != nil && old.Kind != tree.KindDecl && !isInline(old) {
			if err := tx.Remove(e.handle(old)); err != nil {
				return err
			}
		}
	}
	e.nameInline()
	JoinInline(want)
	return nil
}

type editor struct {
	current *xmlfile.Node
	tx      *doc.Tx
	m       *treediff.Matching
	plain   bool
	scope   []xmlname.Binding // what inserted XML need not declare
	// copies has the new ID of each node that a move in the plain profile has copied.
	copies map[tree.ID]tree.ID
	stored map[attrOf]string // the names in the replica
	loose  []*xmlfile.Node   // the wanted texts that are inline, in order within each parent
}

func (e *editor) handle(n *xmlfile.Node) tree.Node {
	if n.Kind == tree.KindTop {
		return e.tx.Top().Node
	}
	h, _ := e.tx.Lookup(e.idOf(n))
	return h
}

func (e *editor) idOf(n *xmlfile.Node) tree.ID {
	if id, copied := e.copies[n.ID]; copied {
		return id
	}
	return n.ID
}

// children puts each child of parent directly after the one before it, unless
// it stays where it is.
func (e *editor) children(parent *xmlfile.Node) error {
	reordered, inline := e.m.Reordered(parent, nil), e.takesInline(parent)
	var prev *xmlfile.Node
	for n := range parent.Children() {
		old, stays := e.m.Old[n], e.m.Stays(n, reordered)
		if n.Kind == tree.KindDecl {
			if old != nil && !inline {
				prev = old
			}
			continue
		}
		if old != nil && !stays && (parent.Kind == tree.KindTop || e.plain && !e.movesAlone(n)) {
			// Such a move is a copy, so the new version is inserted at once.
			for c := range n.All() {
				e.m.Unpair(c)
			}
			old = nil
		}
		var err error
		if old != nil {
			n.ID, n.HasID = e.idOf(old), true
			err = e.content(old, n)
		}
		switch {
		case err != nil:
		case inline && !stays:
			continue
		case inline:
			err = e.fill(parent, prev, n)
		case !stays:
			err = e.place(n, prev, old != nil)
		}
		if err != nil {
			return err
		}
		prev = n
	}
	if inline {
		return e.fill(parent, prev, nil)
	}
	return nil
}

// movesAlone reports whether no node passes into or out of n's subtree, or to
// another parent within it. Otherwise its moves would copy nodes again and again.
func (e *editor) movesAlone(n *xmlfile.Node) bool {
	keepParents := func(top *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) bool {
		for c := range top.All() {
			if mate := mates[c]; c != top && mate != nil && mate.Parent != mates[c.Parent] {
				return false
			}
		}
		return true
	}
	_, copied := e.copies[e.m.Old[n].ID]
	return (!copied || n.First == nil) && keepParents(n, e.m.Old) && keepParents(e.m.Old[n], e.m.New)
}

// move runs a function that moves a node. A copy has all that is stored, also what no file shows.
func (e *editor) move(h tree.Node, move func() (tree.Node, error)) (tree.Node, error) {
	if !e.plain {
		return move()
	}
	inside := slices.Collect(e.tx.Descendants(h))
	moved, err := move()
	if err != nil {
		return moved, err
	}
	for i, c := range slices.Collect(e.tx.Descendants(moved)) {
		e.copies[inside[i].ID()] = c.ID()
	}
	return moved, nil
}

// place moves n, or inserts it without its children.
func (e *editor) place(n, prev *xmlfile.Node, move bool) (err error) {
	parent, index := tree.Element{Node: e.handle(n.Parent)}, 0
	if prev != nil {
		index = e.tx.Index(e.handle(prev)) + 1
	}
	var h tree.Node
	switch {
	case move:
		h, err = e.move(e.handle(n), func() (tree.Node, error) { return e.tx.Move(e.handle(n), parent, index) })
	case n.Kind == tree.KindText:
		var t tree.Text
		t, err = e.tx.InsertTextNode(parent, index, n.Text)
		h = t.Node
	case n.Kind == tree.KindDoctype:
		err = errcode.TopLevel.Errorf("a DOCTYPE cannot be added to a replica")
	default:
		h, err = e.insertXML(n, parent, index)
	}
	n.ID, n.HasID = h.ID(), true
	return err
}

// insertXML inserts as XML, which is how a replica learns the author's declarations.
func (e *editor) insertXML(n *xmlfile.Node, parent tree.Element, index int) (tree.Node, error) {
	declares := slices.ContainsFunc(n.Attrs, func(a xmlfile.Attr) bool { return a.IsDeclaration() })
	if n.Kind == tree.KindElement && !declares {
		// With no spelling of its own, export gives it the prefixes in scope.
		uri, local := xmlname.Split(n.Name)
		h, err := e.tx.InsertElement(parent, index, "{"+uri+"}"+local)
		for i := 0; i < len(n.Attrs) && err == nil; i++ {
			err = e.tx.SetAttr(h, n.Attrs[i].Name, n.Attrs[i].Value)
		}
		return h.Node, err
	}
	nodes, err := e.tx.InsertXML(parent, index, xmlfile.Fragment(n.Shell(), e.scope...))
	if err != nil {
		return tree.Node{}, err
	}
	return nodes[0], nil
}

// content edits a node's attributes or text.
func (e *editor) content(old, n *xmlfile.Node) error {
	if xmlfile.SameContent(old, n) {
		return nil
	}
	h := e.handle(old)
	element, ok := h.Element()
	if !ok {
		return e.text(h, old.Text, n.Text)
	}
	for was, is := range xmlfile.ChangedAttrs(old, n) {
		var err error
		stored, repaired := e.stored[attrOf{old, cmp.Or(was, is).Name}]
		switch {
		case repaired:
			err = e.storedAttr(element, stored, is)
		case is == nil:
			err = e.tx.RemoveAttr(element, was.Name)
		case !is.IsDeclaration():
			err = e.tx.SetAttr(element, is.Name, is.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// storedAttr sets or removes an attribute by its key. A transaction would read
// a key such as "xlink:href" as a name with a prefix, which is another attribute.
func (e *editor) storedAttr(element tree.Element, key string, is *xmlfile.Attr) error {
	t := xmltree.Of(e.tx.View)
	store, b := t.Store(), t.Find(xmltree.Handle(element.Node))
	if is != nil {
		store.SetString(b, key, is.Value)
	} else if item := store.Get(b, key); item != 0 {
		store.Delete(item)
	}
	return store.Err()
}

// An attrOf is an attribute as a file shows it.
type attrOf struct {
	node *xmlfile.Node
	name string
}

// noteStoredNames finds the attributes whose names export repairs, before any edit changes their order.
func (e *editor) noteStoredNames(current *xmlfile.Node) {
	t := xmltree.Of(e.tx.View)
	escaped := func(a xmlfile.Attr) bool { return strings.Contains(a.Name, "_") }
	for n := range current.All() {
		if !slices.ContainsFunc(n.Attrs, escaped) {
			continue
		}
		i := 0
		for key := range t.Attrs(t.Find(xmltree.Handle(e.handle(n)))) {
			if stored := t.Store().KeyName(key); i < len(n.Attrs) && string(stored) != n.Attrs[i].Name {
				e.stored[attrOf{n, n.Attrs[i].Name}] = string(stored)
			}
			i++
		}
	}
}
