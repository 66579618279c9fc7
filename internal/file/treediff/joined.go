package treediff

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// nodes returns the adjacent text nodes that it stands for, or its one node.
func (it *item) nodes() (list []*xmlfile.Node) {
	for n := it.node; len(list) < int(it.run); n = n.Next {
		list = append(list, n)
	}
	return list
}

// joined returns the old text nodes that have become the one text n, because
// what stood between them has gone. It returns nil unless there are several.
func joined(n *item) (pieces []*xmlfile.Node) {
	if !n.node.Is(tree.KindText) || n.parent.mate == nil {
		return nil
	}
	old, start := n.parent.mate, 0
	if n.index > 0 {
		before := n.parent.kids[n.index-1].mate
		if before == nil || before.parent != old {
			return nil
		}
		start = before.index + 1
	}
	var next, end *item
	if n.index+1 < len(n.parent.kids) {
		next = n.parent.kids[n.index+1]
	}
	texts, own := 0, n.mate == nil
	for _, kid := range old.kids[start:] {
		if kid.mate != nil && kid.mate != n && kid.mate.parent == n.parent {
			end = kid.mate
			break
		}
		if kid.node.Is(tree.KindText) {
			texts++
			own = own || kid.mate == n
			pieces = append(pieces, kid.nodes()...)
		}
	}
	if texts < 2 || !own || end != next {
		return nil
	}
	return pieces
}

// addSpace pairs two nodes if they are white space. old may be the last of several.
func (m *Matching) addSpace(old, n *xmlfile.Node) {
	if !old.Blank() || !n.Blank() || n.Prev.Is(tree.KindText) {
		return
	}
	if !old.Prev.Is(tree.KindText) {
		m.Add(old, n)
		return
	}
	var pieces []*xmlfile.Node
	for ; old.Is(tree.KindText); old = old.Prev {
		pieces = append(pieces, old)
	}
	slices.Reverse(pieces)
	if xmlfile.IsBlank(xmlfile.JoinText(pieces)) {
		m.split(pieces, n)
	}
}

// split cuts up a text node, and pairs each part with the old piece that it comes from.
func (m *Matching) split(pieces []*xmlfile.Node, n *xmlfile.Node) {
	hunks := Characters(xmlfile.JoinText(pieces), n.Text)
	prev, end, shift, from := n, 0, 0, 0
	for _, piece := range pieces {
		end += len(piece.Text)
		for len(hunks) > 0 && hunks[0].End <= end {
			shift += len(hunks[0].Text) - (hunks[0].End - hunks[0].Start)
			hunks = hunks[1:]
		}
		to := end + shift
		if len(hunks) > 0 && hunks[0].Start < end {
			to = hunks[0].Start + shift
		}
		if to > from {
			cut := &xmlfile.Node{Kind: tree.KindText, Text: n.Text[from:to]}
			prev.Parent.InsertAfter(prev, cut)
			m.Add(piece, cut)
			prev, from = cut, to
		}
	}
	n.Remove()
}
