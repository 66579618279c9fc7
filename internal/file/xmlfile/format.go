package xmlfile

import (
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

const bom = "\uFEFF"

// A Format is how a file's text is stored. The zero Format is UTF-8 with LF line ends.
type Format struct {
	encoding encoding.Encoding // nil for UTF-8
	field    string            // how the XML declaration names it, if it does
	bom      bool
	crlf     bool // most lines end so
}

// declaredEncoding finds the encoding field of a document's XML declaration.
var declaredEncoding = regexp.MustCompile(`^<\?xml\s[^>]*?(` + otherEncoding.String() + `)`)

// Parse is [Parse], and also sets f to the file's format.
func (f *Format) Parse(raw string) (*Node, error) {
	top, err := Parse(raw)
	if err != nil {
		return nil, err
	}
	*f = Format{}
	text := raw
	f.encoding, err = xmlread.Encoding(text)
	if err == nil && f.encoding != nil {
		text, err = f.encoding.NewDecoder().String(text)
	}
	text, f.bom = strings.CutPrefix(text, bom)
	f.crlf = strings.Contains(text, "\r") && 2*strings.Count(text, "\r\n") > strings.Count(text, "\n")
	if m := declaredEncoding.FindStringSubmatch(text); m != nil && f.encoding != nil {
		f.field = strings.Clone(m[1])
	}
	return top, err
}

// Write is [Write] in the format. It writes UTF-8 if the encoding lacks one of
// the document's characters, or if nothing would tell a reader the encoding.
func (f Format) Write(w io.Writer, top *Node) error {
	if f == (Format{}) {
		return Write(w, top)
	}
	var b strings.Builder
	if err := Write(&b, top); err != nil {
		return err
	}
	text, prefix := b.String(), ""
	if f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if f.bom {
		prefix = bom
	}
	stored := prefix + text
	if f.encoding != nil {
		at := declaredEncoding.FindStringSubmatchIndex(text)
		if at != nil && f.field != "" {
			text = text[:at[2]] + f.field + text[at[3]:]
		}
		named := at != nil && f.field != "" || at == nil && f.bom
		if encoded, err := f.encoding.NewEncoder().String(prefix + text); named && err == nil {
			stored = encoded
		}
	}
	_, err := io.WriteString(w, stored)
	return err
}
