package treediff

import (
	"cmp"
	"slices"
	"sync"

	"github.com/xtxp/xtxp/tree"
)

// clearLead is by how many thousandths a pair must be more alike than its rivals to be no guess.
const clearLead = 100

// loose reports whether an element is unmatched, or matched only by likeness and position.
func (m *matcher) loose(it *item) bool {
	if !it.node.Is(tree.KindElement) || it.parent.parent == nil {
		return false
	}
	if mate := it.mate; mate != nil && (it.hash == mate.hash || it.id != "" && it.id == mate.id || it.key != 0 && it.key == mate.key || sameMark(it, mate)) {
		return false
	}
	return it.mate == nil || it.parent.mate != it.mate.parent || !m.schema.isPart(it.node)
}

// A contest is an element's best match anywhere, and how good the next best is.
type contest struct {
	candidate
	second int32
	free   int32 // the rank of the best that has no mate
}

// weighRivals compares the loose elements all over the trees. Pairs that are
// clearly each other's best become firm. Where a pair made by position has a
// rival elsewhere, neither is trusted.
func (m *matcher) weighRivals() {
	var loose [2][]*item
	m.each(func(side int, it *item) {
		if m.loose(it) {
			loose[side] = append(loose[side], it)
		}
	})
	firm := len(m.firm)
	m.findKeyedMoves(loose)
	contests := m.contests(loose)
	m.mingled = m.doubtEmptied(loose[1])
	renamed := m.renamedAmong(loose[1])
	again := m.mingled || len(m.firm) > firm
	for _, n := range loose[1] {
		if n.mate != nil && (m.hasRival(contests[n.mate], contests[n], n) || renamed(n.mate)) {
			n.doubted, n.mate.doubted, again = true, true, true
			m.mingled = m.mingled || n.branch && !n.mixed
		}
	}
	for _, n := range loose[1] {
		c := contests[n]
		if c == nil || contests[c.old].new != n || n.mate == c.old && n.doubted {
			continue
		}
		lead := int32(clearLead)
		if c.old.mate != nil && c.old.mate.parent != n.parent { // a move and an edit, where an edit alone would do
			lead *= 2
		}
		moved := c.strength >= alikeMoved && n.substantial() && !displaced(c.old, n)
		if c.rank >= max(c.second, contests[c.old].second)+lead && (n.mate == c.old || moved && !renamed(c.old)) {
			m.firm = append(m.firm, [2]*item{c.old, n})
			again = again || n.mate != c.old
		}
	}
	if again {
		m.matchAgain(unmatched(loose[1]), contests)
	}
	// What is left over once traders are parted may pair up no better.
	for round := 0; round < 3 && m.doubtTraders(loose[1]); round++ {
		m.mingled = true
		m.afresh()
	}
	m.mingled = m.mingled || hasStandIn(loose)
	for _, old := range loose[0] {
		if c := contests[old]; c != nil && old.mate == nil && c.new.mate == nil && c.strength > alikeInPlace && old.marked() == c.new.marked() {
			m.likely = append(m.likely, c.candidate)
		}
	}
}

// afresh matches all but the firm pairs anew.
func (m *matcher) afresh() {
	m.topDown()
	m.findMovedTwins()
}

// matchAgain matches anew after doubts. A free element does not win a tie just because its rival is doubted.
func (m *matcher) matchAgain(free []*item, contests map[*item]*contest) {
	m.afresh()
	tied := false
	for _, n := range free {
		if n.mate == nil || !m.loose(n) || contests[n] == nil || contests[n.mate] == nil {
			continue
		}
		rank, _ := standing(n.mate, n)
		if max(contests[n].second, contests[n.mate].second) >= rank {
			n.doubted, n.mate.doubted, tied = true, true, true
		}
	}
	if tied {
		m.afresh()
	}
}

// hasStandIn reports whether a container is left unmatched, and so is an empty one that it may have become.
func hasStandIn(loose [2][]*item) bool {
	type spot struct {
		parent *item
		name   string
	}
	empty := map[spot]bool{}
	for _, n := range loose[1] {
		if n.mate == nil && n.isEmpty() && n.parent.mate != nil {
			empty[spot{n.parent.mate, n.node.Name}] = true
		}
	}
	return slices.ContainsFunc(loose[0], func(old *item) bool {
		return old.mate == nil && old.branch && empty[spot{old.parent, old.node.Name}]
	})
}

// renamedAmong returns a test of whether an unmatched element is an old one under another tag.
func (m *matcher) renamedAmong(loose []*item) func(old *item) bool {
	free := unmatched(loose)
	if len(free) == 0 {
		return func(*item) bool { return false }
	}
	gists := sync.OnceValue(func() *tally[*item] {
		return tallyItems(free, nil, func(it *item) uint64 { return m.schema.Gist(it.node) })
	})
	return func(old *item) bool {
		found := gists().find(m.schema.Gist(old.node))
		return found != nil && found.old.node.Name != old.node.Name
	}
}

