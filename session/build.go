package session

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

const (
	// From minWarm to maxWarm forks keep a replica: as many as were built from warmBytes of updates.
	minWarm, maxWarm = 8, 64
	warmBytes        = 32 << 20
)

// replica returns a session's replica, and builds it if need be. That of a shared
// session is cached, which affects nothing but speed.
func (m *Machine) replica(s *session) (*replica, error) {
	r, err := m.peek(s)
	if err != nil || s.isConnection() {
		return r, err
	}
	s.replica = r
	if n := len(m.warm); s.parent != nil && (n == 0 || m.warm[n-1] != s) {
		m.warm = append(without(m.warm, s), s)
		m.cool(max(minWarm, min(maxWarm, warmBytes/max(r.bytes, 1))))
	}
	return r, nil
}

func without(list []*session, s *session) []*session {
	return slices.DeleteFunc(list, func(other *session) bool { return other == s })
}

// peek returns a session's replica, and frees no other to make room for it.
func (m *Machine) peek(s *session) (*replica, error) {
	if !s.isConnection() && s.replica != nil {
		return s.replica, nil
	}
	r, err := m.forkPoint(s)
	if err != nil {
		return nil, err
	}
	if s.isConnection() {
		r.show(s.log)
		return r, nil
	}
	return r, r.applyAll(s.content.parts)
}

// cool frees the replicas of all but the most recently used forks. One with an active
// trust stays and does not count, or each edit of its source would build it again.
func (m *Machine) cool(keep int) {
	for _, s := range slices.Backward(m.warm) {
		if s.activeTrusts() > 0 {
			continue
		}
		keep--
		if keep < 0 {
			s.replica = nil
		}
	}
	m.warm = slices.DeleteFunc(m.warm, func(s *session) bool { return s.replica == nil })
}

// forkPoint returns a new replica of what a session inherits.
func (m *Machine) forkPoint(s *session) (*replica, error) {
	if s.snapshot == nil {
		return m.past(s.parent, s.base)
	}
	return m.pastAt(s.parent, s.snapshot)
}

// pastAt returns a new replica of a shared session at a snapshot.
func (m *Machine) pastAt(s *session, snapshot []byte) (*replica, error) {
	r, err := m.peek(s)
	if err != nil {
		return nil, err
	}
	return r.at(snapshot)
}

// past returns a new replica of a shared session at a version.
func (m *Machine) past(s *session, version uint64) (*replica, error) {
	r, err := m.peek(s)
	switch {
	case err != nil:
		return nil, err
	case version == s.version() && r != s.replica:
		return r, nil
	case version == s.version():
		return r.with(r.store.Diff(nil))
	}
	then, err := m.extent(s, version)
	if err != nil {
		return nil, err
	}
	state, err := r.encode(then)
	if err != nil {
		return nil, err
	}
	return r.with(state)
}

// with returns a new replica of r's machine that holds a state.
func (r *replica) with(state []byte) (*replica, error) {
	other := newReplica(r.rules)
	return other, other.apply(state)
}

// encode returns a part of r as an update.
func (r *replica) encode(e extent) ([]byte, error) {
	if !r.spans(e.items) {
		return nil, errLedger
	}
	return r.store.AppendUpdate(nil, e.items, e.deletes), nil
}

// spans reports whether r has some items, which are one span for each client.
func (r *replica) spans(items []yrs.Span) bool {
	for i, sp := range items {
		if sp.End > r.store.Clock(sp.Client) || i > 0 && items[i-1].Client == sp.Client {
			return false
		}
	}
	return true
}

// at returns a new replica that holds r as it was at a snapshot.
func (r *replica) at(snapshot []byte) (*replica, error) {
	state, err := r.store.StateAt(snapshot)
	if err != nil {
		return nil, err
	}
	past, err := r.with(state)
	if err != nil || !slices.Equal(past.snapshot(), snapshot) {
		return nil, errcode.UnknownSnapshot.Errorf("the snapshot is no version of this document")
	}
	return past, nil
}

func (r *replica) applyAll(updates [][]byte) error {
	for _, update := range updates {
		if err := r.apply(update); err != nil {
			return err
		}
	}
	return nil
}

// show applies edits that wait. They may be incomplete, and of two that clash the first shows.
func (r *replica) show(edits []edit) {
	for _, e := range edits {
		if r.update.Decode(e.update) == nil {
			_ = r.store.Apply(&r.update)
		}
	}
}

// buildMain gives Main a new replica, which it always has. A saved form does not tell how many placements it holds.
func (m *Machine) buildMain(savedPlacements uint64) error {
	main := m.sessions[0]
	store, parts := yrs.NewStore(), main.content.parts
	if len(parts) > 0 && yrs.IsSaved(parts[0]) {
		if err := store.Open(parts[0]); err != nil {
			return err
		}
		parts = parts[1:]
	}
	if store.Pending().Bytes > 0 {
		return errcode.MalformedRecord.Errorf("the saved document is incomplete")
	}
	r := replicaOver(store, &m.rules)
	if err := r.applyAll(parts); err != nil {
		return err
	}
	r.placements = max(r.placements, savedPlacements)
	main.replica = r
	return nil
}

// Release frees the replicas of forks. They are built again when they are next read or edited.
func (m *Machine) Release() { m.releaseBelow(m.sessions[0]) }

// noteCuts frees a session's forks if its open trial cuts a surrogate pair. They are built from it,
// so they will have the pair cut too, and their replicas must not differ from that.
func (m *Machine) noteCuts(s *session) {
	if r := s.replica; r.trying && len(r.store.Changes().Mangled) > 0 {
		m.releaseBelow(s)
	}
}

// releaseBelow frees the replicas of the forks that descend from a session.
func (m *Machine) releaseBelow(ancestor *session) {
	m.warm = slices.DeleteFunc(m.warm, func(s *session) bool {
		if s.parent.descendsFrom(ancestor) {
			s.replica = nil
		}
		return s.replica == nil
	})
}
