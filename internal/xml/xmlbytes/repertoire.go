package xmlbytes

import (
	"strings"
	"unicode/utf8"
)

// Some names are read as a larger encoding, as browsers read them. Other
// parsers take them at their word, so a file that keeps to the smaller encoding
// must go on doing so. subsets tells its codes, by name in lower case without separators.
var subsets = map[string]func(code string) bool{
	"gb2312": isEUC, "euccn": isEUC, "euckr": isEUC, "tis620": isEUC, "iso885911": isEUC,
	"shiftjis": isJIS, "sjis": isJIS,
	"big5": func(code string) bool { return code[0] >= 0xA1 && code[0] <= 0xF9 },
}

func isEUC(code string) bool { return code[0] >= 0xA1 && code[len(code)-1] >= 0xA1 }

// isJIS leaves out the rows that NEC and IBM added.
func isJIS(code string) bool { return code[0] != 0x87 && code[0] <= 0xEA }

// keptSubset returns the key in subsets that f's name gives, if all of text is within it.
func (f Format) keptSubset(text string) string {
	f.subset = separators.Replace(strings.ToLower(f.name))
	if f.encoding == nil || subsets[f.subset] == nil || isUTF16(f.encoding) {
		return ""
	}
	if strings.ContainsFunc(text, (&repertoire{format: f}).lacks) {
		return ""
	}
	return f.subset
}

// A repertoire tells which characters a format can store.
type repertoire struct {
	format  Format
	lacking map[rune]bool
}

func (c *repertoire) lacks(r rune) bool {
	e := c.format.encoding
	if e == nil || r < utf8.RuneSelf {
		return false
	}
	lacks, known := c.lacking[r]
	if !known {
		if c.lacking == nil {
			c.lacking = map[rune]bool{}
		}
		code, _ := e.NewEncoder().String(string(r))
		read, _ := e.NewDecoder().String(code)
		within := subsets[c.format.subset]
		lacks = read != string(r) || within != nil && !within(code)
		c.lacking[r] = lacks
	}
	return lacks
}
