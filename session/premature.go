package session

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// An edit that waits can name clocks before they are written, and so lie in wait for
// whatever their client comes to write.

// mentions returns the units that an update deletes or places and, with neighbours, those that it builds on.
func mentions(u *yrs.Update, neighbours bool) []yrs.Span {
	spans := slices.Clone(u.Deletes)
	add := func(id yrs.ID, named bool) {
		if named {
			spans = append(spans, yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + 1})
		}
	}
	var b yrs.Block
	for _, sec := range u.Sections {
		for i := sec.From; i < sec.To; i++ {
			u.Block(&b, sec.Client, i)
			p, isPlacement := placementIn(&b)
			add(p.node, isPlacement)
			add(b.Origin, neighbours && b.HasOrigin())
			add(b.Right, neighbours && b.HasRight())
			add(b.Parent, neighbours && b.HasParent() && !b.Rooted)
		}
	}
	return spans
}

// foreseen returns the clients of which an update names clocks that exist nowhere.
func (m *Machine) foreseen(u *yrs.Update) (clients []uint64) {
	for _, sp := range mentions(u, !m.lenient) {
		if c := m.clients[sp.Client]; c == nil || sp.End > c.end {
			clients = append(clients, sp.Client)
		}
	}
	slices.Sort(clients)
	return slices.Compact(clients)
}

// prematureHold holds a session whose trial, which is open in r, harms a client that it foresaw.
func (m *Machine) prematureHold(s *session, r *replica) hold {
	for _, id := range s.premature {
		if !m.clients[id].heldBy(s.owner) && (m.lenient || r.harms(id)) {
			return hold{code: errcode.PrematureDelete, detail: fmt.Sprintf("it deleted or moved edits of client %d before they were made", id)}
		}
	}
	return hold{}
}

// harms reports whether the open trial deletes, places or cuts anything of a client.
func (r *replica) harms(client uint64) bool {
	changes := r.store.Changes()
	return len(changes.Mangled) > 0 ||
		slices.ContainsFunc(changes.Deleted, func(sp yrs.Span) bool { return sp.Client == client }) ||
		slices.ContainsFunc(r.placed, func(p placement) bool { return p.node.Client == client })
}
