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

// Flatten takes out of a file what the export of v adds: the element around
// several top-level nodes, and those for marks and embeds. The file can then
// be compared with [FromView]. If v was imported from such a file, they are
// its own nodes, and stay.
func Flatten(top *Node, v *tree.View) {
	found := additions(top)
	if len(found) == 0 || len(additions(FromView(v))) > 0 {
		return
	}
	for _, n := range found {
		for _, c := range slices.Backward(slices.Collect(n.Children())) {
			c.Remove()
			n.Parent.InsertAfter(n, c)
		}
		n.Remove()
	}
	for n := range top.All() {
		if n.Kind != tree.KindText || !n.Next.Is(tree.KindText) {
			continue
		}
		texts := []string{n.Text}
		for n.Next.Is(tree.KindText) {
			texts = append(texts, n.Next.Text)
			n.Next.Remove()
		}
		n.Text, n.Source = strings.Join(texts, ""), Source{}
	}
}
