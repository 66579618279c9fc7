package yrs

import (
	"cmp"
	"maps"
	"slices"
)

// A GC struct says that a unit's parent was deleted. If that is untrue, a
// replica that gets it first collects all that builds on the unit, so one that
// gets it later must do the same. And one that gets the content later must do
// to other units what the content would have done.

// A ghost is a collected unit's other form, which acts once it would be ready.
type ghost struct {
	Block // without its content
	// cutOnly tells that it only parts its unit from the other half of a pair.
	cutOnly bool
	awaits  uint32 // the clock that it waits for
}

// collection is what false GC structs have done to a store. It stays empty among honest writers.
type collection struct {
	due     []ghost
	waiting map[uint64][]ghost // by the client that they wait for, earliest clock first
	// lost are the collected units that still stand in a live parent, as tombstones.
	lost []Span
	// spoiled are the keys with a collected write, which may have overwritten any other.
	spoiled map[mapKey]bool
}

func (s *Store) addGhost(g ghost) {
	g.Content, g.Root, g.Key = nil, slices.Clone(g.Root), slices.Clone(g.Key)
	s.due = append(s.due, g)
}

// haunt lets the ghosts act that are ready, once an update's deletes have taken effect.
func (s *Store) haunt() {
	s.unpack()
	for client, ghosts := range s.waiting {
		ready := seekGhost(ghosts, s.Clock(client))
		s.due = append(s.due, ghosts[:ready]...)
		s.waiting[client] = ghosts[ready:]
	}
	maps.DeleteFunc(s.waiting, func(_ uint64, ghosts []ghost) bool { return len(ghosts) == 0 })
	var claimed []Span
	for _, g := range s.due {
		id, missing := s.missing(&g.Block)
		if last := (ID{g.Client, g.End() - 1}); !s.Has(g.ID) {
			id, missing = g.ID, true
		} else if !s.Has(last) { // the rest is a ghost of its own
			rest := ghost{Block: g.Block}
			rest.cutOutline(s.Clock(g.Client) - g.Clock)
			s.await(rest, rest.ID)
		}
		if missing {
			s.await(g, id)
		} else if s.act(&g) {
			claimed = append(claimed, Span{g.Client, g.Clock, min(g.End(), s.Clock(g.Client))})
		}
	}
	s.due = reuse(s.due)
	s.collect(claimed)
}

func seekGhost(ghosts []ghost, clock uint32) int {
	i, _ := slices.BinarySearchFunc(ghosts, clock, func(g ghost, clock uint32) int { return cmp.Compare(g.awaits, clock) })
	return i
}

func (s *Store) await(g ghost, id ID) {
	if s.waiting == nil {
		s.waiting = map[uint64][]ghost{}
	}
	g.awaits = id.Clock
	ghosts := s.waiting[id.Client]
	s.waiting[id.Client] = slices.Insert(ghosts, seekGhost(ghosts, id.Clock+1), g)
}

// act does what a ghost's content does to other units, and reports whether it belongs in a live parent.
func (s *Store) act(g *ghost) bool {
	defer s.changes.restateCuts(len(s.changes.cuts))
	if g.cutOnly {
		s.Isolate(Span{g.Client, g.Clock, g.End()})
		return false
	}
	var at destination
	s.locate(&at, &g.Block)
	if at.parent == 0 || s.branch(at.parent).deleted {
		return false
	}
	if at.entry {
		if s.spoiled == nil {
			s.spoiled = map[mapKey]bool{}
		}
		s.spoiled[mapKey{at.parent, at.key}] = true
		if r := s.Entry(at.parent, at.key); r != 0 {
			s.Delete(r)
		}
	}
	return true
}

// collect makes lost those of the claimed units that stand in a sequence, and all that builds on them.
func (s *Store) collect(claimed []Span) {
	var doomed []Ref
	for _, sp := range claimed {
		s.Isolate(sp)
	}
	for _, sp := range claimed {
		for r := range s.Items(sp) {
			if !s.isCollected(r) {
				doomed = append(doomed, r)
			}
		}
	}
	if len(doomed) == 0 {
		return
	}
	dependents, done := map[Ref][]Ref{}, map[Ref]bool{}
	var lost []Span
	for ; len(doomed) > 0; doomed = doomed[1:] {
		r := doomed[0]
		if done[r] {
			continue
		}
		if _, listed := dependents[r]; !listed {
			s.listDependents(r, dependents)
		}
		done[r] = true
		doomed = append(doomed, dependents[r]...)
		it := s.item(r)
		lost = append(lost, Span{s.clientOf(it).id, it.clock, it.end()})
		s.Delete(r)
	}
	s.changes.restated = append(s.changes.restated, lost...)
	s.changes.restateCuts(0) // what made them may now be passed on as collected
	s.lost = union(s.lost, Normalize(lost))
}

// listDependents enters, for each item of the sequence that holds r, those that have an origin in it.
func (s *Store) listDependents(r Ref, dependents map[Ref][]Ref) {
	for s.Left(r) != 0 {
		r = s.Left(r)
	}
	for ; r != 0; r = s.Right(r) {
		dependents[r] = slices.Clip(dependents[r])
		for _, o := range [...]origin{s.item(r).origin, s.item(r).rightOrigin} {
			if !o.none() {
				dependents[s.holder(o)] = append(dependents[s.holder(o)], r)
			}
		}
	}
}

// isCollected reports whether r is a GC struct, or counts as one.
func (s *Store) isCollected(r Ref) bool {
	return r != 0 && (s.Kind(r) == KindGC || s.lost != nil && Covers(s.lost, s.ID(r)))
}

// skipLost gives a local insert the neighbours that it has on a replica that never held the lost units.
func (s *Store) skipLost(at *destination) {
	for s.isCollected(at.origin) {
		at.origin = s.Left(at.origin)
	}
	for s.isCollected(at.rightOrigin) {
		at.rightOrigin = s.Right(at.rightOrigin)
	}
}
