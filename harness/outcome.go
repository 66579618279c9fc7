package harness

import (
	"bytes"
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// An outcome is all that replicas with the same updates must agree on. It holds
// the bytes that the two hashes are taken of, so that a difference can be shown.
type outcome struct {
	canonical  bytes.Buffer
	unreadable errcode.Code
	fullHash   string
	snapshot   doc.Snapshot
	pending    bool
}

func (o *outcome) differs(want *outcome) *Violation {
	switch {
	case o.unreadable != want.unreadable:
		return &Violation{Invariant: OneHash, Detail: fmt.Sprintf("reading gives error %q, want %q", o.unreadable, want.unreadable)}
	case !bytes.Equal(o.canonical.Bytes(), want.canonical.Bytes()):
		return &Violation{Invariant: OneHash, Detail: difference("canonical form", o.canonical.String(), want.canonical.String()).Error()}
	case o.fullHash != want.fullHash:
		return &Violation{Invariant: OneHash, Detail: difference("full hash", o.fullHash, want.fullHash).Error()}
	case o.snapshot != want.snapshot:
		return &Violation{Invariant: OneVersion, Detail: snapshotDifference(o.snapshot.Bytes(), want.snapshot.Bytes()).Error()}
	case o.pending != want.pending:
		return &Violation{Invariant: OneVersion, Detail: fmt.Sprintf("pending data: %t, want %t", o.pending, want.pending)}
	}
	return nil
}

// expectation returns what holds for the replicas with this outcome, and for no others.
func (o *outcome) expectation() Expect {
	e := Expect{FullHash: o.fullHash, StateVector: o.snapshot.StateVector(), SnapshotHash: o.snapshot.Hash(), Pending: new(o.pending), Error: o.unreadable}
	if o.unreadable == "" {
		e.Canonical = new(o.canonical.String())
	}
	return e
}

// parseCanonicalSnapshot reads a snapshot that another implementation wrote, which has only one encoding.
func parseCanonicalSnapshot(data []byte) (doc.Snapshot, error) {
	snapshot, err := doc.ParseSnapshot(data)
	if err != nil {
		return snapshot, err
	}
	return snapshot, hexDifference("snapshot's encoding", data, snapshot.Bytes())
}

// A trace is all that a refusal must leave as it was.
type trace struct {
	outcome
	state []byte
}

func traceOf(r replica) (*trace, error) {
	t := new(trace)
	if err := r.read(&t.outcome); err != nil {
		return nil, err
	}
	var err error
	t.state, err = stateOf(r)
	return t, err
}

// check fails unless r is still as it was.
func (t *trace) check(r replica) error {
	now, err := traceOf(r)
	if err != nil {
		return err
	}
	if v := now.differs(&t.outcome); v != nil {
		v.Invariant = NoTrace
		return v
	}
	if err := hexDifference("full state", now.state, t.state); err != nil {
		return &Violation{Invariant: NoTrace, Detail: err.Error()}
	}
	return nil
}
