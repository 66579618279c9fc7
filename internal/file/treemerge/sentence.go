package treemerge

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// XML has no NUL, so it can stand for a node in a text: NUL, a letter for
// whether the node is part of a sentence, what it is, and NUL.
const (
	phraseStart = "\x00p"
	blockStart  = "\x00b"
	nodeEnd     = "\x00"
)

// units cuts a text into what only one side may edit: sentences, statements of
// code, or else lines. The white space between two is a unit of its own.
func units(text string) (out []string) {
	for text != "" {
		size := passage(text)
		p := text[:size]
		text = text[size:]
		switch {
		case xmlfile.IsBlank(p) || isSentence(p):
			out = append(out, p)
		case isCode(p):
			out = cutAfter(out, p, "\n;{}")
		case isWrapped(p):
			out = append(out, p)
		default:
			out = cutAfter(out, p, "\n")
		}
	}
	return out
}

func leadingSpace(s string) (n int) {
	for n < len(s) && xmlname.IsSpace(s[n]) {
		n++
	}
	return n
}

// passage returns the length of what starts a text: white space, a block, or
// all up to the end of a sentence, an empty line or a block.
func passage(text string) int {
	if space := leadingSpace(text); space > 0 {
		return space
	}
	if strings.HasPrefix(text, blockStart) {
		return nodeSize(text)
	}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch space := leadingSpace(text[i:]); {
		case strings.HasPrefix(text[i+space:], blockStart), i+space == len(text):
			return i
		case space > 0 && (strings.Count(text[i:i+space], "\n") > 1 || endsSentence(text[:i]) && !goesOn(text[:i], text[i+space:])):
			return i
		case space > 0:
			size = space
		case r == 0:
			size = nodeSize(text[i:])
		case strings.ContainsRune(wideStops, r):
			return i + size
		}
		i += size
	}
	return len(text)
}

// nodeSize returns the length of the node that starts a text.
func nodeSize(text string) int { return strings.Index(text[1:], nodeEnd) + 2 }

// wideStops end a sentence with no space after them.
const wideStops = "。！？"

func endsSentence(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `)]"'”’»`))
	return strings.ContainsRune(".!?؟।"+wideStops, r)
}

// goesOn reports whether the stop between two texts is that of an abbreviation.
func goesOn(before, after string) bool {
	word := before[strings.LastIndexAny(before, xmlname.Space)+1:]
	first, _ := utf8.DecodeRuneInString(word)
	next, _ := utf8.DecodeRuneInString(after)
	if !strings.HasSuffix(word, ".") || !unicode.IsLetter(first) && first != '(' {
		return false
	}
	return unicode.IsDigit(next) || !unicode.IsUpper(next) && (len(word) <= 4 || strings.Count(word, ".") > 1) || unicode.IsUpper(first) && len(word) <= 3 && word != "OK."
}

func isSentence(p string) bool {
	return endsSentence(p) && !strings.Contains(p, "{\n") && !strings.Contains(p, ");")
}

func isCode(p string) bool {
	return strings.Contains(p, ";\n") || strings.Contains(p, "{\n") || strings.Contains(p, "{") && strings.Contains(p, ":") && strings.Contains(p, "}")
}

// isWrapped reports whether a line of a passage ends among running words.
func isWrapped(p string) bool { return strings.Contains(p, "\n") && runningWords().MatchString(p) }

var runningWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\pL+,? ){2}(\pL+,?|\x00p\w*\x00) ?\n`) })

// cutAfter appends the parts of p that end at one of some characters, and the white space between them.
func cutAfter(out []string, p, ends string) []string {
	out = slices.Grow(out, 2*strings.Count(p, "\n"))
	for p != "" {
		size := leadingSpace(p)
		if size == 0 {
			size = len(p)
			if end := strings.IndexAny(p, ends); end >= 0 {
				size = len(strings.TrimRight(p[:end+1], xmlname.Space))
			}
		}
		out = append(out, p[:size])
		p = p[size:]
	}
	return out
}
