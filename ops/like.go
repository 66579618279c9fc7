package ops

import (
	"bytes"
	"io"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmllike"
)

// ExportLike is [doc.Doc.Export] with the bytes of a file wherever the document
// agrees with it: encoding, line ends, attribute order, quotes, references and
// prefixes. New elements and attributes are laid out as their neighbours are.
//
// The content is always that of the export, whatever the file holds. If the file
// is not well-formed, ExportLike fails and writes nothing.
func ExportLike(w io.Writer, d *doc.Doc, file io.Reader) error {
	var exported bytes.Buffer
	if err := d.Export(&exported); err != nil {
		return err
	}
	var model xmllike.Model
	in, err := read(input{file, "file", model.Format.Parse}, input{&exported, "the export", xmlfile.Parse})
	if err != nil {
		return err
	}
	model.Tree = in[0]
	data, err := model.Bytes(in[1])
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}
