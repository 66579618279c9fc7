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

	// The last answers to a sync step 1, with deleted content and without. A crowd that joins at once shares them.
	whole, collected answer

	presences map[uint64]*presence
	changed   map[uint64]struct{} // presences that are yet to be announced
}

// An answer is the frame of a sync step 2, and the state vector that asked for it.
type answer struct{ asked, frame []byte }

// audience returns the audience of a session, which may be new.
func (r *room) audience(name string) *audience {
	a := r.audiences[name]
	if a == nil {
		a = &audience{name: name, conns: map[*conn]struct{}{}, presences: map[uint64]*presence{}}
		r.audiences[name] = a
	}
	return a
}

// relay sends the gains of a batch to everyone, encoded once for each view and as few
// messages as can be. An author gets its own edits too.
func (a *audience) relay(m *session.Machine) {
	a.linked = a.linked || len(a.gains) > 0 && m.Linked(a.name)
	a.whole, a.collected = answer{}, answer{}
	for gains := a.gains; len(gains) > 0 && len(a.conns) > 0; {
		n, size := 1, len(gains[0])
		for ; n < len(gains) && size+len(gains[n]) <= mergeBytes; n++ {
			size += len(gains[n])
		}
		for _, update := range merge(gains[:n]) {
			a.sendUpdate(update)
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

func (a *audience) sendUpdate(update []byte) {
	var whole, collected []byte
	for c := range a.conns {
		if !c.hearsUpdates() {
			continue
		}
		if a.linked && !c.showsLinked && c.welcomes == 0 { // an empty document has just become linked
			c.close(errWrongProfile)
		}
		frame := &collected
		if c.whole {
			frame = &whole
		}
		if *frame == nil {
			shown, err := c.view().Relay(a.name, update)
			if err != nil {
				c.close(err)
				continue
			}
			*frame = wire.Message{Type: wire.Update, Data: shown}.Bytes()
		}
		c.out.put(*frame)
	}
}

func (a *audience) send(m wire.Message) {
	frame := m.Bytes()
	for c := range a.conns {
		c.out.put(frame)
	}
}

// step2 returns the frame that answers a sync step 1.
func (a *audience) step2(view session.View, stateVector []byte) ([]byte, error) {
	last := &a.collected
	if view.Whole() {
		last = &a.whole
	}
	if last.frame == nil || !bytes.Equal(last.asked, stateVector) {
		update, err := diff(view, a.name, stateVector)
		if err != nil {
			return nil, err
		}
		*last = answer{stateVector, wire.Message{Type: wire.Step2, Data: update}.Bytes()}
	}
	return last.frame, nil
}

func diff(view session.View, name string, stateVector []byte) ([]byte, error) {
	sv, err := doc.ParseStateVector(stateVector)
	if err != nil {
		return nil, err
	}
	return view.Diff(name, sv)
}
