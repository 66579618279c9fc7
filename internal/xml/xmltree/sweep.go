package xmltree

import (
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// What a sweep leaves of a branch.
const (
	swept = iota
	shell // its item, and those of its children and placements that stay
	whole
)

// A sweep works out the first step of a collection, in a tree of its own.
type sweep struct {
	*Tree
	left []uint8 // by branch
	// spared are the branches that stay, and whose needs are not yet seen to.
	spared []yrs.Branch
	// skipped has the removes that some version skips.
	skipped map[yrs.ID]bool
	// shown is the attributes and text that the versions to keep show, in normal form.
	shown []yrs.Span
}

// Sweep returns the update, of deletes alone, that deletes a linked document's removed nodes; nil if
// there are none. It leaves the visible tree as it is, now and in each version to keep. The snapshots
// of kept have those deletes too, and name the same versions once the content is collected.
// The store needs no layout, and does not change.
func Sweep(s *yrs.Store, keep yrs.Keep) (deletes []byte, kept yrs.Keep, err error) {
	for _, v := range keep.Versions {
		if err := s.CheckSnapshot(v); err != nil {
			return nil, keep, err
		}
	}
	sweeper, err := NewSweeper(s)
	if sweeper == nil {
		return nil, keep, err
	}
	for _, v := range keep.Versions {
		if err := sweeper.Spare(s, v); err != nil {
			return nil, keep, err
		}
	}
	units := sweeper.Units(keep.Since)
	fresh := yrs.Subtract(units, s.DeleteSet())
	for _, v := range keep.Versions {
		kept.Versions = append(kept.Versions, v.Deleting(units))
	}
	if keep.Since != nil {
		kept.Since = new(keep.Since.Deleting(fresh))
	}
	if len(fresh) > 0 {
		deletes = s.AppendUpdate(nil, nil, fresh)
	}
	return deletes, kept, nil
}

// treeAt returns the tree of a new store that holds a version of s.
func treeAt(s *yrs.Store, v yrs.Snapshot) (*Tree, error) {
	var u yrs.Update
	if err := u.Decode(s.AppendUpdate(nil, v.Spans(), v.Deleted)); err != nil {
		return nil, err
	}
	t := New(yrs.NewStore(), MainRoot)
	if err := t.store.Apply(&u); err != nil {
		return nil, err
	}
	t.Resolve()
	return t, nil
}

func (w *sweep) spare(b yrs.Branch, how uint8) {
	if b != 0 && w.left[b] == swept {
		w.spared = append(w.spared, b)
	}
	w.left[b] = max(w.left[b], how)
}

func (t *Tree) isPlacement(b yrs.Branch) bool { return t.nodes[b].flags&flagPlacement != 0 }

// spareShown keeps each type that a version has, and has not removed. It tells which they are there, but for the roots.
func (w *sweep) spareShown(t *Tree, how uint8) (shown []bool) {
	shown = make([]bool, len(t.nodes))
	for b := yrs.Branch(1); int(b) < len(t.nodes); b++ {
		switch n := &t.nodes[b]; {
		case t.store.ItemOf(b) == 0:
			w.spare(w.store.FindRoot(string(t.store.Name(b))), whole)
		case t.isPlacement(b):
			if m := t.placements.At(n.placement); m.parent == t.removed && m.tainted {
				w.skipped[t.store.BranchID(b)] = true
			}
		case n.flags&flagDeleted == 0 && t.rootOf(b) != t.removed:
			w.spare(w.store.BranchOf(w.store.Find(t.store.BranchID(b))), how)
			shown[b] = true
		}
	}
	return shown
}

// spareContent keeps what some types hold in a version, and not what was written into them later.
func (w *sweep) spareContent(t *Tree, types []bool) {
	s := t.store
	for r := yrs.Ref(1); int(r) < s.NumItems(); r++ {
		if types[s.Parent(r)] && !s.Deleted(r) && s.BranchOf(r) == 0 {
			w.shown = append(w.shown, s.Span(r))
		}
	}
	w.shown = yrs.Normalize(w.shown)
}

// spareRecent keeps whole each node that was made or placed after the old units, and all that is under it.
func (w *sweep) spareRecent(old []yrs.Span) {
	children := make([][]yrs.Branch, len(w.nodes))
	var recent []yrs.Branch
	for b := yrs.Branch(1); int(b) < len(w.nodes); b++ {
		n := &w.nodes[b]
		if w.store.ItemOf(b) == 0 || w.isPlacement(b) || n.flags&flagDeleted != 0 {
			continue
		}
		placedAnew := n.placement != 0 && !yrs.Covers(old, w.store.ID(w.placements.At(n.placement).item))
		if placedAnew || !yrs.Covers(old, w.store.BranchID(b)) {
			recent = append(recent, b)
		} else {
			children[n.parent] = append(children[n.parent], b)
		}
	}
	for ; len(recent) > 0; recent = recent[1:] {
		w.spare(recent[0], whole)
		recent = append(recent, children[recent[0]]...)
	}
}

// spareShells keeps all that decides where the spared nodes are: what they were created in, what they
// were ever moved into, and the nodes whose moves may have had a remove of theirs skipped.
func (w *sweep) spareShells() {
	positions := map[yrs.Branch][]int{} // of each node's placements, in their order
	for i, m := range w.order {
		node := w.placements.At(m).node
		positions[node] = append(positions[node], i)
	}
	seen := make([]bool, len(w.order))
	for ; len(w.spared) > 0; w.spared = w.spared[1:] {
		b := w.spared[0]
		w.spare(w.store.Parent(w.store.ItemOf(b)), shell)
		for _, i := range positions[b] {
			m := w.placements.At(w.order[i])
			w.spare(m.parent, shell)
			if !w.skipped[w.store.ID(m.item)] {
				continue
			}
			for ; i >= 0 && !seen[i]; i-- {
				earlier := w.placements.At(w.order[i])
				if earlier.rank != m.rank || earlier.client != m.client {
					break
				}
				seen[i] = true
				if earlier.parent != w.removed {
					w.spare(earlier.node, shell)
				}
			}
		}
	}
}

// units returns all that does not stay, deleted already or not.
func (w *sweep) units() (units []yrs.Span) {
	for r := yrs.Ref(1); int(r) < w.store.NumItems(); r++ {
		if w.store.Parent(r) != 0 && !w.stays(r) {
			units = append(units, w.store.Span(r))
		}
	}
	return yrs.Subtract(yrs.Normalize(units), w.shown)
}

func (w *sweep) stays(r yrs.Ref) bool {
	s := w.store
	parent, b := w.left[s.Parent(r)], s.BranchOf(r)
	switch {
	case parent == swept:
		return false
	case b == 0 && s.Parent(r) == w.meta:
		return w.spelled(r) == 0 || w.left[w.spelled(r)] != swept
	case b == 0: // what is deleted may still be live, and yet not shown, in a version
		return parent == whole && (!s.Deleted(r) || s.ItemOf(s.Parent(r)) == 0)
	case !w.isPlacement(b):
		return w.left[b] != swept
	}
	if node := w.nodes[b].placed(); node != 0 {
		return w.left[node] != swept
	}
	target, _, _ := ParsePlacement(s.Name(b))
	return !s.Has(target)
}
