package doc

import (
	"io"

	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// Export streams the document to w as XML in UTF-8, with the author's prefixes
// and attribute order. Other calls wait meanwhile.
//
// The XML is always well-formed and reads back as the same tree. Where edits
// made something that XML cannot hold, such as "--" in a comment, the output is
// repaired so that it never becomes markup. Unless the document has exactly one
// top-level element, an element xtxp:fragment is put around its nodes.
//
// A mark of rich text becomes an element of its name, with its value as JSON in
// the attribute xtxp:mark, and an embed an element xtxp:embed.
//
// A document that has other roots and no XML fails as in [Load].
func (d *Doc) Export(w io.Writer) error {
	return d.viewXML(func() error { return xmlwrite.Write(w, d.tree) })
}

// viewXML runs fn in a view, unless the document holds something, but no XML under its root fragment.
func (d *Doc) viewXML(fn func() error) error {
	return d.View(func(v *tree.View) error {
		if err := d.tree.CheckTop(); err != nil && len(v.Roots()) > 0 {
			return err
		}
		return fn()
	})
}
