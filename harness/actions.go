package harness

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/doc"
)

// edit runs a step whose request has its name and its fields.
func (*stage) edit(a *actor, s Step) ([]byte, error) {
	return updateOf(a, request{Do: s.Do, Ops: s.Ops, Node: s.Node, Name: s.Name, Value: s.Value})
}

// bound begins or ends an undo step.
func (*stage) bound(a *actor, s Step) error { return tell(a, request{Do: s.Do}) }

func (st *stage) group(a *actor, s Step) (err error) {
	if err := tell(a, request{Do: "begin_group"}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tell(a, request{Do: "end_group"})) }()
	for _, batch := range s.Edits {
		update, err := updateOf(a, request{Do: "edit", Ops: batch})
		if err != nil {
			return err
		}
		st.record(a.stream, update)
	}
	return nil
}

func (st *stage) hold(a *actor, s Step) error {
	st.nodes[s.As] = true
	return tell(a, request{Do: "hold", Path: s.Path, Node: s.As})
}

func (st *stage) snapshot(a *actor, s Step) (err error) {
	var m moment
	if a == nil {
		m.Snapshot, err = st.decodeSnapshot(s.Hex)
	} else {
		m, err = momentOf(a)
	}
	st.snapshots[s.As] = m
	return err
}

// decodeSnapshot leaves it to the implementation to refuse the bytes.
func (st *stage) decodeSnapshot(data []byte) (doc.Snapshot, error) {
	if _, err := st.impl.ask(request{Do: "check_snapshot", Snapshot: data}); err != nil {
		return doc.Snapshot{}, err
	}
	snapshot, err := doc.ParseSnapshot(data)
	if err != nil {
		return snapshot, errors.New("a malformed snapshot was accepted")
	}
	return snapshot, nil
}

// A moment is a snapshot and, if a peer took it, the canonical form and the full hash that the peer showed.
type moment struct {
	doc.Snapshot
	shown    *string
	fullHash string
}

func momentOf(r replica) (m moment, err error) {
	m.Snapshot, err = snapshotOf(r)
	if shown, err := canonicalOf(r); err == nil {
		m.shown = &shown
		m.fullHash, _ = fullHashOf(r) // a failure shows when the replicas are compared
	}
	return m, err
}

func (m moment) check(r replica) error {
	if err := (Expect{Canonical: m.shown, FullHash: m.fullHash}).check(r); err != nil {
		return violation(History, "at the snapshot", err)
	}
	return nil
}

func (st *stage) fork(a *actor, s Step) error {
	snap := st.snapshots[s.Snapshot]
	d, err := a.fork(snap.Bytes())
	if err != nil {
		return err
	}
	return errors.Join(d.checkTree(&st.log.tree), snap.check(d), s.Expect.check(d))
}

func (st *stage) restore(a *actor, s Step) ([]byte, error) {
	snap := st.snapshots[s.Snapshot]
	update, err := updateOf(a, request{Do: "restore", Snapshot: snap.Bytes()})
	if err != nil {
		return nil, err
	}
	return update, snap.check(a)
}

func (st *stage) compare(a *actor, s Step) error {
	then := st.snapshots[s.Snapshot].Hash()
	now, err := snapshotOf(a)
	if err == nil && (now.Hash() == then) != *s.Same {
		err = fmt.Errorf("the snapshot hash is %s and that of %q is %s; want them the same: %t", now.Hash(), s.Snapshot, then, *s.Same)
	}
	return err
}

func (st *stage) sync(a *actor, s Step) error {
	if a == nil {
		return st.syncAll()
	}
	from, err := st.peer(s.From)
	if err != nil {
		return err
	}
	version, err := a.ask(request{Do: "version"})
	if err != nil {
		return err
	}
	diff, err := updateOf(from, request{Do: "diff", StateVector: version.StateVector})
	if err != nil {
		return err
	}
	return st.receive(a, diff)
}

func (st *stage) deliver(a *actor, s Step) error { return a.apply(st.updates[s.Update]) }

func (st *stage) apply(a *actor, s Step) error {
	if err := a.apply(s.Hex); err != nil {
		return err
	}
	st.record(0, s.Hex)
	return nil
}

func (st *stage) reload(a *actor, _ Step) error {
	state, err := stateOf(a)
	if err != nil {
		return err
	}
	return st.load(a, state)
}

func (*stage) setClient(a *actor, s Step) error {
	err := tell(a, request{Do: "set_client", Client: s.Client})
	if err == nil {
		a.client = *s.Client
	}
	return err
}

func (st *stage) expectStep(a *actor, s Step) error {
	if a == nil {
		return st.expectOfAll(s.Expect)
	}
	return s.Expect.check(a)
}
