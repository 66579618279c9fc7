package session

import (
	"maps"
	"slices"
)

// The machine does not hear of a connection's end. It forgets a connection's session in which
// nothing waits, and a binding with no clocks, once many newer ones have begun. Neither is
// missed: the next edit begins the session again, and claims the ID.

const (
	// leaseTerm is how many sessions and bindings must begin before an idle one goes.
	leaseTerm = 1024
	// freshTerm is for how many of them a record may name a session by its number alone.
	freshTerm = leaseTerm / 4
)

// A lease says when something was last used. Guests have a count of their own, so they age nothing of a writer.
type lease struct {
	guest bool
	at    uint64
}

type leases struct {
	writers, guests uint64 // how many sessions and bindings have begun
	unchecked       int    // and how many since the last look for idle ones
	lapsed          bool   // some binding has gone
}

func (l *leases) count(guest bool) *uint64 {
	if guest {
		return &l.guests
	}
	return &l.writers
}

func (l *leases) age(held lease) uint64 { return *l.count(held.guest) - held.at }

// renew returns a lease from now. The earlier formats had none, so their records leave all as old as the document.
func (m *Machine) renew(key Key) lease {
	if m.early {
		return lease{}
	}
	guest := m.isGuest(key)
	return lease{guest, *m.leases.count(guest)}
}

// tick counts a session or a binding that begins.
func (m *Machine) tick(key Key) {
	if !m.early {
		*m.leases.count(m.isGuest(key))++
		m.leases.unchecked++
	}
}

// expire forgets what is idle. It looks so seldom that each session and binding pays a constant share.
func (m *Machine) expire() {
	if m.early || m.leases.unchecked < max(freshTerm, len(m.clients)/8) {
		return
	}
	m.leases.unchecked = 0
	m.forget(m.idleConnections())
	for _, c := range m.clients {
		if c.end == 0 && !c.locked && m.leases.age(c.lease) > leaseTerm {
			m.dropClient(c)
		}
	}
}

func (m *Machine) idleConnections() map[*session]bool {
	busy := map[*session]bool{}
	for s := range m.sharedSessions {
		for id := range s.merges {
			busy[id.source] = true
		}
		for _, t := range s.trusts {
			if !t.remote() {
				busy[m.byName[t.source.Name]] = true
			}
		}
	}
	// Who has worked in a fork decides whose client IDs it keeps, so each key's newest connection to one stays.
	type visit struct {
		fork *session
		key  Key
	}
	seen, idle := map[visit]bool{}, map[*session]bool{}
	for _, s := range slices.Backward(m.sessions) {
		if !s.isConnection() {
			continue
		}
		witness := s.parent.parent != nil && !seen[visit{s.parent, s.owner}]
		seen[visit{s.parent, s.owner}] = true
		if len(s.log) == 0 && s.discarded == nil && !busy[s] && !witness && m.leases.age(s.lease) > leaseTerm {
			idle[s] = true
		}
	}
	return idle
}

// forget takes out sessions that no merge or trust names, with all that refers to them.
func (m *Machine) forget(gone map[*session]bool) {
	if len(gone) == 0 {
		return
	}
	m.sessions = slices.DeleteFunc(m.sessions, func(s *session) bool { return gone[s] })
	for s := range gone {
		delete(m.byName, s.name)
		if s.isConnection() {
			m.refund(s.parent, s.owner, entryCost)
		}
	}
	for s := range m.sharedSessions {
		maps.DeleteFunc(s.merged, func(other *session, _ uint64) bool { return gone[other] })
	}
	for _, c := range m.clients {
		c.forks = slices.DeleteFunc(c.forks, func(f share) bool { return gone[f.in] })
		for i, r := range c.runs {
			if gone[r.in] && r.in.isConnection() && r.in.parent.parent != nil {
				c.runs[i].in = r.in.parent // what waited there is in the fork, if anywhere
			}
		}
		c.runs = slices.DeleteFunc(c.runs, func(r run) bool { return gone[r.in] })
	}
}

// dropClient forgets an ID of which no session has items.
func (m *Machine) dropClient(c *client) {
	delete(m.clients, c.Client)
	m.leases.lapsed = true
	if s := m.byName[c.Session.Name]; s != nil && !s.isConnection() && (c.Session.Host == "" || c.Session.sameDocument(m.address)) {
		m.refund(s, c.Key, entryCost)
	}
}
