package session

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// Export returns what a session has beyond a state vector, for an [Import] on another host.
func (m *Machine) Export(name string, sv doc.StateVector) (Feed, error) {
	return m.all().Export(name, sv)
}

// Export is [Machine.Export] for the view's key.
func (v View) Export(name string, sv doc.StateVector) (Feed, error) {
	m := v.m
	s, err := m.findShared(name)
	if err != nil {
		return Feed{}, err
	}
	for line := s; line != nil; line = line.parent {
		if h := line.spoiltHold(); !h.none() {
			return Feed{}, m.explain(&h, line, line.name, line.owner)
		}
	}
	if s.parent != nil && s.point == nil {
		point, err := m.ForkPoint(name)
		if err != nil {
			return Feed{}, err
		}
		s.point = point.Bytes()
	}
	r, err := m.replica(s)
	if err != nil {
		return Feed{}, err
	}
	feed := Feed{Genesis: m.genesis.hash, Update: v.diff(r, sv), Inherited: slices.Clone(s.point)}
	for _, id := range r.store.StateVector() {
		if id.Clock <= sv[id.Client] {
			continue
		}
		if b, ok := m.Bound(id.Client); ok {
			feed.Bindings = append(feed.Bindings, b)
		}
		feed.Copied = feed.Copied || m.clients[id.Client] != nil && m.clients[id.Client].copy != nil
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
	i.Feed.Update = m.As(target.owner, Write).withoutGuesses(target, i.Feed.Update)
	rec := record{kind: importRecord, target: i.Target, source: i.Source, data: i.Feed.Update, bindings: i.Feed.Bindings, copied: i.Feed.Copied}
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
	// A target never loses anything, so the record need not repeat this check.
	if len(i.Feed.Inherited) > 0 && !r.includes(i.Feed.Inherited) {
		return record{}, refusal(errcode.HeldDependency, i.Source.String(), Anyone,
			"%v inherits edits that session %s lacks: trust its parent too", i.Source, target.name)
	}
	if err := m.checkRepeats(r, i.Source.String(), Anyone); err != nil {
		return record{}, err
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
		switch c := m.clients[sp.Client]; {
		case !ok || sp.Client == 0:
			return nil, nil, refusal(errcode.ForeignClient, rec.source.String(), Anyone, "%v sends items of client %d without its binding", rec.source, sp.Client)
		case target.bars(b.Key) && !m.lenient:
			return nil, nil, refusal(errcode.Revoked, target.name, b.Key, "%v sends edits by key %v, which session %s has revoked", rec.source, b.Key, target.name)
		case c == nil || c.is(b):
		case m.mayTake(c, target, target.owner):
			r.taken = append(r.taken, sp.Client)
		default:
			return nil, nil, c.inUse()
		}
		bindings = append(bindings, b)
	}
	return r, bindings, m.affordNews(target, r, m.claimCost(r.news.Items))
}

// is compares two bindings of an ID. A host may have been renamed since it took a claim, so hosts are left out.
func (c *client) is(b Binding) bool {
	return c.Key == b.Key && c.Session.Name == b.Session.Name && slices.Equal(c.Signature, b.Signature)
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
	if h := m.tryArrival(target, r); !h.none() {
		return m.explain(&h, nil, rec.source.String(), Anyone)
	}
	m.chargeEntries(target, m.claimCost(r.news.Items))
	target.fed = true
	m.unbind(r.taken)
	for _, b := range bindings {
		m.bind(b, len(b.Signature) == 0)
	}
	m.noteItems(target, r.news.Items)
	for i := 0; rec.copied && i < len(r.news.Items); i++ {
		m.clients[r.news.Items[i].Client].noteCopy(r.news.Items[i].Start, Anyone)
	}
	m.gain(target, rec.source.String(), edit{r.trimmed(), m.soleAuthor(r.news.Items)})
	return nil
}

// soleAuthor returns the key that signed for all the items and sent them, or else [Anyone].
func (m *Machine) soleAuthor(items []yrs.Span) *Key {
	author := new(Key)
	for i, sp := range items {
		c := m.clients[sp.Client]
		if c.locked || c.copy != nil || i > 0 && c.Key != *author {
			return new(Key)
		}
		*author = c.Key
	}
	return author
}
