package session

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A client that cannot sign shows its ID before it writes under it, so a reader
// can get there first. A guest therefore holds an ID only until a writer needs it.

// mayTake reports whether a key that writes to target may take an ID from its holder.
func (m *Machine) mayTake(c *client, target *session, key Key) bool {
	if m.lenient || c.Session.Name == "" || target.grant(key).level < Write || m.sessions[0].replica.store.Clock(c.Client) > 0 {
		return false
	}
	if !c.locked && (!m.isGuest(c.Key) || target.grant(c.Key).level == Write) {
		return false
	}
	if m.isGuest(key) && m.isGuest(target.owner) {
		return len(c.forks) == 0 && c.Session.Name == target.name
	}
	for _, s := range m.sessions {
		if m.isGuest(s.owner) {
			continue
		}
		invited := !s.isConnection() && !c.locked && s.grants[c.Key].level == Write
		if invited || slices.ContainsFunc(c.forks, func(f share) bool { return f.in == s || f.in == s.parent }) {
			return false // a writer relies on the holder's work
		}
	}
	return !slices.ContainsFunc(c.forks, func(f share) bool { return target.descendsFrom(f.in) })
}

func (s *session) descendsFrom(other *session) bool {
	for s != nil && s != other {
		s = s.parent
	}
	return s != nil
}

// needsID reports whether the examined update is its sender's own work under c's ID, and not the holder's.
func (m *Machine) needsID(c *client, r *replica, sp yrs.Span, from sender) bool {
	if c.Client == from.client {
		return true
	}
	bringsBack := from.recover && m.forkHas(r, yrs.Span{Client: sp.Client, Start: sp.Start, End: sp.Start + 1})
	return !bringsBack && (c.Secondhand || !m.isCopy(r, sp))
}

// isCopy reports whether the examined update only repeats, in sp, what the holder of
// the ID has sent. Such a writer has no need of the ID, and must not admit those edits.
func (m *Machine) isCopy(r *replica, sp yrs.Span) bool {
	runs := m.clients[sp.Client].runs
	if len(runs) == 0 {
		return false
	}
	s := runs[len(runs)-1].in
	theirs, err := m.peek(s)
	if err != nil {
		return false
	}
	alike := yrs.Same
	if s.discarded != nil && theirs.update.Decode(s.discarded) == nil && theirs.store.Apply(&theirs.update) == nil {
		alike = yrs.Blank
	}
	return theirs.store.Clock(sp.Client) >= sp.End && theirs.store.Compare(&r.update, sp) <= alike
}

// unbind frees client IDs, and sees to it that nothing which was written under them,
// or about them, is taken for the work of their next holder.
func (m *Machine) unbind(ids []uint64) {
	if len(ids) == 0 {
		return
	}
	for _, id := range ids {
		for _, f := range slices.Clone(m.clients[id].forks) {
			m.spoil(f.in, id)
		}
		delete(m.clients, id)
	}
	var u yrs.Update
	for _, s := range m.sessions {
		for i := 0; s.isConnection() && i < len(s.log); i++ {
			if u.Decode(s.log[i].update) == nil {
				s.disown(&u, ids)
			}
		}
	}
}

func (s *session) disown(u *yrs.Update, ids []uint64) {
	for _, sec := range u.Sections {
		if slices.Contains(ids, sec.Client) {
			insertSorted(&s.spoilt, sec.Client)
		}
	}
	for _, sp := range mentions(u, true) {
		if slices.Contains(ids, sp.Client) {
			insertSorted(&s.premature, sp.Client)
		}
	}
}

func insertSorted(ids *[]uint64, id uint64) {
	if i, found := slices.BinarySearch(*ids, id); !found {
		*ids = slices.Insert(*ids, i, id)
	}
}
