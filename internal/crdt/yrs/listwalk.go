package yrs

import "iter"

// farJump is how far apart two items are, in the order of their making, if reading the second waits for memory.
const farJump = 64

// ShownItems yields the shown items of a list. The store must not change meanwhile.
//
// It follows the items' links, until far jumps have cost as much as reading all of the store's items in a row.
func (s *Store) ShownItems(b Branch) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		r := s.First(b)
		for patience := Batch + s.NumItems()/64; r != 0 && patience > 0; {
			it := s.item(r)
			if it.bits&flagShown != 0 && !yield(r) {
				return
			}
			if max(r, it.right)-min(r, it.right) > farJump {
				patience--
			}
			r = it.right
		}
		rest := s.shownFrom(r)
		for i, r := range rest {
			if i%Batch == 0 {
				s.Preload(rest[i:])
			}
			if !yield(r) {
				return
			}
		}
	}
}

// shownFrom returns the shown items of a list from r on. It follows a copy of the links, which fits the processor's cache.
func (s *Store) shownFrom(r Ref) []Ref {
	if r == 0 {
		return nil
	}
	const hidden = maxItems // no Ref has this bit
	links := make([]Ref, s.items.Len())
	for i := range links {
		it := s.item(Ref(i))
		links[i] = it.right
		if it.bits&flagShown == 0 {
			links[i] |= hidden
		}
	}
	shown := make([]Ref, 0, min(s.Count(s.Parent(r)), s.items.Len()))
	for ; r != 0; r = links[r] &^ hidden {
		if links[r]&hidden == 0 {
			shown = append(shown, r)
		}
	}
	return shown
}
