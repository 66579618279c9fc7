package xmltree

import "github.com/xtxp/xtxp/internal/crdt/yrs"

// deepWalk is how many ancestors are followed one by one. A tree that turns
// out deeper gets a forest, so that a chain of moves does not cost its square.
const deepWalk = 512

// ancestry is what spares most questions about ancestors the walk to the root.
type ancestry struct {
	// An era ends when a parent leaves the top's tree. Until then, a parent that was found under the top still is.
	era    uint32
	forest forest
}

// setParent links b to another parent, which is not under it.
func (t *Tree) setParent(b, parent yrs.Branch) {
	if t.IsParent(b) && t.rootOf(parent) != t.top {
		t.endEra()
	}
	if t.forest != nil {
		t.growForest().setParent(b, parent)
	}
	t.nodes[b].parent = parent
	t.nodes[parent].flags |= flagParent
}

func (t *Tree) endEra() {
	t.era++
	if t.era == 0 {
		for i := range t.nodes {
			t.nodes[i].era = 0
		}
		t.era = 1
	}
}

// IsParent reports whether anything is, or once was, under b.
func (t *Tree) IsParent(b yrs.Branch) bool { return !t.IsInline(b) && t.nodes[b].flags&flagParent != 0 }

// rootOf returns the root that b is under.
func (t *Tree) rootOf(b yrs.Branch) yrs.Branch {
	if parent := t.nodes[b].parent; parent != 0 && !t.IsParent(b) {
		b = parent
	}
	if t.nodes[b].era == t.era {
		return t.top
	}
	root := t.climb(b, 0)
	if root == t.top {
		t.nodes[b].era = t.era
	}
	return root
}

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
func (t *Tree) Inside(b, ancestor yrs.Branch) bool {
	if t.IsInline(b) && b != ancestor {
		b = t.Parent(b)
	}
	return b == ancestor || t.IsParent(ancestor) && t.climb(b, ancestor) == ancestor
}

// Buried reports whether a shown node can lie under one that is not, which only foreign updates bring about.
func (t *Tree) Buried() bool { return t.buried }

// Visible reports whether b is a node of the document.
func (t *Tree) Visible(b yrs.Branch) bool {
	if t.IsInline(b) {
		return t.ShownAt(b) != 0 && t.Visible(t.Parent(b))
	}
	if !t.buried {
		return b == t.top || t.nodes[b].shown != 0 && t.rootOf(b) == t.top
	}
	for ; b != t.top; b = t.nodes[b].parent {
		if t.nodes[b].shown == 0 {
			return false
		}
	}
	return true
}

// Live reports whether b is in the document's tree, or anywhere under another root.
func (t *Tree) Live(b yrs.Branch) bool {
	if t.IsInline(b) {
		b = t.store.Parent(t.ShownAt(b))
	}
	return t.Visible(b) || t.store.Live(b)
}

// InMain reports whether b is [MainRoot] or a node of its tree.
func (t *Tree) InMain(b yrs.Branch) bool {
	if t.IsMain() {
		return t.Visible(b)
	}
	return b == t.main || t.nodes[b].flags&flagChild != 0 && t.rootOf(b) == t.main
}

// growForest enters the branches that the forest does not have yet.
func (t *Tree) growForest() forest {
	for _, n := range t.nodes[len(t.forest):] {
		t.forest = append(t.forest, splayNode{up: n.parent})
	}
	return t.forest
}
