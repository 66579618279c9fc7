package session

import (
	"bytes"
	"slices"
	"sort"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A client is a client ID that is in use somewhere in the document.
type client struct {
	Binding
	// locked tells that no key is known to hold the ID: it is in the genesis,
	// or was claimed on another host. No connection may write under it.
	locked bool
	copy   *recovery // nil unless another key has sent some of its clocks
	end    uint32    // the clock after the last that any session has
	lease  lease     // of the binding, which counts until it has clocks
	runs   []run
	forks  []share // in the order of the sessions
}

// A run says which session brought some of a client's clocks, until another did.
type run struct {
	in     *session
	clocks []clocks // in order, and apart
}

// clocks are those from start up to end.
type clocks struct{ start, end uint32 }

// seek returns the index of the first clocks that reach a clock.
func (r *run) seek(clock uint32) int {
	return sort.Search(len(r.clocks), func(i int) bool { return r.clocks[i].end >= clock })
}

func (r *run) add(c clocks) {
	from := r.seek(c.start)
	to := from
	for ; to < len(r.clocks) && r.clocks[to].start <= c.end; to++ {
		c = clocks{min(c.start, r.clocks[to].start), max(c.end, r.clocks[to].end)}
	}
	r.clocks = slices.Replace(r.clocks, from, to, c)
}

func (r *run) has(clock uint32) bool {
	i := r.seek(clock + 1)
	return i < len(r.clocks) && r.clocks[i].start <= clock && clock < r.clocks[i].end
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
	if err := m.checkBinding(s, b); err != nil || !m.isFree(b.Client, b.Key) {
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
	if c := m.clients[b.Client]; m.isFree(b.Client, b.Key) {
		return m.afford(s, b.Key, entryCost)
	} else if c.end > 0 || c.Key != b.Key || c.Session.Name != s.name {
		return c.inUse()
	}
	return nil
}

// isFree reports whether a key may bind an ID: it is unbound or, for a writer, an unused one of a revoked key.
func (m *Machine) isFree(id uint64, key Key) bool {
	c := m.clients[id]
	return c == nil || !m.lenient && c.end == 0 && m.pool(c.Key) == revoked && m.pool(key) == writers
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
	if err := m.checkBinding(s, b); err != nil || !m.isFree(b.Client, b.Key) {
		return err
	}
	delete(m.clients, b.Client)
	m.charge(s, b.Key, entryCost)
	m.bind(b, false)
	m.tick(b.Key)
	m.clients[b.Client].lease = m.renew(b.Key)
	return nil
}

func (m *Machine) bind(b Binding, locked bool) {
	if m.clients[b.Client] == nil {
		b.Signature = bytes.Clone(b.Signature)
		m.clients[b.Client] = &client{Binding: b, locked: locked}
	}
}

// checkAuthor fails unless the owner of s may send all new items in r.
func (m *Machine) checkAuthor(s *session, r *replica, from sender) error {
	for _, sp := range r.news.Items {
		switch c := m.clients[sp.Client]; {
		case c.heldBy(s.owner):
		case c == nil && (from.claim || m.leases.lapsed) && sp.Client != 0:
		case c != nil && from.claim && !from.review && m.mayTake(c, s.parent, s.owner) && m.needsID(c, r, sp, from):
			r.taken = append(r.taken, sp.Client)
		case c != nil && from.recover && c.mayRecover(s, sp, from):
			r.copies = true
		case c != nil && c.Secondhand && c.Client == from.client: // a reader, whose merged edits a writer has brought back
		case c == nil || c.locked:
			return refusal(errcode.ForeignClient, s.name, Anyone, "session %s writes as client %d, which is not bound to key %v", s.name, sp.Client, s.owner)
		default:
			return refusal(errcode.ForeignClient, s.name, c.Key, "session %s writes as client %d, which is bound to key %v", s.name, sp.Client, c.Key)
		}
	}
	return nil
}

// An arrival is what checkAuthor has allowed an edit.
type arrival struct {
	sender
	items []yrs.Span
	taken []uint64
}

// claim binds the clients that an edit of s claims, and notes those of which it is a copy.
func (m *Machine) claim(s *session, a arrival) {
	m.unbind(a.taken)
	for _, sp := range a.items {
		c := m.clients[sp.Client]
		if c == nil {
			m.bind(Binding{Client: sp.Client, Session: Address{Name: s.parent.name}, Key: s.owner}, false)
			m.clients[sp.Client].Secondhand = a.client != 0 && a.client != sp.Client
		} else if !c.heldBy(s.owner) {
			c.noteCopy(sp.Start, s.owner)
		}
	}
}

// noteItems records that a session has brought new items, whose clients are bound.
func (m *Machine) noteItems(s *session, items []yrs.Span) {
	for _, sp := range items {
		c := m.clients[sp.Client]
		c.end = max(c.end, sp.End)
		if n := len(c.runs); n == 0 || c.runs[n-1].in != s {
			c.runs = append(c.runs, run{in: s})
		}
		c.runs[len(c.runs)-1].add(clocks{sp.Start, sp.End})
	}
}

// holder returns the last session, other than one, that brought a clock.
func (m *Machine) holder(id yrs.ID, other *session) *session {
	if c := m.clients[id.Client]; c != nil {
		for _, r := range slices.Backward(c.runs) {
			if r.in != other && r.has(id.Clock) {
				return r.in
			}
		}
	}
	return nil
}
