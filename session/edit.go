package session

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// smallUpdate is the size up to which a writer's update is logged as it comes.
const smallUpdate = 1 << 10

// connection returns a connection's session. If it has not begun, it is not yet in the machine.
func (m *Machine) connection(name string, parent *session, owner Key) (*session, error) {
	if s := m.byName[name]; s != nil && s.isConnection() && s.parent == parent && s.owner == owner {
		return s, nil
	}
	if err := m.checkFree(name); err != nil {
		return nil, err
	}
	return &session{name: name, owner: owner, parent: parent}, nil
}

func (s *session) begun() bool { return s.index > 0 }

// examineEdit examines an update that arrives in s, in the replica of its parent.
// It fails if the update can be neither admitted nor kept.
func (m *Machine) examineEdit(s *session, update []byte, from sender, readOnly bool) (*replica, error) {
	g := s.parent.grant(s.owner)
	if g.peak == None {
		return nil, s.parent.authorize(s.owner, Read)
	}
	r, err := m.replica(s.parent)
	if err != nil {
		return nil, err
	}
	err = r.examine(update)
	if err == nil && !m.lenient && len(s.parent.discards[s.owner]) > 0 {
		err = s.blankDiscarded(r)
	}
	if err != nil {
		h := holdFor(err)
		err = refusal(h.code, s.name, s.owner, "session %s: %s", s.name, h.detail)
		if h.code == errcode.ClientClash {
			err = cmp.Or(m.blameCopy(s, r), err)
		}
		return nil, err
	}
	switch {
	case r.news.Empty():
		return r, nil
	case readOnly:
		return nil, refusal(errcode.NoWriteAccess, s.parent.name, s.owner, "a read token of key %v may not write to session %s", s.owner, s.parent.name)
	case s.owner == Anyone && g.level < Write:
		return nil, s.parent.authorize(s.owner, Write)
	}
	return r, m.checkAuthor(s, r, from)
}

func (e Edit) prepare(m *Machine) (record, error) {
	parent, err := m.findShared(e.Parent)
	if err != nil {
		return record{}, err
	}
	s, err := m.connection(e.Session, parent, e.By)
	if err != nil {
		return record{}, err
	}
	most := Write
	if e.ReadOnly || e.Blind || e.Review {
		most = Read
	}
	if parent.grant(e.By).peak > None {
		e.Update = m.As(e.By, most).withoutGuesses(parent, e.Update)
	}
	rec := record{kind: nextEditRecord, index: s.index, sender: sender{e.Claim, e.Recover, e.Review, e.Client}, data: e.Update}
	if !s.begun() || m.leases.age(s.lease) > freshTerm {
		rec.kind, rec.target, rec.by, rec.name = firstEditRecord, parent.name, e.By, e.Session
	}
	writer := parent.grant(e.By).level == Write && !e.ReadOnly && !e.Review
	first, sole := yrs.SoleStart(e.Update)
	if r := parent.replica; writer && s.begun() && len(e.Update) <= smallUpdate && r != nil && sole && !r.store.Has(first) {
		if m.clients[first.Client].heldBy(e.By) {
			rec.client = 0 // it would decide nothing
		}
		return rec, e.reserve(m, first.Client) // there is little to trim, so it is decoded only when it is applied
	}
	r, err := m.examineEdit(s, e.Update, rec.sender, e.ReadOnly)
	if err != nil {
		return record{}, err
	}
	defer r.forget()
	if r.news.Empty() {
		return record{}, nil
	}
	for _, sp := range r.news.Items {
		if err := e.reserve(m, sp.Client); err != nil && !m.forkHas(r, sp) {
			return record{}, err
		}
	}
	if writer {
		if err := m.checkRepeats(r, s.name, s.owner); err != nil {
			return record{}, err
		}
	}
	rec.data = r.data
	if r.news.Stale {
		rec.data = r.trimmed()
	}
	if !writer {
		if err := m.afford(parent, e.By, m.arrivalCost(s, r.news.Items)); err != nil {
			return record{}, err
		}
	}
	// Whether a writer's edit must wait depends on those that are still on their way.
	if !writer && !m.waiting.has(s, rec.data) {
		return rec, m.checkRoom(s, rec.data)
	}
	return rec, nil
}

// reserve asks the caller for a client ID, unless it is the sender's by its key.
func (e Edit) reserve(m *Machine, id uint64) error {
	if c := m.clients[id]; e.Reserve == nil || e.By != Anyone && c.heldBy(e.By) && !c.Secondhand {
		return nil
	}
	return e.Reserve(id)
}

func (m *Machine) applyNextEdit(rec *record) error {
	s := m.numbered(rec.index)
	switch {
	case s == nil && rec.index < m.begun:
		return errcode.Unavailable.Errorf("the connection's session ended while its edit was on the way: send it again")
	case s == nil || !s.isConnection():
		return errcode.MalformedRecord.Errorf("the record is for connection %d of another log", rec.index)
	}
	return m.applyEdit(s, rec)
}

