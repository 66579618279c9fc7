package treediff

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Name returns the key that names a node, or 0. The node need not be from one of the schema's versions.
func (s *Schema) Name(n *xmlfile.Node) uint64 {
	c := s.familyOf(n)
	if c == nil {
		return 0
	}
	if label := s.Label(n); label != 0 {
		return label
	}
	if r := s.ruleOf(c); r.names {
		return hashOf(n, r.fields)
	}
	return 0
}

// Key returns a hash of what tells a node from its siblings of the same tag, or
// 0: its name, or else something that is merely unique and may be edited, such
// as a title or all of its content.
func (s *Schema) Key(n *xmlfile.Node) uint64 {
	c := s.familyOf(n)
	if name := s.Name(n); name != 0 || c == nil {
		return name
	}
	if r := s.ruleOf(c); r.fields != nil {
		return hashOf(n, r.fields)
	}
	whole := []field{{where: inAll}}
	c.compare.Do(func() { c.distinct = c.most > 2 && !c.isInline() && !c.hasIDs() && c.repeats(whole) == 0 })
	if !c.distinct {
		return 0
	}
	return hashOf(n, whole)
}

// Label returns the key that the element before n gives it, in a list of pairs, or 0.
func (s *Schema) Label(n *xmlfile.Node) uint64 {
	if n.Kind != tree.KindElement {
		return 0
	}
	before := element(n, false)
	if before == nil || before.Name == n.Name || !isNameWord(before.Name) || !s.ruleOf(s.familyOf(before)).label {
		return 0
	}
	return ^hashOf(before, []field{ownText})
}

// SpansGroups reports whether n's key is unique beyond its parent, which is
// just one of several nameless groups that make up a list.
func (s *Schema) SpansGroups(n *xmlfile.Node) bool { return s.ruleOf(s.familyOf(n)).spans }

// Gist returns a hash of an element apart from its tag, id and key, which is
// what a renaming leaves. It is 0 if that holds no word.
func (s *Schema) Gist(n *xmlfile.Node) (gist uint64) {
	var key []field
	if r := s.ruleOf(s.familyOf(n)); r.names {
		key = r.fields
	}
	wordy := false
	for c, seen := n, 0; c != nil && seen < 8*maxFields; seen++ {
		if c.Parent == n && slices.Contains(key, field{c.Name, inChild}) {
			c = c.Skip(n)
			continue
		}
		for _, a := range c.Attrs {
			if c != n || !xmlfile.IsID(a.Name) && !slices.Contains(key, field{a.Name, inAttr}) {
				gist += mix(xxhash.Sum64String(a.Name), xxhash.Sum64String(a.Value))
				wordy = wordy || isWordy(a.Value)
			}
		}
		if !xmlfile.IsBlank(c.Text) {
			gist = mix(gist, xxhash.Sum64String(c.Text))
			wordy = wordy || isWordy(c.Text) && (CouldName(c.Text) || !isToken(c.Text))
		}
		c = c.Following(n)
	}
	if !wordy {
		return 0
	}
	return gist
}

// element returns the element after or before n among its siblings, or nil.
func element(n *xmlfile.Node, forward bool) *xmlfile.Node {
	for {
		n = n.Sibling(forward)
		if n == nil || n.Kind == tree.KindElement {
			return n
		}
	}
}

// A field is a place for a value in an element.
type field struct {
	name  string
	where where
}

type where int

const (
	inAttr where = iota
	inChild
	inText
	inAll     // the whole element
	inWrapped // the name of its only child
)

var ownText = field{where: inText}

// maxFields is how many attributes or children of an element are searched for a key.
const maxFields = 32

// of returns a field's value in n, or "".
func (f field) of(n *xmlfile.Node) string {
	switch f.where {
	case inAttr:
		return n.Value(f.name)
	case inChild:
		c := n.First
		for seen := 0; c != nil && (c.Name != f.name || c.Kind != tree.KindElement) && seen < 2*maxFields; seen++ {
			c = c.Next
		}
		if c == nil || c.Name != f.name {
			return ""
		}
		n = c
	case inWrapped:
		return GivenName(n)
	case inAll:
		return outline(n)
	}
	text, _ := leafText(n)
	return strings.TrimSpace(text)
}

// outline returns the values in a small element, or "" for a large one.
func outline(n *xmlfile.Node) string {
	b := make([]byte, 0, 256)
	seen := 0
	for c := range n.All() {
		if c.Blank() {
			continue
		}
		seen++
		if seen > maxFields {
			return ""
		}
		for _, a := range c.Attrs {
			b = append(append(b, a.Name...), '=')
			b = append(append(b, a.Value...), 0)
		}
		b = append(b, c.Text...)
	}
	return string(b)
}

// hashOf returns a hash of some fields' values, or 0 if n has none of them.
func hashOf(n *xmlfile.Node, fields []field) (hash uint64) {
	for i, f := range fields {
		if value := f.of(n); value != "" {
			hash = mix(hash+uint64(i), xxhash.Sum64String(value)) | 1
		}
	}
	return hash
}

// GivenName returns the attribute called id or name of an element, or of the one element that it wraps.
func GivenName(n *xmlfile.Node) string {
	if isWrapper(n) {
		n = n.First
	}
	return ownName(n)
}

func ownName(n *xmlfile.Node) string {
	for i := range min(len(n.Attrs), maxFields) {
		if local := localName(n.Attrs[i].Name); strings.EqualFold(local, "id") || strings.EqualFold(local, "name") {
			return n.Attrs[i].Value
		}
	}
	return ""
}
