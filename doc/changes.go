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
	names                map[string]tree.Name
	out                  []Change
}

// spareSize bounds each part of the space that a comparison leaves to the next.
const spareSize = 256

// compare starts a comparison, in the space that the last one left.
func (d *Doc) compare() *comparison {
	if d.spare == nil {
		d.spare = &comparison{Doc: d, before: map[yrs.Branch]yrs.Ref{}, names: map[string]tree.Name{}}
	}
	d.spare.onlyLeaves = true
	return d.spare
}

// finish returns the changes, and leaves its space to the next comparison unless that has grown large.
func (c *comparison) finish() []Change {
	if max(len(c.shifted), cap(c.path), cap(c.out), len(c.names)) > spareSize {
		c.spare = nil
		return c.out
	}
	out := append([]Change(nil), c.out...)
	for _, b := range c.shifted {
		delete(c.before, b)
	}
	clear(c.out)
	*c = comparison{Doc: c.Doc, before: c.before, shifted: c.shifted[:0], path: c.path, names: c.names, out: c.out[:0]}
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
	c.out = slices.Grow(c.out, len(c.shifted)+more)
}

func (c *comparison) report(change Change) { c.out = append(c.out, change) }

func (d *Doc) changes() []Change {
	d.tree.Resolve()
	c := d.compare()
	for _, s := range d.log.Shifts {
		if _, seen := c.before[s.Node]; !seen && s.Node < d.log.FirstNew {
			c.onlyLeaves = c.onlyLeaves && !d.tree.IsParent(s.Node)
			c.before[s.Node], c.shifted = s.From, append(c.shifted, s.Node)
		}
	}
	var few [4]edit
	edits := c.appendEdits(few[:0])
	c.reserve(len(edits))
	c.placements()
	c.removals()
	c.contents(edits)
	return c.finish()
}

// everything returns the changes that build the document from nothing.
func (d *Doc) everything() []Change {
	d.tree.Resolve()
	d.log = xmltree.Log{FirstNew: d.tree.Top() + 1} // the top is the first branch
	c := d.compare()
	c.reserve(0)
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

// parentBefore and parentNow return the branch in which a node is shown, or zero.
func (c *comparison) parentBefore(b yrs.Branch) yrs.Branch {
	if r := c.shownBefore(b); r != c.tree.ShownAt(b) {
		return c.store.Parent(r)
	}
	return c.parentNow(b)
}

func (c *comparison) parentNow(b yrs.Branch) yrs.Branch {
	if c.tree.ShownAt(b) == 0 {
		return 0
	}
	return c.tree.Parent(b)
}

const longPath = 256

// depth follows parents up to the top. It remembers long paths, so that many nodes of one cost it once.
func (c *comparison) depth(b yrs.Branch, parentOf func(yrs.Branch) yrs.Branch, known *map[yrs.Branch]int) int {
	depth, path := 0, c.path[:0]
	for b != c.tree.Top() {
		var ok bool
		if depth, ok = (*known)[b]; ok {
			break
		}
		parent := parentOf(b)
		if parent == 0 {
			depth = -1
			break
		}
		path, b = append(path, b), parent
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
		return c.depth(b, c.parentBefore, &c.oldDepths) >= 0
	}
	parent := c.parentBefore(b)
	return parent != 0 && c.tree.Visible(parent)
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
	var few [4]placed
	nodes := few[:0]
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
			nodes[i].depth = c.depth(nodes[i].node, c.parentNow, &c.newDepths)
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
		change.Kind, change.OldParent = Moved, c.node(c.parentBefore(b))
		c.report(change)
		return false
	}
	if t.Kind(b) == xmltree.Element {
		change.Name = c.name(t.Tag(b))
	}
	c.report(change)
	for key, value := range t.Attrs(b) {
		c.report(Change{Kind: AttrSet, Node: change.Node, Name: c.keyName(key), Value: string(value)})
	}
	if t.Kind(b) == xmltree.Text {
		c.rewriteText(b, 0)
	}
	return true
}

// removals reports the outermost nodes that left the document.
func (c *comparison) removals() {
	for _, b := range c.shifted {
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
		if name = tree.ParseName(text); len(text) <= spareSize {
			c.names[text] = name
		}
	}
	return name
}
