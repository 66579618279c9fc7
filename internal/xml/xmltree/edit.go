package xmltree

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A transaction is the state of the open local edit.
type transaction struct {
	linked                   bool
	placements, nodes, items int
	maxRank                  uint64
}

// Record goes on in a log that has just been reset, or stops logging if l is nil.
func (t *Tree) Record(l *history.Log) { t.log = l }

// Begin readies the tree for a local transaction of a client that is not [Tree.Awaited].
// Edits do not check their arguments, and leave the tree resolved.
func (t *Tree) Begin() error {
	linked, err := t.Linked()
	if err != nil {
		return err
	}
	t.Resolve()
	t.ids.pruned = false
	t.tx = transaction{linked: linked, placements: t.NumPlacements(), nodes: len(t.nodes), items: t.store.NumItems(), maxRank: t.maxRank}
	return nil
}

// Abandon forgets the open transaction. The store must then roll it back, and the tree be resolved.
func (t *Tree) Abandon() {
	t.forget(t.tx.placements, t.tx.nodes)
	t.maxRank = t.tx.maxRank
	t.ids.abandon(t.tx.items)
	t.prefixes.abandon(t.tx.items)
}

// Fixed reports whether undo leaves an item alone: a placement, or the root element.
func (t *Tree) Fixed(r yrs.Ref) bool {
	n := &t.nodes[t.store.BranchOf(r)]
	return n.flags&flagPlacement != 0 || n.kind == Element && n.parent == t.main
}

// WritesPlacements reports whether the open transaction moves and removes b by placements.
func (t *Tree) WritesPlacements(b yrs.Branch) bool {
	if !t.tx.linked || t.IsInline(b) {
		return false
	}
	n := &t.nodes[b]
	return n.flags&flagPlaceable != 0 && (n.flags&flagInMain != 0 || n.placement != 0 || t.InMain(b))
}

// SetLinked writes the flag of the linked profile.
func (t *Tree) SetLinked() {
	t.store.SetString(t.meta, FlagKey, LinkedFlag)
	t.tx.linked = true
}

// Gap returns the item that a child inserted at an index follows; zero at index 0.
func (t *Tree) Gap(parent yrs.Branch, index int) yrs.Ref {
	if index > 0 && t.Mixed(parent) {
		return t.lastItem(t.Child(parent, index-1))
	}
	return t.store.Gap(parent, uint32(index))
}

// Move puts a node into parent after the item left. It returns the node that
// is now there, which in the plain profile is a copy.
func (t *Tree) Move(b, parent yrs.Branch, left yrs.Ref) (yrs.Branch, error) {
	left = t.store.UnmarkedGap(parent, left)
	if t.WritesPlacements(b) {
		return b, t.place(b, parent, left)
	}
	return t.log.MoveByCopy(t.store, t, b, parent, left, CompareNames)
}

// Remove takes a node out of the document.
func (t *Tree) Remove(b yrs.Branch) error {
	if t.WritesPlacements(b) {
		return t.place(b, t.removed, t.store.Last(t.removed))
	}
	if t.IsInline(b) {
		st := t.Stretch(b)
		t.store.DeleteText(st.List, st.From, st.To)
		t.Resolve()
		return nil
	}
	// Deleting a placement would send its node back to where it was created.
	if t.NumPlacements() > 0 && !t.tx.linked {
		for n := t.Next(b, b, true); n != 0; n = t.Next(n, b, true) {
			if !t.IsInline(n) && t.nodes[n].placement != 0 {
				t.touch(n)
			}
		}
		for _, n := range t.touched {
			t.store.Delete(t.store.ItemOf(n))
		}
	}
	t.store.Delete(t.store.ItemOf(b))
	t.Resolve()
	return t.store.Err()
}

// place writes a placement for b.
func (t *Tree) place(b, parent yrs.Branch, left yrs.Ref) error {
	if t.tx.maxRank == MaxRank {
		return errcode.LimitExceeded.Errorf("the document has a placement of the highest rank, so nothing can be moved or removed")
	}
	t.tag = appendPlacementTag(t.tag[:0], t.store.BranchID(b), t.tx.maxRank+1)
	t.store.InsertType(parent, left, yrs.TypeXMLElement, t.tag)
	t.Resolve()
	return t.store.Err()
}