// doubtTraders doubts the pairs that have [matcher.traded], and reports whether there are any.
func (m *matcher) doubtTraders(loose []*item) bool {
	traders := map[*item]bool{}
	for _, n := range loose {
		if n.mate != nil && m.traded(n) {
			n.doubted, n.mate.doubted, traders[n] = true, true, true
		}
	}
	m.firm = slices.DeleteFunc(m.firm, func(p [2]*item) bool { return traders[p[1]] })
	return len(traders) > 0
}

// standing is [resemblance], with a handicap for a shape that seems drawn anew, and a start for a heading that stayed.
func standing(old, n *item) (rank, strength int32) {
	rank, strength = resemblance(old, n)
	if redrawn(old, n) {
		return rank - 2*clearLead, min(strength, alikeInPlace)
	}
	if sameHeading(old, n) {
		rank += 3 * clearLead
	}
	return rank, strength
}

// traded reports whether a container and its mate have different positions among
// their siblings, and children have passed between those, or it has none left, or a heading or
// attributes have stayed behind. Then the pair may only show where most of the children went.
func (m *matcher) traded(n *item) bool {
	withSibling := func(it *item) bool {
		return slices.ContainsFunc(it.kids, func(kid *item) bool {
			if kid.mate == nil {
				return false
			}
			there := kid.mate.parent
			return there != it.mate && there.parent == it.mate.parent && there.node.Name == it.node.Name
		})
	}
	there := n.mate.parent.kids
	keptHeading := n.index < len(there) && sameHeading(there[n.index], n) &&
		(!sameHeading(n.mate, n) || len(there) == len(n.parent.kids) && m.loose(there[n.index]))
	emptied := len(n.kids) == 0 && n.mate.branch && n.id == ""
	if n.id == "" && n.mate.branch && hasHeir(n) || emptied && hasLostTwin(n.mate) {
		return true
	}
	return (keptHeading || m.keptAttributes(n) || emptied || withSibling(n) || withSibling(n.mate)) &&
		(m.positions.Of(n.node).OfName != m.positions.Of(n.mate.node).OfName || passedNeighbour(n) || passedNeighbour(n.mate))
}

// hasHeir reports whether a new sibling may as well be a container's mate. It has taken
// children, and either the container has none left, or it has the old attributes and as many of them.
func hasHeir(n *item) bool {
	stayed, left := 0, 0
	for _, kid := range n.mate.kids {
		if kid.mate == nil {
			continue
		}
		switch there := kid.mate.parent; {
		case there == n:
			stayed++
		case there.mate != nil || there.parent != n.parent || there.node.Name != n.node.Name:
		case len(n.kids) == 0 || slices.Equal(there.attrs, n.mate.attrs):
			left++
		}
	}
	return left > 0 && left >= stayed
}

// keptAttributes reports whether a container lacks its mate's attributes, and has those of a like one nearby that has changed too.
func (m *matcher) keptAttributes(n *item) bool {
	if !n.branch || slices.Equal(n.attrs, n.mate.attrs) {
		return false
	}
	return slices.ContainsFunc(n.mate.nearby(), func(old *item) bool {
		return old.node.Name == n.node.Name && slices.Equal(old.attrs, n.attrs) && m.loose(old)
	})
}

// hasLostTwin reports whether a container nearby has the same attributes, and no mate.
func hasLostTwin(old *item) bool {
	return slices.ContainsFunc(old.nearby(), func(it *item) bool {
		return it.mate == nil && it.branch && it.node.Name == old.node.Name && slices.Equal(it.attrs, old.attrs)
	})
}

// nearby returns the item and a few of its siblings on each side.
func (it *item) nearby() []*item {
	const near = 8
	all := it.parent.kids
	return all[max(it.index-near, 0):min(it.index+near, len(all))]
}

// passedNeighbour reports whether the sibling before it comes after its mate in the other tree.
func passedNeighbour(it *item) bool {
	if it.index == 0 {
		return false
	}
	other := it.parent.kids[it.index-1].mate
	return other != nil && other.parent == it.mate.parent && other.index > it.mate.index
}

