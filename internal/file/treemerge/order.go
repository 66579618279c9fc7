package treemerge

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// children yields a parent's children in order, among others that have gone.
// The unmoved ones keep the base's order. What a side put there follows the
// node that it follows on that side, the first side's nodes first.
func (m *merger) children(parent *entity, yield func(*entity)) {
	var runs [2]map[*entity][]*entity // by the unmoved node before them
	for s, n := range parent.side {
		if n == nil {
			continue
		}
		var after *entity
		for c := range n.Children() {
			e := m.entities.Get(c)
			if !e.placed(s) {
				after = e
				continue
			}
			if runs[s] == nil {
				runs[s] = map[*entity][]*entity{}
			}
			runs[s][after] = append(runs[s][after], e)
		}
	}
	var instead map[*entity][]*entity
	if m.schema != nil && parent.base != nil && runs[0] != nil && runs[1] != nil {
		instead = m.replacements(parent, runs)
		defer m.findDisorder(parent)
	}
	flush := func(after *entity) { interleave(runs[0][after], runs[1][after], yield) }
	flush(nil)
	if parent.base == nil {
		return
	}
	for c := range parent.base.Children() {
		e := m.entities.Get(c)
		for _, heir := range instead[e] {
			yield(heir)
		}
		if e.placedBy == unmoved {
			yield(e)
		}
		flush(e)
	}
}

// replacements takes out of the runs what a side added in place of nodes that it
// removed, and returns it by those nodes. So a rewritten node keeps its place
// among the other side's additions.
func (m *merger) replacements(parent *entity, runs [2]map[*entity][]*entity) map[*entity][]*entity {
	instead := map[*entity][]*entity{}
	for s := range runs {
		for after, g := range m.gaps(parent, s) {
			run := runs[s][after]
			likely := map[*entity]int{}
			for i, e := range g.removed {
				if heir := m.successorOf(e, s); heir.renamed || heir.likely {
					likely[heir.entity] = i
				}
			}
			for _, e := range g.added {
				if i, known := likely[e]; known {
					m.rewrote[e] = g.removed[i]
				}
			}
			if slices.ContainsFunc(run, func(e *entity) bool { return e.placed(1 - s) }) {
				alignShared(g, after, runs[s], runs[1-s])
				continue
			}
			m.checkOrder(g, s, runs[1-s])
			limits, limit := make([]int, len(run)), len(g.removed)-1 // nothing passes a later node whose place is known
			for i, e := range slices.Backward(run) {
				if place, known := likely[e]; known {
					limit = min(limit, place)
				}
				limits[i] = limit
			}
			at := 0
			for i, e := range run {
				at = max(at, likely[e])
				old := g.removed[min(at, limits[i])]
				if e.base == nil && (len(g.added) <= len(g.removed) || m.related(old.base, e.side[s])) {
					at++
				}
				instead[old] = append(instead[old], e)
			}
			delete(runs[s], after)
		}
	}
	return instead
}

// findDisorder reports a child of the result that is out of a side's order, though
// the other side has not put it there alone. A successor stands for the node that it replaced.
func (m *merger) findDisorder(parent *entity) {
	for s, version := range parent.side {
		var last *entity // as the side has it
		var lastShown *entity
		for c := range parent.out.Children() {
			shown := m.entities.Get(c)
			e := shown
			if old := m.rewrote[e]; old != nil && e.side[s] == nil && old.out == nil {
				e = old
			}
			n := e.side[s]
			if !n.Is(tree.KindElement) || n.Parent != version || e.placed(1-s) && (!e.placed(s) || m.isThing(n)) {
				continue
			}
			if last != nil && m.positions.Of(n).OfKind < m.positions.Of(last.side[s]).OfKind && m.found[shown] == nil && m.found[lastShown] == nil {
				c := Conflict{Kind: Move}
				c.Values[s] = "before " + m.positions.Describe(last.side[s])
				c.Values[1-s] = "where it follows that"
				m.conflict(shown, c)
			}
			last, lastShown = e, shown
		}
	}
}

// alignShared cuts a run before each node that the other side has too, and
// lets the rest follow the removed node that it follows there.
func alignShared(g gap, after *entity, runs, others map[*entity][]*entity) {
	place := map[*entity]int{}
	for i, old := range g.removed {
		for _, e := range others[old] {
			place[e] = i + 1
		}
	}
	run, at := runs[after], 0
	delete(runs, after)
	for _, e := range run {
		if place[e] > at {
			at = place[e]
			after = g.removed[at-1]
		}
		runs[after] = append(runs[after], e)
	}
}

// checkOrder reports what the other side put among the nodes of a gap, if nothing tells
// which of them side s rewrote: their number has changed, their content was dealt anew, or
// likeness and position disagree.
func (m *merger) checkOrder(g gap, s int, others map[*entity][]*entity) {
	unnamed := map[string]bool{}
	for _, e := range g.removed {
		unnamed[e.base.Name] = unnamed[e.base.Name] || m.nameOf(e.base) == 0
	}
	unsure := false
	for i, e := range g.added {
		inStep := len(g.removed) == len(g.added) && (m.rewrote[e] == nil || m.rewrote[e] == g.removed[i])
		unsure = unsure || unnamed[e.side[s].Name] && (!inStep || m.holdsOld(e.side[s]))
	}
	if !unsure {
		return
	}
	for n := g.removed[0].base; n != g.removed[len(g.removed)-1].base; n = n.Next {
		e := m.entities.Get(n)
		if run := others[e]; run != nil {
			c := Conflict{Kind: Move}
			c.nodes[1-s], c.Values[1-s] = run[0].side[1-s], "after "+m.positions.Describe(e.side[1-s])
			c.nodes[s], c.Values[s] = g.added[0].side[s], "among nodes that it rewrote"
			m.conflict(run[0], c)
		}
	}
}

// holdsOld reports whether a side's node has a child that the base has.
func (m *merger) holdsOld(n *xmlfile.Node) bool {
	for c := range n.Children() {
		if e := m.entities.Get(c); e != nil && e.base != nil {
			return true
		}
	}
	return false
}

// interleave yields two runs, in order, keeping together what both have.
func interleave(first, second []*entity, yield func(*entity)) {
	// A comment that ends a run is about the node after it, and stays next to that.
	if len(second) > 0 && endsInComment(first) && !endsInComment(second) && !slices.ContainsFunc(second, func(e *entity) bool { return e.placedBy != 1 }) {
		interleave(nil, second, yield)
		second = nil
	}
	var index map[*entity]int
	if len(first) > 0 && len(second) > 0 {
		index = make(map[*entity]int, len(second))
		for i, e := range second {
			index[e] = i
		}
	}
	done := 0
	upTo := func(end int) {
		for ; done < end; done++ {
			if second[done].placedBy == 1 {
				yield(second[done])
			}
		}
	}
	for _, e := range first {
		upTo(index[e])
		if e.placedBy == 0 {
			yield(e)
		}
	}
	upTo(len(second))
}

func endsInComment(run []*entity) bool {
	return len(run) > 0 && run[len(run)-1].isNewComment()
}

func (e *entity) isNewComment() bool {
	s, _ := e.present()
	return e.base == nil && e.side[1-s] == nil && e.side[s].Is(tree.KindComment) && !holdsMarkup(e.side[s]) && neighbour(e.side[s], true).Is(tree.KindElement)
}
