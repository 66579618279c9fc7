package host

import (
	"bytes"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// mergeBytes is the size up to which a commit's updates are merged into one.
const mergeBytes = 1 << 20

// An audience is the connections to one session. The room's lock guards it.
type audience struct {
	name   string
	conns  map[*conn]struct{}
	linked bool
	gains  [][]byte // of the batch that is being applied

	// The last answer to a sync step 1, which a crowd that joins at once shares.
	asked, answer []byte

	presences map[uint64]*presence
	changed   map[uint64]struct{} // presences that are yet to be announced
}

// audience returns the audience of a session, which may be new.
func (r *room) audience(name string) *audience {
	a := r.audiences[name]
	if a == nil {
		a = &audience{name: name, conns: map[*conn]struct{}{}, presences: map[uint64]*presence{}}
		r.audiences[name] = a
	}
	return a
}

// relay sends the gains of a batch to everyone, encoded once and as few
// messages as can be. An author gets its own edits too.
func (a *audience) relay(m *session.Machine) {
	a.linked = a.linked || len(a.gains) > 0 && m.Linked(a.name)
	a.asked, a.answer = nil, nil
	for gains := a.gains; len(gains) > 0 && len(a.conns) > 0; {
		n, size := 1, len(gains[0])
		for ; n < len(gains) && size+len(gains[n]) <= mergeBytes; n++ {
			size += len(gains[n])
		}
		for _, update := range merge(gains[:n]) {
			a.sendUpdate(wire.Message{Type: wire.Update, Data: update}.Bytes())
		}
		gains = gains[n:]
	}
	a.gains = nil
}

func merge(updates [][]byte) [][]byte {
	if len(updates) > 1 {
		if merged, err := doc.MergeUpdates(updates...); err == nil {
			return [][]byte{merged}
		}
	}
	return updates
}

func (a *audience) sendUpdate(frame []byte) {
	for c := range a.conns {
		if !c.hearsUpdates() {
			continue
		}
		if a.linked && !c.showsLinked && c.welcomes == 0 { // an empty document has just become linked
			c.close(errWrongProfile)
		}
		c.out.put(frame)
	}
}

func (a *audience) send(m wire.Message) {
	frame := m.Bytes()
	for c := range a.conns {
		c.out.put(frame)
	}
}

// step2 returns the frame that answers a sync step 1.
func (a *audience) step2(m *session.Machine, stateVector []byte) ([]byte, error) {
	if a.answer == nil || !bytes.Equal(a.asked, stateVector) {
		update, err := diff(m, a.name, stateVector)
		if err != nil {
			return nil, err
		}
		a.asked, a.answer = stateVector, wire.Message{Type: wire.Step2, Data: update}.Bytes()
	}
	return a.answer, nil
}

func diff(m *session.Machine, name string, stateVector []byte) ([]byte, error) {
	sv, err := doc.ParseStateVector(stateVector)
	if err != nil {
		return nil, err
	}
	return m.Diff(name, sv)
}
