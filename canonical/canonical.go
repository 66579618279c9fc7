// Package canonical writes canonical form v0: the one serialisation of a
// document that every implementation agrees on, and whose SHA-256 is its hash.
//
// Canonical form is for comparing documents. It is not always well-formed
// XML; to hand a document to another program, use Doc.Export in package doc.
package canonical

import (
	"bytes"
	"io"

	"github.com/xtxp/xtxp/internal/xml/xmlcanon"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Write streams the canonical form of a document to w.
func Write(w io.Writer, v *tree.View) error {
	t, err := xmltree.Borrow(v)
	if err != nil {
		return err
	}
	return xmlcanon.Write(w, t)
}

// Bytes returns the canonical form of a document.
func Bytes(v *tree.View) []byte {
	var buf bytes.Buffer
	_ = xmlcanon.Write(&buf, xmltree.Of(v)) // a Buffer never fails
	return buf.Bytes()
}

// Hash returns the SHA-256 of a document's canonical form, in lowercase hex.
func Hash(v *tree.View) string { return v.Hash() }
