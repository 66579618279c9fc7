package doc

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// How a comparison knows the tree as it was: all is as it is now, but for the shifted nodes.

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

// freeSteps is how many parents a comparison follows before it starts to remember depths.
const freeSteps = 1 << 16

// depth follows parents up to the top. Past freeSteps it remembers paths, so that many nodes of a long one cost it once.
func (c *comparison) depth(b yrs.Branch, parentOf func(yrs.Branch) yrs.Branch, known *map[yrs.Branch]int) int {
	if c.steps > freeSteps && *known == nil {
		*known = map[yrs.Branch]int{}
	}
	depth, steps, path := 0, 0, c.path[:0]
	for ; b != c.tree.Top(); steps++ {
		var ok bool
		depth, ok = (*known)[b]
		if ok {
			break
		}
		parent := parentOf(b)
		if parent == 0 {
			depth = -1
			break
		}
		if *known != nil && steps > 0 { // most nodes that are asked about are leaves
			path = append(path, b)
		}
		b = parent
	}
	c.path, c.steps = path, c.steps+steps
	for i, b := range slices.Backward(path) {
		(*known)[b] = -1
		if depth >= 0 {
			(*known)[b] = depth + len(path) - i
		}
	}
	if depth < 0 {
		return -1
	}
	return depth + steps
}

// fewParents is how many shifted parents are asked one by one whether a node is under them.
const fewParents = 4

func (c *comparison) wasVisible(b yrs.Branch) bool {
	t := c.tree
	if len(c.parents) > fewParents || t.Buried() {
		return c.depth(b, c.parentBefore, &c.oldDepths) >= 0
	}
	// Up to the nearest shifted parent, the way to the top is as it was.
	for b != t.Top() {
		b = c.parentBefore(b)
		if b == 0 {
			return false
		}
		var nearest yrs.Branch
		for _, p := range c.parents {
			if t.Inside(b, p) && (nearest == 0 || t.Inside(p, nearest)) {
				nearest = p
			}
		}
		if nearest == 0 {
			return t.Visible(b)
		}
		b = nearest
	}
	return true
}

// stayed reports whether a node was in the document and still is.
func (c *comparison) stayed(b yrs.Branch) bool {
	return b < c.log.FirstNew && c.tree.Visible(b) && (len(c.before) == 0 || c.wasVisible(b))
}
