package treemerge

import (
	"iter"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A successor is a node that a side added, and that may be one which it seems
// to have removed: renamed, or rewritten beyond recognition. No edit passes to
// it, but the other side's removal may have been meant for it.
type successor struct {
	*entity
	renamed bool // only its tag or its key is new
	likely  bool // it is the most alike, rather than just in the place
}

// successorOf returns the successor of a node that a side lacks. Its entity is nil if there is none.
func (m *merger) successorOf(e *entity, s int) successor {
	parent := m.entities.Get(e.base.Parent)
	if !parent.searched[s] && parent.side[s] != nil {
		parent.searched[s] = true
		m.findSuccessors(parent, s)
	}
	heir := m.successors[s].Get(e.base)
	if likely := m.entities.Get(m.sides[s].Matching.Likely(e.base)); likely != nil && !heir.renamed && (heir.entity == nil || likely.side[1-s] == nil) {
		return successor{entity: likely, likely: true}
	}
	return heir
}

// A gap is what a side removed and added between two nodes that it left in place.
type gap struct{ removed, added []*entity }

// gaps yields the gaps among a parent's children that have both, each with the node before it.
func (m *merger) gaps(parent *entity, s int) iter.Seq2[*entity, gap] {
	runs := func(version *xmlfile.Node, yield func(after *entity, run []*entity) bool) {
		var after *entity
		var run []*entity
		for c := range version.Children() {
			switch e := m.entities.Get(c); {
			case c.Blank():
			case e.base == nil || e.side[s] == nil:
				run = append(run, e)
			case e.placed(s):
			case len(run) > 0 && !yield(after, slices.Clip(run)):
				return
			default:
				after, run = e, run[len(run):]
			}
		}
		if len(run) > 0 {
			yield(after, run)
		}
	}
	return func(yield func(*entity, gap) bool) {
		added := map[*entity][]*entity{}
		runs(parent.side[s], func(after *entity, run []*entity) bool {
			added[after] = run
			return true
		})
		if len(added) > 0 {
			runs(parent.base, func(after *entity, run []*entity) bool {
				return added[after] == nil || yield(after, gap{run, added[after]})
			})
		}
	}
}

func (m *merger) findSuccessors(parent *entity, s int) {
	const near = 4
	for _, g := range m.gaps(parent, s) {
		// What both sides added is the successor only if there is enough of it.
		heirs := slices.DeleteFunc(slices.Clone(g.added), func(e *entity) bool { return e.side[1-s] != nil })
		shared := slices.DeleteFunc(g.added, func(e *entity) bool { return e.side[1-s] == nil })
		// Where both files lack a node, whatever stands alone in its place has replaced it. A shape has no such slot.
		old, alone := g.removed[0], len(g.removed) == 1 && len(heirs) == 1 && len(shared) == 0
		if alone && m.schema != nil && old.side[1-s] == nil && old.base.Name != heirs[0].side[s].Name && !treediff.IsDrawn(old.base) {
			m.successors[s].Set(old.base, successor{entity: heirs[0]})
		}
		lists := [...][]*entity{heirs, shared}
		if len(shared) >= len(g.removed) {
			slices.Reverse(lists[:])
		}
		for i, e := range g.removed {
			for _, list := range lists {
				middle := i * len(list) / len(g.removed)
				for _, heir := range list[max(middle-near, 0):min(middle+near, len(list))] {
					if m.successors[s].Get(e.base).entity == nil && m.related(e.base, heir.side[s]) {
						m.successors[s].Set(e.base, successor{entity: heir, likely: heir.side[s].Kind != e.base.Kind})
					}
				}
			}
		}
	}
	if m.schema != nil {
		m.findLoneSuccessor(parent, s)
	}
	// A renamed node may stand anywhere among its siblings, as in a sorted list. So may one that has lost its content.
	heirs, inBase := map[uint64]*entity{}, map[uint64]int{}
	for c := range parent.side[s].Children() {
		if e := m.entities.Get(c); c.Kind == tree.KindElement && e.base == nil {
			heirs[m.nameOf(c)], heirs[m.schema.Gist(c)] = e, e
			if c.First == nil {
				heirs[shellHash(c)] = e
			}
		}
	}
	delete(heirs, 0)
	if len(heirs) == 0 {
		return
	}
	var removed []*entity
	for c := range parent.base.Children() {
		if c.Kind != tree.KindElement {
			continue
		}
		inBase[m.nameOf(c)]++
		inBase[m.schema.Gist(c)]++
		if e := m.entities.Get(c); e.side[s] == nil {
			removed = append(removed, e)
		}
	}
	for _, e := range removed {
		emptied, known := heirs[shellHash(e.base)], m.successors[s].Get(e.base).entity
		if emptied != nil && e.base.First != nil && (known == nil || known == emptied) {
			m.successors[s].Set(e.base, successor{entity: emptied, likely: known != nil})
		}
		for _, trait := range [...]uint64{m.schema.Gist(e.base), m.nameOf(e.base)} {
			if heirs[trait] != nil && inBase[trait] == 1 {
				m.successors[s].Set(e.base, successor{entity: heirs[trait], renamed: true})
			}
		}
	}
}

// findLoneSuccessor pairs the one element that a side removed from a parent with the one that it added,
// if they are texts that share most words. Where that side has reordered the others, their places say nothing.
func (m *merger) findLoneSuccessor(parent *entity, s int) {
	removed, added := m.loneChild(parent.base, s), m.loneChild(parent.side[s], s)
	if removed == nil || added == nil || m.successors[s].Get(removed.base).entity != nil {
		return
	}
	old, n := removed.base, added.side[s]
	if old.Name != n.Name || m.nameOf(old) != 0 || !old.First.Is(tree.KindText) || old.First.Blank() {
		return
	}
	a, b := values(old), values(n)
	if 3*countShared(a, b) >= len(a)+len(b) {
		m.successors[s].Set(old, successor{entity: added, likely: true})
	}
}

// loneChild returns the child element that only one of the base and a side has, or nil if there is not just one.
func (m *merger) loneChild(parent *xmlfile.Node, s int) (lone *entity) {
	for c := range parent.Children() {
		e := m.entities.Get(c)
		if c.Kind != tree.KindElement || e.base != nil && e.side[s] != nil {
			continue
		}
		if lone != nil {
			return nil
		}
		lone = e
	}
	return lone
}

// nameOf returns a hash of the id or key that names an element whatever its tag, or 0.
func (m *merger) nameOf(n *xmlfile.Node) uint64 {
	if id := n.IDAttr(); id != "" {
		return hashStrings(0, id)
	}
	return m.schema.Name(n)
}

// related reports whether n may be a rewritten old, or old commented out, given that it stands in its place.
func (m *merger) related(old, n *xmlfile.Node) bool {
	if old.Kind == tree.KindElement && holdsMarkup(n) {
		return commentsOut(n, old)
	}
	if old.Kind != n.Kind || old.Name == n.Name && (m.nameOf(old) == 0 || m.nameOf(n) == 0) {
		return old.Kind == n.Kind
	}
	if old.Prev == nil && old.Next == nil && n.Prev == nil && n.Next == nil && old.Name != n.Name { // each is all its parent's value
		return true
	}
	a, b := values(old), values(n)
	return 4*countShared(a, b) >= len(a)+len(b) || len(a) == 1 && len(b) == 1
}

// countShared counts the values of a that the sorted b has.
func countShared(a, b []string) (shared int) {
	for _, v := range a {
		if _, found := slices.BinarySearch(b, v); found {
			shared++
		}
	}
	return shared
}

// values returns in order an element's name, and the first values and words in it.
func values(n *xmlfile.Node) []string {
	const enough = 64
	list := []string{n.Name}
	for c, seen := n, 0; c != nil && seen < enough; c, seen = c.Following(n), seen+1 {
		for _, a := range c.Attrs[:min(len(c.Attrs), enough)] {
			list = append(list, a.Value)
		}
		list = slices.AppendSeq(list, strings.FieldsSeq(c.Text[:min(len(c.Text), 8*enough)]))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// checkShared reports a node that one side removed for what both added. That
// side may have rewritten it, and then the other's addition is a second node.
func (m *merger) checkShared(e *entity) {
	by, removed := e.removedBy()
	if !removed || !m.shares || m.schema == nil || e.out != nil || e.base.Kind != tree.KindElement || m.nameOf(e.base) != 0 {
		return
	}
	if heir := m.successorOf(e, by); heir.entity != nil && heir.side[1-by] != nil && m.found[heir.entity] == nil {
		c := Conflict{Kind: Replacement}
		c.nodes[by], c.nodes[1-by] = heir.side[by], e.side[1-by]
		m.conflict(heir.entity, c)
	}
}

// findReplaced reports each node that both sides lack, if they disagree about
// its successor. In a replica, whose nodes are known, it takes two successors.
func (m *merger) findReplaced() {
	for _, e := range m.all[1:] {
		if _, present := e.present(); present || e.base == nil || e.blank() {
			m.checkShared(e)
			continue
		}
		heirs := [2]successor{m.successorOf(e, 0), m.successorOf(e, 1)}
		var c Conflict
		var at *entity
		for s, heir := range heirs {
			if heir.entity == nil || heir.side[1-s] != nil {
				c.Removed[s] = true
				continue
			}
			c.nodes[s], c.firm = heir.side[s], c.firm || heir.renamed
			if at == nil {
				at = heir.entity
			}
		}
		c.Kind = Replacement
		if c.Removed[0] || c.Removed[1] {
			c.Kind = Removal
		}
		if at != nil && m.found[at] == nil && (c.Kind == Replacement || m.schema != nil) {
			m.conflict(at, c)
		}
	}
}
