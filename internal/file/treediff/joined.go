package treediff

import (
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
			texts, own, pieces = texts+1, own || kid.mate == n, append(pieces, kid.nodes()...)
		}
	}
	if texts < 2 || !own || end != next {
		return nil
	}
	return pieces
}
