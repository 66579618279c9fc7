package xmltree

import "github.com/xtxp/xtxp/internal/crdt/yrs"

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
	f[x].up = parent
	if parent != 0 {
		f.expose(parent)
	}
}

func (f forest) climb(x, stop yrs.Branch) yrs.Branch {
	f.expose(x)
	if stop != 0 {
		// Splaying stop displaces x only if they share the exposed path.
		f.splay(stop)
		if stop == x || f[x].up != 0 {
			return stop
		}
	}
	for f[x].kids[0] != 0 {
		x = f[x].kids[0]
	}
	f.splay(x)
	return x
}
