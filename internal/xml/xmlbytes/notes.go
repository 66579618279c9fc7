package xmlbytes

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// A Format does not explain every byte of every file: line ends can be mixed,
// and Shift_JIS and Big5 have two codes for some characters. Such a piece of
// text gets a note on how it was stored, which travels with it through edits
// and merges, and which a [Writer] follows if it suits the writer's format.
//
// A note is NUL, the piece, NUL, the stored form in hex, NUL. XML has no NUL.
const noteMark = "\x00"

func note(piece, stored string) string {
	return noteMark + piece + noteMark + hex.EncodeToString([]byte(stored)) + noteMark
}

// cutNote returns the text around the first note, and what that holds.
func cutNote(s string) (before, piece, stored, after string) {
	before, s, _ = strings.Cut(s, noteMark)
	piece, s, _ = strings.Cut(s, noteMark)
	digits, after, _ := strings.Cut(s, noteMark)
	raw, _ := hex.DecodeString(digits)
	return before, piece, string(raw), after
}

// WithoutNotes returns the characters of what [Text.Written] gave.
func WithoutNotes(s string) string {
	if !strings.Contains(s, noteMark) {
		return s
	}
	var b strings.Builder
	for s != "" {
		var before, piece string
		before, piece, _, s = cutNote(s)
		b.WriteString(before)
		b.WriteString(piece)
	}
	return b.String()
}

// A shift says that after the note at an offset of Chars, the noted text is so many bytes ahead.
type shift struct{ at, ahead int }

func (t *Text) setNoted(noted string) {
	t.noted = noted
	at := 0
	for rest := noted; strings.Contains(rest, noteMark); {
		var before, piece string
		before, piece, _, rest = cutNote(rest)
		start := at + len(before)
		at = start + len(piece)
		t.shifts = append(t.shifts, shift{start, len(noted) - len(rest) - at})
	}
}

// HasNotes reports whether [Text.Written] ever differs from Chars.
func (t *Text) HasNotes() bool { return len(t.shifts) > 0 }

// Written returns Chars[from:to] in the form from which a [Writer] gives the
// file's own bytes. Neither end may lie between two characters outside ASCII.
func (t *Text) Written(from, to int) string {
	if !t.HasNotes() {
		return t.Chars[from:to]
	}
	return t.noted[t.notedOffset(from):t.notedOffset(to)]
}

func (t *Text) notedOffset(at int) int {
	before, _ := slices.BinarySearchFunc(t.shifts, at, func(s shift, at int) int { return cmp.Compare(s.at, at) })
	if before == 0 {
		return at
	}
	return at + t.shifts[before-1].ahead
}

// noteCodes returns the text of raw with a note on each run of characters
// outside ASCII that the encoder would store otherwise. It goes by runs, because
// a character of ISO-2022-JP means nothing without the escapes around it.
func noteCodes(e encoding.Encoding, raw, text string) string {
	if e == nil {
		return text
	}
	decoder, encoder := e.NewDecoder(), e.NewEncoder()
	back, err := encoder.String(text)
	if err == nil && back == raw {
		return text
	}
	var (
		noted   strings.Builder
		run     []byte
		runFrom int // in raw
		char    [16]byte
		src     = []byte(raw)
	)
	endRun := func(to int) {
		piece := string(run)
		if piece != "" {
			usual, err := encoder.String(piece)
			if err != nil || usual != raw[runFrom:to] {
				piece = note(piece, raw[runFrom:to])
			}
		}
		noted.WriteString(piece)
		run = run[:0]
	}
	for from, to := 0, 1; to <= len(src); to++ {
		size, used, _ := decoder.Transform(char[:], src[from:to], to == len(src))
		if size > 0 && (char[0] < utf8.RuneSelf || isOnly11(string(char[:size]))) {
			endRun(from)
			noted.Write(char[:size])
			runFrom = from + used
		} else {
			run = append(run, char[:size]...)
		}
		from += used
	}
	endRun(len(raw))
	return noted.String()
}
