package session

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A collection deletes the removed nodes of a linked document, and replicas pass that on: to a
// host that was restored, or that has not collected itself. A sweepCheck tells those deletes
// from the ones of a client that knows only Yjs, and would take moved nodes along.
type sweepCheck struct {
	*treeCheck
	// unseen tells that the update has removes, and collected units that may have been any placement.
	unseen     bool
	seen       bool                     // some remove is deleted
	placements map[yrs.Branch][]yrs.Ref // of each node
	wasRemoved map[yrs.Branch]bool
}

// newSweepCheck reads all placements of an open trial.
func newSweepCheck(t *treeCheck) *sweepCheck {
	c := &sweepCheck{treeCheck: t, placements: map[yrs.Branch][]yrs.Ref{}, wasRemoved: map[yrs.Branch]bool{}}
	s := c.store
	for item := s.First(c.removed); item != 0; item = s.Right(item) {
		c.seen = c.seen || s.Deleted(item)
	}
	for _, sp := range c.news.Items {
		for item := range s.Items(sp) {
			c.unseen = c.unseen || c.blanks && c.listOf(item) == c.removed
		}
	}
	for b := yrs.Branch(1); int(b) < s.NumBranches(); b++ {
		if node, _ := c.nodeOf(b); node != 0 {
			c.placements[node] = append(c.placements[node], s.ItemOf(b))
		}
	}
	c.findRemoved()
	return c
}

// findRemoved notes the root of removed nodes, and each node that has been under it.
func (c *sweepCheck) findRemoved() {
	under := map[yrs.Branch][]yrs.Branch{}
	for b := yrs.Branch(1); int(b) < c.store.NumBranches(); b++ {
		places := c.placements[b]
		if places == nil {
			places = []yrs.Ref{c.store.ItemOf(b)}
		}
		for _, item := range places {
			under[c.listOf(item)] = append(under[c.listOf(item)], b)
		}
	}
	for next := []yrs.Branch{c.removed}; len(next) > 0; next = next[1:] {
		if b := next[0]; !c.wasRemoved[b] {
			c.wasRemoved[b] = true
			next = append(next, under[b]...)
		}
	}
}

// nodeOf returns the type that a placement names, or zero if that is collected.
func (c *sweepCheck) nodeOf(b yrs.Branch) (node yrs.Branch, isPlacement bool) {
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
	if c.unseen || takenAlong || c.wasRemoved[s.Parent(item)] { // the collector may not have seen it move out
		return true
	}
	return c.wasRemoved[b] && (c.seen || !c.inUse(b))
}

// inUse reports whether a node's placements are all live, and one is anything but a move into a node that was removed.
func (c *sweepCheck) inUse(node yrs.Branch) bool {
	places := c.placements[node]
	matters := func(item yrs.Ref) bool { return c.listOf(item) == c.removed || !c.wasRemoved[c.listOf(item)] }
	return !slices.ContainsFunc(places, c.store.Deleted) && slices.ContainsFunc(places, matters)
}
