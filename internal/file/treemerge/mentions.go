package treemerge

import (
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// gainedUses reports whether a declares a prefix that a side has put into more
// values, as in type="xs:string". The other side's removal of it then gives way.
func (m *merger) gainedUses(a *xmlfile.Attr, e *entity, side int) bool {
	prefix, ok := a.Declares()
	if !ok || prefix == "" {
		return false
	}
	if m.mentions == nil {
		declared := prefixesIn(m.base)
		for _, top := range [...]*xmlfile.Node{m.base, m.sides[0].Tree, m.sides[1].Tree} {
			m.mentions = append(m.mentions, findMentions(top, declared))
		}
	}
	return m.mentions[1+side].count(prefix, e.side[side]) > m.mentions[0].count(prefix, e.base)
}

// prefixes are those that a tree declares.
type prefixes struct {
	has     map[string]bool
	lengths []int // each once, in order
}

func prefixesIn(top *xmlfile.Node) prefixes {
	has, lengths := map[string]bool{}, map[int]bool{}
	for n := range top.All() {
		for i := range n.Attrs {
			if prefix, ok := n.Attrs[i].Declares(); ok && prefix != "" {
				has[prefix] = true
				lengths[len(prefix)] = true
			}
		}
	}
	return prefixes{has, slices.Sorted(maps.Keys(lengths))}
}

// mentions knows where in a tree's values a prefix and a colon stand. Nodes are
// numbered in document order.
type mentions struct {
	at    map[string][]int      // by prefix, a node's number for each mention
	spans xmlfile.Table[[2]int] // a node's number, and the one after its subtree
}

func findMentions(top *xmlfile.Node, declared prefixes) *mentions {
	m := &mentions{at: map[string][]int{}}
	nodes := slices.Collect(top.All())
	for i, n := range nodes {
		m.note(i, n.Text, declared)
		for j := range n.Attrs {
			if a := &n.Attrs[j]; !a.IsDeclaration() {
				m.note(i, a.Value, declared)
			}
		}
	}
	for i, n := range slices.Backward(nodes) {
		m.spans.Set(n, [2]int{i, max(i+1, m.spans.Get(n.Last)[1])})
	}
	return m
}

func (m *mentions) note(node int, value string, declared prefixes) {
	for before, rest, found := strings.Cut(value, ":"); found; before, rest, found = strings.Cut(rest, ":") {
		for _, length := range declared.lengths {
			if length > len(before) {
				break
			}
			if prefix := before[len(before)-length:]; declared.has[prefix] {
				m.at[prefix] = append(m.at[prefix], node)
			}
		}
	}
}

// count returns how often a subtree mentions a prefix.
func (m *mentions) count(prefix string, root *xmlfile.Node) int {
	span := m.spans.Get(root)
	from, _ := slices.BinarySearch(m.at[prefix], span[0])
	to, _ := slices.BinarySearch(m.at[prefix], span[1])
	return to - from
}

// dropsPrefix reports whether n no longer declares a prefix that old did.
func dropsPrefix(old, n *xmlfile.Node) bool {
	for i := range old.Attrs {
		if prefix, _ := old.Attrs[i].Declares(); old.Attrs[i].IsDeclaration() && prefix != "" && n.Attr(old.Attrs[i].Name) == nil {
			return true
		}
	}
	return false
}
