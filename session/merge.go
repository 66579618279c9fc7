package session

import (
	"cmp"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

type mergeKind uint8

const (
	automatic mergeKind = iota // of a connection's session into its parent
	requested                  // by a Merge
	trusted                    // under a trust
	mergeKinds
)

type mergeID struct {
	source *session
	kind   mergeKind
}

// A merge is the wish that a target take a source's edits. While it is held or
// refused, the target keeps it.
type merge struct {
	mergeID
	target  *session
	by      Key
	version uint64 // of the source, if requested
	arrival uint64
	status  Status
	hold    hold
	alarms  []alarm
}

func (mg *merge) upTo() uint64 {
	if mg.kind == requested {
		return mg.version
	}
	return mg.source.version()
}

func (mg *merge) authorize() error {
	if err := mg.target.authorize(mg.by, Write); err != nil {
		return err
	}
	if mg.kind == automatic && mg.source.review {
		return refusal(errcode.Revoked, mg.target.name, mg.by, "key %v may no longer write session %s", mg.by, mg.target.name)
	}
	return mg.source.authorize(mg.by, Read)
}

func (mg *merge) change(reason error) Change {
	return Change{mg.source.name, mg.target.name, mg.status, reason, mg.kind == automatic}
}

func byArrival(a, b *merge) int { return cmp.Compare(a.arrival, b.arrival) }

func (s *session) waitingMerges() []*merge {
	return slices.SortedFunc(maps.Values(s.merges), byArrival)
}

// requestedMerge checks a Merge, and returns it.
func (m *Machine) requestedMerge(target *session, source string, by Key) (*merge, error) {
	s, err := m.find(source)
	if err != nil {
		return nil, err
	}
	if s == target {
		return nil, refusal(errcode.InvalidRequest, source, by, "session %s cannot merge itself", source)
	}
	mg := &merge{mergeID: mergeID{s, requested}, target: target, by: by}
	return mg, mg.authorize()
}

func (r Merge) prepare(m *Machine) (record, error) {
	target, err := m.findShared(r.Target)
	if err != nil {
		return record{}, err
	}
	mg, err := m.requestedMerge(target, r.Source, r.By)
	if err != nil {
		return record{}, err
	}
	have := mg.source.version()
	if r.Version > have {
		return record{}, refusal(errcode.InvalidRequest, r.Source, r.By, "session %s is at version %d, not yet %d", r.Source, have, r.Version)
	}
	if r.Version > 0 && r.Version < have && !mg.source.isConnection() {
		if err := m.checkEarlier(mg.source, r.Version, r.By); err != nil {
			return record{}, err
		}
	}
	return record{kind: mergeRecord, target: r.Target, by: r.By, name: r.Source, number: cmp.Or(r.Version, have)}, nil
}

// checkEarlier fails if an earlier version of a shared session may show content that is collected, or that a key may not read.
func (m *Machine) checkEarlier(s *session, version uint64, by Key) error {
	if version < s.collected {
		return refusal(errcode.ContentCollected, s.name, by, "session %s has been collected since version %d: review it again", s.name, version)
	}
	view := m.As(by, Write)
	if view.whole {
		return nil
	}
	then, err := m.past(s, version)
	if err != nil {
		return err
	}
	now, err := m.peek(s)
	if err != nil {
		return err
	}
	return view.checkShown(now, s.name, then.snapshot())
}

func (m *Machine) applyMerge(target *session, r *record) error {
	mg, err := m.requestedMerge(target, r.name, r.by)
	if err != nil {
		return err
	}
	mg = cmp.Or(target.merges[mg.mergeID], mg)
	mg.by, mg.version = r.by, r.number
	m.subject = mg
	m.attempt(mg)
	return nil
}

// attempt carries out a merge, all of it or none, and sets its status.
func (m *Machine) attempt(mg *merge) {
	mg.hold = hold{}
	if mg.authorize() != nil {
		m.setStatus(mg, Refused)
		return
	}
	mg.hold = m.admit(mg)
	status := Accepted
	if !mg.hold.none() {
		status = Held
	}
	m.setStatus(mg, status)
}

// admit adds a merge's edits to its target, or returns why it cannot.
func (m *Machine) admit(mg *merge) hold {
	source, target, version := mg.source, mg.target, min(mg.upTo(), mg.source.version())
	r, err := m.replica(target)
	if err != nil {
		return holdFor(err)
	}
	defer r.forget()
	if ancestor := m.unadmittedAncestor(source, target, r); ancestor != nil {
		return hold{code: errcode.HeldDependency, ancestor: ancestor}
	}
	edits, err := m.edits(source, target.holds(source), version)
	if err != nil {
		return holdFor(err)
	}
	if len(edits) > 0 {
		h := m.tryMerge(mg, r, edits)
		if h.none() {
			h = m.commit(mg, r, edits)
		}
		if !h.none() {
			return h
		}
	}
	if source.isConnection() && source.parent == target {
		m.passOn(mg, version)
	} else {
		target.noteMerged(source, version)
	}
	return hold{}
}

// tryMerge puts a merge's edits on trial in the target's replica, or returns why they must wait.
func (m *Machine) tryMerge(mg *merge, r *replica, edits []edit) hold {
	h := mg.source.spoiltHold()
	if h.none() && mg.kind == trusted && !m.lenient {
		h = barredHold(mg.target, r, edits)
	}
	if h.none() {
		h = holdFor(r.examineAll(edits))
	}
	if !h.none() {
		return h
	}
	if mg.source.isConnection() {
		h = m.tryArrival(mg.target, r)
	} else {
		h = r.tryFrom(true)
	}
	// Only a writer who asks now can have seen what the edits destroy.
	reviewed := mg.kind == requested && (mg == m.subject || m.lenient)
	if h.none() && !reviewed {
		h = m.prematureHold(mg.source, r)
	}
	if h.none() {
		h = holdFor(m.affordNews(mg.target, r, 0))
	}
	return h
}

// commit applies edits that have passed tryMerge.
func (m *Machine) commit(mg *merge, r *replica, edits []edit) hold {
	if mg.source.isConnection() { // one author, in any order
		if !r.news.Empty() {
			m.gain(mg.target, mg.source.name, edit{r.trimmed(), &mg.source.owner})
		}
		return hold{}
	}
	m.noteCuts(mg.target)
	for _, e := range edits { // many authors, each edit complete after the ones before it
		if len(edits) > 1 {
			if err := r.examine(e.update); err != nil {
				return holdFor(err)
			}
		}
		if r.news.Stale {
			e.update = r.trimmed()
		}
		if !r.news.Empty() {
			m.gain(mg.target, mg.source.name, e)
		}
	}
	return hold{}
}

// gain commits the update that the target's replica has examined.
func (m *Machine) gain(target *session, from string, e edit) {
	r := target.replica
	m.noteForms(target, r)
	m.uncounted = m.uncounted || r.blanks && !m.early
	m.noteCuts(target)
	r.commit()
	target.ringFor(r)
	m.publish(target, from, e, extent{r.news.Items, r.news.Deletes})
}

// publish makes known an edit that a shared session has taken.
func (m *Machine) publish(target *session, from string, e edit, has extent) {
	m.enter(target, e, has)
	m.chargeFork(target, len(e.update)+editOverhead)
	if m.outcome.Gains == nil {
		if len(m.spareGains) == 0 {
			m.spareGains = make([]Gain, 32)
		}
		m.outcome.Gains, m.spareGains = m.spareGains[:0:1], m.spareGains[1:]
	}
	m.outcome.Gains = append(m.outcome.Gains, Gain{target.name, from, *e.author, e.update})
	m.stir(target)
}

// passOn lets a connection's session inherit the edits that its parent has admitted.
func (m *Machine) passOn(mg *merge, version uint64) {
	s := mg.source
	if len(s.between(0, version)) == 0 {
		return
	}
	m.drop(s, version)
	s.base = s.parent.version()
	for kind := range mergeKinds {
		if other := s.parent.merges[mergeID{s, kind}]; other != nil && other != mg {
			m.retry(other)
		}
	}
}

// setStatus keeps a merge in its target for as long as it waits.
func (m *Machine) setStatus(mg *merge, status Status) {
	t := mg.target
	t.clearAlarms(mg)
	mg.status = status
	if status != Held && status != Refused {
		delete(t.merges, mg.mergeID)
		return
	}
	if mg.arrival == 0 {
		m.arrivals++
		mg.arrival = m.arrivals
	}
	t.keep(mg)
}

func (s *session) keep(mg *merge) {
	put(&s.merges, mg.mergeID, mg)
	if mg.status == Held {
		s.setAlarms(mg)
	}
}

// reason returns why a merge waits, or nil.
func (m *Machine) reason(mg *merge) error {
	switch mg.status {
	case Held:
		return m.explain(&mg.hold, mg.source, mg.source.name, mg.source.owner)
	case Refused:
		if err := mg.authorize(); err != nil {
			return err
		}
		return refusal(errcode.NoReadAccess, mg.source.name, mg.by, "key %v could not read session %s", mg.by, mg.source.name)
	}
	return nil
}

// retry attempts a merge again, and reports a change of its status or of why it is held.
func (m *Machine) retry(mg *merge) {
	before, reason := mg.status, mg.hold.code
	if mg.kind == automatic && len(mg.source.log) == 0 {
		m.setStatus(mg, Accepted) // a writer has merged it
	} else {
		m.attempt(mg)
	}
	otherReason := mg.status == Held && mg.hold.code != reason && !m.lenient
	if (mg.status != before || otherReason) && mg != m.subject {
		m.outcome.Changed = append(m.outcome.Changed, mg.change(m.reason(mg)))
	}
}

// stir notes that a session has changed, if anything waits on that.
func (m *Machine) stir(s *session) {
	waitedOn := len(s.followers) > 0 || !s.isConnection() && len(s.awake) > 0
	if n := len(m.stirred); waitedOn && (n == 0 || m.stirred[n-1] != s) {
		m.stirred = append(m.stirred, s)
	}
}

// settle carries on the held merges and trusts that a record has set free.
func (m *Machine) settle() {
	for len(m.stirred) > 0 {
		s := m.stirred[0]
		m.stirred = m.stirred[1:]
		if !s.isConnection() {
			m.release(s)
		}
		for _, follower := range s.followers {
			m.follow(follower, s)
		}
	}
}
