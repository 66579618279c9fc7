package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A Snapshot names a version of a document. Equal versions compare equal.
type Snapshot = tree.Snapshot

// Snapshot returns the replica's current version.
func (d *Doc) Snapshot() Snapshot {
	d.mu.Lock()
	defer d.mu.Unlock()
	var v tree.View
	xmltree.Lend(&v, d.tree)
	return v.Snapshot()
}

// ParseSnapshot reads what [tree.Snapshot.Bytes] wrote.
func ParseSnapshot(data []byte) (Snapshot, error) { return tree.ParseSnapshot(data) }

// At returns a new replica that holds the document as it was at a snapshot.
// Edits to it fork the history, and can be merged back as any others.
func (d *Doc) At(s Snapshot, opts ...Option) (*Doc, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.at(s, opts)
}

func (d *Doc) at(s Snapshot, opts []Option) (*Doc, error) {
	state, err := d.store.StateAt(s.Bytes())
	if err != nil {
		return nil, err
	}
	past := New(append([]Option{WithRoot(d.options.root)}, opts...)...)
	if err := past.Apply(state); err != nil {
		return nil, err
	}
	if past.Snapshot() != s {
		return nil, errcode.UnknownSnapshot.Errorf("snapshot %s is no version of this document", s.Hash())
	}
	return past, nil
}

// Restore makes every root look as it did at a snapshot, by a new edit,
// and returns that update. History stays, and so do the IDs of nodes where the profile allows.
func (d *Doc) Restore(s Snapshot) ([]byte, error) {
	return d.Update(func(*Tx) error {
		past, err := d.at(s, nil)
		if err != nil {
			return err
		}
		past.tree.Resolve()
		return history.Restore(d.store, d.tree, d.logged(), past.store)
	})
}
