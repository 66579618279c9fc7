package session

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A unit must have one form in all shared sessions. Otherwise merging them would
// drop, or hold for ever, what others have built on it.

// A share says up to which clock a fork's own log has a client's items.
type share struct {
	in  *session
	end uint32
}

// noteShare records that a fork's log has gained a client's items.
func (m *Machine) noteShare(fork *session, id uint64, end uint32) {
	c := m.clients[id]
	if c == nil || slices.Contains(fork.spoilt, id) {
		return
	}
	i, found := slices.BinarySearchFunc(c.forks, fork, func(f share, s *session) int { return f.in.index - s.index })
	if !found {
		c.forks = slices.Insert(c.forks, i, share{in: fork})
	}
	c.forks[i].end = max(c.forks[i].end, end)
}

// A spoiling is a fork that has a client's items in a form of its own.
type spoiling struct {
	fork   *session
	client uint64
}

// spoil cuts a fork off: nothing merges from it again, and nothing is compared with it.
func (m *Machine) spoil(fork *session, id uint64) {
	insertSorted(&fork.spoilt, id)
	c := m.clients[id]
	c.forks = slices.DeleteFunc(c.forks, func(f share) bool { return f.in == fork })
}

func (s *session) spoiltHold() hold {
	if len(s.spoilt) == 0 {
		return hold{}
	}
	return hold{code: errcode.ClientClash, detail: fmt.Sprintf("client ID %d stands for other edits elsewhere in the document", s.spoilt[0])}
}

// noteForms records what the examined update means for others once target has it.
func (m *Machine) noteForms(target *session, r *replica) {
	for _, s := range r.spoils {
		m.spoil(s.fork, s.client)
	}
	for i := 0; target.parent != nil && i < len(r.news.Items); i++ {
		m.noteShare(target, r.news.Items[i].Client, r.news.Items[i].End)
	}
}

// tryArrival is [replica.try] for items that come from outside the shared sessions.
func (m *Machine) tryArrival(target *session, r *replica) hold {
	h := r.try()
	for i := 0; h.none() && !m.lenient && i < len(r.news.Items); i++ {
		if sp := r.news.Items[i]; !slices.Contains(r.taken, sp.Client) {
			h = m.formHold(target, r, sp)
		}
	}
	if !h.none() {
		r.retract()
	}
	return h
}

// formHold compares new items of the examined update with those that other shared sessions have.
func (m *Machine) formHold(target *session, r *replica, sp yrs.Span) hold {
	c := m.clients[sp.Client]
	if c == nil || target.parent == nil && len(c.forks) == 0 {
		return hold{}
	}
	main := m.sessions[0]
	for _, other := range append(slices.Clip(c.forks), share{main, main.replica.store.Clock(sp.Client)}) {
		// The guest who owns a fork may have made up its items, and must not block anyone with them.
		unproved := m.isGuest(other.in.owner) && (c.locked || c.Key == Anyone || c.copy != nil || other.in.fed)
		if other.in == target || other.end <= sp.Start || unproved && m.isGuest(target.owner) {
			continue
		}
		theirs, err := m.peek(other.in)
		if err != nil {
			return holdFor(err)
		}
		switch difference := m.compare(theirs, r, sp); {
		case difference >= yrs.Clash && unproved:
			r.spoils = append(r.spoils, spoiling{other.in, c.Client})
		case difference == yrs.Erasure:
			return hold{code: errcode.InconsistentUpdate, detail: fmt.Sprintf("another session has items of client %d with their content, and this one without, or the reverse", sp.Client)}
		case difference != yrs.Clash:
		case m.isPrivate(target, c.Key):
			r.spoils = append(r.spoils, spoiling{target, c.Client})
		case m.isPrivate(other.in, c.Key):
			r.spoils = append(r.spoils, spoiling{other.in, c.Client})
		default:
			return hold{code: errcode.ClientClash, detail: fmt.Sprintf("another session has other items of client %d at the same clocks", sp.Client)}
		}
	}
	return hold{}
}

// compare is [yrs.Store.Compare] for the items on trial in r. After a collection, replicas may still send
// the content that theirs has dropped. One that brings back lost edits may also have dropped what theirs has.
func (m *Machine) compare(theirs, r *replica, sp yrs.Span) (worst yrs.Difference) {
	if !m.collection.done && !m.recovering {
		return theirs.store.Compare(&r.update, sp)
	}
	for _, whole := range theirs.store.Items(sp) {
		for ours, part := range r.store.Items(whole) {
			difference := theirs.store.Compare(&r.update, part)
			item := theirs.store.Find(yrs.ID{Client: part.Client, Clock: part.Start})
			dropped := theirs.mayHaveDropped(item, part, r) || m.recovering && r.mayHaveDropped(ours, part, theirs)
			if difference != yrs.Erasure || !dropped {
				worst = max(worst, difference)
			}
		}
	}
	return worst
}

// mayHaveDropped reports whether a collection can have made an item of r from a part of another replica.
func (r *replica) mayHaveDropped(item yrs.Ref, part yrs.Span, other *replica) bool {
	if r.store.Kind(item) != yrs.KindGC {
		return r.store.Kind(item) == yrs.KindDeleted
	}
	for whole := range other.store.Items(part) {
		parent := other.store.Parent(whole)
		if parent == 0 {
			continue
		}
		if other.store.ItemOf(parent) == 0 {
			return false
		}
		holder := r.store.Find(other.store.BranchID(parent))
		if holder == 0 || !r.store.Deleted(holder) {
			return false
		}
	}
	return true
}

// isPrivate reports whether s is a fork of a key, which no other has worked in, forked or been able to write to.
func (m *Machine) isPrivate(s *session, key Key) bool {
	for _, g := range s.grants {
		if g.peak == Write {
			return false
		}
	}
	return s.parent != nil && s.owner == key &&
		!slices.ContainsFunc(m.sessions, func(child *session) bool { return child.parent == s && child.owner != key })
}
