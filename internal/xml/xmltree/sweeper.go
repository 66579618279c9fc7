package xmltree

import "github.com/xtxp/xtxp/internal/crdt/yrs"

// A Sweeper is a [Sweep] under way, which can also spare what other lines of the document's history need.
// For a store with no removed nodes it is nil, and does nothing.
type Sweeper struct{ w *sweep }

// NewSweeper starts a sweep of a store, which needs no layout, and must not change meanwhile.
func NewSweeper(s *yrs.Store) (*Sweeper, error) {
	if removed := s.FindRoot(RemovedRoot); removed == 0 || s.First(removed) == 0 {
		return nil, nil
	}
	now, err := treeAt(s, s.Snapshot())
	if err != nil {
		return nil, err
	}
	w := &sweep{Tree: now, left: make([]uint8, len(now.nodes)), skipped: map[yrs.ID]bool{}}
	w.spareShown(now, whole)
	return &Sweeper{w}, nil
}

// Spare keeps what a version of this or another replica shows, and all that its own nodes and placements stand in or name.
func (sw *Sweeper) Spare(s *yrs.Store, v yrs.Snapshot) error {
	if sw == nil {
		return nil
	}
	t, err := treeAt(s, v)
	if err != nil {
		return err
	}
	w := sw.w
	w.spareContent(t, w.spareShown(t, shell))
	spareShell := func(b yrs.Branch) {
		if b != 0 && t.store.ItemOf(b) != 0 {
			w.spare(w.store.BranchOf(w.store.Find(t.store.BranchID(b))), shell)
		}
	}
	for b := yrs.Branch(1); int(b) < len(t.nodes); b++ {
		item := t.store.ItemOf(b)
		if item == 0 || t.store.Deleted(item) || w.store.Has(t.store.ID(item)) {
			continue
		}
		spareShell(t.store.Parent(item))
		if t.isPlacement(b) {
			spareShell(t.nodes[b].placed())
		}
	}
	return nil
}

// Units ends the sweep, and returns all that it deletes, whether deleted already or not.
// If since is set, it spares the nodes that were made or placed after that version.
func (sw *Sweeper) Units(since *yrs.Snapshot) []yrs.Span {
	if sw == nil {
		return nil
	}
	if since != nil {
		sw.w.spareRecent(since.Spans())
	}
	sw.w.spareShells()
	return sw.w.units()
}
