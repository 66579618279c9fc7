package doc

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Snapshot names a version of a document: a state vector and what was
// deleted by then. Equal versions compare equal; the zero Snapshot is the empty document.
type Snapshot struct{ encoded string }

const emptySnapshot = "\x00\x00"

func newSnapshot(sn yrs.Snapshot) Snapshot {
	if len(sn.State) == 0 && len(sn.Deleted) == 0 {
		return Snapshot{}
	}
	return Snapshot{string(sn.Encode())}
}

// Snapshot returns the replica's current version.
func (d *Doc) Snapshot() Snapshot {
	d.mu.Lock()
	defer d.mu.Unlock()
	return newSnapshot(d.store.Snapshot())
}

// ParseSnapshot reads what [Snapshot.Bytes] wrote.
func ParseSnapshot(data []byte) (Snapshot, error) {
	sn, err := yrs.DecodeSnapshot(data)
	return newSnapshot(sn), err
}

// Bytes returns the snapshot's canonical encoding.
func (s Snapshot) Bytes() []byte {
	if s.encoded == "" {
		return []byte(emptySnapshot)
	}
	return []byte(s.encoded)
}

// Hash returns 16 hex digits that change with every edit, deletions included. It serves as an ETag.
func (s Snapshot) Hash() string {
	sum := sha256.Sum256(s.Bytes())
	return hex.EncodeToString(sum[:8])
}

// StateVector returns the snapshot's state vector.
func (s Snapshot) StateVector() StateVector { return stateVector(s.decode().State) }

func (s Snapshot) decode() yrs.Snapshot {
	sn, _ := yrs.DecodeSnapshot(s.Bytes()) // it was encoded here
	return sn
}

// At returns a new replica that holds the document as it was at a snapshot.
// Edits to it fork the history, and can be merged back as any others.
func (d *Doc) At(s Snapshot, opts ...Option) (*Doc, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.at(s, opts)
}

func (d *Doc) at(s Snapshot, opts []Option) (*Doc, error) {
	state, err := d.store.StateAt(s.decode())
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

// Restore makes the document look as it did at a snapshot, by a new edit,
// and returns that update. History stays, and so do the IDs of nodes where the profile allows.
func (d *Doc) Restore(s Snapshot) ([]byte, error) {
	return d.Update(func(*Tx) error {
		past, err := d.at(s, nil)
		if err != nil {
			return err
		}
		return d.tree.Restore(past.tree)
	})
}
