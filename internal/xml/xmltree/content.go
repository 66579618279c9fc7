package xmltree

import "github.com/xtxp/xtxp/internal/crdt/yrs"

// TextContent returns the texts and CDATA sections under an element or a fragment,
// or another node's own text, without embeds. It also counts the nodes that it has visited.
func (t *Tree) TextContent(root yrs.Branch) (text []byte, visited int) {
	if kind := t.Kind(root); kind != Element && (kind != Top || t.CheckShape(root, yrs.TypeXMLFragment) != nil) {
		return t.AppendText(nil, root, ""), 1
	}
	for b := t.FirstChild(root); b != 0; b = t.Next(b, root, t.Kind(b) == Element) {
		if t.Kind(b) == Text || t.Kind(b) == CDATA {
			text = t.AppendText(text, b, "")
		}
		visited++
	}
	return text, visited + 1
}
