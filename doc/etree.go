package doc

import (
	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
)

// Etree returns what [Doc.Export] writes as a new tree, for etree's path
// queries or any code that takes one. Changing it does not change the document.
func (d *Doc) Etree() (xml *etree.Document, err error) {
	err = d.viewXML(func() error {
		xml = xmlwrite.Etree(d.tree)
		return nil
	})
	return xml, err
}
