package treediff

import (
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A value is an attribute or a short text somewhere in an element.
type value struct {
	column uint64 // a hash of the way to it, which is the same in like elements
	text   string
	own    bool // it is an attribute of the element itself
}

// cell hashes a value with its column.
func (v value) cell() uint64 { return mix(v.column, xxhash.Sum64String(v.text)) }

// isWord reports whether a value could be a name or a title, as a number, a style or "true" could not.
func (v value) isWord() bool {
	return isWordy(v.text) && !isAnswer(v.text) && !strings.ContainsAny(v.text, ";\n")
}

// isCode reports whether a value is all digits, as a status code is and a version is not.
func (v value) isCode() bool { return v.text != "" && strings.Trim(v.text, "0123456789") == "" }

// hasVersion reports whether a value is one word that ends as net8.0 does.
func (v value) hasVersion() bool {
	return isToken(v.text) && value{text: strings.TrimPrefix(path.Ext(v.text), ".")}.isCode()
}

func (v value) hasLines() bool { return strings.Contains(v.text, "\n") }

// values appends the first values in an element, in order. Prose has none.
func (s *Schema) values(list []value, top *xmlfile.Node) []value {
	columns := make([]uint64, 0, 8) // of the open elements
	open := top.Parent
	for n, seen := top, 0; n != nil && seen < 2*maxFields; seen++ {
		for ; open != n.Parent; open = open.Parent {
			columns = columns[:len(columns)-1]
		}
		if n != top && (n.Kind != tree.KindElement || s.isAmongText(n)) {
			n = n.Skip(top)
			continue
		}
		column := uint64(0)
		if n != top {
			column = mix(columns[len(columns)-1], s.step(n))
		}
		for i := range min(len(n.Attrs), maxFields) {
			if a := &n.Attrs[i]; !a.IsDeclaration() {
				list = append(list, value{column: mix(column, xxhash.Sum64String(a.Name)), text: a.Value, own: n == top})
			}
		}
		if text, leaf := leafText(n); leaf && !s.IsPassage(n) && !strings.Contains(text, ". ") {
			list = append(list, value{column: column, text: strings.TrimSpace(text)})
		}
		columns, open = append(columns, column), n
		n = n.Following(top)
	}
	return list
}

// step hashes what leads from a parent to a child: its tag, and its name or else its number.
func (s *Schema) step(n *xmlfile.Node) uint64 {
	tag := xxhash.Sum64String(n.Name)
	if label := s.Label(n); label != 0 {
		return label
	}
	if c := s.familyOf(n); c == nil || c.most == 1 {
		return tag
	}
	if name := s.Name(n); name != 0 {
		return mix(tag, name)
	}
	for before := n.Prev; before != nil; before = before.Prev {
		if before.Name == n.Name {
			tag++
		}
	}
	return tag
}

func (s *Schema) isAmongText(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	return c != nil && c.isInline()
}

// IsPassage reports whether n is prose, as a paragraph is and a title is not:
// it starts with several words, and such elements come in lists.
func (s *Schema) IsPassage(n *xmlfile.Node) bool { return isLong(n) && s.listed[n.Name] }
