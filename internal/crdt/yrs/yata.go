package yrs

import (
	"cmp"
	"slices"
)

// longScan is the number of steps after which a conflict scan leaves a signpost.
const longScan = 12

// A spot is a gap between two items, as a writer saw it.
type spot struct {
	parent      Branch
	key         Key
	origin      origin
	rightOrigin Ref
	entry       bool
}

// A sibling is a signpost: one of many items that were inserted at one spot.
// No origin link crosses another, and none of these items precedes one with the
// same origin and a lower client. So a scan may start at any item before its
// right origin that has its origin and a lower client.
type sibling struct {
	client uint64
	ref    Ref
}

// findLeft returns the item that a new item of client c follows, by the rules of YATA.
func (s *Store) findLeft(c *client, at *destination) Ref {
	if s.past != nil && at.entry && s.item(at.origin).origin.none() && s.Winner(at.parent, at.key) != at.origin {
		s.unpack() // the scan starts at a head
	}
	var first Ref
	switch {
	case at.origin != 0:
		first = s.item(at.origin).right
	case at.entry:
		first = s.firstWrite(at.parent, at.key)
	default:
		first = s.branch(at.parent).first
	}
	if first == at.rightOrigin && s.repairs == nil && (first == 0 || !at.entry) {
		return at.origin
	}
	here := spot{parent: at.parent, origin: s.lastOf(at.origin), rightOrigin: s.checkedRight(c, at)}
	if at.entry {
		here.key, here.entry = at.key, true
	}
	left, _, done := s.scan(c, &here, at.origin, first, longScan)
	if done {
		return left
	}

	if sibling := s.lastSibling(c, &here); sibling != 0 {
		left, _, _ = s.scan(c, &here, at.origin, sibling, -1)
		return left
	}

	signposts := s.siblings[here]
	i, _ := slices.BinarySearchFunc(signposts, c.id, func(sib sibling, id uint64) int { return cmp.Compare(sib.client, id) })
	left = at.origin
	if i > 0 {
		first = signposts[i-1].ref
	}
	left, passed, _ := s.scan(c, &here, left, first, -1)
	if passed.count > longScan {
		if s.siblings == nil {
			s.siblings = map[spot][]sibling{}
		}
		s.siblings[here] = slices.Insert(signposts, i, passed.last)
	}
	return left
}

// lastSibling looks just before a spot's right origin for an item that a scan
// may start at. It finds one when several clients each keep inserting at the front.
func (s *Store) lastSibling(c *client, here *spot) Ref {
	right := s.item(here.rightOrigin)
	if right.parent != here.parent || right.isEntry() || here.entry {
		return 0
	}
	for r, hops := right.left, 0; r != 0 && hops < longScan; r, hops = s.Origin(r), hops+1 {
		if it := s.item(r); it.origin == here.origin {
			if s.clientOf(it).id < c.id {
				return r
			}
			break
		}
	}
	return 0
}

// passed counts the siblings that a scan went beyond.
type passed struct {
	count int
	last  sibling
}

// scan runs YATA's conflict loop from item r, for at most limit steps unless that is negative.
func (s *Store) scan(c *client, here *spot, left, r Ref, limit int) (_ Ref, p passed, done bool) {
	seen, settled, rightOrigin := s.scanned[:0], 0, s.firstOf(here.rightOrigin)
	for r != 0 && r != here.rightOrigin && len(seen) != limit {
		o := s.item(r)
		o.bits |= flagScanned | flagConflicting
		seen = append(seen, r)

		follow := false
		if o.origin == here.origin {
			id, twin := s.clientOf(o).id, s.rightOf(o) == rightOrigin
			follow = id < c.id
			if twin && !follow {
				r = 0
				break
			}
			if twin {
				p = passed{p.count + 1, sibling{id, r}}
			}
		} else if origin := s.item(s.Origin(r)); origin.bits&flagScanned != 0 {
			follow = origin.bits&flagConflicting == 0
		} else {
			r = 0
			break
		}
		if follow {
			for left = r; settled < len(seen); settled++ {
				s.item(seen[settled]).bits &^= flagConflicting
			}
		}
		r = o.right
	}
	for _, r := range seen {
		s.item(r).bits &^= flagScanned | flagConflicting
	}
	s.scanned = seen
	return left, p, r == 0 || r == here.rightOrigin
}
