package session

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A DiscardFork ends a fork, merged or not, with its versions, its connections' sessions and the trusts
// in it. What other sessions have merged from it stays. By must own the fork or a session that it descends
// from, and its own forks must be discarded first. Its name is never free again.
type DiscardFork struct {
	Name string
	By   Key
}

// WasDiscarded reports whether the document has had a fork of this name, and has discarded it.
func (m *Machine) WasDiscarded(name string) bool { return m.retired[name] }

func (d DiscardFork) prepare(m *Machine) (record, error) {
	s, err := m.findShared(d.Name)
	if err == nil {
		err = m.checkDiscardFork(s, d.By)
	}
	return record{kind: discardForkRecord, target: d.Name, by: d.By}, err
}

func (m *Machine) checkDiscardFork(fork *session, by Key) error {
	if fork.parent == nil {
		return refusal(errcode.InvalidRequest, Main, by, "session %s is no fork: delete the document instead", Main)
	}
	owned := fork
	for owned != nil && owned.owner != by {
		owned = owned.parent
	}
	if owned == nil {
		return refusal(errcode.NotOwner, fork.name, by, "key %v owns neither session %s nor one that it descends from", by, fork.name)
	}
	for s := range m.sharedSessions {
		if s.parent == fork {
			return refusal(errcode.InvalidRequest, s.name, by, "session %s is a fork of %s: discard it first", s.name, fork.name)
		}
	}
	return nil
}

func (m *Machine) applyDiscardFork(fork *session, by Key) error {
	if err := m.checkDiscardFork(fork, by); err != nil {
		return err
	}
	gone := map[*session]bool{fork: true}
	for _, s := range m.sessions {
		if s.parent == fork {
			gone[s] = true
			m.drop(s, s.version())
		}
	}
	cause := refusal(errcode.Discarded, fork.name, by, "key %v discarded session %s", by, fork.name)
	for s := range m.sharedSessions {
		m.cutOff(s, gone, cause)
	}
	m.dropClientsOf(fork, gone)
	m.forget(gone)
	m.warm = without(m.warm, fork)
	m.count(&m.forks, fork.owner, -1)
	m.chargeFork(fork, len(fork.name)+nameOverhead-fork.charged)
	put(&m.retired, fork.name, true)
	m.collection.stale = true
	m.outcome.Access = fork.name
	return nil
}

// cutOff ends the merges and trusts of a target that have a session on either side which is gone.
func (m *Machine) cutOff(target *session, gone map[*session]bool, cause error) {
	for _, mg := range target.waitingMerges() {
		if gone[target] || gone[mg.source] {
			m.setStatus(mg, Rejected)
			m.outcome.Changed = append(m.outcome.Changed, mg.change(cause))
		}
	}
	target.trusts = slices.DeleteFunc(target.trusts, func(t trust) bool {
		source := m.byName[t.source.Name]
		ends := !t.remote() && (gone[target] || gone[source])
		if ends {
			source.setFollower(target, false)
		}
		return ends
	})
}

// dropClientsOf forgets the IDs that were bound in a fork, unless a session that stays has their items.
func (m *Machine) dropClientsOf(fork *session, gone map[*session]bool) {
	main := m.sessions[0].replica.store
	for _, c := range m.clients {
		stays := main.Clock(c.Client) > 0 ||
			slices.ContainsFunc(c.runs, func(r run) bool { return !gone[r.in] }) ||
			slices.ContainsFunc(c.forks, func(f share) bool { return !gone[f.in] })
		if !stays && (c.Session.Name == fork.name || len(c.runs) > 0) {
			m.dropClient(c)
		}
	}
}
