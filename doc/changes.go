package doc

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/changeset"
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A comparison works out how the latest transaction or update changed the
// visible tree, at a cost that depends on the change and not on the document.
type comparison struct {
	*Doc
	// before holds, for each older node that changed place, the item that showed it.
	before  map[yrs.Branch]yrs.Ref
	shifts  []yrs.Shift  // the first of each
	parents []yrs.Branch // those of them that have had children
	// The depth of a node in the tree before and after; -1 if it is not in it.
	oldDepths, newDepths map[yrs.Branch]int
	path                 []yrs.Branch
	steps                int // taken up the tree so far
	names                map[string]tree.Name
	out                  []Change
	set                  changeset.Set
	// inline has the inline texts that are new to parents that stayed.
	inline []yrs.Branch
}

// spareSize bounds each part of the space that a comparison leaves to the next.
const spareSize = 256

// compare starts a comparison, in the space that the last one left.
func (d *Doc) compare() *comparison {
	if d.spare == nil {
		d.spare = &comparison{Doc: d, before: map[yrs.Branch]yrs.Ref{}, names: map[string]tree.Name{}}
	}
	return d.spare
}

// finish returns the changes, and leaves its space to the next comparison unless that has grown large.
func (c *comparison) finish() []Change {
	out := c.out
	if max(len(c.shifts), cap(c.path), len(c.names), c.set.Len()) > spareSize {
		c.spare = nil
		return out
	}
	for _, s := range c.shifts {
		delete(c.before, s.Node)
	}
	c.shifts, c.parents, c.out, c.inline = c.shifts[:0], c.parents[:0], nil, nil
	c.oldDepths, c.newDepths, c.steps = nil, nil, 0
	return out
}

// reserve makes room for the changes of new and shifted nodes, and for more: a long list is costly to copy.
func (c *comparison) reserve(more int) {
	for b := c.log.FirstNew; int(b) < c.tree.NumBranches(); b++ {
		if c.tree.ShownAt(b) != 0 {
			more += 1 + len(c.store.Entries(b))
			if c.tree.Kind(b) == xmltree.Text {
				more++
			}
		}
	}
	c.out = make([]Change, 0, len(c.shifts)+more)
}

func (c *comparison) report(change Change) { c.out = append(c.out, change) }

func (d *Doc) changes() []Change {
	d.tree.Resolve()
	c := d.compare()
	for _, s := range d.log.Shifts {
		if _, seen := c.before[s.Node]; !seen && s.Node < d.log.FirstNew {
			if d.tree.IsParent(s.Node) {
				c.parents = append(c.parents, s.Node)
			}
			c.before[s.Node], c.shifts = s.From, append(c.shifts, s)
		}
	}
	c.set.Collect(d.store, c.shifts, c.hasContent)
	c.reserve((c.set.Len() + 1) / 2) // most writes replace a value
	inlineEdits := c.compareInline()
	c.arrivals()
	c.removals()
	c.contents()
	c.out = append(c.out, inlineEdits...)
	return c.finish()
}

// everything returns the changes that build the document from nothing.
func (d *Doc) everything() []Change {
	d.tree.Resolve()
	d.log = history.Log{FirstNew: d.tree.Top() + 1} // the top is the first branch
	c := d.compare()
	c.reserve(0)
	c.fill(d.tree.Top(), d.node(d.tree.Top()))
	var after yrs.Branch
	for b, i := d.tree.FirstChild(d.tree.Top()), 0; b != 0; b, i = d.tree.NextSibling(b), i+1 {
		c.place(b, after, i)
		after = b
	}
	return c.finish()
}

// arrivals reports the nodes that have a new place, from the top down and
// from left to right: each then lands by a parent and sibling that are final.
func (c *comparison) arrivals() {
	type placed struct {
		node, parent yrs.Branch
		depth, index int
	}
	t := c.tree
	var few [4]placed
	nodes := few[:0]
	add := func(b yrs.Branch) {
		if r, parent := t.ShownAt(b), t.Parent(b); r != 0 && r != c.shownBefore(b) && c.stayed(parent) {
			nodes = append(nodes, placed{b, parent, 0, t.Index(b)})
		}
	}
	for _, s := range c.shifts {
		add(s.Node)
	}
	for _, b := range c.inline {
		nodes = append(nodes, placed{b, t.Parent(b), 0, t.Index(b)})
	}
	for b := c.log.FirstNew; int(b) < t.NumBranches(); b++ {
		add(b)
	}
	if len(nodes) > 1 {
		if slices.ContainsFunc(nodes, func(n placed) bool { return n.parent != nodes[0].parent }) {
			for i := range nodes {
				nodes[i].depth = c.depth(nodes[i].node, c.parentNow, &c.newDepths)
			}
		}
		slices.SortFunc(nodes, func(a, b placed) int {
			return cmp.Or(a.depth-b.depth, cmp.Compare(a.parent, b.parent), a.index-b.index)
		})
	}
	for _, n := range nodes {
		c.place(n.node, t.Child(n.parent, n.index-1), n.index)
	}
}

// place reports a node at its new place, and its subtree if that is new to the document.
func (c *comparison) place(root, after yrs.Branch, index int) {
	t := c.tree
	var indexes []int
	for b := root; ; {
		if c.arrive(b, after, index) && t.FirstChild(b) != 0 {
			indexes = append(indexes, index)
			b, after, index = t.FirstChild(b), 0, 0
			continue
		}
		for b != root && t.NextSibling(b) == 0 {
			b, index, indexes = t.Parent(b), indexes[len(indexes)-1], indexes[:len(indexes)-1]
		}
		if b == root {
			return
		}
		b, after, index = t.NextSibling(b), b, index+1
	}
}

// arrive reports one node at its new place, and returns whether it is new to the document.
func (c *comparison) arrive(b, after yrs.Branch, index int) bool {
	t := c.tree
	change := Change{Kind: Inserted, Node: c.node(b), Parent: c.node(t.Parent(b)), After: c.node(after), Index: index}
	if !t.IsInline(b) && c.wasVisible(b) {
		change.Kind, change.OldParent = Moved, c.node(c.parentBefore(b))
		c.report(change)
		return false
	}
	if t.Kind(b) == xmltree.Element {
		change.Name = c.name(t.Tag(b))
	}
	c.report(change)
	c.fill(b, change.Node)
	return true
}

// removals reports the outermost nodes that left the document.
func (c *comparison) removals() {
	for _, s := range c.shifts {
		b := s.Node
		if parent := c.parentBefore(b); parent != 0 && !c.tree.Visible(b) && c.stayed(parent) {
			c.report(Change{Kind: Removed, Node: c.node(b), OldParent: c.node(parent)})
		}
	}
}

func (c *comparison) keyName(key yrs.Key) tree.Name { return c.name(c.store.KeyName(key)) }

func (c *comparison) name(expanded []byte) tree.Name {
	name, ok := c.names[string(expanded)]
	if !ok {
		text := string(expanded)
		name = tree.ParseName(text)
		if len(text) <= spareSize {
			c.names[text] = name
		}
	}
	return name
}
