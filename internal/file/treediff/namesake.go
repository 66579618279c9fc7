package treediff

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// Namesakes are siblings with one key or id.
type namesake struct {
	parent *xmlfile.Node
	key    uint64
}

// namesakes returns the groups of a family's members that have one key.
func (s *Schema) namesakes(c *family) map[namesake][]*xmlfile.Node {
	c.group.Do(func() {
		key := s.ruleOf(c).fields
		if c.hasIDs() && !IsDrawn(c.members[0]) {
			key = []field{{"id", inAttr}}
		}
		if c.repeats(key) == 0 {
			return
		}
		c.namesakes = map[namesake][]*xmlfile.Node{}
		for _, n := range c.members {
			k := namesake{n.Parent, hashOf(n, key)}
			c.namesakes[k] = append(c.namesakes[k], n)
		}
		c.qualifiers = s.qualifiers(c)
	})
	return c.namesakes
}

// qualifiers returns the fields in which all namesakes differ by a word.
func (s *Schema) qualifiers(c *family) []field {
	fields, _ := s.fieldsOf(c)
	if c.hasIDs() { // a repeated id is more often a slip, so only the first field can complete it
		fields = fields[:min(len(fields), 1)]
	}
	for k, group := range c.namesakes {
		for i := 1; i < len(group) && k.key != 0; i++ {
			fields = slices.DeleteFunc(fields, func(f field) bool { return !f.parts(group[i-1], group[i]) })
		}
	}
	return fields
}

// parts reports whether two elements have different words in the field, or only one has a word.
func (f field) parts(a, b *xmlfile.Node) bool {
	x, y := f.of(a), f.of(b)
	return x != y && (x == "" || CouldName(x)) && (y == "" || CouldName(y))
}

// hasNamesake reports whether a sibling has n's key.
func (s *Schema) hasNamesake(n *xmlfile.Node) bool {
	c := s.familyOf(n)
	return len(s.namesakes(c)[namesake{n.Parent, hashOf(n, s.ruleOf(c).fields)}]) > 1
}

// Qualified reports whether two elements with one key or id differ as the namesakes in the files do.
func (s *Schema) Qualified(a, b *xmlfile.Node) bool {
	c := s.familyOf(a)
	return c != nil && s.namesakes(c) != nil && slices.ContainsFunc(c.qualifiers, func(f field) bool { return f.parts(a, b) })
}

// recurs reports whether the first version has n's name more than twice.
func (s *Schema) recurs(n *xmlfile.Node) bool {
	name := s.Name(n)
	if name == 0 {
		return false
	}
	c := s.familyOf(n)
	c.tally.Do(func() {
		c.names = make(map[uint64]int32, c.inBase)
		for _, member := range c.members[:c.inBase] {
			c.names[s.Name(member)]++
		}
	})
	return c.names[name] > 2
}

// ShortName returns the key that n would have without the first part of its
// name, which is a group that may go without saying. It is 0 if there is none.
func (s *Schema) ShortName(n *xmlfile.Node) uint64 {
	r := s.ruleOf(s.familyOf(n))
	if len(r.fields) < 2 || !r.names || !r.fields[0].isName() || !r.fields[1].isName() {
		return 0
	}
	short := slices.Clone(r.fields)
	short[0] = field{where: inAttr}
	return hashOf(n, short)
}
