package session

import (
	"math"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

const (
	// From minWarm to maxWarm forks keep a replica: as many as were built from warmBytes of updates.
	minWarm, maxWarm = 8, 64
	warmBytes        = 32 << 20
	// largeUpdate is the size above which an update's decoded form is not kept for reuse.
	largeUpdate = 64 << 10
)

// A replica is a session built into Yrs items, with no XML tree: all that
// admission needs. It also holds the update that was last examined.
type replica struct {
	store               *yrs.Store
	main, meta, removed yrs.Branch
	placements          uint64
	bytes               int // of all updates applied

	data   []byte
	update yrs.Update
	plan   *yrs.Plan
	news   yrs.News
	placed []placement // the new ones
	taken  []uint64    // the client IDs that the sender takes over
	copies bool        // it has items under another key's ID
	spoils []spoiling
	trying bool // the update is on trial in the store
}

func newReplica() *replica {
	r := &replica{store: yrs.NewStore()}
	r.store.PendingLimit = math.MaxInt // Limits bounds what waits
	r.store.NewsOnly = true
	r.main, r.meta, r.removed = r.store.Root(xmltree.MainRoot), r.store.Root(xmltree.MetaRoot), r.store.Root(xmltree.RemovedRoot)
	return r
}

// examine decodes an update and finds what is new and what is missing, changing nothing.
func (r *replica) examine(update []byte) (err error) {
	r.forget()
	r.data, r.taken, r.spoils, r.copies = update, nil, nil, false
	if err := r.update.Decode(update); err != nil {
		return err
	}
	r.plan, err = r.store.Plan(&r.update)
	if err != nil {
		return err
	}
	r.store.Inspect(r.plan, &r.news)
	r.examinePlacements()
	return nil
}

// retract takes back the update that is on trial, if there is one.
func (r *replica) retract() {
	if r.trying {
		r.store.Rollback()
		r.trying = false
	}
}

// forget lets go of the update that was last examined.
func (r *replica) forget() {
	r.retract()
	r.update.Release()
	if len(r.data) > largeUpdate {
		r.update, r.placed = yrs.Update{}, nil
	}
	r.data = nil
}

// trimmed returns a copy of what is new in the examined update.
func (r *replica) trimmed() []byte { return r.update.AppendNews(nil, &r.news) }

// commit applies the examined update.
func (r *replica) commit() {
	if r.trying {
		r.store.End()
		r.trying = false
	} else {
		r.store.Commit(r.plan)
	}
	r.placements += uint64(len(r.placed))
	r.bytes += len(r.data)
	r.forget()
}

// apply applies an update that must leave nothing pending.
func (r *replica) apply(update []byte) error {
	if err := r.examine(update); err != nil {
		return err
	}
	if len(r.news.Missing) > 0 {
		id := r.news.Missing[0]
		return errcode.MissingDependency.Errorf("the update builds on %d:%d, which is not there", id.Client, id.Clock)
	}
	r.commit()
	return nil
}

// at returns a new replica that holds r as it was at a snapshot.
func (r *replica) at(snapshot []byte) (*replica, error) {
	state, err := r.store.StateAt(snapshot)
	if err != nil {
		return nil, err
	}
	past := newReplica()
	if past.apply(state) != nil || !slices.Equal(past.snapshot(), snapshot) {
		return nil, errcode.UnknownSnapshot.Errorf("the snapshot is no version of this document")
	}
	return past, nil
}

func (r *replica) snapshot() []byte { return r.store.Snapshot().Encode() }

// includes reports whether r has all the items and deletes of a snapshot.
func (r *replica) includes(snapshot []byte) bool {
	sn, err := yrs.DecodeSnapshot(snapshot)
	return err == nil && r.store.Snapshot().Includes(sn)
}

// replica returns a session's replica, and builds it if need be. That of a shared
// session is cached, which affects nothing but speed.
func (m *Machine) replica(s *session) (*replica, error) {
	if s.isConnection() {
		return m.build(s, len(s.log))
	}
	if s.replica == nil {
		r, err := m.build(s, len(s.log))
		if err != nil {
			return nil, err
		}
		s.replica = r
	}
	if n := len(m.warm); s.parent != nil && (n == 0 || m.warm[n-1] != s) {
		m.warm = append(slices.DeleteFunc(m.warm, func(w *session) bool { return w == s }), s)
		m.cool(max(minWarm, min(maxWarm, warmBytes/s.replica.bytes)))
	}
	return s.replica, nil
}

// peek returns a session's replica, and frees no other to make room for it.
func (m *Machine) peek(s *session) (*replica, error) {
	if !s.isConnection() && s.replica != nil {
		return s.replica, nil
	}
	return m.build(s, len(s.log))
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

// build replays what a session inherits, and the first edits of its log.
func (m *Machine) build(s *session, edits int) (*replica, error) {
	var line []*session
	for ; s != nil; s = s.parent {
		line = append(line, s)
	}
	r := newReplica()
	err := r.apply(m.genesis)
	for i := len(line) - 1; i >= 0 && err == nil; i-- {
		s, upTo := line[i], edits
		if i > 0 {
			upTo = line[i-1].base
		}
		if s.snapshot != nil {
			r, err = r.at(s.snapshot)
		}
		for j := 0; j < upTo && err == nil; j++ {
			if !s.isConnection() {
				err = r.apply(s.log[j].update)
			} else if r.update.Decode(s.log[j].update) == nil {
				// What waits may be incomplete, and of two edits that clash the first shows.
				_ = r.store.Apply(&r.update)
			}
		}
	}
	return r, err
}

// Release frees the replicas of forks. They are built again when they are next read or edited.
func (m *Machine) Release() {
	for _, s := range m.warm {
		s.replica = nil
	}
	m.warm = nil
}
