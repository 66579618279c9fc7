// Package xmlbytes turns the bytes of an XML file into text, and text back into
// the same bytes: through compression, an encoding, a byte order mark and line ends.
package xmlbytes

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

const bom = "\uFEFF"

// A Text is the characters of a file.
type Text struct {
	// Chars is UTF-8 with LF line ends, and without a byte order mark.
	Chars string
	// Size is what the limits on the file are in proportion to.
	Size int
	// Format is how the file is stored, after [DecodeExactly].
	Format Format

	noted  string  // Chars with notes, if it needs any
	shifts []shift // one for each note
}

// Decode reads a file's bytes.
func Decode(raw string) (*Text, error) { return decode(raw, false) }

// DecodeExactly is [Decode] for a file that is to be written again. It also reads
// UTF-8 that declares UTF-16, which is how git keeps a file that has a
// working-tree-encoding.
func DecodeExactly(raw string) (*Text, error) { return decode(raw, true) }

func decode(raw string, exactly bool) (t *Text, err error) {
	t = &Text{}
	f := &t.Format
	if IsCompressed(raw) {
		f.archive, err = inflate(raw)
		if err != nil {
			return nil, err
		}
		raw = f.archive.content
	}
	f.encoding, err = encodingOf(raw, exactly)
	if err != nil {
		return nil, err
	}
	text, err := f.characters(raw)
	if err != nil {
		return nil, err
	}
	t.Size = len(text)
	if f.archive != (archive{}) {
		t.Size = xmllimit.CompressedSize(len(f.archive.packed), len(text))
	}
	chars, hasBOM := strings.CutPrefix(text, bom)
	version, name := declaration(chars)
	f.bom, f.name = hasBOM, strings.Clone(name)
	t.Chars = NormalizeLines(chars, version == "1.1")
	// A NUL would read as a note. The parser refuses it.
	if exactly && !strings.Contains(chars, noteMark) {
		noted := strings.TrimPrefix(noteCodes(f.encoding, raw, text), bom)
		f.lineEnd, f.subset = commonLineEnd(chars), f.keptSubset(chars)
		if len(noted) != len(chars) || !isRegular(chars, f.lineEnd, version == "1.1") {
			t.setNoted(noteLineEnds(noted, f.lineEnd, version == "1.1"))
		}
	}
	return t, nil
}

// characters returns raw as UTF-8.
func (f *Format) characters(raw string) (string, error) {
	if f.encoding == nil {
		return raw, nil
	}
	text, err := f.encoding.NewDecoder().String(raw)
	if err != nil {
		return "", errcode.MalformedXML.Errorf("decoding %v: %w", f.encoding, err)
	}
	// A decoder writes U+FFFD for bad bytes, where XML demands an error.
	i := strings.IndexRune(text, utf8.RuneError)
	if i < 0 {
		return text, nil
	}
	back, err := f.encoding.NewEncoder().String(text)
	if err == nil && back == raw {
		return text, nil
	}
	_, name := declaration(raw)
	if isUTF16(f.encoding) {
		name = "UTF-16"
	}
	before := NormalizeLines(strings.TrimPrefix(text[:i], bom), false)
	return "", Locate(before, errcode.MalformedXML.Errorf("the bytes are not valid %s", name))
}

var declarationFields = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']([^"'<>]*)["'](?:\s+encoding\s*=\s*["']([A-Za-z][\w.-]*)["'])?`)
})

// declaration returns the fields that decide how a file is decoded. The parser
// checks the declaration itself.
func declaration(text string) (version, encoding string) {
	if !strings.HasPrefix(text, "<?xml") {
		return "", ""
	}
	m := declarationFields().FindStringSubmatch(text[:strings.IndexByte(text, '>')+1])
	if m == nil {
		return "", ""
	}
	return m[1], m[2]
}

// Locate places err directly after the text before.
func Locate(before string, err error) error {
	return &errcode.XMLError{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Err:    err,
	}
}
