package doc

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/xmltree"
	"github.com/xtxp/xtxp/internal/yrs"
	"github.com/xtxp/xtxp/tree"
)

// A comparison works out how the latest transaction or update changed the
// visible tree, at a cost that depends on the change and not on the document.
type comparison struct {
	*Doc
	// before holds, for each older node that changed place, the item that showed it.
	before  map[yrs.Branch]yrs.Ref
	shifted []yrs.Branch
	// onlyLeaves tells that none of them is a parent, so that every other node has the ancestors that it had.
	onlyLeaves bool
	// The depth of a node in the tree before and after; -1 if it is not in it.
	oldDepths, newDepths map[yrs.Branch]int
	path                 []yrs.Branch
	out                  []Change
}

// compare starts a comparison, in the space that the last one left.
func (d *Doc) compare() *comparison {
	if d.spare == nil {
		d.spare = &comparison{Doc: d, before: map[yrs.Branch]yrs.Ref{}}
	}
	d.spare.onlyLeaves = true
	return d.spare
}

// finish returns the changes, and leaves its space to the next comparison unless that has grown large.
func (c *comparison) finish() []Change {
	out := c.out
	if len(c.shifted) > longPath || cap(c.path) > longPath {
		c.spare = nil
		return out
	}
	for _, b := range c.shifted {
		delete(c.before, b)
	}
	*c = comparison{Doc: c.Doc, before: c.before, shifted: c.shifted[:0], path: c.path}
	return out
}

func (d *Doc) changes() []Change {
	d.tree.Resolve()
	c := d.compare()
	for _, s := range d.log.Shifts {
		if _, seen := c.before[s.Node]; !seen && s.Node < d.log.FirstNew {
			c.onlyLeaves = c.onlyLeaves && !d.tree.IsParent(s.Node)
			c.before[s.Node], c.shifted = s.From, append(c.shifted, s.Node)
		}
	}
	c.placements()
	c.removals()
	c.contents()
	return c.finish()
}

// everything returns the changes that build the document from nothing.
func (d *Doc) everything() []Change {
	d.tree.Resolve()
	d.log = xmltree.Log{FirstNew: d.tree.Top() + 1} // the top is the first branch
	c := d.compare()
	c.placements()
	return c.finish()
}

func (c *comparison) shownBefore(b yrs.Branch) yrs.Ref {
	if b >= c.log.FirstNew {
		return 0
	}
	if r, ok := c.before[b]; ok {
		return r
	}
	return c.tree.ShownAt(b)
}

const longPath = 256

// depth follows parents up to the top. It remembers long paths, so that many nodes of one cost it once.
func (c *comparison) depth(b yrs.Branch, shownAt func(yrs.Branch) yrs.Ref, known *map[yrs.Branch]int) int {
	depth, path := 0, c.path[:0]
	for b != c.tree.Top() {
		var ok bool
		if depth, ok = (*known)[b]; ok {
			break
		}
		r := shownAt(b)
		if r == 0 {
			depth = -1
			break
		}
		path, b = append(path, b), c.store.Parent(r)
	}
	if c.path = path; len(path) > longPath && *known == nil {
		*known = map[yrs.Branch]int{}
	}
	for _, b := range slices.Backward(path) {
		if depth >= 0 {
			depth++
		}
		if len(path) > longPath {
			(*known)[b] = depth
		}
	}
	return depth
}

func (c *comparison) wasVisible(b yrs.Branch) bool {
	if !c.onlyLeaves || b == c.tree.Top() {
		return c.depth(b, c.shownBefore, &c.oldDepths) >= 0
	}
	r := c.shownBefore(b)
	return r != 0 && c.tree.Visible(c.store.Parent(r))
}

// stayed reports whether a node was in the document and still is.
func (c *comparison) stayed(b yrs.Branch) bool {
	return b < c.log.FirstNew && c.tree.Visible(b) && (len(c.before) == 0 || c.wasVisible(b))
}

// placements reports the nodes that have a new place, from the top down and
// from left to right: each then lands by a parent and sibling that are final.
func (c *comparison) placements() {
	type placed struct {
		node, parent yrs.Branch
		depth, index int
	}
	t := c.tree
	var nodes []placed
	add := func(b yrs.Branch) {
		if r, parent := t.ShownAt(b), t.Parent(b); r != 0 && r != c.shownBefore(b) && c.stayed(parent) {
			nodes = append(nodes, placed{b, parent, 0, t.Index(b)})
		}
	}
	for _, b := range c.shifted {
		add(b)
	}
	for b := c.log.FirstNew; int(b) < t.NumBranches(); b++ {
		add(b)
	}
	if len(nodes) > 1 {
		for i := range nodes {
			nodes[i].depth = c.depth(nodes[i].node, t.ShownAt, &c.newDepths)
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
	if c.wasVisible(b) {
		change.Kind, change.OldParent = Moved, c.node(c.store.Parent(c.shownBefore(b)))
		c.out = append(c.out, change)
		return false
	}
	if t.Kind(b) == xmltree.Element {
		change.Name = tree.ParseName(string(t.Tag(b)))
	}
	c.out = append(c.out, change)
	for key, value := range t.Attrs(b) {
		c.out = append(c.out, Change{Kind: AttrSet, Node: change.Node, Name: c.keyName(key), Value: string(value)})
	}
	if t.Kind(b) == xmltree.Text {
		c.rewriteText(b, 0)
	}
	return true
}

// removals reports the outermost nodes that left the document.
func (c *comparison) removals() {
	for _, b := range c.shifted {
		if parent := c.store.Parent(c.before[b]); parent != 0 && !c.tree.Visible(b) && c.stayed(parent) {
			c.out = append(c.out, Change{Kind: Removed, Node: c.node(b), OldParent: c.node(parent)})
		}
	}
}

func (c *comparison) keyName(key yrs.Key) tree.Name {
	return tree.ParseName(string(c.store.KeyName(key)))
}
