package treemerge

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// identity returns a hash of what no sibling of n may share with it, or 0, and
// whether the files leave little doubt of that.
func (m *merger) identity(n *xmlfile.Node) (hash uint64, sure bool) {
	if label := m.schema.Label(n); label != 0 {
		return label, true
	}
	switch key := m.schema.Key(n); {
	case key != 0:
		return hashStrings(key, n.Name), true
	case n.IDAttr() != "":
		return 0, false
	}
	if once, sure := m.schema.Once(n); once {
		return hashStrings(0, n.Name), sure
	}
	return 0, false
}

// findDuplicates reports each thing that both sides put into one list, in different forms.
func (m *merger) findDuplicates() {
	type thing struct {
		list     *entity
		identity uint64
	}
	var brought [2][]*entity
	for _, e := range m.all[1:] {
		if s := e.placedBy; e.out != nil && s != unmoved && e.out.Kind == tree.KindElement && (e.side[1-s] == nil || m.parentIn(e, 1-s) != e.parent) {
			brought[s] = append(brought[s], e)
		}
	}
	if brought[0] == nil || brought[1] == nil {
		return
	}
	ours, shortened := map[thing]*entity{}, map[thing]*entity{}
	for s, list := range brought {
		for _, e := range list {
			n, t := e.side[s], thing{list: e.parent}
			if m.schema.SpansGroups(n) {
				t.list = e.parent.parent
			}
			if t.list.side[1-s] == nil {
				continue
			}
			var sure bool
			t.identity, sure = m.identity(n)
			short := thing{t.list, 0}
			if name := m.schema.ShortName(n); name != 0 {
				short.identity = hashStrings(name, n.Name)
			}
			switch first := cmp.Or(ours[t], ours[short], shortened[t]); {
			case t.identity == 0:
			case s == 0:
				ours[t], shortened[short] = e, e
			case first != nil && (m.repeats(first.side[0], n) || m.schema.Qualified(first.side[0], n)):
			case first != nil && !slices.ContainsFunc(m.found[first], func(c Conflict) bool { return c.Kind == Replacement && c.firm }):
				m.found[first] = slices.DeleteFunc(m.found[first], func(c Conflict) bool { return c.Kind == Replacement })
				m.conflict(first, Conflict{Kind: Duplicate, nodes: [2]*xmlfile.Node{first.side[0], n}, firm: sure})
			}
		}
	}
	m.findRivals(brought)
}

// maxScope is how deep an element may be within which ids are unique.
const maxScope = 16

// A carrier is an element with an id, and its ancestors from the top.
type carrier struct {
	node      *xmlfile.Node
	ancestors [maxScope]*xmlfile.Node
}

// eachCarrier yields the elements of a tree that have an id, in order.
func eachCarrier(top *xmlfile.Node, yield func(id string, c *carrier)) {
	var c carrier
	var open []*xmlfile.Node
	for n := range top.All() {
		for len(open) > 0 && open[len(open)-1] != n.Parent {
			open = open[:len(open)-1]
		}
		if id := n.IDAttr(); id != "" {
			c = carrier{node: n}
			copy(c.ancestors[:], open)
			yield(id, &c)
		}
		open = append(open, n)
	}
}

// shared returns how many ancestors two elements share.
func (c *carrier) shared(other *carrier) (depth int) {
	for depth < maxScope && c.ancestors[depth] != nil && c.ancestors[depth] == other.ancestors[depth] {
		depth++
	}
	return depth
}

// findDuplicateIDs reports each id that the merge has multiplied, where the
// inputs keep the ids of such elements unique: in the file, or in each page of it.
func (m *merger) findDuplicateIDs() {
	// Only an id that each side lacks on some element can have multiplied.
	lacked := map[string][2]bool{}
	suspects := false
	for _, e := range m.all {
		if e.out == nil || e.out.IDAttr() == "" {
			continue
		}
		for s, n := range e.side {
			if id := e.out.IDAttr(); n == nil || n.IDAttr() != id {
				by := lacked[id]
				by[s] = true
				lacked[id] = by
				suspects = suspects || by[1-s]
			}
		}
	}
	if !suspects {
		return
	}
	closest := m.closestRepeats()
	inResult := map[string][]carrier{}
	eachCarrier(m.Tree, func(id string, c *carrier) {
		if lacked[id] == [2]bool{true, true} && m.entities.Get(c.node) != nil {
			inResult[id] = append(inResult[id], *c)
		}
	})
	for id, list := range inResult {
		var last [2]*carrier // that only this side has with the id
		for i := range list {
			e := m.entities.Get(list[i].node)
			s := slices.IndexFunc(e.side[:], func(n *xmlfile.Node) bool { return n == nil || n.IDAttr() != id })
			if s < 0 {
				continue
			}
			last[1-s] = &list[i]
			if last[s] == nil {
				continue
			}
			a, b := last[0], last[1]
			if a.node.Name == b.node.Name && m.schema.Qualified(a.node, b.node) {
				continue
			}
			if a.node.Parent == b.node.Parent || a.shared(b) > min(closest[a.node.Name], closest[b.node.Name]) {
				first, second := m.entities.Get(a.node), m.entities.Get(b.node)
				m.conflict(first, Conflict{Kind: DuplicateID, nodes: [2]*xmlfile.Node{first.side[0], second.side[1]}, firm: true})
				break
			}
		}
	}
}

// closestRepeats returns, by name, the most ancestors that two elements with
// one id share in any input. Siblings with one id are a slip, and do not count.
func (m *merger) closestRepeats() map[string]int {
	closest := map[string]int{}
	for _, top := range [...]*xmlfile.Node{m.base, m.sides[0].Tree, m.sides[1].Tree} {
		last := map[string]carrier{}
		eachCarrier(top, func(id string, c *carrier) {
			if before, repeated := last[id]; repeated && before.node.Parent != c.node.Parent {
				for _, name := range [...]string{c.node.Name, before.node.Name} {
					closest[name] = max(closest[name], c.shared(&before))
				}
			}
			last[id] = *c
		})
	}
	return closest
}
