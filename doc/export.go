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
func (d *Doc) Export(w io.Writer) error {
	return d.View(func(*tree.View) error { return xmlwrite.Write(w, d.tree) })
}
