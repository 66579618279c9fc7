package yrs

import "iter"

// farJump is how far apart two items are, in the order of their making, if reading the second waits for memory.
const farJump = 64

// ShownItems yields the shown items of a list in batches, which are preloaded, and
// valid until the next one. The store must not change meanwhile.
func (s *Store) ShownItems(b Branch) iter.Seq[[]Ref] {
	return func(yield func([]Ref) bool) {
		w := listWalk{next: s.First(b), patience: max(s.NumItems(), cachedItems) / 32}
		batch := make([]Ref, 0, min(s.Count(b), Batch))
		for w.next != 0 {
			batch = w.fill(s, batch[:0])
			s.Preload(batch)
			if len(batch) == 0 || !yield(batch) {
				return
			}
		}
	}
}

// A listWalk follows the links of a list. Once it has lost as much time in far jumps as
// it takes to read all items in a row, it copies their links to where they fit the cache.
type listWalk struct {
	next     Ref
	patience int   // in far jumps
	links    []Ref // by item, the one to its right, plus hidden
}

// hidden marks the link of an item that is not shown. No Ref has this bit.
const hidden = maxItems

// fill appends the next shown items, as many as batch has room for.
func (w *listWalk) fill(s *Store, batch []Ref) []Ref {
	r := w.next
	if w.patience < 0 && w.links == nil {
		w.links = s.copyLinks()
	}
	for r != 0 && len(batch) < cap(batch) {
		var link Ref
		if w.links != nil {
			link = w.links[r]
		} else {
			link = s.item(r).link()
			if link&^hidden-r+farJump > 2*farJump {
				w.patience--
			}
		}
		if link&hidden == 0 {
			batch = append(batch, r)
		}
		r = link &^ hidden
	}
	w.next = r
	return batch
}

func (it *item) link() Ref {
	if it.bits&flagShown == 0 {
		return it.right | hidden
	}
	return it.right
}

func (s *Store) copyLinks() []Ref {
	links := make([]Ref, s.items.Len())
	for r := range links {
		links[r] = s.item(Ref(r)).link()
	}
	return links
}
