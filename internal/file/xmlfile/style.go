package xmlfile

import "github.com/xtxp/xtxp/internal/xml/xmlbytes"

// Spacing returns the white space before an attribute, and what stands between
// its name and its value, with the quote. Both are "" if no file has shown it.
func (a *Attr) Spacing() (lead, opening string) {
	l := a.laidOut()
	return xmlbytes.WithoutNotes(l.lead), xmlbytes.WithoutNotes(l.opening)
}

// SetSpacing replaces a's layout with what [Attr.Spacing] returns.
func (a *Attr) SetSpacing(lead, opening string) {
	a.layout = &attrLayout{lead: lead, opening: opening}
}

// TagEnd returns what follows the last attribute of an element's start tag.
func (n *Node) TagEnd() string { return xmlbytes.WithoutNotes(n.Source.text) }

// SetTagEnd replaces an element's layout with what [Node.TagEnd] returns.
func (n *Node) SetTagEnd(end string) { n.Source = Source{text: end} }

// InUTF8 returns f with UTF-8 for its encoding.
func (f Format) InUTF8() Format { return Format{f.stored.InUTF8()} }
