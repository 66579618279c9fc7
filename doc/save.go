package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Save returns the replica in the saved form, for a file or a database. That holds all that
// [Doc.State] does in a fraction of the bytes, has a checksum, and opens at the cost of the
// present document. [Load], [Doc.Apply] and [MergeUpdates] read it; Yjs does not.
func (d *Doc) Save() []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.store.Save()
}

// applySaved merges a saved form. A new replica that nobody watches takes it with its past still packed.
func (d *Doc) applySaved(origin any, saved []byte) error {
	if opened, err := d.openSaved(saved); opened || err != nil {
		return err
	}
	state, err := yrs.AsUpdate(saved)
	if err != nil {
		return err
	}
	return d.ApplyFrom(origin, state)
}

func (d *Doc) openSaved(saved []byte) (opened bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.store.IsEmpty() || d.watched() || len(d.undos) > 0 {
		return false, nil
	}
	t := d.options.newTree()
	if err := t.Store().Open(saved); err != nil {
		return false, err
	}
	d.store, d.tree, d.spare = t.Store(), t, nil
	return true, nil
}

// Collected returns a new replica with the same content, less what was deleted, overwritten or
// removed. It merges with all that d does, and its state deletes the removed nodes of a linked
// document wherever it is applied: what others have done inside them meanwhile is lost.
//
// What the versions in keep show stays. They go by the returned snapshots in the new replica,
// where other past versions may fail with [errcode.ContentCollected]. d does not change.
// It fails with [errcode.UpdatesMissing] while anything is pending.
func (d *Doc) Collected(keep ...Snapshot) (*Doc, []Snapshot, error) {
	state, kept, err := d.collectedState(keep)
	if err != nil {
		return nil, nil, err
	}
	collected := New(WithRoot(d.options.root), WithProfile(d.options.profile), WithPendingLimit(d.options.pendingLimit))
	if err := collected.Apply(state); err != nil {
		return nil, nil, err
	}
	snapshots := make([]Snapshot, len(keep))
	for i, v := range kept.Versions {
		snapshots[i], err = ParseSnapshot(v.Encode())
		if err != nil {
			return nil, nil, err
		}
	}
	return collected, snapshots, nil
}

func (d *Doc) collectedState(versions []Snapshot) ([]byte, yrs.Keep, error) {
	var keep yrs.Keep
	for _, s := range versions {
		v, err := yrs.DecodeSnapshot(s.Bytes())
		if err != nil {
			return nil, keep, err
		}
		keep.Versions = append(keep.Versions, v)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.pending(); !p.IsZero() {
		return nil, keep, errcode.UpdatesMissing.Errorf("some edits wait for client:clock %v, and may need what a collection would drop", p.Missing)
	}
	if _, err := d.tree.Linked(); err != nil {
		return nil, keep, err
	}
	deletes, kept, err := xmltree.Sweep(d.store, keep)
	if err != nil || deletes == nil {
		return d.store.DiffCollected(nil, kept), kept, err
	}
	swept, err := yrs.Load(d.store.Diff(nil), deletes)
	if err != nil {
		return nil, keep, err
	}
	return swept.DiffCollected(nil, kept), kept, nil
}