// doubtEmptied doubts the containers beside one that seems new and is empty.
// More likely it is an old one, and its content has moved into another.
func (m *matcher) doubtEmptied(loose []*item) (found bool) {
	done := map[*item]bool{}
	for _, n := range loose {
		hasContent := slices.ContainsFunc(n.kids, func(kid *item) bool { return !m.schema.IsField(kid.node) || isLong(kid.node) })
		if n.mate != nil || hasContent || isShape(n.node) || n.key != 0 || n.id != "" || n.parent.mate == nil || done[n.parent] {
			continue
		}
		alike := func(old *item) bool { return old.branch && old.node.Name == n.node.Name && old.mate == nil }
		done[n.parent] = len(n.parent.mate.kids) > 64 // which bounds the time
		lost := slices.ContainsFunc(n.parent.mate.kids, alike)
		for _, old := range n.parent.mate.kids {
			if !old.branch || old.mate == nil || old.node.Name != n.node.Name || !slices.Equal(old.attrs, n.attrs) || old.content == n.content {
				continue
			}
			inItsPlace := m.positions.Of(n.node).OfName == m.positions.Of(old.node).OfName && old.mate.content != old.content
			if lost || inItsPlace || !slices.Equal(old.attrs, old.mate.attrs) || old.mate.parent != n.parent || passedNeighbour(old) || passedNeighbour(old.mate) {
				old.doubted, old.mate.doubted, found = true, true, true
			}
		}
	}
	m.firm = slices.DeleteFunc(m.firm, func(p [2]*item) bool { return p[1].doubted && p[1].id == "" && p[1].key == 0 })
	return found
}

// hasRival reports whether another reading is about as good as that n is its
// mate: either is more like something else, or both could pair with what is left over.
func (m *matcher) hasRival(ofOld, ofNew *contest, n *item) bool {
	if ofOld == nil && ofNew == nil {
		return false
	}
	ofOld, ofNew = cmp.Or(ofOld, &contest{}), cmp.Or(ofNew, &contest{})
	rank, _ := standing(n.mate, n)
	return max(ofOld.rank, ofNew.rank) > rank || ofOld.free+ofNew.free > rank-clearLead/2
}

// findKeyedMoves makes firm each element that left one list and entered
// another under its key. One that passed between two named parents is another's.
func (m *matcher) findKeyedMoves(loose [2][]*item) {
	keys := tallyItems(loose[0], loose[1], func(it *item) uint64 {
		name := m.schema.Name(it.node)
		if name == 0 || m.schema.Label(it.node) != 0 {
			return 0
		}
		it.key = name
		return mix(name, nameHash(it))
	})
	named := func(it *item) bool { return it.id != "" || m.schema.Name(it.node) != 0 }
	for _, n := range loose[1] {
		old, ok := keys.unique(mix(n.key, nameHash(n)))
		if ok && compatible(old, n) && !m.isSetting(old, n) && (!named(old.parent) || !named(n.parent)) {
			m.firm = append(m.firm, [2]*item{old, n})
		}
	}
}

// contests compares every two elements if they are few, and else those that share something rare.
func (m *matcher) contests(loose [2][]*item) map[*item]*contest {
	const few, rare = 48 * 48, 2
	contests := map[*item]*contest{}
	enter := func(old, n *item) {
		if !compatible(old, n) || old.mate != n && (!m.movable(old, n) || mistrusted(old, n)) {
			return
		}
		c := candidate{old: old, new: n}
		c.rank, c.strength = standing(old, n)
		for _, it := range [...]*item{old, n} {
			switch best := contests[it]; {
			case best == nil:
				contests[it] = &contest{candidate: c}
			case c.rank > best.rank:
				best.candidate, best.second = c, best.rank
			default:
				best.second = max(best.second, c.rank)
			}
			if it.mate != nil && (old.mate == nil || n.mate == nil) {
				contests[it].free = max(contests[it].free, c.rank)
			}
		}
	}
	if len(loose[0])*len(loose[1]) <= few {
		for _, old := range loose[0] {
			for _, n := range loose[1] {
				enter(old, n)
			}
		}
		return contests
	}
	type holders struct {
		count int
		items [rare]*item
	}
	byFeature := map[uint32]holders{}
	for _, old := range loose[0] {
		for _, f := range old.sketched().deep {
			if h := byFeature[f]; h.count <= rare {
				h.items[h.count%rare] = old
				h.count++
				byFeature[f] = h
			}
		}
	}
	var rivals []*item
	for _, n := range loose[1] {
		rivals = rivals[:0]
		for _, f := range n.sketched().deep {
			h := byFeature[f]
			for i := 0; i < h.count && h.count <= rare && len(rivals) < 8; i++ {
				if old := h.items[i]; old != n.mate && !slices.Contains(rivals, old) {
					rivals = append(rivals, old)
				}
			}
		}
		if len(rivals) > 0 && n.mate != nil {
			rivals = append(rivals, n.mate)
		}
		for _, old := range rivals {
			enter(old, n)
		}
	}
	return contests
}
