package session

import (
	"bytes"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// MaxDepth is the length of the longest chain of forks of forks.
const MaxDepth = 100

func (s *session) depth() (n int) {
	for ; s.parent != nil; s = s.parent {
		n++
	}
	return n
}

// newFork checks a fork, and returns it. at is empty or canonical.
func (m *Machine) newFork(parent *session, name string, by Key, at []byte) (*session, error) {
	if by == Anyone {
		return nil, refusal(errcode.Anonymous, parent.name, by, "a fork of session %s needs a key to own it", parent.name)
	}
	if err := parent.authorize(by, Read); err != nil {
		return nil, err
	}
	if err := m.checkFree(name); err != nil {
		return nil, err
	}
	if m.together(&m.forks, by) >= m.limits.Forks && by != m.sessions[0].owner || parent.depth() >= MaxDepth {
		return nil, refusal(errcode.LimitExceeded, parent.name, by, "session %s cannot be forked: the limits are %d forks, %d deep", parent.name, m.limits.Forks, MaxDepth)
	}
	r, err := m.replica(parent)
	if err != nil {
		return nil, err
	}
	s := &session{name: name, owner: by, parent: parent, base: parent.version(), shared: new(shared)}
	if len(at) > 0 && !bytes.Equal(r.snapshot(), at) {
		r, err = r.at(at)
		if err == nil && !r.store.Snapshot().Includes(m.genesis.snapshot) {
			err = errcode.UnknownSnapshot.Errorf("the snapshot is from before the genesis")
		}
		s.snapshot = bytes.Clone(at)
	}
	point, err := snapshotOf(r, err)
	if err != nil {
		h := holdFor(err)
		return nil, refusal(h.code, parent.name, by, "session %s cannot be forked there: %s", parent.name, h.detail)
	}
	s.forkedAt = point.Hash()
	return s, m.afford(s, by, entryCost+len(s.snapshot))
}

func (f Fork) prepare(m *Machine) (record, error) {
	r := record{kind: forkRecord, target: f.Parent, by: f.By, name: f.Name}
	parent, err := m.findShared(f.Parent)
	if err == nil {
		err = m.CheckGenesis(f.Genesis)
	}
	if err != nil {
		return record{}, err
	}
	if len(f.At) > 0 {
		sn, err := yrs.DecodeSnapshot(f.At)
		if err != nil {
			return record{}, err
		}
		r.data = sn.Encode()
	}
	_, err = m.newFork(parent, f.Name, f.By, r.data)
	if err == nil && len(r.data) > 0 {
		err = m.As(f.By, Write).checkShown(parent.replica, parent.name, r.data)
	}
	return r, err
}

func (m *Machine) applyFork(parent *session, r *record) error {
	s, err := m.newFork(parent, r.name, r.by, r.data)
	if err == nil {
		m.chargeFork(s, entryCost+len(s.snapshot))
		m.add(s)
	}
	return err
}

// holds returns a version of other up to which s is known to hold its log.
func (s *session) holds(other *session) uint64 {
	if other == s {
		return s.version()
	}
	for child := s; child.parent != nil && child.snapshot == nil; child = child.parent {
		if child.parent == other {
			return max(s.merged[other], child.base)
		}
	}
	return s.merged[other]
}

// noteMerged records that s holds source up to a version, and so all that source inherits.
func (s *session) noteMerged(source *session, version uint64) {
	for source != nil && source != s {
		put(&s.merged, source, max(s.merged[source], version))
		if source.snapshot != nil {
			return
		}
		source, version = source.parent, source.base
	}
}

// unadmittedAncestor returns the nearest session from which source inherits edits
// that target, whose replica is r, does not have. Deletes count as much as items.
func (m *Machine) unadmittedAncestor(source, target *session, r *replica) *session {
	for s := source; s != target && s.parent != nil; s = s.parent {
		if _, checked := target.merged[s]; checked && !s.isConnection() {
			break
		}
		if s.snapshot != nil {
			if r.includes(s.snapshot) {
				break
			}
			return s.parent
		}
		if !m.hasEdits(r, s.parent, target.holds(s.parent), s.base) {
			return s.parent
		}
	}
	return nil
}

// hasEdits reports whether r has a shared session's edits between two versions, and in the same form.
func (m *Machine) hasEdits(r *replica, s *session, from, to uint64) bool {
	if from >= to {
		return true
	}
	var all extent
	for row, err := range s.ledger.rows(from, to) {
		if err != nil || !r.spans(row.items) {
			return false
		}
		all.add(row)
	}
	all.normalize()
	if len(yrs.Subtract(all.deletes, r.store.DeleteSet())) > 0 {
		return false
	}
	theirs, err := m.peek(s)
	if err != nil {
		return false
	}
	items, err := theirs.encode(extent{items: all.items})
	return err == nil && r.examine(items) == nil
}
