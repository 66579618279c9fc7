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

// IsXMLText tells an XmlText, whose attributes programs use, from a Y.Text.
func (t *Tree) IsXMLText(b yrs.Branch) bool {
	return !t.IsInline(b) && t.store.Type(b) == yrs.TypeXMLText
}

// Tally returns a function that counts the bytes of content that the open transaction has written since this call.
func (t *Tree) Tally() func() int {
	from := t.store.NextID()
	return func() (size int) {
		for r := range t.store.Items(yrs.Span{Client: from.Client, Start: from.Clock, End: t.store.NextID().Clock}) {
			size += len(t.store.Content(r))
		}
		return size
	}
}
