package treediff

import (
	"slices"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A Schema is what some versions of a file show about its format: what tells an
// element from its siblings, and which elements occur once in their place. A
// nil Schema knows nothing. It is safe for concurrent use.
type Schema struct {
	families map[place]*family
	listed   map[string]bool // the names of which some parent has two
}

// A place is where like elements stand: one name, under parents of one name.
type place struct{ parent, name string }

// A family is all the elements of a place.
type family struct {
	members []*xmlfile.Node // siblings stand together
	inBase  int             // how many of them the first version has
	inline  int             // how many stand among text
	most    int             // the most that one parent has
	run     int             // how many the last parent has

	infer sync.Once
	rule  rule

	compare  sync.Once
	distinct bool // no two siblings are equal

	search sync.Once
	mark   uint64 // the column of their marks, if marked
	marked bool

	group      sync.Once
	namesakes  map[namesake][]*xmlfile.Node // nil if no key repeats
	qualifiers []field                      // that tell namesakes apart

	tally sync.Once
	names map[uint64]int32 // how often the first version has each
}

// NewSchema reads the versions of a file, the oldest first. Their elements must
// not change while it is in use.
func NewSchema(versions ...*xmlfile.Node) *Schema {
	s := &Schema{families: map[place]*family{}, listed: map[string]bool{}}
	for i, top := range versions {
		for parent := range top.All() {
			if parent.First != nil {
				s.count(parent, i == 0)
			}
		}
	}
	return s
}

func (s *Schema) count(parent *xmlfile.Node, inBase bool) {
	var c *family
	mixed := false
	for n := range parent.Children() {
		mixed = mixed || n.Textual() && !n.Blank()
	}
	for n := range parent.Children() {
		if n.Kind != tree.KindElement {
			continue
		}
		if c == nil || c.members[0].Name != n.Name {
			c = s.familyOf(n)
		}
		if c == nil {
			c = &family{members: make([]*xmlfile.Node, 0, 3)}
			s.families[place{parent.Name, n.Name}] = c
		} else if c.members[len(c.members)-1].Parent != parent {
			c.run = 0
		}
		c.members = append(c.members, n)
		c.run++
		if c.run == 2 && c.most < 2 {
			s.listed[n.Name] = true
		}
		c.most = max(c.most, c.run)
		if inBase {
			c.inBase++
		}
		if mixed {
			c.inline++
		}
	}
}

// familyOf returns an element's family, or nil.
func (s *Schema) familyOf(n *xmlfile.Node) *family {
	if s == nil || !n.Is(tree.KindElement) {
		return nil
	}
	return s.families[place{n.Parent.Name, n.Name}]
}

func (c *family) isInline() bool { return 2*c.inline > len(c.members) }

// IsField reports whether n is a value of its parent, as <version> is: an
// element with only text, of which no like parent has two.
func (s *Schema) IsField(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	if c == nil {
		return false
	}
	_, leaf := leafText(n)
	return c.most == 1 && !c.isInline() && leaf && !isShape(n)
}

// firstField returns the first child of n that [Schema.IsField].
func (s *Schema) firstField(n *xmlfile.Node) (f field, ok bool) {
	for c, seen := n.First, 0; c != nil && seen < maxFields; c, seen = c.Next, seen+1 {
		if s.IsField(c) {
			return field{c.Name, inChild}, true
		}
	}
	return field{}, false
}

// isSole reports whether no like parent has two elements like n, and it is no shape.
// If such elements come in lists elsewhere, it may be a list of one.
func (s *Schema) isSole(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	return c != nil && c.most == 1 && !s.listed[n.Name] && !IsDrawn(n)
}

// isPart reports whether n is a field, or a plain container of which no like parent has two.
func (s *Schema) isPart(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	return s.isSole(n) && !c.isInline() && len(n.Attrs) == 0 && !isLong(n)
}

// isLong reports whether an element starts with several words.
func isLong(n *xmlfile.Node) bool { return n.First.Textual() && strings.Count(n.First.Text, " ") > 2 }

// Once reports whether a parent may have only one element like n, and whether
// the evidence is strong. That no version has two is not enough, since every
// list begins with one item: the parent must look like a record.
func (s *Schema) Once(n *xmlfile.Node) (once, sure bool) {
	c := s.familyOf(n)
	if c == nil || c.most > 1 || c.isInline() || IsDrawn(n) {
		return false, false
	}
	fields, lists := s.company(n)
	text, simple := leafText(n)
	simple = simple && len(n.Attrs) == 0 && isToken(text)
	seen := c.inBase >= 2 || c.inBase == 1 && fields > 0
	switch {
	case simple:
		once = seen || fields >= 2 && lists == 0 || !isWordy(text) && fields+lists > 0 || slices.Contains([]string{"true", "false"}, text)
		return once, once
	case len(n.Attrs) > 0:
		return seen && fields > 0 || fields >= 3 && lists == 0, seen && fields >= 2
	}
	record := fields >= 2 && lists == 0
	return seen && fields > 0 || record, !strings.HasSuffix(text, ".") && (fields >= 3 || (seen || record && n.First != nil && text == "") && fields >= 2)
}

// company counts those of n's first siblings of other tags that come singly, and those that come in lists.
func (s *Schema) company(n *xmlfile.Node) (fields, lists int) {
	const enough = 16
	for sibling := n.Parent.First; sibling != nil && fields+lists < enough; sibling = sibling.Next {
		switch other := s.familyOf(sibling); {
		case other == nil || sibling.Name == n.Name:
		case other.most == 1 && !IsDrawn(sibling):
			fields++
		default:
			lists++
		}
	}
	return fields, lists
}

// MayBeOnce is [Schema.Once] on the least evidence: nothing shows a list of such
// elements, and n is a number or is not what its parent is a list of. One with a key needs a parent that is a record.
func (s *Schema) MayBeOnce(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	if !s.isSole(n) || c.isInline() || IsDrawn(n) {
		return false
	}
	fields, lists := s.company(n)
	if s.Key(n) != 0 || s.Label(n) != 0 {
		return len(n.Attrs) == 0 && fields >= 3
	}
	text, leaf := leafText(n)
	return leaf && !isWordy(text) || fields+lists > 0
}

// IsUnnamed reports whether only its content tells n from like elements, and it is no shape.
func (s *Schema) IsUnnamed(n *xmlfile.Node) bool {
	return s.Name(n) == 0 && GivenName(n) == "" && !IsDrawn(n)
}

// IsCell reports whether n is one of a list in which only its position says what it means.
func (s *Schema) IsCell(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	return c != nil && c.most > 1 && !c.isInline() && s.IsUnnamed(n)
}

// leafText returns the text of an element that holds nothing else.
func leafText(n *xmlfile.Node) (text string, ok bool) {
	if n.First == n.Last && n.First.Textual() {
		return n.First.Text, true
	}
	return "", false
}
