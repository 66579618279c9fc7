package tree

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/render"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlcanon"
)

// Hash returns the SHA-256 of the canonical form of what the view shows, in lowercase hex.
func (v *View) Hash() string { return xmlcanon.Hash(v.tree()) }

// FullHash returns the SHA-256, in lowercase hex, of all that the document holds: every root, with
// typed values, formatting and nested types. Equal content has an equal hash, whatever its history.
func (v *View) FullHash() string { return render.Hash(v.tree().Store()) }

// Snapshot returns the version that the view shows. In a transaction that
// includes the edits so far, and is no version if the transaction then fails.
func (v *View) Snapshot() Snapshot { return newSnapshot(v.tree().Store().Snapshot()) }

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
func (s Snapshot) StateVector() StateVector {
	sn, _ := yrs.DecodeSnapshot(s.Bytes()) // it was encoded here
	return yrs.Clocks(sn.State)
}

// A StateVector holds, for each client, the number of its clock ticks that a replica has.
type StateVector map[uint64]uint32

// Bytes returns the state vector as Yjs encodes it.
func (sv StateVector) Bytes() []byte {
	ids := make([]yrs.ID, 0, len(sv))
	for client, clock := range sv {
		ids = append(ids, yrs.ID{Client: client, Clock: clock})
	}
	slices.SortFunc(ids, func(a, b yrs.ID) int { return cmp.Compare(b.Client, a.Client) })
	return yrs.AppendStateVector(nil, ids)
}
