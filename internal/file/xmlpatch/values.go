package xmlpatch

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// A value is rare if at most this many of a list's nodes have had it.
const maxRare = 8

// queriesToIndex spares a patch of a few edits the cost of an index, and the blocks that of keeping answers which it gives.
const queriesToIndex = scansToKeep

// values find the sibling with a rare value, such as an id, without asking each block.
type values struct {
	queries int
	// nodes is nil until there have been queriesToIndex queries. It may list nodes
	// that have lost the value, and stops at one more than maxRare.
	nodes map[string][]*xmlfile.Node
}

// byRareValue answers a query, if its value is rare and at most one node passes.
func (t *target) byRareValue(l *list, q query) (found []*xmlfile.Node, ok bool) {
	v := t.valuesOf(l, q.attr)
	if v == nil || len(v[q.value]) > maxRare {
		return nil, false
	}
	for _, n := range v[q.value] {
		t.budget--
		if value, ok := t.valueUnder(q.facet, n); ok && value == q.value && n.Parent == l.parent {
			found = append(found, n)
		}
	}
	if len(found) < q.position {
		return nil, true
	}
	return found, len(found) <= 1
}

// valuesOf returns a list's nodes by an attribute, once it has been asked for often enough.
func (t *target) valuesOf(l *list, attr string) map[string][]*xmlfile.Node {
	v := l.values[attr]
	if v == nil {
		if attr == "" || len(l.values) == maxFacets {
			return nil
		}
		v = &values{}
		l.values[attr] = v
	}
	v.queries++
	if v.queries == queriesToIndex {
		v.nodes = make(map[string][]*xmlfile.Node, expectedValues(l, attr))
		for n := range l.parent.Children() {
			t.budget--
			t.noteValue(l, n, attr)
		}
	}
	return v.nodes
}

// expectedValues guesses how many values an attribute has in a list: every other node may be white space, and names are few.
func expectedValues(l *list, attr string) int {
	if attr == nameAttr {
		return 0
	}
	return len(l.blocks) * blockSize / 2
}

// noteValue lists n under the value that it now has.
func (t *target) noteValue(l *list, n *xmlfile.Node, attr string) {
	v := l.values[attr]
	if v == nil || v.nodes == nil {
		return
	}
	value, ok := t.value(n, attr)
	if nodes := v.nodes[value]; ok && len(nodes) <= maxRare && !slices.Contains(nodes, n) {
		v.nodes[value] = append(nodes, n)
	}
}

// noteValues lists a node that is new, or has new names.
func (t *target) noteValues(n *xmlfile.Node) {
	if b := t.blocks.Get(n); b != nil {
		for attr := range b.list.values {
			t.noteValue(b.list, n, attr)
		}
	}
}
