package xmltree

import "github.com/xtxp/xtxp/internal/yrs"

// deepWalk is how many ancestors are followed one by one. A tree that turns
// out deeper gets a forest, so that a chain of moves does not cost its square.
const deepWalk = 512

// climb returns stop if it is b or an ancestor of b, and otherwise b's root.
func (t *Tree) climb(b, stop yrs.Branch) yrs.Branch {
	if t.forest == nil {
		at, nodes := b, t.nodes
		for range deepWalk {
			parent := nodes[at].parent
			if at == stop || parent == 0 {
				return at
			}
			at = parent
		}
	}
	return t.growForest().climb(b, stop)
}

// Inside reports whether b is ancestor or lies under it.
func (t *Tree) Inside(b, ancestor yrs.Branch) bool { return t.climb(b, ancestor) == ancestor }

// Visible reports whether b is a node of the document.
func (t *Tree) Visible(b yrs.Branch) bool {
	if !t.buried {
		return b == t.top || t.nodes[b].shown != 0 && t.climb(b, 0) == t.top
	}
	for ; b != t.top; b = t.nodes[b].parent {
		if t.nodes[b].shown == 0 {
			return false
		}
	}
	return true
}

// growForest enters the branches that the forest does not have yet.
func (t *Tree) growForest() forest {
	for _, n := range t.nodes[len(t.forest):] {
		t.forest = append(t.forest, splayNode{up: n.parent})
	}
	return t.forest
}

// A forest is a link-cut tree (Sleator and Tarjan) over the parent links:
// paths are splay trees, ordered from the root down. Each operation takes
// amortised logarithmic time.
type forest []splayNode

type splayNode struct {
	up   yrs.Branch // the splay parent, or else the parent of the path's top
	kids [2]yrs.Branch
}

// side returns which kid of its splay parent x is, or -1 for the root of a splay tree.
func (f forest) side(x yrs.Branch) int {
	switch kids := f[f[x].up].kids; x {
	case kids[0]:
		return 0
	case kids[1]:
		return 1
	}
	return -1
}

func (f forest) rotate(x yrs.Branch) {
	p, side := f[x].up, f.side(x)
	if above := f.side(p); above >= 0 {
		f[f[p].up].kids[above] = x
	}
	inner := f[x].kids[1-side]
	f[x].up, f[x].kids[1-side] = f[p].up, p
	f[p].up, f[p].kids[side] = x, inner
	if inner != 0 {
		f[inner].up = p
	}
}

func (f forest) splay(x yrs.Branch) {
	for side := f.side(x); side >= 0; side = f.side(x) {
		if above := f.side(f[x].up); above == side {
			f.rotate(f[x].up)
		} else if above >= 0 {
			f.rotate(x)
		}
		f.rotate(x)
	}
}

// expose makes the path from x's root to x one splay tree, with x at its root.
func (f forest) expose(x yrs.Branch) {
	for below, y := yrs.Branch(0), x; y != 0; below, y = y, f[y].up {
		f.splay(y)
		f[y].kids[1] = below
	}
	f.splay(x)
}

func (f forest) setParent(x, parent yrs.Branch) {
	f.expose(x)
	if above := f[x].kids[0]; above != 0 {
		f[above].up, f[x].kids[0] = 0, 0
	}
	if f[x].up = parent; parent != 0 {
		f.expose(parent)
	}
}

func (f forest) climb(x, stop yrs.Branch) yrs.Branch {
	f.expose(x)
	if stop != 0 {
		// Splaying stop displaces x only if they share the exposed path.
		if f.splay(stop); stop == x || f[x].up != 0 {
			return stop
		}
	}
	for f[x].kids[0] != 0 {
		x = f[x].kids[0]
	}
	f.splay(x)
	return x
}
