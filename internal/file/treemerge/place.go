package treemerge

import (
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// findMoves notes what each side moved. A swap reads as a move of
// either node, so it is put down to one that the other side left alone.
func (m *merger) findMoves() {
	for _, e := range m.all[1:] {
		for s, n := range e.side {
			e.reparented[s] = e.base != nil && n != nil && m.entities.Get(e.base.Parent).side[s] != n.Parent
		}
	}
	for s, side := range m.sides {
		takenAway := func(old *xmlfile.Node) bool {
			e := m.entities.Get(old)
			return e.side[1-s] == nil || e.reparented[1-s]
		}
		for n := range side.Tree.All() {
			for c := range side.Matching.Reordered(n, takenAway) {
				m.entities.Get(c).reordered[s] = true
			}
		}
	}
}

func (m *merger) parentIn(e *entity, s int) *entity { return m.entities.Get(e.side[s].Parent) }

// placed reports whether a side added or moved e.
func (e *entity) placed(s int) bool {
	return e.side[s] != nil && (e.base == nil || e.reordered[s] || e.reparented[s])
}

func (m *merger) placeBy(e *entity, s int) {
	e.parent = m.parentIn(e, s)
	e.placedBy = unmoved
	if e.placed(s) {
		e.placedBy = s
	}
}

// place gives each entity its parent, and the side that says where in it.
func (m *merger) place() {
	for _, e := range m.all[1:] {
		s, ok := e.present()
		if !ok {
			continue
		}
		if e.placed(1) && !e.placed(0) {
			s = 1
		}
		m.placeBy(e, s)
	}
	m.findUndoneSwaps()
	var after [2][]*entity
	for _, e := range m.all[1:] {
		if e.base == nil || !e.placed(0) || !e.placed(1) || e.blank() {
			continue
		}
		if after[0] == nil {
			after = [2][]*entity{m.landmarks(0), m.landmarks(1)}
		}
		if m.parentIn(e, 0) != m.parentIn(e, 1) || after[0][e.number] != after[1][e.number] {
			m.conflictOfPlace(e)
		}
	}
}

// findUndoneSwaps reports two neighbours that one side swapped, if the other
// side's move of one of them would put them back in their old order.
func (m *merger) findUndoneSwaps() {
	for _, e := range m.all[1:] {
		s := e.placedBy
		if s == unmoved || !e.reordered[s] || !e.base.Is(tree.KindElement) || e.side[1-s] == nil || e.placed(1-s) {
			continue
		}
		for _, forward := range [...]bool{true, false} {
			other := m.entities.Get(neighbour(e.base, forward))
			swapped := other != nil && other == m.entities.Get(neighbour(e.side[s], !forward)) && !other.placed(s)
			if !swapped || !other.reordered[1-s] || !other.base.Is(tree.KindElement) {
				continue
			}
			if forward == (m.positions.Of(other.side[1-s]).OfKind > m.positions.Of(e.side[1-s]).OfKind) {
				m.conflictOfPlace(other)
				if s == 0 {
					other.reordered[1] = false
					m.placeBy(other, 0)
				}
			}
		}
	}
}

// neighbour returns the sibling after or before n, apart from white space.
func neighbour(n *xmlfile.Node, forward bool) *xmlfile.Node {
	for {
		n = n.Sibling(forward)
		if !n.Blank() {
			return n
		}
	}
}

// landmarks returns by number each node's nearest earlier sibling on a side that
// both sides have in that parent and have treated alike.
func (m *merger) landmarks(s int) []*entity {
	after := make([]*entity, len(m.all))
	for parent := range m.sides[s].Tree.All() {
		var last *entity
		for c := range parent.Children() {
			e := m.entities.Get(c)
			after[e.number] = last
			if e.side[1-s] != nil && !e.blank() && m.parentIn(e, 0) == m.parentIn(e, 1) && e.placed(0) == e.placed(1) {
				last = e
			}
		}
	}
	return after
}

// breakCycles takes back those of the second side's moves that put a node
// inside itself. That can close another cycle, so after some rounds it takes
// back all of them, which cannot.
func (m *merger) breakCycles() {
	const maxRounds = 16
	revert := func(e *entity) {
		if e.placedBy == 1 && e.side[0] != nil && e.reparented[1] {
			m.placeBy(e, 0)
			if !e.blank() {
				m.conflictOfPlace(e)
			}
		}
	}
	walk := 0
	for range maxRounds {
		start, found := walk, false
		for _, e := range m.all {
			walk++
			for ; e != nil && e.walk <= start; e = e.parent {
				e.walk = walk
			}
			if e == nil || e.walk != walk {
				continue
			}
			found = true
			for c, done := e, false; !done; {
				next := c.parent
				revert(c)
				c, done = next, next == e
			}
		}
		if !found {
			return
		}
	}
	for _, e := range m.all {
		revert(e)
	}
}

// removedBy returns the side that removed e, if just one did.
func (e *entity) removedBy() (side int, ok bool) {
	s, ok := e.present()
	return 1 - s, ok && e.base != nil && e.side[1-s] == nil
}

// decideRemovals says which entities are in the result. A subtree that one side
// removed stays, all of it, if the other side did anything to it but remove.
func (m *merger) decideRemovals() {
	tops := map[*entity]*entity{}
	top := func(e *entity) *entity {
		by, _ := e.removedBy()
		var path []*entity
		for ; tops[e] == nil; e = e.parent {
			path = append(path, e)
			if s, ok := e.parent.removedBy(); !ok || s != by {
				tops[e] = e
				break
			}
		}
		for _, p := range path {
			tops[p] = tops[e]
		}
		return tops[e]
	}
	kept := map[*entity]bool{}
	keep := func(removed, witness *entity) {
		if t := top(removed); !kept[t] {
			kept[t] = true
			m.conflictOfRemoval(t, witness)
		}
	}
	for _, e := range m.all[1:] {
		if e.blank() {
			continue
		}
		if _, ok := e.present(); !ok {
			// A removal from a node is an edit to it, if the other side has only rewritten that.
			parent := m.entities.Get(e.base.Parent)
			if by, removed := parent.removedBy(); removed && m.schema != nil && m.successorOf(top(parent), by).entity != nil {
				keep(parent, parent)
			}
		} else if by, removed := e.removedBy(); removed {
			if e.placed(1-by) || !xmlfile.SameContent(e.base, e.side[1-by]) {
				keep(e, e)
			}
		} else if _, removed := e.parent.removedBy(); removed {
			keep(e.parent, e)
		} else if m.schema != nil && e.isNewComment() { // it would come to stand over another node
			s, _ := e.present()
			if next := m.entities.Get(neighbour(e.side[s], true)); next.base != nil && next.side[1-s] == nil {
				keep(next, e)
			}
		}
	}
	for _, e := range m.all {
		by, removed := e.removedBy()
		if _, ok := e.present(); !removed {
			e.alive = ok
			continue
		}
		e.alive = kept[top(e)]
		if next := m.entities.Get(e.side[1-by].Next); e.blank() && next != nil && kept[next] {
			e.alive = true
		}
	}
	// Indentation that one side gave to a node goes when the other removes the node.
	for _, e := range m.all {
		if s, ok := e.present(); ok && e.base == nil && e.blank() {
			if next := e.side[s].Next; next != nil && !m.entities.Get(next).alive && next.Next.Blank() {
				e.alive = false
			}
		}
	}
}
