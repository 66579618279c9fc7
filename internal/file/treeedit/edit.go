// Package treeedit edits a replica until it looks like a given tree.
package treeedit

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Apply edits tx's document, of which current is a [xmlfile.FromView], into
// want. Nodes that m pairs keep their identity where the profile allows, and
// every node of want is given its ID. The XML declaration stays as it is.
func Apply(tx *doc.Tx, current, want *xmlfile.Node, m *treediff.Matching) error {
	linked, err := xmltree.Of(tx.View).Linked()
	if err != nil {
		return err
	}
	e := editor{tx: tx, m: m, plain: !linked}
	if root := want.Child(tree.KindElement); root != nil {
		if old := m.Old[root]; old != nil && old.Name != root.Name {
			return errcode.TopLevel.Errorf("the root element cannot change from %s to %s", old.Name, root.Name)
		}
		uri, _ := xmlname.Split(root.Name)
		e.scope = append([]xmlname.Binding{{URI: uri}}, xmlname.Fixed[:]...)
	}
	// Parents are placed before their children, so no move makes a cycle.
	for n := range want.All() {
		if err := e.children(n); err != nil {
			return err
		}
	}
	// Removals come last, when what stays has been moved out.
	for old := range current.All() {
		if m.New[old] == nil && m.New[old.Parent] != nil && old.Kind != tree.KindDecl {
			if err := tx.Remove(e.handle(old)); err != nil {
				return err
			}
		}
	}
	return nil
}

type editor struct {
	tx    *doc.Tx
	m     *treediff.Matching
	plain bool
	scope []xmlname.Binding // what inserted XML need not declare
}

func (e *editor) handle(n *xmlfile.Node) tree.Node {
	if n.Kind == tree.KindTop {
		return e.tx.Top().Node
	}
	h, _ := e.tx.Lookup(n.ID)
	return h
}

// children puts each child of parent directly after the one before it, unless
// it stays where it is.
func (e *editor) children(parent *xmlfile.Node) error {
	reordered := e.m.Reordered(parent, nil)
	var prev *xmlfile.Node
	for n := range parent.Children() {
		old, stays := e.m.Old[n], e.m.Stays(n, reordered)
		if n.Kind == tree.KindDecl {
			if old != nil {
				prev = old
			}
			continue
		}
		if old != nil && !stays && (e.plain || parent.Kind == tree.KindTop) {
			// Such a move is a copy, so the new version is inserted at once.
			for c := range n.All() {
				e.m.Unpair(c)
			}
			old = nil
		}
		var err error
		if old != nil {
			n.ID, n.HasID = old.ID, true
			err = e.content(old, n)
		}
		if !stays && err == nil {
			err = e.place(n, prev, old != nil)
		}
		if err != nil {
			return err
		}
		prev = n
	}
	return nil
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
		h, err = e.tx.Move(e.handle(n), parent, index)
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
		if is == nil {
			err = e.tx.RemoveAttr(element, was.Name)
		} else if !is.IsDeclaration() {
			err = e.tx.SetAttr(element, is.Name, is.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// embed stands for an embed in rich text. It is not UTF-8, so no text has it.
const embed = "\xff"

// text edits a text node, or the text of a comment or the like. It steps over
// embeds, which no file shows and so no file can delete.
func (e *editor) text(h tree.Node, old, updated string) error {
	if h.Kind() != tree.KindText {
		h = e.tx.Child(h, 0)
	}
	t, _ := h.Text()
	rest := xmlfile.TextOf(e.tx.View, h, embed)
	done, offset := 0, 0 // bytes of old that are passed, and where that is in the replica
	// pass goes to a place in old, or as far as an embed before it.
	pass := func(to int) (units int) {
		for done < to && rest != "" && rest[0] != embed[0] {
			r, size := utf8.DecodeRuneInString(rest)
			rest = rest[size:]
			done += size
			units += utf16.RuneLen(r)
		}
		return units
	}
	stepOver := func() {
		for ; rest != "" && rest[0] == embed[0]; rest = rest[1:] {
			offset++
		}
	}
	for _, hunk := range treediff.Characters(old, updated) {
		for done < hunk.Start && rest != "" {
			stepOver()
			offset += pass(hunk.Start)
		}
		if err := e.tx.InsertText(t, offset, hunk.Text); err != nil {
			return err
		}
		for _, r := range hunk.Text {
			offset += utf16.RuneLen(r)
		}
		for done < hunk.End && rest != "" {
			stepOver()
			if err := e.tx.DeleteText(t, offset, pass(hunk.End)); err != nil {
				return err
			}
		}
	}
	return nil
}
