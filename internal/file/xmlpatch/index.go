package xmlpatch

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A patch may edit each of 100,000 siblings, so a step must not scan them all.
// They are cut into blocks; a block keeps its answers until one of its nodes
// changes, and a step scans only the blocks that have changed of late.
const (
	blockSize   = 512
	scansToKeep = 4 // a block scanned this often without a change keeps its answers
	maxFacets   = 8 // bounds what it keeps
)

// nameAttr stands in a facet for a node's name, so that one sorting serves all
// names. No selector can name this attribute.
const nameAttr = "<name>"

type list struct {
	parent *xmlfile.Node
	blocks []*block
	counts counts
	values map[string]*values // by attribute
}

type block struct {
	list   *list // nil if it is a parent's few children, listed for one step
	index  int   // in list.blocks
	nodes  []*xmlfile.Node
	scans  int
	sorted []sorting
}

// A sorting holds those of a block's nodes that have a facet.
type sorting struct {
	facet
	all     []*xmlfile.Node
	byValue map[string][]*xmlfile.Node // in place of all, if the facet has an attribute
}

// A facet is a test, and perhaps an attribute by whose value to sort the nodes.
type facet struct {
	test
	attr string
}

type query struct {
	facet
	value    string
	position int // 0 for all
}

// valueUnder returns n's value under a facet, and whether it passes.
func (t *target) valueUnder(f facet, n *xmlfile.Node) (string, bool) {
	if f.kind == tree.KindText {
		return "", f.attr == "" && n.Textual() && !n.Prev.Textual()
	}
	if n.Kind != f.kind || f.name != "" && n.Name != f.name {
		return "", false
	}
	if f.attr == "" {
		return "", true
	}
	return t.value(n, f.attr)
}

// value returns the value of an attribute, which may be nameAttr.
func (t *target) value(n *xmlfile.Node, attr string) (string, bool) {
	if attr == nameAttr {
		return n.Name, true
	}
	if a := t.attr(n, attr); a != nil {
		return a.Value, true
	}
	return "", false
}

// children answers a query. The caller owns the result.
func (t *target) children(parent *xmlfile.Node, q query) (found []*xmlfile.Node) {
	if q.attr == "" && q.name != "" && q.kind != tree.KindText {
		q.attr, q.value, q.name = nameAttr, q.name, ""
	}
	l := t.listOf(parent)
	if len(l.blocks) > 1 {
		if found, ok := t.byRareValue(l, q); ok {
			return found
		}
		if q.position > 0 && (q.attr == "" || q.attr == nameAttr) {
			return t.byPosition(l, q)
		}
	}
	skip := q.position - 1
	for _, b := range l.blocks {
		nodes := t.answer(b, q)
		switch {
		case q.position == 0:
			t.budget -= len(nodes)
			found = append(found, nodes...)
		case skip < len(nodes):
			return []*xmlfile.Node{nodes[skip]}
		}
		skip -= len(nodes)
	}
	return found
}

func (t *target) listOf(parent *xmlfile.Node) *list {
	if l := t.lists[parent]; l != nil {
		return l
	}
	nodes := slices.Collect(parent.Children())
	if len(nodes) <= blockSize/8 {
		return &list{blocks: []*block{{nodes: nodes}}}
	}
	l := &list{parent: parent, values: map[string]*values{}}
	for chunk := range slices.Chunk(nodes, blockSize) {
		t.addBlock(l, len(l.blocks), chunk)
	}
	t.lists[parent] = l
	return l
}

func (t *target) answer(b *block, q query) (found []*xmlfile.Node) {
	t.budget--
	for i := range b.sorted {
		if s := &b.sorted[i]; s.facet == q.facet {
			if q.attr == "" {
				return s.all
			}
			return s.byValue[q.value]
		}
	}
	t.budget -= len(b.nodes)
	b.scans++
	keep := b.scans >= scansToKeep && len(b.sorted) < maxFacets
	s := sorting{facet: q.facet}
	if keep && q.attr != "" {
		s.byValue = map[string][]*xmlfile.Node{}
	}
	for _, n := range b.nodes {
		value, ok := t.valueUnder(q.facet, n)
		if ok && value == q.value {
			found = append(found, n)
		}
		if ok && s.byValue != nil {
			s.byValue[value] = append(s.byValue[value], n)
		}
	}
	if keep {
		s.all = found
		b.sorted = append(b.sorted, s)
	}
	return found
}

func (t *target) addBlock(l *list, index int, nodes []*xmlfile.Node) {
	b := &block{list: l, nodes: slices.Clone(nodes)}
	for _, n := range nodes {
		t.blocks.Set(n, b)
	}
	l.blocks = slices.Insert(l.blocks, index, b)
	for ; index < len(l.blocks); index++ {
		l.blocks[index].index = index
	}
}

// enlist adds a node that is already among its siblings.
func (t *target) enlist(l *list, n *xmlfile.Node) {
	b, at := l.blocks[0], 0
	if n.Prev != nil {
		b = t.blocks.Get(n.Prev)
		at = slices.Index(b.nodes, n.Prev) + 1
	}
	b.nodes = slices.Insert(b.nodes, at, n)
	t.blocks.Set(n, b)
	t.noteValues(n)
	t.changed(n)
	t.changed(n.Next) // which may now start a run of text, or no longer
	if len(b.nodes) == 2*blockSize {
		t.addBlock(l, b.index+1, b.nodes[blockSize:])
		b.nodes = b.nodes[:blockSize]
	}
}

// changed drops the answers that involve n.
func (t *target) changed(n *xmlfile.Node) {
	if b := t.blocks.Get(n); b != nil {
		b.scans, b.sorted = 0, nil
		b.list.counts.dropAfter(b.index)
	}
}

// attrChanged drops the answers that depend on one of n's attributes.
func (t *target) attrChanged(n *xmlfile.Node, name string) {
	if xmlfile.IsID(name) {
		t.noteID(n)
	}
	if b := t.blocks.Get(n); b != nil {
		t.noteValue(b.list, n, name)
		before := len(b.sorted)
		b.sorted = slices.DeleteFunc(b.sorted, func(s sorting) bool { return s.attr == name })
		if len(b.sorted) < before {
			b.scans = 0
		}
	}
}
