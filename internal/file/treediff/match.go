// Package treediff works out which node of one tree became which of another.
//
// Evidence is taken in this order: an id that each tree has once; in a merge, a
// key that a [Schema] has found; content that is equal, or shares something that
// no other node has; then position, if the nodes are at least half alike. Where two readings are equally good, nodes
// that differ stay unmatched. That costs a removal and an insertion, where a
// wrong match would put a concurrent edit on the wrong node.
//
// Time is O(n log n) in the size of the trees, and nothing recurses.
package treediff

import (
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// How alike, in thousandths, two elements must be to count as one that was
// edited where it stood, and as one that was also moved.
const (
	alikeInPlace = 500
	alikeMoved   = 750
)

// Match matches two documents. Their root elements always match, whatever
// their names. updated must have no adjacent text nodes; where one of its texts
// comes from several in old, Match splits it to suit.
func Match(old, updated *xmlfile.Node) *Matching {
	return match(old, updated, nil)
}

// Match is [Match] for a merge, where a wrong pair costs more than a missed one.
// It goes by the schema's keys, and splits no text.
func (s *Schema) Match(old, updated *xmlfile.Node) *Matching { return match(old, updated, s) }

func match(old, updated *xmlfile.Node, schema *Schema) *Matching {
	m := matcher{schema: schema}
	var nodes [2]int
	atOnce(func() { m.old, nodes[0] = items(old, schema == nil) }, func() { m.new, nodes[1] = items(updated, false) })
	m.run()
	out := NewMatching(min(nodes[0], nodes[1]))
	out.ids, out.Mingled = m.ids, m.mingled
	for _, c := range m.likely {
		out.likely.Set(c.old.node, c.new.node)
	}
	for _, it := range m.new {
		var pieces []*xmlfile.Node
		if schema == nil {
			pieces = joined(it)
		}
		if it.mate != nil {
			for i, space := range it.spaces() {
				out.addSpace(it.mate.spaces()[i], space)
			}
		}
		switch {
		case pieces != nil:
			out.split(pieces, it.node)
		case it.mate == nil:
		case it.mate.run > 1:
			out.split(it.mate.nodes(), it.node)
		default:
			out.Add(it.mate.node, it.node)
		}
	}
	return out
}

type matcher struct {
	schema    *Schema
	old, new  []*item
	ids       *tally[int32] // by index in the lists
	firm      [][2]*item    // pairs that hold whatever their surroundings
	mingled   bool          // see [Matching]
	positions xmlfile.Positions
	likely    []candidate // pairs that may be, but are left unmatched
	queue     []*item     // new items whose children are yet to be matched
}

func (m *matcher) run() {
	m.digest()
	m.firm = slices.Grow(m.firm, 4+len(m.ids.entries))
	m.firm = append(m.firm, [2]*item{m.old[0], m.new[0]})
	for _, kind := range []tree.Kind{tree.KindElement, tree.KindDoctype, tree.KindDecl} {
		if a, b := m.old[0].only(kind), m.new[0].only(kind); a != nil && b != nil {
			m.firm = append(m.firm, [2]*item{a, b})
		}
	}
	for _, it := range m.new {
		if i, ok := it.idCount.unique(); ok && compatible(m.old[i], it) {
			m.firm = append(m.firm, [2]*item{m.old[i], it})
		}
	}
	m.topDown()
	firm := len(m.firm)
	m.findMoves()
	if len(m.firm) > firm {
		m.topDown()
	}
	if m.schema == nil {
		m.findEditedMoves()
		m.findMovedTwins()
		return
	}
	m.findMovedTwins()
	m.weighRivals()
}

// digest counts the ids, and hashes both trees with those that both have.
func (m *matcher) digest() {
	count := 0
	m.each(func(_ int, it *item) {
		it.schema = m.schema
		if it.id != "" {
			count++
		}
	})
	ids := newTally[int32](count)
	ids.entries = slices.Grow(ids.entries, count) // so that they stay where they are
	for side, list := range [...][]*item{m.old, m.new} {
		for i, it := range list {
			if it.id != "" {
				it.idCount = ids.entry(xxhash.Sum64String(it.id))
				it.idCount.add(side, int32(i))
			}
		}
	}
	m.ids = ids
	inBoth := func(it *item, id string) bool {
		if id == it.id {
			return it.idCount.inBoth()
		}
		own := *ids // a search moves next, and two run at once
		return own.find(xxhash.Sum64String(id)).inBoth()
	}
	atOnce(func() { digest(m.old, inBoth) }, func() { digest(m.new, inBoth) })
}

// atOnce runs two functions at the same time.
func atOnce(first, second func()) {
	var done sync.WaitGroup
	done.Go(first)
	second()
	done.Wait()
}

// only returns the one child of a kind, or nil if there is not just one.
func (it *item) only(kind tree.Kind) *item {
	i := slices.IndexFunc(it.kids, func(kid *item) bool { return kid.node.Kind == kind })
	if i < 0 || !it.kids[i].node.IsOnly() {
		return nil
	}
	return it.kids[i]
}

func (m *matcher) each(fn func(side int, it *item)) {
	for side, list := range [...][]*item{m.old, m.new} {
		for _, it := range list {
			fn(side, it)
		}
	}
}

func freeElement(it *item) bool { return it.mate == nil && it.node.Is(tree.KindElement) }

// available reports whether two items can be paired: neither is taken, and
// nothing moves to or from the top level.
func available(old, n *item) bool {
	atTop := func(it *item) bool { return it.parent != nil && it.parent.parent == nil }
	return old.mate == nil && n.mate == nil && atTop(old) == atTop(n)
}

// pair matches two items if they are available.
func (m *matcher) pair(old, n *item) {
	if !available(old, n) {
		return
	}
	old.mate, n.mate = n, old
	if len(old.kids) > 0 && len(n.kids) > 0 {
		m.queue = append(m.queue, n)
	}
}

// topDown starts afresh from the firm pairs, and matches the children of every pair.
func (m *matcher) topDown() {
	m.each(func(_ int, it *item) { it.mate = nil })
	for _, p := range m.firm {
		m.pair(p[0], p[1])
	}
	m.drain()
}

func (m *matcher) drain() {
	for len(m.queue) > 0 {
		n := m.queue[len(m.queue)-1]
		m.queue = m.queue[:len(m.queue)-1]
		m.children(n.mate, n)
	}
}

// movable reports whether old can have become n in another parent. A field
// belongs to its record: an equal one in another is chance.
func (m *matcher) movable(old, n *item) bool {
	if m.schema.IsField(old.node) && m.schema.IsField(n.node) && !isLong(n.node) || m.isSetting(old, n) {
		return false
	}
	if old.key != 0 && old.mate != nil && old.mate != n && old.mate.key == old.key && old.mate.parent == old.parent.mate { // it is still there, and n is a copy
		return false
	}
	was, is := m.schema.Name(old.node), m.schema.Name(n.node)
	if m.schema != nil && was == 0 && isWrapper(old.parent.node) && isWrapper(n.parent.node) {
		was, is = m.schema.Name(old.parent.node), m.schema.Name(n.parent.node)
	}
	return compatible(old, n) && (was == 0 || is == 0 || was == is || old.hash == n.hash && m.schema.Label(old.node) == 0)
}

// isSetting reports whether two items of like records are what each such record has one
// of: they bear a name that recurs, are slight parts of marked records, or are the one of their tag and merely alike.
func (m *matcher) isSetting(old, n *item) bool {
	if m.schema == nil || old.parent.mate == n.parent || old.parent.node.Name != n.parent.node.Name {
		return false
	}
	return m.schema.recurs(old.node) || old.parent.marked() != 0 && !n.substantial() ||
		old.hash != n.hash && old.parent.mate != nil && m.schema.isSole(old.node) && m.schema.familyOf(old.parent.node).most > 1
}

// findMoves makes firm the subtrees that each tree has once, under different
// parents. If both ends have a counterpart where they stand, a value has passed
// from one node to another instead.
func (m *matcher) findMoves() {
	free := [2][]*item{unmatched(m.old), unmatched(m.new)}
	hashes := newTally[*item](len(free[0]) + len(free[1]))
	for _, list := range free {
		for _, it := range list {
			hashes.entry(it.hash)
		}
	}
	if len(hashes.entries) == 0 {
		return
	}
	m.each(func(side int, it *item) { hashes.find(it.hash).add(side, it) })
	for i := 1; i < len(m.new); i++ {
		n := m.new[i]
		old, ok := hashes.unique(n.hash)
		if !ok || !n.node.Is(tree.KindElement) || old.mate != nil && n.mate != nil || !m.movable(old, n) {
			continue
		}
		if n.substantial() || old.mate == nil && n.mate == nil && (old.parent.mate != nil || n.parent.mate != nil) {
			m.firm = append(m.firm, [2]*item{old, n})
			i = int(n.end) - 1
		}
	}
}

// findMovedTwins matches an element that has equals with the one that went
// missing elsewhere, if all the others are accounted for.
func (m *matcher) findMovedTwins() {
	free := unmatched(m.new)
	hashes := tallyItems(unmatched(m.old), free, func(it *item) uint64 { return it.hash })
	for _, n := range free {
		if !freeElement(n) {
			continue
		}
		old, ok := hashes.unique(n.hash)
		if ok && m.movable(old, n) && (!n.doubted || !n.branch) && (n.substantial() || old.parent.mate != nil && n.parent.mate != nil) {
			m.firm = append(m.firm, [2]*item{old, n})
			m.pair(old, n)
			m.drain()
		}
	}
}

// findEditedMoves matches the elements that changed both parent and content.
func (m *matcher) findEditedMoves() {
	for _, p := range candidates(m.old, m.new) {
		if p.strength >= alikeMoved && p.new.substantial() && m.movable(p.old, p.new) {
			m.pair(p.old, p.new)
			m.drain()
		}
	}
}

// A candidate is a likely pair.
type candidate struct {
	old, new       *item
	rank, strength int32
}

// candidates returns, in the new order, the pairs of unmatched elements that share
// a trait which nothing else in either list has, and are each other's one best choice.
func candidates(old, updated []*item) []candidate {
	if !slices.ContainsFunc(old, freeElement) || !slices.ContainsFunc(updated, freeElement) {
		return nil
	}
	free, room := unmatched(old), 0
	for _, it := range free {
		it.traits(func(uint64) { room++ })
	}
	traits := newTally[*item](room)
	for _, it := range free {
		it.traits(func(h uint64) { traits.entry(h).add(0, it) })
	}
	for side, list := range [...][]*item{old, updated} {
		for _, it := range list {
			if side == 1 || it.mate != nil {
				it.traits(func(h uint64) { traits.find(h).add(side, it) })
			}
		}
	}
	type choice struct {
		candidate
		tied bool
	}
	best := map[*item]choice{}
	for _, n := range updated {
		if !freeElement(n) {
			continue
		}
		n.traits(func(h uint64) {
			o, ok := traits.unique(h)
			if !ok || !freeElement(o) || best[n].old == o || !compatible(o, n) {
				return
			}
			c := candidate{old: o, new: n}
			c.rank, c.strength = likeness(o, n)
			for _, it := range [...]*item{o, n} {
				if b := best[it]; c.rank > b.rank {
					best[it] = choice{candidate: c}
				} else if c.rank == b.rank && c != b.candidate {
					best[it] = choice{b.candidate, true}
				}
			}
		})
	}
	var out []candidate
	for _, n := range updated {
		if !freeElement(n) {
			continue
		}
		if b := best[n]; b.old != nil && !b.tied && best[b.old] == b && b.strength >= alikeInPlace {
			out = append(out, b.candidate)
		}
	}
	return out
}