func (m *Machine) applyEdit(s *session, rec *record) error {
	r, err := m.examineEdit(s, rec.data, rec.sender, false)
	if err != nil {
		return err
	}
	defer r.forget()
	if r.news.Empty() {
		return nil
	}
	if len(s.log) > 0 || rec.review || s.parent.grant(s.owner).level < Write {
		return m.wait(s, r, rec.sender)
	}
	switch h := m.tryArrival(s.parent, r); {
	case h.none():
	case h.rejects() || s.owner == Anyone:
		return m.explain(&h, s, s.name, s.owner)
	default:
		return m.wait(s, r, rec.sender)
	}
	if err := m.affordNews(s.parent, r, m.arrivalCost(s, r.news.Items)); err != nil {
		return err
	}
	m.arrive(s, s.parent, arrival{rec.sender, r.news.Items, r.taken})
	s.passed++
	m.gain(s.parent, s.name, edit{m.keepNews(r), &s.owner})
	s.base = s.parent.version()
	return nil
}

// keepNews returns what is new in the examined update. Small updates share one allocation.
func (m *Machine) keepNews(r *replica) []byte {
	if r.news.Stale || len(r.data) > smallUpdate {
		return r.trimmed()
	}
	if cap(m.spareBytes) < len(r.data) {
		m.spareBytes = make([]byte, 0, 8*smallUpdate)
	}
	update := r.update.AppendNews(m.spareBytes, &r.news)
	m.spareBytes = update[len(update):]
	return slices.Clip(update)
}

// arrivalCost returns what the session and the claims that an edit would add count for.
func (m *Machine) arrivalCost(s *session, items []yrs.Span) int {
	if s.begun() {
		return m.claimCost(items)
	}
	return entryCost + m.claimCost(items)
}

// claimCost returns what the bindings of the items' unknown clients would count for.
func (m *Machine) claimCost(items []yrs.Span) (bytes int) {
	for _, sp := range items {
		if m.clients[sp.Client] == nil {
			bytes += entryCost
		}
	}
	return bytes
}

// arrive records that an edit of s is kept, in s or in its parent.
func (m *Machine) arrive(s, in *session, a arrival) {
	a.claim = a.claim || m.leases.lapsed
	if !s.begun() || a.claim {
		m.charge(s.parent, s.owner, m.arrivalCost(s, a.items))
	}
	if !s.begun() {
		m.tick(s.owner)
		m.add(s)
	}
	s.lease = m.renew(s.owner)
	if a.claim || a.recover {
		m.claim(s, a)
	}
	m.noteItems(in, m.credible(s, a))
	s.base = s.parent.version()
	m.stir(s)
}

// wait keeps the examined update in s, and admits the whole session if that completes it.
func (m *Machine) wait(s *session, r *replica, from sender) error {
	mg := cmp.Or(s.parent.merges[mergeID{s, automatic}], &merge{mergeID: mergeID{s, automatic}, target: s.parent, by: s.owner})
	promoted := s.review && !from.review
	s.review = from.review
	if m.waiting.has(s, r.data) {
		m.subject = mg
		if promoted {
			m.attempt(mg)
		}
		return nil
	}
	e := edit{slices.Clone(r.data), &s.owner}
	a := arrival{from, slices.Clone(r.news.Items), r.taken}
	foreseen, copies := m.foreseen(&r.update), r.copies
	left := mg.hold.less(r)
	again := mg.status != Held || from.review || left.lifted(r)
	cost := m.arrivalCost(s, a.items)
	if err := m.afford(s.parent, s.owner, cost); err != nil {
		return err
	}
	// A copy is taken only while its owner is away, so it cannot wait.
	if copies {
		again = true
		if h := m.tryWith(mg, r, e, cost); !h.none() {
			return m.explain(&h, s, s.name, s.owner)
		}
	} else if err := m.checkRoom(s, e.update); err != nil {
		// At the cap there is still room for the edit that lets the others go.
		if !again || mg.authorize() != nil || len(s.premature) > 0 {
			return err
		}
		if h := m.tryWith(mg, r, e, cost); !h.none() {
			return err
		}
	}
	m.arrive(s, s, a)
	m.keepWaiting(s, e.update)
	s.log = append(s.log, e)
	for _, id := range foreseen {
		if !m.clients[id].heldBy(s.owner) && !copies {
			insertSorted(&s.premature, id)
		}
	}
	m.subject, mg.hold = mg, left
	if again {
		m.attempt(mg)
	} else {
		m.setStatus(mg, Held) // it waits for less
	}
	return nil
}

// tryWith returns why an automatic merge would wait if its source had one more edit.
func (m *Machine) tryWith(mg *merge, r *replica, e edit, cost int) hold {
	defer r.forget()
	h := m.tryMerge(mg, r, append(slices.Clip(mg.source.log), e))
	if h.none() {
		h = holdFor(m.affordNews(mg.target, r, cost))
	}
	return h
}
