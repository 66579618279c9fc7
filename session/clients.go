package session

import (
	"bytes"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/yrs"
)

// A client is a client ID that is in use somewhere in the document.
type client struct {
	Binding
	// locked tells that no key is known to hold the ID: it is in the genesis,
	// or was claimed on another host. No connection may write under it.
	locked bool
	end    uint32 // the clock after the last that any session has
	runs   []run
}

// A run says which session brought a client's clocks [start, end).
type run struct {
	start, end uint32
	in         *session
}

func (c *client) heldBy(key Key) bool { return c != nil && !c.locked && c.Key == key }

// Bound returns the binding of a client ID, if it has one.
func (m *Machine) Bound(client uint64) (Binding, bool) {
	c := m.clients[client]
	if c == nil || c.Session.Name == "" {
		return Binding{}, false
	}
	b := c.Binding
	b.Signature = slices.Clone(b.Signature)
	if b.Session.Host == "" {
		b.Session = m.address.With(b.Session.Name)
	}
	return b, true
}

func (b Binding) prepare(m *Machine) (record, error) {
	if err := b.verify(); err != nil {
		return record{}, err
	}
	s, err := m.addressed(b.Session, b.Key)
	if err != nil {
		return record{}, err
	}
	if err := m.checkBinding(s, b); err != nil || m.clients[b.Client] != nil {
		return record{}, err
	}
	return record{kind: bindRecord, target: s.name, by: b.Key, bindings: []Binding{b}}, nil
}

// checkBinding accepts an unused ID, and the same binding again until it has been written under.
func (m *Machine) checkBinding(s *session, b Binding) error {
	if err := s.authorize(b.Key, Read); err != nil {
		return err
	}
	if err := checkClientID(b.Client, s.name, b.Key); err != nil {
		return err
	}
	if c := m.clients[b.Client]; c != nil && (c.end > 0 || c.Key != b.Key || c.Session.Name != s.name) {
		return c.inUse()
	}
	return nil
}

func checkClientID(id uint64, session string, key Key) error {
	if id == 0 || id > yrs.MaxClient {
		return refusal(errcode.InvalidClient, session, key, "key %v cannot have client ID %d: it must be from 1 to 2^53-1", key, id)
	}
	return nil
}

func (c *client) inUse() error {
	if c.Session.Name == "" {
		return refusal(errcode.ClientInUse, Main, Anyone, "client ID %d is in the document's genesis", c.Client)
	}
	return refusal(errcode.ClientInUse, c.Session.Name, c.Key, "client ID %d is bound to key %v in session %s", c.Client, c.Key, c.Session.Name)
}

func (m *Machine) applyBinding(s *session, b Binding) error {
	if err := m.checkBinding(s, b); err != nil {
		return err
	}
	m.bind(b, false)
	return nil
}

func (m *Machine) bind(b Binding, locked bool) {
	if m.clients[b.Client] == nil {
		b.Signature = bytes.Clone(b.Signature)
		m.clients[b.Client] = &client{Binding: b, locked: locked}
	}
}

// checkAuthor fails unless the owner of s holds, or may claim, the client of all new items.
func (m *Machine) checkAuthor(s *session, items []yrs.Span, claim bool) error {
	for _, sp := range items {
		switch c := m.clients[sp.Client]; {
		case c.heldBy(s.owner):
		case c == nil && claim && sp.Client != 0:
		case c == nil || c.locked:
			return refusal(errcode.ForeignClient, s.name, Anyone, "session %s writes as client %d, which is not bound to key %v", s.name, sp.Client, s.owner)
		default:
			return refusal(errcode.ForeignClient, s.name, c.Key, "session %s writes as client %d, which is bound to key %v", s.name, sp.Client, c.Key)
		}
	}
	return nil
}

// claim binds the clients that checkAuthor found unused.
func (m *Machine) claim(s *session, items []yrs.Span) {
	for _, sp := range items {
		m.bind(Binding{Client: sp.Client, Session: Address{Name: s.parent.name}, Key: s.owner}, false)
	}
}

// noteItems records that a session has brought new items, whose clients are bound.
func (m *Machine) noteItems(s *session, items []yrs.Span) {
	for _, sp := range items {
		c := m.clients[sp.Client]
		c.end = max(c.end, sp.End)
		if n := len(c.runs) - 1; n >= 0 && c.runs[n].in == s && sp.Start <= c.runs[n].end && sp.End >= c.runs[n].start {
			c.runs[n] = run{min(c.runs[n].start, sp.Start), max(c.runs[n].end, sp.End), s}
		} else {
			c.runs = append(c.runs, run{sp.Start, sp.End, s})
		}
	}
}

// holder returns the last session, other than one, that brought a clock.
func (m *Machine) holder(id yrs.ID, other *session) *session {
	if c := m.clients[id.Client]; c != nil {
		for _, r := range slices.Backward(c.runs) {
			if r.in != other && r.start <= id.Clock && id.Clock < r.end {
				return r.in
			}
		}
	}
	return nil
}

// foreseen returns the clients, not held by key, of which spans name clocks that exist nowhere.
func (m *Machine) foreseen(key Key, spans []yrs.Span) (clients []uint64) {
	for _, sp := range spans {
		if c := m.clients[sp.Client]; c == nil || !c.heldBy(key) && sp.End > c.end {
			clients = append(clients, sp.Client)
		}
	}
	return slices.Compact(clients)
}
