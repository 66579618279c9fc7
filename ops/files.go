package ops

import (
	"io"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmlpatch"
)

// Diff writes the XML Patch (RFC 5261) that turns one XML file into another.
// The format has no move, so a node that moved is removed and added.
func Diff(w io.Writer, old, updated io.Reader) error {
	in, err := read(input{old, "old file", xmlfile.Parse}, input{updated, "new file", xmlfile.Parse})
	if err != nil {
		return err
	}
	patch, err := xmlpatch.Diff(in[0], in[1])
	if err != nil {
		return err
	}
	return xmlfile.Write(w, patch)
}

// Patch writes an XML file with an XML Patch applied, in the file's encoding
// and with its line ends. If any operation fails it writes nothing.
func Patch(w io.Writer, file, patch io.Reader) error {
	var format xmlfile.Format
	in, err := read(input{file, "file", format.Parse}, input{patch, "patch", xmlpatch.Parse})
	if err != nil {
		return err
	}
	if err := xmlpatch.Apply(in[0], in[1]); err != nil {
		return err
	}
	return format.Write(w, in[0])
}
