package filesync

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmllike"
	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// publish writes the document to the file, unless the file shows it already.
func (f *File) publish() error {
	if !f.recheck && f.doc.Snapshot() == f.checked {
		return nil
	}
	var (
		snapshot doc.Snapshot
		version  record
		current  *xmlfile.Node
		exported strings.Builder
	)
	err := f.doc.View(func(v *tree.View) error {
		snapshot, version, current = v.Snapshot(), capture(v), contentOf(v)
		return xmlwrite.Write(&exported, xmltree.Of(v))
	})
	if err != nil {
		return err
	}
	if err := f.remember(current, version); err != nil {
		return err
	}
	content := current.Clone()
	xmlfile.JoinTexts(content)
	if f.shown == nil || !xmlfile.Equal(f.shown, content, xmlfile.SameContent) {
		data, err := f.render(exported.String(), version)
		if err != nil {
			return err
		}
		written, err := f.disk.replace(f.known, data)
		if !written {
			return err
		}
		f.known, f.model, f.shown = data, data, content
	}
	f.checked, f.recheck = snapshot, false
	return nil
}

// remember records what others have done up to a version, before any editor can see that.
func (f *File) remember(current *xmlfile.Node, version record) error {
	f.others.observe(current, f.matcher())
	version.Others = &f.others.memory
	return f.versions.store(lastSeen, version)
}

// render returns the file for an export: with a new marker at its start, and in the author's layout.
func (f *File) render(exported string, version record) ([]byte, error) {
	top, err := xmlfile.Parse(exported)
	if err != nil {
		return nil, err
	}
	marker, err := f.versions.add(version)
	if err != nil {
		return nil, err
	}
	for n := range top.Children() {
		if isMarker(n) {
			n.Remove()
		}
	}
	top.InsertAfter(top.Child(tree.KindDecl), &xmlfile.Node{Kind: tree.KindPI, Name: markerTarget, Text: marker})
	var model xmllike.Model
	model.Tree, err = model.Format.Parse(string(f.model))
	if err != nil { // there has been no file
		var b bytes.Buffer
		err := xmlfile.Write(&b, top)
		if err == nil && strings.EqualFold(filepath.Ext(f.disk.path), ".svgz") {
			return xmlbytes.Compress(b.Bytes())
		}
		return b.Bytes(), err
	}
	if f.doctype != "" {
		if data, ok := withDoctype(top.Clone(), model); ok {
			return data, nil
		}
		if err := f.keep(f.model, "has a DOCTYPE that does not suit the session's content"); err != nil {
			return nil, err
		}
		f.doctype = ""
	}
	return model.Bytes(top)
}

// withDoctype writes a document with the model's DOCTYPE, if that leaves its meaning as it is.
func withDoctype(top *xmlfile.Node, model xmllike.Model) (data []byte, ok bool) {
	own := model.Tree.Child(tree.KindDoctype)
	if own == nil {
		return nil, false
	}
	after := top.Child(tree.KindElement).Prev
	if session := top.Child(tree.KindDoctype); session != nil {
		after = session.Prev
		session.Remove()
	}
	top.InsertAfter(after, own.Shell())
	data, err := model.Bytes(top)
	if err != nil {
		return nil, false
	}
	written, err := xmlfile.Read(bytes.NewReader(data))
	return data, err == nil && xmlfile.Equal(written.Child(tree.KindElement), top.Child(tree.KindElement), xmlfile.SameContent)
}
