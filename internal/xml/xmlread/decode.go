package xmlread

import (
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/errcode"
)

const bom = "\uFEFF"

// decode returns the bytes of a document as UTF-8 text with LF line ends.
func decode(raw string) (string, error) {
	enc, name, err := encodingOf(raw)
	if err != nil {
		return "", err
	}
	text := raw
	if enc != nil {
		text, err = enc.NewDecoder().String(raw)
		if err != nil {
			return "", errcode.MalformedXML.Errorf("decoding %s: %w", name, err)
		}
		// A decoder writes U+FFFD for bad bytes, where XML demands an error.
		if i := strings.IndexRune(text, utf8.RuneError); i >= 0 {
			if back, err := enc.NewEncoder().String(text); err != nil || back != raw {
				before := normalizeLines(strings.TrimPrefix(text[:i], bom))
				return "", locate(before, errcode.MalformedXML.Errorf("the bytes are not valid %s", name))
			}
		}
	}
	return normalizeLines(strings.TrimPrefix(text, bom)), nil
}

// ReadAll reads at most MaxBytes. Input that knows its size is read without
// regrowing the buffer, or refused unread.
func ReadAll(r io.Reader) (string, error) {
	var size int64
	switch r := r.(type) {
	case interface{ Len() int }:
		size = int64(r.Len())
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if size > MaxBytes {
		return "", errTooLarge()
	}
	if size == 0 {
		data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
		if len(data) > MaxBytes {
			return "", errTooLarge()
		}
		return string(data), err
	}
	var b strings.Builder
	b.Grow(int(size))
	_, err := io.CopyBuffer(&b, io.LimitReader(r, MaxBytes+1), make([]byte, min(size, 32<<10)))
	return b.String(), err
}

// Encoding returns the encoding in which [Parse] reads raw, or nil for UTF-8.
// It neither adds nor removes a byte order mark.
func Encoding(raw string) (encoding.Encoding, error) {
	enc, _, err := encodingOf(raw)
	return enc, err
}

// encodingOf follows appendix F of XML 1.0: the first bytes decide, else the
// declaration does. It returns nil for UTF-8.
func encodingOf(raw string) (encoding.Encoding, string, error) {
	switch raw[:min(2, len(raw))] {
	case "\xFF\xFE", "<\x00":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16", nil
	case "\xFE\xFF", "\x00<":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16", nil
	}
	// The parser reports a bad declaration, once line ends are normalised.
	d, _ := (&parser{src: raw}).xmlDecl(&cursor{s: raw})
	name := d.encoding
	if name == "" || strings.EqualFold(name, "UTF-8") || strings.EqualFold(name, "UTF8") {
		return nil, "", nil
	}
	enc, err := ianaindex.IANA.Encoding(name)
	if err != nil || enc == nil {
		return nil, "", locate("", errcode.UnknownEncoding.Errorf("cannot read the encoding %q; save the file as UTF-8", name))
	}
	if start, _ := enc.NewDecoder().String("<?xml "); start != "<?xml " {
		return nil, "", locate("", errcode.MalformedXML.Errorf("the declaration says %s, but is not written in it", name))
	}
	return enc, name, nil
}

// normalizeLines turns CRLF and CR into LF.
func normalizeLines(s string) string {
	line, rest, found := strings.Cut(s, "\r")
	if !found {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; found; line, rest, found = strings.Cut(rest, "\r") {
		b.WriteString(line)
		if !strings.HasPrefix(rest, "\n") {
			b.WriteByte('\n')
		}
	}
	b.WriteString(line)
	return b.String()
}

// locate places err directly after the text before.
func locate(before string, err error) error {
	return &errcode.XMLError{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Err:    err,
	}
}
