package treediff

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// A rule says where the elements of a family have their key.
type rule struct {
	fields []field
	names  bool // the key is the name of the element: another key means another element
	spans  bool // see [Schema.SpansGroups]
	label  bool // each is followed by the one element that it names
}

func (s *Schema) ruleOf(c *family) rule {
	if c == nil {
		return rule{}
	}
	c.infer.Do(func() {
		c.rule = s.infer(c)
		c.rule.spans = c.rule.names && s.spansGroups(c)
	})
	return c.rule
}

// infer finds the key of a family. Among a few elements many fields are unique
// by chance, so it takes one that is called a name, or else the one that leads the element.
func (s *Schema) infer(c *family) rule {
	first := c.members[0]
	if c.hasIDs() || first.Parent.Kind == tree.KindTop || c.most == 1 && !c.all(s.isFlat) {
		return rule{}
	}
	if c.most > 1 && isNameWord(first.Name) && c.all(isLabel) {
		return rule{fields: []field{ownText}, names: true, label: true}
	}
	if c.most == 1 && len(first.Attrs) == 0 && first.Child(tree.KindElement) == nil {
		return rule{}
	}
	if wrapped := []field{{where: inWrapped}}; c.most > 1 && c.all(isWrapper) && c.repeats(wrapped) == 0 {
		return rule{fields: wrapped, names: true}
	}
	fields, counts := s.fieldsOf(c)
	if key := c.namedKey(fields, counts); key != nil {
		return rule{fields: key, names: true}
	}
	if c.isInline() {
		return rule{}
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return counts[f] < len(c.members) })
	if r := c.leadingKey(fields); r.fields != nil && !IsDrawn(first) {
		return r
	}
	return rule{}
}

func (c *family) hasIDs() bool {
	count := 0
	for _, n := range c.members {
		if n.IDAttr() != "" {
			count++
		}
	}
	return 2*count > len(c.members)
}

func (s *Schema) spansGroups(c *family) bool {
	if groups := s.familyOf(c.members[0].Parent); c.most < 2 || c.rule.label || groups == nil || groups.most < 2 {
		return false
	}
	type entry struct {
		list *xmlfile.Node
		key  uint64
	}
	seen := map[entry]bool{}
	var group *xmlfile.Node
	return c.all(func(n *xmlfile.Node) bool {
		if n.Parent != group {
			group = n.Parent
			for sibling := range group.Children() {
				if len(group.Attrs) > 0 || s.IsField(sibling) {
					return false
				}
			}
		}
		e := entry{group.Parent, hashOf(n, c.rule.fields)}
		first := !seen[e]
		seen[e] = true
		return first
	})
}

func (c *family) all(holds func(*xmlfile.Node) bool) bool {
	return !slices.ContainsFunc(c.members, func(n *xmlfile.Node) bool { return !holds(n) })
}

// isFlat reports whether n holds only values. An element with no like sibling
// has a key only then: a container stays the same one under another name.
func (s *Schema) isFlat(n *xmlfile.Node) bool {
	for c := range n.Children() {
		if c.Kind == tree.KindElement && (len(c.Attrs) > 0 || c.First != nil && !s.IsField(c)) {
			return false
		}
	}
	return true
}

// isWrapper reports whether n has no name of its own, and holds nothing but an element that has one.
func isWrapper(n *xmlfile.Node) bool {
	return n.First == n.Last && n.First.Is(tree.KindElement) && ownName(n) == "" && ownName(n.First) != ""
}

// isLabel reports whether n is the first of a pair, in a list of pairs.
func isLabel(n *xmlfile.Node) bool {
	value := element(n, true)
	if len(n.Attrs) > 0 || value == nil || value.Name == n.Name {
		return false
	}
	next := element(value, true)
	return next == nil || next.Name == n.Name
}

// fieldsOf returns the fields of a family in order, and how many elements have each.
func (s *Schema) fieldsOf(c *family) ([]field, map[field]int) {
	var fields []field
	var counts []int
	i := -1
	note := func(f field) {
		i++ // like elements mostly have them in one order
		if i >= len(fields) || fields[i] != f {
			i = slices.Index(fields, f)
		}
		switch {
		case i >= 0:
			counts[i]++
		case len(fields) < 2*maxFields:
			fields = append(fields, f)
			counts = append(counts, 1)
		}
	}
	for _, n := range c.members {
		i = -1
		for k := range min(len(n.Attrs), maxFields) {
			if a := &n.Attrs[k]; !a.IsDeclaration() && !xmlfile.IsID(a.Name) {
				note(field{a.Name, inAttr})
			}
		}
		seen := 0
		for kid := n.First; kid != nil && seen < maxFields; kid = kid.Next {
			if s.IsField(kid) {
				note(field{kid.Name, inChild})
			}
			seen++
		}
	}
	byField := make(map[field]int, len(fields))
	for i, f := range fields {
		byField[f] = counts[i]
	}
	return fields, byField
}

