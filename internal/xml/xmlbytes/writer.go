package xmlbytes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// ErrLacking says that the encoding lacks a character where XML allows no reference.
var ErrLacking = errors.New("the encoding lacks a character")

// A Writer makes the bytes of a file from text with LF line ends, which may
// have come from [Text.Written].
type Writer struct {
	repertoire
	v11    bool
	narrow bool      // some characters cannot stand for themselves
	heeded [256]bool // the bytes that may not be copied as they are

	stored []byte
	text   []byte // follows stored, and is yet to be encoded
	err    error
}

// NewWriter starts a file of XML 1.0, or of XML 1.1.
func NewWriter(f Format, v11 bool) *Writer {
	w := &Writer{repertoire: repertoire{format: f}, v11: v11, narrow: v11 || f.encoding != nil && !isUTF16(f.encoding)}
	for c := range w.heeded {
		w.heeded[c] = c == 0 || c == '\n' || w.narrow && (c < ' ' || c >= 0x7F)
	}
	if f.bom {
		w.text = append(w.text, bom...)
	}
	return w
}

// Expect makes room for a file of about a size.
func (w *Writer) Expect(size int) { w.text = slices.Grow(w.text, size+size/16) }

// Markup writes text in which a character reference would mean nothing.
func (w *Writer) Markup(s string) { w.write(s, "") }

// Byte writes a character that delimits markup.
func (w *Writer) Byte(c byte) { w.text = append(w.text, c) }

// Data writes character data or an attribute's value, which is already escaped.
func (w *Writer) Data(s string) { w.write(s, "&#x%X;") }

// Section writes a CDATA section, which it interrupts for a character reference.
func (w *Writer) Section(s string) { w.write(s, "]]>&#x%X;<![CDATA[") }

func (w *Writer) write(s, reference string) {
	if w.isShortAndPlain(s) {
		w.put(s)
		return
	}
	for strings.IndexByte(s, 0) >= 0 {
		var before, piece, stored string
		before, piece, stored, s = cutNote(s)
		w.lines(before, reference)
		w.noted(piece, stored, reference)
	}
	w.lines(s, reference)
}

// isShortAndPlain spares names and most values the searches that pay in long text.
func (w *Writer) isShortAndPlain(s string) bool {
	if len(s) > 32 {
		return false
	}
	for i := range len(s) {
		if w.heeded[s[i]] {
			return false
		}
	}
	return true
}

// put doubles the buffer when it is full, where append would copy a large one again and again.
func (w *Writer) put(s string) {
	if len(s) > cap(w.text)-len(w.text) {
		w.text = append(make([]byte, 0, 2*len(w.text)+len(s)+64), w.text...)
	}
	w.text = append(w.text, s...)
}

func (w *Writer) lines(s, reference string) {
	for {
		line, rest, found := strings.Cut(s, "\n")
		w.chars(line, reference)
		if !found {
			return
		}
		w.endLine(cmp.Or(w.format.lineEnd, "\n"))
		s = rest
	}
}

func (w *Writer) endLine(end string) {
	if n := len(w.text); n > 0 && w.text[n-1] == '\r' && (end == "\n" || end == nextLine) {
		end = "\r" // the two would read as one
	}
	w.put(end)
}

// noted writes a piece as it was stored, if that means the same in this file.
func (w *Writer) noted(piece, stored, reference string) {
	if piece == "\n" && (!isOnly11(stored) || w.v11 && !strings.ContainsFunc(stored, w.lacks)) {
		w.endLine(stored)
		return
	}
	if e := w.format.encoding; e != nil && (!w.v11 || !strings.ContainsFunc(piece, xmlname.IsRestricted)) {
		read, err := e.NewDecoder().String(stored)
		if err == nil && read == piece {
			w.encode()
			w.stored = append(w.stored, stored...)
			return
		}
	}
	w.lines(piece, reference)
}

func (w *Writer) chars(s, reference string) {
	if !w.narrow {
		w.put(s)
		return
	}
	from, inReference := 0, false
	for i, r := range s {
		inReference = r == '&' && reference != "" && reference[0] == '&' || inReference && r != ';'
		switch {
		case r >= ' ' && r < 0x7F:
		case reference == "" || inReference:
			if w.v11 && xmlname.IsRestricted(r) {
				w.err = errcode.InvalidText.Errorf("XML 1.1 cannot hold the character %U outside text and values", r)
			} else if w.lacks(r) {
				w.err = cmp.Or(w.err, ErrLacking)
			}
		case w.v11 && xmlname.NeedsReference(r), w.lacks(r):
			w.put(s[from:i])
			w.text = fmt.Appendf(w.text, reference, r)
			from = i + utf8.RuneLen(r)
		}
	}
	w.put(s[from:])
}

func (w *Writer) encode() {
	stored, err := w.format.encoding.NewEncoder().Bytes(w.text)
	if err != nil {
		w.err = cmp.Or(w.err, ErrLacking)
	}
	if w.stored != nil {
		stored = append(w.stored, stored...)
	}
	w.stored, w.text = stored, w.text[:0]
}

// Len returns about how many bytes have been written.
func (w *Writer) Len() int { return len(w.stored) + len(w.text) }

// Bytes ends the file. It returns the bytes also with an error.
func (w *Writer) Bytes() ([]byte, error) {
	content := w.text
	if w.format.encoding != nil {
		w.encode()
		content = w.stored
	}
	if w.err != nil {
		return content, w.err
	}
	return w.format.archive.repack(content)
}
