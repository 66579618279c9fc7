package treediff

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/tree"
)

// children matches what is still free among the children of a pair.
func (m *matcher) children(old, n *item) {
	if old.content == n.content && len(old.kids) == len(n.kids) {
		for i, kid := range n.kids {
			if compatible(old.kids[i], kid) {
				m.pair(old.kids[i], kid)
			}
		}
	}
	a, b := unmatched(old.kids), unmatched(n.kids)
	if len(a) == 0 || len(b) == 0 {
		return
	}
	m.byKey(a, b)
	if len(old.kids) == 1 && len(n.kids) == 1 { // which spares deep trees the search
		m.gap(unmatched(a), unmatched(b), true)
		m.onlyOfName(old, n)
		return
	}
	a, b = unmatched(a), unmatched(b)
	hashes := tallyItems(a, b, func(it *item) uint64 { return it.hash })
	for _, it := range b {
		if o, ok := hashes.unique(it.hash); ok && compatible(o, it) && !o.doubted {
			m.pair(o, it)
		}
	}

	// Likely pairs that keep their order among the certain ones need less evidence.
	likely := candidates(old.kids, n.kids)
	pairs, positions := make([]candidate, 0, len(n.kids)), make([]int, 0, len(n.kids))
	for _, kid := range n.kids {
		c := candidate{old: kid.mate, new: kid}
		if len(likely) > 0 && likely[0].new == kid {
			c, likely = likely[0], likely[1:]
		} else if kid.mate == nil || kid.mate.parent != old {
			continue
		}
		pairs = append(pairs, c)
		positions = append(positions, c.old.index)
	}
	stays := increasing(positions, len(old.kids), func(i int) int64 {
		if it := pairs[i].new; it.mate != nil && it.node.Is(tree.KindElement) {
			return 3
		}
		return 2
	})
	for i, c := range pairs {
		if stays[i] || c.strength >= alikeMoved {
			m.pair(c.old, c.new)
		}
	}
	i, j := 0, 0
	for k, c := range pairs {
		if stays[k] {
			m.gap(unmatched(old.kids[i:c.old.index]), unmatched(n.kids[j:c.new.index]), true)
			i, j = c.old.index+1, c.new.index+1
		}
	}
	m.gap(unmatched(old.kids[i:]), unmatched(n.kids[j:]), true)
	m.onlyOfName(old, n)
	m.gap(unmatched(a), unmatched(b), false)
	m.equals(unmatched(a), unmatched(b))
}

// byKey matches the siblings that have one key, or one id that is not unique in
// the file, or that are the one element of a name that their place allows.
func (m *matcher) byKey(a, b []*item) {
	if m.schema == nil {
		return
	}
	keyOf := func(it *item) uint64 {
		if it.key == 0 && it.id == "" && !m.schema.isPart(it.node) {
			return 0
		}
		return mix(nameHash(it), cmp.Or(it.key, xxhash.Sum64String(it.id)))
	}
	keys := tallyItems(a, b, func(it *item) uint64 {
		it.key = m.schema.Name(it.node)
		return keyOf(it)
	})
	if len(keys.entries) == 0 {
		return
	}
	for _, it := range b {
		if o, ok := keys.unique(keyOf(it)); ok && compatible(o, it) {
			m.pair(o, it)
		}
	}
}

func nameHash(it *item) uint64 { return xxhash.Sum64String(it.node.Name) }

// unmatched returns the items without a mate, which may be the list itself.
func unmatched(list []*item) []*item {
	count := 0
	for _, it := range list {
		if it.mate == nil {
			count++
		}
	}
	if count == len(list) {
		return list
	}
	free := make([]*item, 0, count)
	for i := 0; len(free) < count; i++ {
		if list[i].mate == nil {
			free = append(free, list[i])
		}
	}
	return free
}

// gap matches by position. Nodes that differ are paired only if they stand in
// one place, between the same neighbours, and no other pairing is as good.
func (m *matcher) gap(a, b []*item, inPlace bool) {
	equal := func(x, y *item) bool { return x.hash == y.hash && compatible(x, y) && available(x, y) && !x.doubted }
	for len(a) > 0 && len(b) > 0 && equal(a[0], b[0]) {
		m.pair(a[0], b[0])
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && equal(a[len(a)-1], b[len(b)-1]) {
		m.pair(a[len(a)-1], b[len(b)-1])
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	// One equal element outweighs two edited ones, and text weighs less.
	score := func(i, j int) int32 {
		x, y := a[i], b[j]
		if !compatible(x, y) {
			return 0
		}
		rank, strength := int32(2100), int32(alikeInPlace)
		if x.hash != y.hash || x.doubted {
			rank, strength = likeness(x, y)
		}
		if !x.node.Is(tree.KindElement) {
			return 1 + rank/4
		}
		if strength < alikeInPlace {
			return 0
		}
		return rank
	}
	for _, l := range align(len(a), len(b), score) {
		if x, y := a[l.old], b[l.new]; x.hash == y.hash || inPlace && l.sure {
			m.pair(x, y)
		}
	}
}

// onlyOfName matches containers such as <head> or <dependencies>, whatever
// became of their content: the only child of its name, with equal attributes.
func (m *matcher) onlyOfName(old, n *item) {
	if !slices.ContainsFunc(n.kids, freeElement) {
		return
	}
	names := tallyItems(old.kids, n.kids, nameHash)
	for _, kid := range n.kids {
		o, ok := names.unique(nameHash(kid))
		if ok && (o.branch || kid.branch) && !mistrusted(o, kid) && (!o.wary() || !IsDrawn(o.node)) && compatible(o, kid) && slices.Equal(o.attrs, kid.attrs) {
			m.pair(o, kid)
		}
	}
}

// equals matches equal nodes in the order in which they come.
func (m *matcher) equals(a, b []*item) {
	if len(a) == 0 || len(b) == 0 {
		return
	}
	waiting, next := newTally[int](len(a)), make([]int, len(a)) // indexes in a, plus one
	for i, it := range slices.Backward(a) {
		first := waiting.entry(it.hash)
		next[i], first.old = first.old, i+1
	}
	for _, it := range b {
		first := waiting.find(it.hash)
		if first != nil && first.old > 0 && !it.doubted && compatible(a[first.old-1], it) && available(a[first.old-1], it) {
			m.pair(a[first.old-1], it)
			first.old = next[first.old-1]
		}
	}
}
