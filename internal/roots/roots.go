// Package roots tells the command line and the host what a document's roots can be shown as.
package roots

import (
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// listed is how many roots an error names.
const listed = 20

// JSON returns the named root as Yjs's toJSON gives it, or for nil an object of all roots, and a line end.
func JSON(d *doc.Doc, name *string) (text []byte, err error) {
	err = d.View(func(v *tree.View) error {
		var root tree.Handle
		if name != nil {
			if all := v.Roots(); !slices.Contains(all, *name) {
				return errcode.NoRoot.Errorf("the document has no root %.80q; its %d roots are %.80q", *name, len(all), all[:min(len(all), listed)])
			}
			root = tree.Node(xmltree.Of(v).RootHandle(*name))
		}
		text, err = v.JSON(root)
		return err
	})
	return append(text, '\n'), err
}

// CheckXML fails if d holds something, but no XML under its root fragment. The error says what it holds.
func CheckXML(d *doc.Doc) error {
	return d.View(func(v *tree.View) error {
		if len(v.Roots()) == 0 {
			return nil
		}
		return xmltree.Of(v).CheckTop()
	})
}

// OnlyData reports whether d has roots, and none of them is XML.
func OnlyData(d *doc.Doc) (only bool) {
	_ = d.View(func(v *tree.View) error { // a document that cannot be read has no roots
		only = len(v.Roots()) > 0 && !slices.ContainsFunc(v.Roots(), func(name string) bool {
			root := tree.Node(xmltree.Of(v).RootHandle(name))
			_, isXML := v.Typed(root).(tree.Element)
			_, notText := v.TextAt(root) // Lexical's root is one
			return isXML && (notText != nil || root.Kind() == tree.KindTop)
		})
		return nil
	})
	return only
}
