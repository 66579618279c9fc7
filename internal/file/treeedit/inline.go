package treeedit

import (
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/prose"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Text that stands directly in an element, as Yjs 14 writes it, is no node that could be paired,
// placed or removed: it joins and parts as the children in it come and go. So all of it between two
// children that stay is edited as one text, and the other children are then put into that.

func isInline(old *xmlfile.Node) bool {
	return old.Is(tree.KindText) && xmltree.IsInlineID(old.ID.Client)
}

// pairText pairs running text, apart from what is inline.
func (e *editor) pairText(want *xmlfile.Node) {
	var inline []*xmlfile.Node
	others := false
	for old := range e.current.All() {
		if isInline(old) {
			inline = append(inline, old)
		} else if old.Kind == tree.KindText {
			others = true
		}
	}
	if others {
		prose.Pair(want, e.m, !e.plain)
	}
	for _, old := range inline {
		if n := e.m.New[old]; n != nil {
			e.m.Unpair(n)
		}
	}
}

// takesInline reports whether the new text of a node that is in the replica will be inline.
func (e *editor) takesInline(n *xmlfile.Node) bool {
	t := xmltree.Of(e.tx.View)
	if n.Kind != tree.KindElement {
		return n.Kind == tree.KindTop && t.Mixed(t.Top())
	}
	b := t.Find(e.handleOrZero(n))
	return t.Mixed(b) || t.WritesInline(b)
}

func (e *editor) handleOrZero(n *xmlfile.Node) xmltree.Handle {
	if n == nil {
		return xmltree.Handle{}
	}
	return xmltree.Handle(e.handle(n))
}

func (e *editor) seam(parent, after *xmlfile.Node) *xmltree.Seam {
	return xmltree.Of(e.tx.View).Seam(e.handleOrZero(parent), e.handleOrZero(after))
}

func (e *editor) isLoose(n *xmlfile.Node) bool { return n.Kind == tree.KindText && e.m.Old[n] == nil }

// fill makes what lies between two children that stay look like the nodes between them in
// the wanted tree. Either may be nil, for an end of parent. Children that are to leave are left.
func (e *editor) fill(parent, from, to *xmlfile.Node) error {
	first, seam := parent.First, e.seam(parent, from)
	if from != nil {
		first = from.Next
	}
	var wanted strings.Builder
	for n := first; n != to; n = n.Next {
		if e.isLoose(n) {
			wanted.WriteString(n.Text)
		}
	}
	var err error
	// Space around the root element is in no file.
	if parent.Kind != tree.KindTop || wanted.Len() > 0 || e.current.Child(tree.KindText) != nil {
		err = e.rewrite(seam, to, wanted.String())
	}
	for n := first; n != to && err == nil; n = n.Next {
		switch {
		case e.isLoose(n):
			seam.Pass(units(n.Text))
			e.loose = append(e.loose, n)
		case n.Kind != tree.KindDecl:
			err = e.put(n, seam)
		case e.m.Old[n] != nil:
			seam = e.seam(parent, e.m.Old[n])
		}
	}
	return err
}

// rewrite edits the inline texts from a seam up to a child, or to the end, until they add up to wanted.
func (e *editor) rewrite(seam *xmltree.Seam, to *xmlfile.Node, wanted string) error {
	texts := seam.Texts(e.handleOrZero(to))
	if texts == nil && wanted != "" {
		return seam.InsertText(wanted)
	}
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = xmlfile.ShownText(e.current, xmlfile.TextOf(e.tx.View, tree.Node(text), ""))
	}
	for i, part := range prose.Deal(shown, wanted) {
		if part == shown[i] {
			continue
		}
		if err := e.text(tree.Node(texts[i]), shown[i], part); err != nil {
			return err
		}
	}
	return nil
}

// put is [editor.place] at a seam.
func (e *editor) put(n *xmlfile.Node, seam *xmltree.Seam) (err error) {
	node := func(h xmltree.Handle, err error) (tree.Node, error) { return tree.Node(h), err }
	t := xmltree.Of(e.tx.View)
	var h tree.Node
	switch {
	case e.m.Old[n] != nil:
		h, err = e.move(e.handle(n), func() (tree.Node, error) { return node(seam.Move(e.handleOrZero(n))) })
	case n.Kind == tree.KindDoctype, n.Kind == tree.KindElement && n.Parent.Kind == tree.KindTop && t.IsMain() && t.Root() != 0:
		err = errcode.TopLevel.Errorf("a node of kind %v cannot be added beside the root element", n.Kind)
	default:
		h, err = node(seam.InsertXML(xmlfile.Fragment(n.Shell())))
	}
	n.ID, n.HasID = h.ID(), true
	return err
}

// nameInline gives each wanted text that is inline its ID, which depends on what has come to stand before it.
func (e *editor) nameInline() {
	for _, n := range e.loose {
		if n.Prev != nil && e.isLoose(n.Prev) {
			n.ID = n.Prev.ID
		} else {
			n.ID = tree.Node(e.seam(n.Parent, n.Prev).Text()).ID()
		}
		n.HasID = true
	}
}

// JoinInline joins the adjacent texts of a tree that are one inline text in the replica.
func JoinInline(top *xmlfile.Node) {
	for n := range top.All() {
		for isInline(n) && isInline(n.Next) && n.Next.ID == n.ID {
			n.Text, n.Source = n.Text+n.Next.Text, xmlfile.Source{}
			n.Next.Remove()
		}
	}
}
