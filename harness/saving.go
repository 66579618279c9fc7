package harness

import (
	"bytes"
	"fmt"

	"github.com/xtxp/xtxp/doc"
)

// save replaces a peer by a replica opened from its saved form.
func (st *stage) save(a *actor, _ Step) error {
	before, err := momentOf(a)
	if err != nil {
		return err
	}
	saved, err := a.ask(request{Do: "save"})
	if err != nil {
		return err
	}
	if err := st.open(a, saved.Bytes); err != nil {
		return err
	}
	after, err := snapshotOf(a)
	if err != nil {
		return err
	}
	if after != before.Snapshot {
		return violation(OneVersion, "after saving", snapshotDifference(after.Bytes(), before.Bytes()))
	}
	return before.check(a)
}

// openSaved replaces a peer by a replica opened from the bytes of the step, whose state joins the log.
func (st *stage) openSaved(a *actor, s Step) error {
	if err := st.open(a, s.Hex); err != nil {
		return err
	}
	state, err := stateOf(a)
	st.record(0, state)
	return err
}

func (st *stage) open(a *actor, saved []byte) error {
	opened, _, err := st.impl.create(request{Do: "open_saved", Client: &a.client, PendingLimit: st.pendingLimit, Bytes: saved})
	if err != nil {
		return err
	}
	return a.become(opened)
}

// collect replaces a peer by its collection. The step's update is the whole of that.
func (st *stage) collect(a *actor, s Step) ([]byte, error) {
	before, err := momentOf(a)
	if err != nil {
		return nil, err
	}
	kept, keeps := st.snapshots[s.Snapshot]
	q := request{Do: "collect"}
	if keeps {
		q.Snapshot = kept.Bytes()
	}
	collected, err := a.ask(q)
	if err != nil {
		return nil, err
	}
	if keeps {
		kept.Snapshot, err = doc.ParseSnapshot(collected.Snapshot)
		if err != nil {
			return nil, err
		}
		st.snapshots[s.Snapshot] = kept
	}
	if err := st.load(a, collected.Update); err != nil {
		return nil, err
	}
	return collected.Update, before.check(a)
}

// holds checks whether a text is anywhere in the full state of a peer.
func (*stage) holds(a *actor, s Step) error {
	state, err := stateOf(a)
	if err != nil {
		return err
	}
	if has := bytes.Contains(state, []byte(*s.Value)); has != *s.Same {
		return fmt.Errorf("the full state has %q: %t, want %t", *s.Value, has, *s.Same)
	}
	return nil
}
