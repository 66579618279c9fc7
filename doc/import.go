package doc

import (
	"io"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// Import makes a document of an XML file. Its [Doc.State] is the genesis: the
// same bytes wherever that file is imported in that profile. A fault in the
// file is reported as an [*errcode.XMLError], with line and column.
func Import(r io.Reader, opts ...Option) (*Doc, error) {
	return genesis(opts, func(sink xmlread.Sink) error { return xmlread.Read(r, sink) })
}

// FromEtree is [Import] for a parsed or hand-built tree.
func FromEtree(xml *etree.Document, opts ...Option) (*Doc, error) {
	return genesis(opts, func(sink xmlread.Sink) error { return xmlread.Walk(xml, sink) })
}

func genesis(opts []Option, read func(xmlread.Sink) error) (*Doc, error) {
	d := New(opts...)
	d.store.BeginGenesis()
	b := d.tree.Build(d.tree.Top(), 0)
	if err := read(b.Add); err != nil {
		return nil, err
	}
	if d.tree.IsMain() {
		d.writeProfile()
	}
	if err := b.Finish(); err != nil {
		return nil, err
	}
	d.store.End()
	return d, nil
}

// writeProfile records the profile of a document that this replica is creating.
func (d *Doc) writeProfile() {
	if d.options.profile == Linked {
		d.tree.SetLinked()
	}
}
