package xmlwrite

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// RepairChars replaces the characters that XML 1.0, or 1.1, cannot hold.
func RepairChars(s string, v11 bool) string {
	if xmlname.IndexInvalid(s) < 0 {
		return s
	}
	return strings.Map(func(r rune) rune {
		if xmlname.IsChar(r) || v11 && xmlname.IsRestricted(r) {
			return r
		}
		return utf8.RuneError
	}, s)
}

// literal replaces the characters that cannot stand where XML allows no reference.
func (w *writer) literal(s string) string {
	if !w.is11() {
		return RepairChars(s, false)
	}
	return strings.Map(func(r rune) rune {
		if xmlname.IsChar(r) && !xmlname.IsRestricted(r) {
			return r
		}
		return utf8.RuneError
	}, s)
}

func repairComment(s string) string {
	// Twice, because in "---" the matches overlap.
	s = strings.ReplaceAll(strings.ReplaceAll(s, "--", "- -"), "--", "- -")
	if strings.HasSuffix(s, "-") {
		s += " "
	}
	return s
}

func repairPI(target, data string) (string, string) {
	if !xmlread.IsTarget(target) {
		target = repairName(target)
	}
	return target, strings.ReplaceAll(strings.TrimLeft(data, xmlname.Space), "?>", "? >")
}

// repairName makes a name from a string that cannot be used as one. If every
// character is legal the name is one that XML reserves, and the first is escaped.
func repairName(s string) string {
	if s == "" {
		return "_"
	}
	reserved := xmlname.IsNCName(s)
	var b strings.Builder
	for i, r := range s {
		c := string(r)
		if i == 0 && (reserved || !xmlname.IsNCName(c)) || xmlname.NameCharsLen(c) == 0 {
			c = fmt.Sprintf("_x%04X_", r)
		}
		b.WriteString(c)
	}
	return b.String()
}

// A name is an expanded name that XML can hold.
type name struct {
	uri, local string
	expanded   string // as the tree has it
	repaired   bool
}

// parseName splits the name of an element or attribute, and repairs it.
func parseName(expanded string, attr bool) *name {
	uri, local := xmlname.Split(expanded)
	if uri == "" || uri == xmlname.XMLNS || xmlname.IndexInvalid(uri) >= 0 {
		uri, local = "", expanded
	}
	if !xmlname.IsNCName(local) || attr && expanded == "xmlns" {
		return &name{uri, repairName(local), expanded, true}
	}
	return &name{uri, local, expanded, false}
}
