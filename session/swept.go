package session

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A collection deletes the removed nodes of a linked document, and replicas pass that on: to a
// host that was restored, or that has not collected itself. A sweepCheck tells those deletes
// from the ones of a client that knows only Yjs, and would take moved nodes along.
type sweepCheck struct {
	*treeCheck
	// unseen tells that the update has removes, and collected units that may have been any placement.
	unseen  bool
	seen    bool                // some remove is deleted
	removed map[yrs.Branch]bool // the nodes that have been under the root of removed nodes
	// unplaced has the nodes with a placement: true once one of them is deleted.
	unplaced map[yrs.Branch]bool
}

// newSweepCheck reads all placements of an open trial.
func newSweepCheck(t *treeCheck) *sweepCheck {
	c := &sweepCheck{treeCheck: t, removed: map[yrs.Branch]bool{}, unplaced: map[yrs.Branch]bool{}}
	s := c.store
	for _, sp := range c.news.Items {
		for item := range s.Items(sp) {
			c.unseen = c.unseen || c.blanks && c.listOf(item) == t.removed
		}
	}
	for item := s.First(t.removed); item != 0 && !c.seen; item = s.Right(item) {
		c.seen = s.Deleted(item)
	}
	under := map[yrs.Branch][]yrs.Branch{}
	for b := yrs.Branch(1); int(b) < s.NumBranches(); b++ {
		if node, isPlacement := c.nodeOf(b); isPlacement && node != 0 {
			item := s.ItemOf(b)
			under[c.listOf(item)] = append(under[c.listOf(item)], node)
			c.unplaced[node] = c.unplaced[node] || s.Deleted(item)
		}
	}
	for b := yrs.Branch(1); int(b) < s.NumBranches(); b++ {
		if _, placed := c.unplaced[b]; !placed && s.ItemOf(b) != 0 {
			under[c.listOf(s.ItemOf(b))] = append(under[c.listOf(s.ItemOf(b))], b)
		}
	}
	for next := under[t.removed]; len(next) > 0; next = next[1:] {
		if b := next[0]; !c.removed[b] {
			c.removed[b] = true
			next = append(next, under[b]...)
		}
	}
	return c
}

// nodeOf returns the type that a placement names, or zero if that is collected.
func (c *treeCheck) nodeOf(b yrs.Branch) (node yrs.Branch, isPlacement bool) {
	if c.store.ItemOf(b) == 0 {
		return 0, false
	}
	id, _, isPlacement := xmltree.ParsePlacement(c.store.Name(b))
	if !isPlacement {
		return 0, false
	}
	return c.store.BranchOf(c.store.Find(id)), true
}

// explains reports whether a collection may have deleted a node or a placement.
func (c *sweepCheck) explains(item yrs.Ref) bool {
	s, b := c.store, c.store.BranchOf(item)
	holder := s.ItemOf(s.Parent(item))
	takenAlong := holder != 0 && s.Deleted(holder) // which must be explained in turn
	if node, isPlacement := c.nodeOf(b); isPlacement {
		return takenAlong || node == 0 || s.Deleted(s.ItemOf(node))
	}
	if unplaced, placed := c.unplaced[b]; placed && !unplaced {
		return c.unseen || takenAlong && c.seen
	}
	return c.unseen || takenAlong || c.removed[b]
}
