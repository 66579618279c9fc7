package doc

import (
	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// Etree returns what [Doc.Export] writes as a new tree, for etree's path
// queries or any code that takes one. Changing it does not change the document.
func (d *Doc) Etree() (xml *etree.Document, err error) {
	err = d.View(func(*tree.View) error {
		xml = xmlwrite.Etree(d.tree)
		return nil
	})
	return xml, err
}
