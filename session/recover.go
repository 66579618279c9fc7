package session

import (
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A document that was restored, or moved here, lacks edits that its writers' replicas have.
// Their authors may never return, so any writer may bring them back, and answers for them.

// NoClient is the [Edit.Client] of a sender that vouches for none of the update's IDs as its own.
const NoClient = yrs.MaxClient + 1

// A recovery says from which clock on a client's items may have come from other keys, and the last of these.
type recovery struct {
	start uint32
	by    Key
}

// mayRecover reports whether the owner of s may send some of c's clocks. A sender that shows
// the ID as its own is their author under a new key, and no mere bearer of a refused edit.
func (c *client) mayRecover(s *session, sp yrs.Span, from sender) bool {
	if c.Client == 0 || from.review || s.parent.grant(s.owner).level < Write {
		return false
	}
	return c.Secondhand || !slices.ContainsFunc(c.runs, func(r run) bool {
		return r.overlaps(sp) && r.in.keepsBack() && (c.Client != from.client || r.in.discarded != nil)
	})
}

// forkHas reports whether a fork has the examined update's items in sp, in the same form. Then
// they are not forged, and their owner, who works in that fork, will not send them here.
func (m *Machine) forkHas(r *replica, sp yrs.Span) bool {
	c := m.clients[sp.Client]
	return c != nil && slices.ContainsFunc(c.forks, func(f share) bool {
		if f.end < sp.End {
			return false
		}
		theirs, err := m.peek(f.in)
		return err == nil && theirs.store.Compare(&r.update, sp) == yrs.Same
	})
}

// credible returns an edit's items without a guest's copies of a writer's, which may be made up.
func (m *Machine) credible(s *session, a arrival) []yrs.Span {
	if !a.recover || !m.isGuest(s.owner) {
		return a.items
	}
	return slices.DeleteFunc(slices.Clone(a.items), func(sp yrs.Span) bool { return !m.isGuest(m.clients[sp.Client].Key) })
}

func (r *run) overlaps(sp yrs.Span) bool {
	i := r.seek(sp.Start + 1)
	return i < len(r.clocks) && r.clocks[i].start < sp.End
}

// keepsBack reports whether s is a connection's session with edits that were refused or discarded.
func (s *session) keepsBack() bool {
	return s.isConnection() && (s.discarded != nil || len(s.log) > 0 && (s.review || s.parent.grant(s.owner).level < Write))
}

func (c *client) noteCopy(start uint32, by Key) {
	if c.copy != nil {
		start = min(start, c.copy.start)
	}
	c.copy = &recovery{start, by}
}

// Vouched is [Machine.StateVector] without the clocks of a key's own IDs that other keys have
// sent. A replica of that key then sends them too, and learns if they differ from its own.
func (m *Machine) Vouched(name string, key Key) (doc.StateVector, error) {
	sv, err := m.StateVector(name)
	for id, clock := range sv {
		if c := m.clients[id]; c.heldBy(key) && c.copy != nil {
			sv[id] = min(clock, c.copy.start)
		}
	}
	return sv, err
}

// blameCopy returns the error of an update of s that clashes with another key's copy of its clocks, or nil.
func (m *Machine) blameCopy(s *session, r *replica) error {
	for _, sp := range r.update.Spans() {
		c := m.clients[sp.Client]
		if c.heldBy(s.owner) && c.copy != nil && r.store.Compare(&r.update, sp) >= yrs.Clash {
			return refusal(errcode.ClientClash, s.name, c.copy.by, "key %v has sent other edits as client %d while key %v was away", c.copy.by, sp.Client, s.owner)
		}
	}
	return nil
}
