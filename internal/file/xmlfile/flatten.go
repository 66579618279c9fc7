package xmlfile

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

const ownSpace = "{" + xmlname.XTXP + "}"

// isAddition reports whether a node is one that export adds to show what XML has no place for.
func isAddition(n *Node) bool {
	if n.Kind == tree.KindComment {
		return strings.HasPrefix(n.Text, "xtxp:runs [")
	}
	return n.Kind == tree.KindElement && (n.Name == ownSpace+"embed" || n.Attr(ownSpace+"mark") != nil ||
		n.Name == ownSpace+"fragment" && n.Parent.Kind == tree.KindTop)
}

func additions(top *Node) []*Node {
	var found []*Node
	for n := range top.All() {
		if isAddition(n) {
			found = append(found, n)
		}
	}
	return found
}

// Flatten takes out of a file what a replica's export adds: the element around
// several top-level nodes, those for marks and embeds, and the cuts in CDATA
// sections. The file can then be compared with shown, the replica's [Shown]
// tree. If the replica was imported from such a file, they are its own nodes,
// and stay.
func Flatten(top, shown *Node) {
	joinSections(top, shown)
	found := additions(top)
	if len(found) == 0 || len(additions(shown)) > 0 {
		return
	}
	for _, n := range found {
		for _, c := range slices.Backward(slices.Collect(n.Children())) {
			c.Remove()
			n.Parent.InsertAfter(n, c)
		}
		n.Remove()
	}
	JoinTexts(top)
}

// JoinTexts makes one node of each run of text nodes in a tree.
func JoinTexts(top *Node) {
	for n := range top.All() {
		if n.Kind != tree.KindText {
			continue
		}
		end := n.Next
		for end.Is(tree.KindText) {
			end = end.Next
		}
		n.absorb(end)
	}
}