// namedKey returns the key among the fields that are called a name: one alone,
// or all together, or these and one more. A few elements may repeat it.
func (c *family) namedKey(fields []field, counts map[field]int) []field {
	var tries [][]field
	var named []field
	common := func(f field) bool { return 2*counts[f] >= len(c.members) }
	for _, word := range nameWords {
		for _, f := range fields {
			if common(f) && strings.EqualFold(localName(f.name), word) {
				tries = append(tries, []field{f})
			}
		}
	}
	for _, f := range fields {
		if common(f) && f.isName() {
			named = append(named, f)
		}
	}
	if named == nil {
		return nil
	}
	tries = append(tries, named)
	repeated := c.repeatsOften(named)
	for _, f := range fields {
		wordy := func(n *xmlfile.Node) bool { return f.of(n) == "" || isWordy(f.of(n)) && isToken(f.of(n)) }
		if repeated && !slices.Contains(named, f) && len(tries) < 8 && c.all(wordy) {
			tries = append(tries, append(slices.Clone(named), f))
		}
	}
	for _, key := range tries {
		if !c.repeatsOften(key) {
			return key
		}
	}
	return nil
}

func (c *family) repeatsOften(key []field) bool { return 10*c.repeats(key) > len(c.members) }

// leadingKey returns a rule with the first field or two, if they are unique.
// fields are those that every element has.
func (c *family) leadingKey(fields []field) rule {
	everywhere := func(f field, is func(string) bool) bool {
		return c.all(func(n *xmlfile.Node) bool { return is(f.of(n)) })
	}
	for size := 1; size <= min(len(fields), 2); size++ {
		key, f := fields[:size], fields[size-1]
		switch {
		case everywhere(f, isIdentifier):
			// A plain word may be a colour or a class, so it takes more to believe it.
			proper := slices.ContainsFunc(c.members, func(n *xmlfile.Node) bool { return strings.ContainsFunc(f.of(n), notLower) })
			if (c.most > 2 || proper && (c.most > 1 || f.where == inAttr && c.members[0].First == nil && !f.isCommon(c.members[0]))) && c.repeats(key) == 0 {
				return rule{fields: key, names: f.where == inAttr || c.all(hasNoProse)}
			}
		case size == 1 && (c.most > 2 || c.most > 1 && f.where == inChild) && c.repeats(key) == 0:
			// A title will do, and so will a number if it is not one of several.
			numeric := func(f field) bool { return isNumber(f.of(c.members[0])) }
			if !numeric(f) || !slices.ContainsFunc(fields[1:], numeric) {
				return rule{fields: key}
			}
			return rule{}
		default:
			return rule{}
		}
	}
	return rule{}
}

// isCommon reports whether a neighbour of n has its value in the field, which then tells nothing apart.
func (f field) isCommon(n *xmlfile.Node) bool {
	same := func(other *xmlfile.Node) bool { return other != nil && f.of(other) == f.of(n) }
	return same(element(n, false)) || same(element(n, true))
}

// isNumber reports whether a value is neither a word, nor a path, nor a date.
func isNumber(value string) bool {
	date := len(value) >= len("2000-01-01") && value[4] == '-' && value[7] == '-'
	return !isWordy(value) && !strings.Contains(value, "/") && !date
}

// repeats counts the elements whose key an earlier sibling has.
func (c *family) repeats(key []field) (count int) {
	hashes := make([]uint64, 0, c.most)
	for i, n := range c.members {
		if h := hashOf(n, key); h != 0 {
			hashes = append(hashes, h)
		}
		if i+1 == len(c.members) || c.members[i+1].Parent != n.Parent {
			slices.Sort(hashes)
			count += len(hashes) - len(slices.Compact(hashes))
			hashes = hashes[:0]
		}
	}
	return count
}

// hasNoProse reports whether n is a record, rather than a passage under a heading.
func hasNoProse(n *xmlfile.Node) bool {
	seen := 0
	for c := n; c != nil && seen < 2*maxFields; c = c.Following(n) {
		if c.Textual() && strings.Count(strings.TrimSpace(c.Text), " ") > 1 {
			return false
		}
		seen++
	}
	return true
}

// nameWords are what formats call the field that names an element, the surest first.
var nameWords = []string{"id", "guid", "uuid", "key", "name"}

func isNameWord(name string) bool {
	name = localName(name)
	return slices.ContainsFunc(nameWords, func(word string) bool { return strings.EqualFold(name, word) })
}

// isName reports whether a field's name ends in one of the nameWords.
func (f field) isName() bool { return isNameWord(lastWord(localName(f.name))) }

func localName(name string) string {
	_, local := xmlname.Split(name)
	return local
}

// lastWord returns the end of a name such as artifactId, userID or servlet-name.
func lastWord(name string) string {
	name = name[strings.LastIndexAny(name, "-_.")+1:]
	for i := len(name) - 1; i > 0; i-- {
		if unicode.IsUpper(rune(name[i])) && unicode.IsLower(rune(name[i-1])) {
			return name[i:]
		}
	}
	return name
}

func notLower(r rune) bool { return !unicode.IsLower(r) }

// isToken reports whether a value is one word, number or path.
func isToken(value string) bool { return value != "" && !strings.ContainsAny(value, xmlname.Space) }

// isWordy reports whether a value is other than a number, a size, a version or a colour code.
func isWordy(value string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(value, xmlname.Space+`./\@$({"'_*`))
	return unicode.IsLetter(r)
}

// isIdentifier reports whether a value could name something, as a style or a transform could not.
func isIdentifier(value string) bool {
	return isWordy(value) && isToken(value) && !strings.Contains(value, ";") && !strings.HasSuffix(value, ")")
}

// CouldName reports whether a value is one word or path, and no answer such as "true".
func CouldName(value string) bool {
	return isWordy(value) && isToken(value) && !isAnswer(value)
}

func isAnswer(value string) bool {
	return slices.ContainsFunc([]string{"true", "false", "yes", "no"}, func(answer string) bool { return strings.EqualFold(value, answer) })
}
