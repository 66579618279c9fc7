package session

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A trust lets a session merge a source, until it is released. A source in the same
// document has a name only, so that the host can be renamed.
type trust struct {
	source Address
	state  TrustState
}

func (t trust) remote() bool { return t.source.Host != "" }

func (s *session) findTrust(source Address) int {
	return slices.IndexFunc(s.trusts, func(t trust) bool { return t.source.String() == source.String() })
}

func (s *session) activeTrusts() (n int) {
	for _, t := range s.trusts {
		if t.state == Active {
			n++
		}
	}
	return n
}

func (t Trust) prepare(m *Machine) (record, error) {
	if err := cmp.Or(t.Source.check(), verify("trust", t.Session, t.Signer, t.SignedBytes(), t.Signature)); err != nil {
		return record{}, err
	}
	return t.record(m)
}

func (t Trust) record(m *Machine) (record, error) {
	if t.State > Released {
		return record{}, errcode.InvalidRequest.Errorf("%v is no state of a trust", t.State)
	}
	s, err := m.addressed(t.Session, t.Signer)
	if err != nil {
		return record{}, err
	}
	r := record{kind: trustRecord, target: s.name, by: t.Signer, number: t.Serial, source: t.Source, state: t.State}
	if t.Source.sameDocument(m.address) {
		r.source = Address{Name: t.Source.Name}
	}
	return r, m.checkTrust(s, &r)
}

func (m *Machine) checkTrust(s *session, r *record) error {
	if err := s.checkOwner(r.by, r.number); err != nil {
		return err
	}
	i := s.findTrust(r.source)
	if r.state != Active && i < 0 {
		return refusal(errcode.NotTrusted, s.name, r.by, "session %s has no trust in %v", s.name, m.sourceAddress(r.source))
	}
	if r.state == Active && (i < 0 || s.trusts[i].state != Active) {
		if err := m.checkTrustRoom(s); err != nil {
			return err
		}
	}
	if r.state != Active || r.source.Host != "" {
		return nil
	}
	_, err := m.requestedMerge(s, r.source.Name, r.by)
	return err
}

func (m *Machine) sourceAddress(source Address) Address {
	if source.Host == "" {
		return m.address.With(source.Name)
	}
	return source
}

func (m *Machine) applyTrust(s *session, r *record) error {
	if err := m.checkTrust(s, r); err != nil {
		return err
	}
	t, i := trust{r.source, r.state}, s.findTrust(r.source)
	if i < 0 {
		if err := m.pay(s); err != nil {
			return err
		}
	}
	s.serial, m.outcome.Access = r.number, s.name
	switch {
	case i < 0:
		s.trusts = append(s.trusts, t)
	case t.state == Released:
		s.trusts = slices.Delete(s.trusts, i, i+1)
	default:
		s.trusts[i] = t
	}
	if t.remote() {
		return nil
	}
	source := m.byName[t.source.Name]
	if t.state != Active {
		m.unfollow(s, source)
		return nil
	}
	source.setFollower(s, true)
	m.follow(s, source)
	return nil
}

func (m *Machine) unfollow(target, source *session) {
	source.setFollower(target, false)
	if mg := target.merges[mergeID{source, trusted}]; mg != nil {
		m.setStatus(mg, Rejected)
	}
}

func (s *session) setFollower(follower *session, follows bool) {
	i, found := slices.BinarySearchFunc(s.followers, follower, func(a, b *session) int { return a.index - b.index })
	if follows && !found {
		s.followers = slices.Insert(s.followers, i, follower)
	} else if found && !follows {
		s.followers = slices.Delete(s.followers, i, i+1)
	}
}

// follow merges under an active trust.
func (m *Machine) follow(target, source *session) {
	id := mergeID{source, trusted}
	if mg := cmp.Or(target.merges[id], &merge{mergeID: id, target: target, by: target.owner}); !m.outOfRoom(mg) {
		m.retry(mg)
	}
}
