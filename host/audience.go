package host

import (
	"bytes"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

const (
	mergeBytes = 1 << 20 // the size up to which a commit's updates are merged into one
	busyHost   = 8       // how many documents wait for the store at once in a host that spares system calls
)

// An audience is the connections to one session. The room's lock guards it.
type audience struct {
	name   string
	conns  map[*conn]struct{}
	linked bool
	gains  [][]byte // of the batch that is being applied
	source string   // the session that they all came from, or "" if there are several

	// The last answers to a sync step 1, with deleted content and without. A crowd that joins at once shares them.
	whole, collected answer

	presences map[uint64]*presence
	changed   map[uint64]struct{} // presences that are yet to be announced
}

// An answer is a sync step 2, and the state vector that asked for it.
type answer struct {
	asked []byte
	encoded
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

func (a *audience) gain(g session.Gain) {
	if len(a.gains) == 0 {
		a.source = g.From
	} else if a.source != g.From {
		a.source = ""
	}
	a.gains = append(a.gains, g.Update)
}

// relay sends the gains of a batch to everyone, encoded once for each view and as few
// messages as can be. An author gets its own edits too, but from a busy host in no hurry.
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
	var whole, collected encoded
	for c := range a.conns {
		if !c.hearsUpdates() {
			continue
		}
		if a.linked && !c.showsLinked && !c.welcomed { // an empty document has just become linked
			c.close(errWrongProfile)
		}
		m := &collected
		if c.whole {
			m = &whole
		}
		if m.frame == nil {
			shown, err := c.view().Relay(a.name, update)
			if err != nil {
				c.close(err)
				continue
			}
			*m = encode(wire.Message{Type: wire.Update, Data: shown})
		}
		out := *m
		out.unhurried = c.own == a.source && c.h.committing.Load() >= busyHost
		c.client.send(out)
	}
}

func (a *audience) send(m wire.Message) {
	shared := encode(m)
	for c := range a.conns {
		c.client.send(shared)
	}
}

// step2 returns the answer to a sync step 1.
func (a *audience) step2(view session.View, stateVector []byte) (encoded, error) {
	last := &a.collected
	if view.Whole() {
		last = &a.whole
	}
	if last.frame == nil || !bytes.Equal(last.asked, stateVector) {
		update, err := diff(view, a.name, stateVector)
		if err != nil {
			return encoded{}, err
		}
		*last = answer{stateVector, encode(wire.Message{Type: wire.Step2, Data: update})}
	}
	return last.encoded, nil
}

func diff(view session.View, name string, stateVector []byte) ([]byte, error) {
	sv, err := doc.ParseStateVector(stateVector)
	if err != nil {
		return nil, err
	}
	return view.Diff(name, sv)
}
