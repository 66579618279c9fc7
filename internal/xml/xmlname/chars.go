package xmlname

import (
	"encoding/xml"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// CheckText reports an error unless s is valid UTF-8 made of XML 1.0 characters.
func CheckText(s string) error {
	i := IndexInvalid(s)
	if i < 0 {
		return nil
	}
	if r, n := utf8.DecodeRuneInString(s[i:]); r != utf8.RuneError || n > 1 {
		return errcode.InvalidText.Errorf("XML cannot hold the character %U at byte %d", r, i)
	}
	return errcode.InvalidText.Errorf("invalid UTF-8 at byte %d", i)
}

// IsChar reports whether XML 1.0 can hold r.
func IsChar(r rune) bool {
	return r >= 0x20 && r <= 0xD7FF || r == '\n' || r == '\t' || r == '\r' ||
		r >= 0xE000 && r <= 0xFFFD || r >= 0x10000 && r <= utf8.MaxRune
}

// IndexInvalid returns the offset in s of the first byte that is not part of
// an XML character in UTF-8, or -1.
func IndexInvalid(s string) int {
	for i := 0; i < len(s); {
		if len(s)-i >= 8 {
			// Eight bytes at once: none is below 0x20 or above 0x7F.
			t := s[i : i+8]
			w := uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
				uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
			if (w|(w-0x2020202020202020))&0x8080808080808080 == 0 {
				i += 8
				continue
			}
		}
		for end := min(i+8, len(s)); i < end; {
			if c := s[i]; c-0x20 < 0x60 || c == '\n' {
				i++
				continue
			}
			r, n := utf8.DecodeRuneInString(s[i:])
			if !IsChar(r) || r == utf8.RuneError && n == 1 {
				return i
			}
			i += n
		}
	}
	return -1
}

// IsSpace reports whether c is white space to XML.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// Space lists the characters that are white space to XML.
const Space = " \n\t\r"

// IsNCName reports whether s is an XML name without a colon.
func IsNCName(s string) bool { return s != "" && NCNameLen(s) == len(s) }

// NCNameLen returns the length of the longest name without a colon that starts s.
func NCNameLen(s string) int { return span(s, nameStart) }

// NameCharsLen returns the length of the run of name characters, other than
// the colon, that starts s.
func NameCharsLen(s string) int { return span(s, namePart) }

// Classes of characters, as bits.
const (
	namePart = 1 << iota
	nameStart
	known
)

func span(s string, want uint8) int {
	i := 0
	for i < len(s) {
		if c := s[i]; asciiClass[c]&want != 0 {
			i++
		} else if c < utf8.RuneSelf {
			break
		} else if r, n := utf8.DecodeRuneInString(s[i:]); class(r)&want != 0 {
			i += n
		} else {
			break
		}
		want = namePart
	}
	return i
}

var asciiClass = func() (t [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" {
		t[c] = nameStart | namePart
	}
	for _, c := range "0123456789.-" {
		t[c] = namePart
	}
	return t
}()

var classes [0x10000]atomic.Uint32

// class classifies a character outside ASCII. Names follow the fourth edition
// of XML 1.0, which every parser accepts; encoding/xml has its tables but does
// not export them, so each character is put to it once.
func class(r rune) uint8 {
	if int(r) >= len(classes) {
		return 0
	}
	c := classes[r].Load()
	if c == 0 {
		c = known
		if parses(string(r)) {
			c |= nameStart | namePart
		} else if parses("a" + string(r)) {
			c |= namePart
		}
		classes[r].Store(c)
	}
	return uint8(c)
}

func parses(name string) bool {
	_, err := xml.NewDecoder(strings.NewReader("<" + name + ">")).RawToken()
	return err == nil
}
