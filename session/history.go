package session

import (
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A shared session keeps an edit as it came only while its record is being decided.
// Later it is made again, from its row in the ledger and the session's replica.

// enter adds an edit to a shared session's history.
func (m *Machine) enter(s *session, e edit, has extent) {
	if len(s.log) == 0 {
		m.tailed = append(m.tailed, s)
	}
	s.log = append(s.log, e)
	s.content.add(e.update)
	s.ledger.add(*e.author, m.time, has.items, has.deletes)
}

// dropTails lets go of the edits that shared sessions have kept as they came.
// The earlier formats merge them byte for byte, so their records leave them.
func (m *Machine) dropTails() {
	if m.early {
		return
	}
	for _, s := range m.tailed {
		s.passed = s.version()
		s.log[0] = edit{}
		if cap(s.log) > 1 {
			s.log = nil
		}
		s.log = s.log[:0]
	}
	clear(m.tailed)
	m.tailed = m.tailed[:0]
}

// edits returns a session's edits between two versions: of a connection, those that still wait.
func (m *Machine) edits(s *session, from, to uint64) ([]edit, error) {
	old := min(to, s.passed)
	if s.isConnection() || from >= old {
		return s.between(from, to), nil
	}
	r, err := m.peek(s)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for row, err := range s.ledger.rows(from, old) {
		if err != nil {
			return nil, err
		}
		update, err := r.encode(extent{row.items, row.deletes})
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit{update, &s.ledger.authors[row.author]})
	}
	return append(edits, s.between(old, to)...), nil
}

// extent returns all that a shared session held at a version.
func (m *Machine) extent(s *session, version uint64) (extent, error) {
	inherited, err := m.inherited(s)
	if err != nil {
		return extent{}, err
	}
	return s.ledger.extend(inherited, 0, version)
}

func (m *Machine) inherited(s *session) (extent, error) {
	switch {
	case s.parent == nil:
		return extentOf(m.genesis.snapshot), nil
	case s.snapshot != nil:
		sn, err := yrs.DecodeSnapshot(s.snapshot)
		return extentOf(sn), err
	}
	return m.extent(s.parent, s.base)
}

// A Contribution is a run of edits that one key sent, and that a session gained in one second.
type Contribution struct {
	// Author is [Anyone] for anonymous edits, and for those from another host that name no single key.
	Author Key `json:"author"`
	// User is the name under which Author is enrolled, if it is.
	User string `json:"user,omitempty"`
	// Session is the one asked about, or the ancestor from which it inherits the edits.
	Session string `json:"session"`
	// Time is zero if the request had none: see [At].
	Time time.Time `json:"time,omitzero"`
	// Items are the clocks that the edits wrote, and Deletes those that they name as deleted.
	Items   []doc.Span `json:"items,omitempty"`
	Deletes []doc.Span `json:"deletes,omitempty"`
}

// Authors lists who sent all that a shared session holds beyond the genesis, oldest first.
// It tells nothing of content, and a collection leaves it whole.
func (m *Machine) Authors(name string) ([]Contribution, error) {
	s, err := m.findShared(name)
	if err != nil {
		return nil, err
	}
	runs, err := m.contributions(s, s.version())
	if err != nil {
		return nil, err
	}
	list := make([]Contribution, len(runs))
	for i, c := range runs {
		list[i] = Contribution{c.author, m.users[c.author], c.in.name, timeOf(c.time), publicSpans(c.items), publicSpans(c.deletes)}
	}
	return list, nil
}

type contribution struct {
	author Key
	in     *session
	time   int64
	extent
}

func (m *Machine) contributions(s *session, version uint64) (list []contribution, err error) {
	if s.parent != nil {
		list, err = m.inheritedContributions(s)
	}
	if err != nil {
		return nil, err
	}
	first := len(list)
	for r, err := range s.ledger.rows(0, version) {
		if err != nil {
			return nil, err
		}
		author := s.ledger.authors[r.author]
		if n := len(list); n == first || list[n-1].author != author || list[n-1].time != r.time {
			list = append(list, contribution{author: author, in: s, time: r.time})
		}
		list[len(list)-1].add(r)
	}
	for i := first; i < len(list); i++ {
		list[i].normalize()
	}
	return list, nil
}

func (m *Machine) inheritedContributions(s *session) ([]contribution, error) {
	all, err := m.contributions(s.parent, s.base)
	if err != nil || s.snapshot == nil {
		return all, err
	}
	point, err := m.inherited(s)
	kept := all[:0]
	for _, c := range all {
		c.extent = extent{yrs.Intersect(c.items, point.items), yrs.Intersect(c.deletes, point.deletes)}
		if len(c.items)+len(c.deletes) > 0 {
			kept = append(kept, c)
		}
	}
	return kept, err
}

func publicSpans(spans []yrs.Span) (public []doc.Span) {
	for _, sp := range spans {
		public = append(public, doc.Span(sp))
	}
	return public
}

func timeOf(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// lastSecond ends the year 9999, which is the last that JSON has.
const lastSecond = 253402300799

func secondsOf(t time.Time) int64 { return min(max(t.Unix(), 0), lastSecond) }
