package session

import (
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A Collect drops what was deleted or overwritten from every shared session, and the nodes that were
// removed from a linked [Main]. It spares what a named version shows, and what a fork shows or began
// with. By must own Main; whoever keeps the log may leave it out, and use [Machine.Impose].
//
// The content is in no later checkpoint, but it stays in the log until that is cut.
type Collect struct {
	By Key
	// Before, unless it is zero, spares what was deleted or removed from that second on. An edit
	// with no time is as old as the next that has one. If nothing has come of age since the last
	// collection, there is no record.
	Before time.Time
}

// collection is what a machine remembers of its collections.
type collection struct {
	done  bool
	fulls uint64 // how many have spared nothing for its age
	stale bool   // a version or a fork has gone since the last
}

func (c Collect) prepare(m *Machine) (record, error) {
	if main := m.sessions[0]; c.By != main.owner {
		return record{}, refusal(errcode.NotOwner, Main, c.By, "key %v does not own session %s, and only its owner may collect", c.By, Main)
	}
	return c.record(m)
}

func (c Collect) record(m *Machine) (record, error) {
	r := record{kind: collectRecord, target: Main, by: c.By, number: m.collection.fulls}
	if c.Before.IsZero() {
		return r, nil
	}
	r.before = max(secondsOf(c.Before), 1)
	for s := range m.sharedSessions {
		horizon, err := s.horizon(r.before)
		if err != nil || horizon > s.collected || horizon > 0 && m.collection.stale {
			return r, err
		}
	}
	return record{}, nil
}

// horizon returns the version up to which a session's edits are known to be from before a time.
// For no time, that is all of them.
func (s *session) horizon(before int64) (uint64, error) {
	if before == 0 {
		return s.version(), nil
	}
	horizon, at := s.collected, s.collected
	for r, err := range s.ledger.rows(at, s.version()) {
		if err != nil || r.time >= before {
			return horizon, err
		}
		at++
		if r.time != 0 {
			horizon = at
		}
	}
	return horizon, nil
}

// A collector works out a collection, and changes nothing.
type collector struct {
	*Machine
	before int64
	plans  map[*session]*collected
	// awaited has the earlier versions of each session up to which requested merges wait.
	awaited map[*session][]uint64
	swept   []yrs.Span // the units of Main's removed nodes
}

// collected is what a collection makes of one shared session.
type collected struct {
	horizon uint64
	keep    yrs.Keep
	deletes []yrs.Span // what it gains from the sweep
	content []byte
}

func (m *Machine) applyCollect(r *record) error {
	if r.before == 0 && r.number < m.collection.fulls {
		m.outcome.Collected = true // by another record, since this one was asked for
		return nil
	}
	c := collector{Machine: m, before: r.before, plans: map[*session]*collected{}}
	if err := c.plan(); err != nil {
		return err
	}
	return c.carryOut(r.by)
}

func (c *collector) plan() error {
	for s := range c.sharedSessions {
		p, err := c.start(s)
		if err != nil {
			return err
		}
		c.plans[s] = p
		for _, mg := range s.merges {
			if mg.upTo() < mg.source.version() {
				put(&c.awaited, mg.source, append(c.awaited[mg.source], mg.version))
			}
		}
	}
	main := c.sessions[0]
	if flag := main.replica.flag(); flag != 0 && !xmltree.IsLinkedFlag(main.replica.store, flag) {
		return refusal(errcode.UnknownProfile, Main, Anyone, "the document's profile is unknown, and so is what it has removed")
	}
	sweeper, err := xmltree.NewSweeper(main.replica.store)
	if err != nil {
		return err
	}
	for s := range c.sharedSessions {
		if err := c.spareNeeds(s, sweeper); err != nil {
			return err
		}
	}
	c.swept = sweeper.Units(c.plans[main].keep.Since)
	for s := range c.sharedSessions {
		if err := c.erase(s); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) start(s *session) (*collected, error) {
	horizon, err := s.horizon(c.before)
	p := &collected{horizon: horizon}
	if err != nil || horizon == s.version() {
		return p, err
	}
	then, err := c.past(s, horizon)
	if err != nil {
		return nil, err
	}
	p.keep.Since = new(then.store.Snapshot())
	return p, nil
}

// spareNeeds spares, in a session and in all that it inherits from, each state of it that can still be asked for.
func (c *collector) spareNeeds(s *session, sweeper *xmltree.Sweeper) error {
	var needs []func() (*replica, error)
	if s.parent != nil {
		needs = append(needs, func() (*replica, error) { return c.forkPoint(s) })
	}
	if s.parent != nil && s.version() > 0 {
		needs = append(needs, func() (*replica, error) { return c.peek(s) })
	}
	for _, v := range s.versions {
		needs = append(needs, func() (*replica, error) { return c.pastAt(s, v.snapshot) })
	}
	for _, version := range c.awaited[s] {
		needs = append(needs, func() (*replica, error) { return c.past(s, version) })
	}
	for _, build := range needs {
		r, err := build()
		if err != nil {
			return err
		}
		shown := r.store.Snapshot()
		if err := sweeper.Spare(r.store, shown); err != nil {
			return err
		}
		for line := s; line != nil; line = line.parent {
			c.plans[line].keep.Versions = append(c.plans[line].keep.Versions, shown)
		}
	}
	return nil
}

// erase works out a session's content once the swept units are deleted, and what is not spared is dropped.
func (c *collector) erase(s *session) error {
	p := c.plans[s]
	r, err := c.past(s, s.version())
	if err != nil {
		return err
	}
	now := r.store.Snapshot()
	p.deletes = yrs.Subtract(yrs.Intersect(c.swept, now.Spans()), now.Deleted)
	if err := r.apply(r.store.AppendUpdate(nil, nil, p.deletes)); err != nil {
		return err
	}
	for i, v := range p.keep.Versions {
		p.keep.Versions[i] = v.Deleting(c.swept)
	}
	if p.keep.Since != nil {
		p.keep.Since = new(p.keep.Since.Deleting(p.deletes))
	}
	if s.parent == nil {
		p.content, err = joinParts([][]byte{r.store.DiffCollected(nil, p.keep)}, true)
		return err
	}
	own, err := s.ledger.extend(extent{deletes: p.deletes}, 0, s.version())
	if err != nil || !r.spans(own.items) {
		return errLedger
	}
	p.content = r.store.AppendCollected(nil, own.items, own.deletes, p.keep)
	return nil
}

// carryOut replaces the content of every shared session. Only building Main can fail, and that comes first.
func (c *collector) carryOut(by Key) error {
	m, main := c.Machine, c.sessions[0]
	old := main.content
	main.content = content{parts: [][]byte{c.plans[main].content}}
	if err := m.buildMain(main.replica.placements); err != nil {
		main.content = old
		return err
	}
	m.Release()
	for _, s := range m.sessions {
		if s.isConnection() {
			s.base = s.parent.version() // its parent's past may be gone
		} else {
			c.replace(s, by)
		}
	}
	m.collection.done, m.collection.stale = true, false
	if c.before == 0 {
		m.collection.fulls++
	}
	m.uncounted, m.outcome.Collected = true, true
	return nil
}

func (c *collector) replace(s *session, by Key) {
	p := c.plans[s]
	s.collected = p.horizon
	if len(p.deletes) > 0 {
		if p.horizon == s.version() {
			s.collected++
		}
		c.publish(s, s.name, edit{yrs.NewStore().AppendUpdate(nil, nil, p.deletes), &by}, extent{deletes: p.deletes})
	}
	s.content = content{}
	if s.parent == nil || s.version() > 0 {
		s.content.add(p.content)
	}
	for _, v := range s.versions {
		v.snapshot = c.amend(v.snapshot)
	}
	if s.snapshot != nil {
		s.snapshot = c.amend(s.snapshot)
	}
	s.point = nil
	if s.parent == nil || len(c.swept) == 0 {
		return
	}
	if point, err := c.ForkPoint(s.name); err == nil {
		s.forkedAt = point.Hash()
	}
}

// amend returns a snapshot in which the swept units are deleted.
func (c *collector) amend(snapshot []byte) []byte {
	sn, _ := yrs.DecodeSnapshot(snapshot) // the plan has built it
	return sn.Deleting(c.swept).Encode()
}
