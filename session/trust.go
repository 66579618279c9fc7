package session

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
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
	if t.State > Released {
		return record{}, errcode.InvalidRequest.Errorf("%v is no state of a trust", t.State)
	}
	if err := cmp.Or(t.Source.check(), verify("trust", t.Session, t.Signer, t.SignedBytes(), t.Signature)); err != nil {
		return record{}, err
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
		if err := m.pay(s, s.owner, entryCost); err != nil {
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
	source.setFollower(s, t.state == Active)
	if t.state == Active {
		m.follow(s, source)
	} else if mg := s.merges[mergeID{source, trusted}]; mg != nil {
		m.setStatus(mg, Rejected)
	}
	return nil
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

// Export returns what a session has beyond a state vector, for an [Import] on another host.
func (m *Machine) Export(name string, sv doc.StateVector) (Feed, error) {
	s, err := m.findShared(name)
	if err != nil {
		return Feed{}, err
	}
	r, err := m.replica(s)
	if err != nil {
		return Feed{}, err
	}
	feed := Feed{Genesis: m.genesisHash, Update: r.store.Diff(sv)}
	for _, id := range r.store.StateVector() {
		if id.Clock <= sv[id.Client] {
			continue
		}
		if b, ok := m.Bound(id.Client); ok {
			feed.Bindings = append(feed.Bindings, b)
		}
	}
	return feed, nil
}

func (i Import) prepare(m *Machine) (record, error) {
	target, err := m.findShared(i.Target)
	if err != nil {
		return record{}, err
	}
	if err := cmp.Or(i.Source.check(), m.CheckGenesis(cmp.Or(i.Feed.Genesis, "none"))); err != nil {
		return record{}, err
	}
	rec := record{kind: importRecord, target: i.Target, source: i.Source, data: i.Feed.Update, bindings: i.Feed.Bindings}
	r, bindings, err := m.examineImport(target, &rec)
	if err != nil {
		return record{}, err
	}
	defer r.forget()
	for _, b := range bindings {
		err = b.Session.check()
		if len(b.Signature) > 0 {
			err = b.verify()
		}
		if err != nil {
			return record{}, err
		}
	}
	if r.news.Empty() {
		return record{}, nil
	}
	rec.data, rec.bindings = r.trimmed(), bindings
	return rec, nil
}

// examineImport examines a feed in the target's replica, and returns the bindings of its new items.
func (m *Machine) examineImport(target *session, rec *record) (*replica, []Binding, error) {
	if i := target.findTrust(rec.source); i < 0 || target.trusts[i].state != Active {
		return nil, nil, refusal(errcode.NotTrusted, target.name, Anyone, "session %s has no active trust in %v", target.name, rec.source)
	}
	r, err := m.replica(target)
	if err == nil {
		err = r.examine(rec.data)
	}
	if err != nil {
		return nil, nil, err
	}
	offered := make(map[uint64]Binding, len(rec.bindings))
	for _, b := range rec.bindings {
		offered[b.Client] = b
	}
	var bindings []Binding
	for _, sp := range r.news.Items {
		b, ok := offered[sp.Client]
		if !ok || sp.Client == 0 {
			return nil, nil, refusal(errcode.ForeignClient, rec.source.String(), Anyone, "%v sends items of client %d without its binding", rec.source, sp.Client)
		}
		// A host may have been renamed since it took a claim, so hosts are not compared.
		if c := m.clients[sp.Client]; c != nil && (c.Key != b.Key || c.Session.Name != b.Session.Name || !slices.Equal(c.Signature, b.Signature)) {
			return nil, nil, c.inUse()
		}
		bindings = append(bindings, b)
	}
	return r, bindings, m.affordNews(target, r, m.claimCost(r.news.Items))
}

func (m *Machine) applyImport(target *session, rec *record) error {
	r, bindings, err := m.examineImport(target, rec)
	if err != nil {
		return err
	}
	defer r.forget()
	if r.news.Empty() {
		return nil
	}
	if h := r.hold(); !h.none() {
		return m.explain(&h, nil, rec.source.String(), Anyone)
	}
	m.charge(target, target.owner, m.claimCost(r.news.Items))
	for _, b := range bindings {
		m.bind(b, len(b.Signature) == 0)
	}
	m.noteItems(target, r.news.Items)
	m.gain(target, rec.source.String(), edit{r.trimmed(), m.soleAuthor(r.news.Items)})
	return nil
}

// soleAuthor returns the key that signed for all the items, or else [Anyone].
func (m *Machine) soleAuthor(items []yrs.Span) *Key {
	author := new(Key)
	for i, sp := range items {
		c := m.clients[sp.Client]
		if c.locked || i > 0 && c.Key != *author {
			return new(Key)
		}
		*author = c.Key
	}
	return author
}
