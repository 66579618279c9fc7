package xmlfile

import (
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// Readable returns text or a value for people to read. [Parse] keeps a reference
// to an entity outside the file as [xmlread.Unread] and the reference, which
// tells it from text that only looks like one.
func Readable(s string) string { return strings.ReplaceAll(s, xmlread.Unread, "") }

// FirstUnread returns a tree's first reference to an entity outside its file, or "".
func (n *Node) FirstUnread() string {
	in := func(s string) string {
		_, after, _ := strings.Cut(s, xmlread.Unread)
		ref, _ := xmlread.CutReference(after)
		return ref
	}
	for c := range n.All() {
		ref := in(c.Text)
		for i := 0; i < len(c.Attrs) && ref == ""; i++ {
			ref = in(c.Attrs[i].Value)
		}
		if ref != "" {
			return ref
		}
	}
	return ""
}
