package xmlfile

import (
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// A Format is how a file's text is stored: its encoding, byte order mark, usual
// line end and compression. The zero Format is UTF-8 with LF line ends.
type Format struct{ stored xmlbytes.Format }

// MergeFormats returns base with the changes of both sides, aspect by aspect.
// Where both changed one aspect, it has ours.
func MergeFormats(base, ours, theirs Format) Format {
	return Format{xmlbytes.Merge(base.stored, ours.stored, theirs.stored)}
}

// Parse is [Parse], and also sets f to the file's format.
func (f *Format) Parse(raw string) (*Node, error) { return f.parse(raw, true) }

// Read is [Read], and also sets f to the file's format.
func (f *Format) Read(r io.Reader) (*Node, error) {
	raw, err := xmlread.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return f.parse(raw, false)
}

// Write is [Write] in the format. A tree that [Format.Parse] gave is written as
// the bytes that it came from.
//
// A character that the encoding lacks becomes a reference. Where XML allows
// none, or if nothing would tell a reader the encoding, the result is UTF-8.
func (f Format) Write(w io.Writer, top *Node) error {
	data, err := f.Bytes(top)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

// Bytes returns what [Format.Write] writes.
func (f Format) Bytes(top *Node) ([]byte, error) {
	stored := f.stored
	if stored.NeedsDeclaration() && top.Child(tree.KindDecl) == nil {
		stored = stored.InUTF8()
	}
	data, err := store(top, stored)
	if errors.Is(err, xmlbytes.ErrLacking) {
		return store(top, stored.InUTF8())
	}
	return data, err
}

// encodingField finds the name of the encoding in an XML declaration, or else
// where it belongs. Line ends with notes may stand between the fields.
var encodingField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^"']*["'][^"']*["']()(?:[^"']*encoding[^"']*["']([^"']*))?`)
})

// declare returns an XML declaration that is true of a file in a format.
func declare(declaration string, f xmlbytes.Format) string {
	at := encodingField().FindStringSubmatchIndex(declaration)
	switch {
	case at == nil:
	case at[4] >= 0:
		return declaration[:at[4]] + f.Declare(declaration[at[4]:at[5]]) + declaration[at[5]:]
	case f.Declare("") != "":
		return declaration[:at[2]] + ` encoding="` + f.Declare("") + `"` + declaration[at[2]:]
	}
	return declaration
}
