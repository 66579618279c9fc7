package treediff

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Tokens cuts s into words and single other characters, each with its accents.
// A number, a date, a version and a path are one word each. In scripts that are
// written without spaces only a dictionary could tell the words, so each
// character stands alone.
func Tokens(s string) []string {
	var out []string
	for s != "" {
		n := tokenLen(s)
		out, s = append(out, s[:n]), s[n:]
	}
	return out
}

// A class is a kind of character. A word has only one.
type class int

const (
	other class = iota
	letter
	katakana
	unspaced
)

func classOf(r rune) class {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return other
	case r < 0xE00:
		return letter
	case r == 'ー' || unicode.Is(unicode.Katakana, r):
		return katakana
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return letter
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// HasWord reports whether s has a letter or a digit.
func HasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return classOf(r) != other })
}

func isUnspaced(token string) bool { return classOf(firstRune(token)) == unspaced }

const (
	zeroWidthJoiner = '\u200D'
	signs           = "+-−."
	joiners         = "'’.-_:/@+\u00AD"
)

// extends reports whether r belongs to the character before it.
func extends(r rune) bool {
	skinTone := 0x1F3FB <= r && r <= 0x1F3FF
	return r >= 0x300 && (unicode.IsMark(r) || skinTone || r == zeroWidthJoiner || r == '\u200C')
}

func isFlagHalf(r rune) bool { return 0x1F1E6 <= r && r <= 0x1F1FF }

// tokenLen returns the length of the first token of s, which is not empty.
func tokenLen(s string) int {
	last, end := utf8.DecodeRuneInString(s)
	kind := classOf(last)
	if strings.ContainsRune(signs, last) && unicode.IsDigit(firstRune(s[end:])) {
		kind = letter
	}
	for first := end; end < len(s); {
		r, size := utf8.DecodeRuneInString(s[end:])
		switch {
		case extends(r), last == zeroWidthJoiner && unicode.IsSymbol(r):
		case end == first && isFlagHalf(last) && isFlagHalf(r):
		case kind == other, kind == unspaced:
			return end
		case classOf(r) == kind:
		case kind == letter && joins(last, r, s[end+size:]):
		default:
			return end
		}
		last, end = r, end+size
	}
	return end
}

// joins reports whether r, between last and rest, is inside a word.
func joins(last, r rune, rest string) bool {
	if r == ',' {
		return unicode.IsDigit(last) && unicode.IsDigit(firstRune(strings.TrimPrefix(rest, "-")))
	}
	return strings.ContainsRune(joiners, r) && classOf(firstRune(rest)) == letter
}
