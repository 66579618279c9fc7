package yrs

import "cmp"

// YATA gives one order only if nothing that a unit depends on lies between its
// origins. That holds for every unit of an honest writer. Any other unit is
// repaired: it integrates as if it had its origin's right origin. It is still
// stored and sent as it was written, so every replica repairs it for itself.

// rightOf returns the right origin by which an item was integrated.
func (s *Store) rightOf(it *item) origin {
	if s.repairs != nil {
		if repaired, ok := s.repairs[it.first()]; ok {
			return repaired
		}
	}
	return it.rightOrigin
}

// checkedRight returns the right origin by which c's next unit integrates, and notes a repair.
func (s *Store) checkedRight(c *client, at *destination) Ref {
	left, written := s.item(at.origin), s.firstOf(at.rightOrigin)
	var outer origin
	if at.origin != 0 {
		outer = s.rightOf(left)
	}
	// The units of a run go together, however it was cut on its way here.
	inRun := at.origin != 0 && left.client() == c.index && left.end() == c.next && left.rightOrigin == written
	if outer == written || !inRun && !at.entry && s.soundGap(at, outer) {
		return at.rightOrigin
	}
	if s.repairs == nil {
		s.repairs = map[origin]origin{}
	}
	s.repairs[origin{c.index + 1, c.next}] = outer
	s.local.noteFault(ID{c.id, c.next}, "its origins were never neighbours")
	return s.holder(outer)
}

// soundGap checks the origins o and r of a unit, where r is not outer, the right
// origin of o: o is before r, r is not after outer, and the origin of r is not after o.
func (s *Store) soundGap(at *destination, outer origin) bool {
	if at.rightOrigin == 0 {
		return false
	}
	inner := s.item(at.rightOrigin).origin
	if inner == s.lastOf(at.origin) { // r has passed this check with the same o
		return true
	}
	if at.origin == 0 {
		return false
	}
	outerItem, innerItem := s.holder(outer), s.holder(inner)
	r := s.Right(at.origin)
	for range shortWalk {
		if r == at.rightOrigin || r == 0 || r == outerItem || r == innerItem {
			return r == at.rightOrigin
		}
		r = s.Right(r)
	}
	return s.CompareInList(at.origin, at.rightOrigin) < 0 &&
		(outerItem == 0 || s.CompareInList(at.rightOrigin, outerItem) < 0) &&
		(innerItem == 0 || s.CompareInList(innerItem, at.origin) <= 0)
}

// holder returns the item that holds an origin, or zero for none.
func (s *Store) holder(o origin) Ref {
	if o.none() {
		return 0
	}
	return s.holding(s.clients.all[o.client-1], o.clock)
}

// CompareInList orders two items of one list, in logarithmic time.
func (s *Store) CompareInList(a, b Ref) int {
	x, y := s.leafOf(a), s.leafOf(b)
	if x == y {
		return cmp.Compare(x.position(a), x.position(b))
	}
	for x.parent != y.parent {
		x, y = s.nodes.At(x.parent), s.nodes.At(y.parent)
	}
	return cmp.Compare(x.slot, y.slot)
}
