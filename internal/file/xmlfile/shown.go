package xmlfile

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// Shown is [FromView] with each name and value as it reads in the export, which
// repairs what XML cannot hold. A file differs from this tree only where
// someone has edited it. Attributes are in the order of [tree.View.Attrs].
func Shown(v *tree.View) *Node {
	top := FromView(v)
	if !mayBeRepaired(top) {
		return top
	}
	var text strings.Builder
	_ = xmlwrite.Write(&text, xmltree.Of(v)) // a Builder never fails
	exported, err := Parse(text.String())
	if err != nil {
		return top // it is past the reader's limits, so no file can have come from it
	}
	joinSections(exported, top)
	next, v11 := exported, is11(top)
	for n := range top.All() {
		switch n.Kind {
		case tree.KindTop, tree.KindDecl:
		case tree.KindText:
			n.Text = xmlwrite.RepairChars(n.Text, v11)
		default:
			next = counterpart(n, next, exported)
			n.takeSpelling(next)
		}
	}
	for n := range top.Children() {
		if n.Blank() && !isAddition(exported.Child(tree.KindElement)) {
			n.Remove()
		}
	}
	return top
}

// mayBeRepaired reports false if the export is sure to read back as the tree.
func mayBeRepaired(top *Node) bool {
	seen := map[string]bool{}
	oddName := func(name string) bool {
		if seen[name] {
			return false
		}
		seen[name] = true
		uri, local := xmlname.Split(name)
		return !xmlname.IsNCName(local) || local == "xmlns" || uri == xmlname.XMLNS || xmlname.IndexInvalid(uri) >= 0
	}
	for n := range top.All() {
		odd := false
		switch n.Kind {
		case tree.KindTop, tree.KindDecl:
		case tree.KindElement:
			odd = oddName(n.Name)
		case tree.KindText:
			odd = n.Parent == top || xmlname.IndexInvalid(n.Text) >= 0
		default:
			odd = true
		}
		for i := 0; i < len(n.Attrs) && !odd; i++ {
			odd = oddName(n.Attrs[i].Name) || xmlname.IndexInvalid(n.Attrs[i].Value) >= 0
		}
		if odd {
			return true
		}
	}
	return false
}

func is11(top *Node) bool {
	decl := top.Child(tree.KindDecl)
	return decl != nil && (&prolog{declaration: decl.Text}).is11()
}

// ShownText returns a stored text as it reads in a [Shown] tree.
func ShownText(top *Node, stored string) string {
	return xmlwrite.RepairChars(stored, xmlname.IndexInvalid(stored) >= 0 && is11(top))
}

// counterpart returns the node that shows n in an export: the first after prev
// that is neither text nor something that the export adds.
func counterpart(n, prev, exported *Node) *Node {
	for c := prev; c != nil; {
		c = c.Following(exported)
		if c != nil && c.Kind != tree.KindText && c.Kind != tree.KindDecl && (!isAddition(c) || isAddition(n) && c.Name == n.Name) {
			return c
		}
	}
	return nil
}

// takeSpelling gives n the names and values of its counterpart.
func (n *Node) takeSpelling(from *Node) {
	if from == nil || (from.Kind == tree.KindElement) != (n.Kind == tree.KindElement) {
		return
	}
	n.Kind, n.Name, n.Text = from.Kind, from.Name, from.Text
	i := 0
	for _, a := range from.Attrs {
		if !a.IsDeclaration() && i < len(n.Attrs) {
			n.Attrs[i].Name, n.Attrs[i].Value = a.Name, a.Value
			i++
		}
	}
}

// joinSections undoes in a file the cuts that export makes in the CDATA sections
// of stored: inside "]]>" and around a character that needs a reference.
func joinSections(file, stored *Node) {
	const cut = "\x00"
	v11 := is11(stored)
	cutAt := func(r rune) rune {
		if r == '\r' || v11 && xmlname.NeedsReference(r) {
			return rune(cut[0])
		}
		return r
	}
	firsts, lasts := map[string]bool{}, map[string]bool{}
	for n := range stored.All() {
		if n.Kind != tree.KindCDATA {
			continue
		}
		parts := strings.Split(strings.ReplaceAll(strings.Map(cutAt, xmlwrite.RepairChars(n.Text, v11)), "]]>", "]]"+cut+">"), cut)
		for i := range len(parts) - 1 {
			firsts[parts[i]], lasts[parts[i+1]] = true, true
		}
	}
	if len(firsts) == 0 {
		return
	}
	// after returns the section that continues n, and the text between the two.
	after := func(n *Node) (next, between *Node) {
		next = n.Next
		if next.Is(tree.KindText) && strings.Map(cutAt, next.Text) == cut {
			next, between = next.Next, next
		}
		continues := next.Is(tree.KindCDATA) && (between != nil || strings.HasSuffix(n.Text, "]]") && strings.HasPrefix(next.Text, ">"))
		if !continues || !firsts[n.Text] && !lasts[next.Text] {
			return nil, nil
		}
		return next, between
	}
	for n := range file.All() {
		if n.Kind != tree.KindCDATA {
			continue
		}
		last := n
		for next, _ := after(n); next != nil; next, _ = after(last) {
			last = next
		}
		n.absorb(last.Next)
	}
}

// absorb gives n the text of its siblings up to end, and removes those.
func (n *Node) absorb(end *Node) {
	if n.Next == end {
		return
	}
	texts := []string{n.Text}
	for n.Next != end {
		texts = append(texts, n.Next.Text)
		n.Next.Remove()
	}
	n.Text, n.Source = strings.Join(texts, ""), Source{}
}
