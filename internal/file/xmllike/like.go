// Package xmllike writes a document in the bytes of a file, as far as the two agree.
package xmllike

import (
	"bytes"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/tree"
)

// A Model is a parsed file whose layout is to be followed.
type Model struct {
	Tree   *xmlfile.Node
	Format xmlfile.Format
}

// Bytes returns a document with the layout of the model, and changes neither.
// The bytes always read back as the document: if the model's encoding cannot
// hold it they are UTF-8, and if its layout cannot they have the document's own.
func (m Model) Bytes(document *xmlfile.Node) ([]byte, error) {
	styled := restyle(document.Clone(), m.Tree)
	var out bytes.Buffer
	for _, format := range [...]xmlfile.Format{m.Format, m.Format.InUTF8()} {
		err := format.Write(&out, styled)
		if err == nil && readsAs(out.String(), document) {
			return out.Bytes(), nil
		}
		out.Reset()
	}
	err := xmlfile.Write(&out, document)
	return out.Bytes(), err
}

// readsAs reports whether a file has a document's content, of which the XML declaration is no part.
func readsAs(file string, document *xmlfile.Node) bool {
	top, err := xmlfile.Read(strings.NewReader(file))
	if err != nil {
		return false
	}
	if _, err := xmlbytes.Decode(file); err != nil { // it is stricter about the declared encoding
		return false
	}
	a, b := afterDecl(top), afterDecl(document)
	for a != nil && b != nil && xmlfile.Equal(a, b, xmlfile.SameContent) {
		a, b = a.Next, b.Next
	}
	return a == nil && b == nil
}

func afterDecl(top *xmlfile.Node) *xmlfile.Node {
	if top.First.Is(tree.KindDecl) {
		return top.First.Next
	}
	return top.First
}
