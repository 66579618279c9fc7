package treeedit

import (
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/file/prose"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Text that stands directly in an element, as Yjs 14 writes it, is no node that could be paired,
// placed or removed: it joins and parts as the children in it come and go. So all of it between two
// children that stay is edited as one text, and the other children are then put into that.

func isInline(old *xmlfile.Node) bool { return old.Is(tree.KindText) && old.ID.Client > yrs.MaxClient }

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

func (e *editor) branch(n *xmlfile.Node) yrs.Branch {
	t := xmltree.Of(e.tx.View)
	if n.Kind == tree.KindTop {
		return t.Top()
	}
	return t.FindID(yrs.ID(e.idOf(n)))
}

// takesInline reports whether the new text of a node that is in the replica will be inline.
func (e *editor) takesInline(n *xmlfile.Node) bool {
	t := xmltree.Of(e.tx.View)
	if n.Kind != tree.KindElement {
		return n.Kind == tree.KindTop && t.Mixed(t.Top())
	}
	b := e.branch(n)
	return t.Mixed(b) || t.WritesInline(b)
}

// fill makes what lies between two children that stay look like the nodes between them in
// the wanted tree. Either may be nil, for an end of parent. Children that are to leave are left.
func (e *editor) fill(parent, from, to *xmlfile.Node) error {
	t, list := xmltree.Of(e.tx.View), e.branch(parent)
	first, left := parent.First, yrs.Ref(0)
	if from != nil {
		first, left = from.Next, t.ShownAt(e.branch(from))
	}
	var wanted strings.Builder
	for n := first; n != to; n = n.Next {
		if e.isLoose(n) {
			wanted.WriteString(n.Text)
		}
	}
	if err := e.rewrite(parent, left, to, wanted.String()); err != nil {
		return err
	}
	for n := first; n != to; n = n.Next {
		if e.isLoose(n) {
			left = pastText(t.Store(), list, left, units(n.Text))
			e.loose = append(e.loose, n)
			continue
		}
		if n.Kind == tree.KindDecl {
			if old := e.m.Old[n]; old != nil {
				n.ID, left = old.ID, t.ShownAt(e.branch(old))
			}
			continue
		}
		b, err := e.put(n, list, left)
		if err != nil {
			return err
		}
		n.ID, n.HasID, left = tree.ID(t.Handle(b).ID()), true, t.ShownAt(b)
	}
	return nil
}

func (e *editor) isLoose(n *xmlfile.Node) bool { return n.Kind == tree.KindText && e.m.Old[n] == nil }

// rewrite edits the inline texts of parent from the item left up to a child, or to the end, until they add up to wanted.
func (e *editor) rewrite(parent *xmlfile.Node, left yrs.Ref, to *xmlfile.Node, wanted string) error {
	t, list := xmltree.Of(e.tx.View), e.branch(parent)
	s, end := t.Store(), yrs.Branch(0)
	if to != nil {
		end = e.branch(to)
	}
	var texts []tree.Node
	var shown []string
	for b := t.NodeAt(shownAfter(s, list, left)); b != end; b = t.NextSibling(b) {
		if t.IsInline(b) {
			texts = append(texts, tree.Node(t.Handle(b)))
			shown = append(shown, xmlfile.ShownText(e.current, string(t.AppendText(nil, b, ""))))
		}
	}
	if parent.Kind == tree.KindTop && wanted == "" && e.current.Child(tree.KindText) == nil {
		return nil // it is space around the root element, which no file shows
	}
	if texts == nil && wanted != "" {
		offset := uint32(0)
		if left != 0 {
			offset = s.Rank(left) + 1
		}
		s.InsertText(list, offset, wanted)
		return s.Err()
	}
	for i, part := range prose.Deal(shown, wanted) {
		if part == shown[i] {
			continue
		}
		if err := e.text(texts[i], shown[i], part); err != nil {
			return err
		}
	}
	return nil
}

// shownAfter returns the first shown item of a list that follows left, or zero.
func shownAfter(s *yrs.Store, list yrs.Branch, left yrs.Ref) yrs.Ref {
	if left == 0 {
		return s.NextShown(s.First(list))
	}
	return s.NextShown(s.Right(left))
}

// pastText returns the item that ends n units of text after left. Children and embeds do not count.
func pastText(s *yrs.Store, list yrs.Branch, left yrs.Ref, n int) yrs.Ref {
	for n > 0 {
		left = shownAfter(s, list, left)
		if s.Kind(left) != yrs.KindString {
			continue
		}
		if n < int(s.Len(left)) {
			s.Gap(list, s.Rank(left)+uint32(n))
		}
		n -= int(s.Len(left))
	}
	return left
}

// put is [editor.place] for a place that no index names, since it may be inside a text.
func (e *editor) put(n *xmlfile.Node, list yrs.Branch, left yrs.Ref) (yrs.Branch, error) {
	t := xmltree.Of(e.tx.View)
	if e.m.Old[n] != nil {
		moved, err := e.move(e.handle(n), func() (tree.Node, error) {
			b, err := t.Move(e.branch(n), list, left)
			return tree.Node(t.Handle(b)), err
		})
		return t.Find(xmltree.Handle(moved)), err
	}
	if n.Kind == tree.KindDoctype || list == t.Main() && n.Kind == tree.KindElement && t.Root() != 0 {
		return 0, errcode.TopLevel.Errorf("a node of kind %v cannot be added beside the root element", n.Kind)
	}
	b := t.Build(list, left)
	if err := xmlread.ReadFragment(xmlfile.Fragment(n.Shell()), xmlread.Context{}, b.Add); err != nil {
		return 0, err
	}
	return t.NodeAt(b.First), b.Finish()
}

// nameInline gives each wanted text that is inline its ID, which depends on what has come to stand before it.
func (e *editor) nameInline() {
	t := xmltree.Of(e.tx.View)
	for _, n := range e.loose {
		switch {
		case n.Prev == nil:
			n.ID = tree.ID(t.InlineHandle(e.branch(n.Parent), 0).ID())
		case e.isLoose(n.Prev):
			n.ID = n.Prev.ID
		default:
			n.ID = tree.ID(t.InlineHandle(e.branch(n.Parent), t.ShownAt(e.branch(n.Prev))).ID())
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
