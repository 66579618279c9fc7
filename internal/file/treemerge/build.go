package treemerge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// build makes the result's nodes.
func (m *merger) build() {
	top := m.all[0]
	top.out = m.content(top)
	m.Tree = top.out
	m.entities.Set(top.out, top)
	m.splicer = xmlfile.NewSplicer(m.Tree)
	for stack := []*entity{top}; len(stack) > 0; {
		parent := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		m.built = append(m.built, parent)
		m.children(parent, func(e *entity) {
			if e.alive && e.parent == parent {
				e.out = m.content(e)
				m.entities.Set(e.out, e)
				parent.out.Append(e.out)
				if e.out.Kind == tree.KindElement {
					stack = append(stack, e)
				}
			}
		})
	}
}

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
	instead := m.replacements(parent, runs)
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
	if m.schema == nil || parent.base == nil || runs[0] == nil || runs[1] == nil {
		return nil
	}
	instead := map[*entity][]*entity{}
	for s := range runs {
		for after, g := range m.gaps(parent, s) {
			run := runs[s][after]
			if slices.ContainsFunc(run, func(e *entity) bool { return e.placed(1 - s) }) {
				alignShared(g, after, runs[s], runs[1-s])
				continue
			}
			m.checkOrder(g, s, runs[1-s])
			likely := map[*entity]int{}
			for i, e := range g.removed {
				if heir := m.successorOf(e, s); heir.renamed || heir.likely {
					likely[heir.entity] = i
				}
			}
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

// checkOrder reports what the other side put among the nodes of a gap, if
// nothing tells which of them side s rewrote.
func (m *merger) checkOrder(g gap, s int, others map[*entity][]*entity) {
	unnamed := map[string]bool{}
	for _, e := range g.removed {
		unnamed[e.base.Name] = unnamed[e.base.Name] || m.nameOf(e.base) == 0
	}
	if len(g.removed) == len(g.added) || !slices.ContainsFunc(g.added, func(e *entity) bool { return unnamed[e.side[s].Name] }) {
		return
	}
	for _, e := range g.removed[:len(g.removed)-1] {
		if run := others[e]; run != nil {
			c := Conflict{Kind: Move}
			c.nodes[1-s], c.Values[1-s] = run[0].side[1-s], "after "+m.positions.Describe(e.side[1-s])
			c.nodes[s], c.Values[s] = g.added[0].side[s], "among nodes that it rewrote"
			m.conflict(run[0], c)
		}
	}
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
	return e.base == nil && e.side[1-s] == nil && e.side[s].Is(tree.KindComment) && neighbour(e.side[s], true).Is(tree.KindElement)
}

// content merges all of an entity but its children.
func (m *merger) content(e *entity) *xmlfile.Node {
	s, _ := e.present()
	if e.side[1-s] == nil {
		out := m.slab.SharingShell(e.side[s])
		out.HasID = out.HasID && s == 0
		return out
	}
	// The layout is the first side's, unless only the second touched the node.
	if e.base != nil && xmlfile.SameSource(e.base, e.side[0]) {
		s = 1
	}
	out := m.slab.SharingShell(e.side[s])
	out.ID, out.HasID = e.side[0].ID, e.side[0].HasID
	if e.base != nil && xmlfile.SameSource(e.base, e.side[1-s]) && !dropsPrefix(e.base, e.side[s]) {
		return out
	}
	base := cmp.Or(e.base, &xmlfile.Node{})
	first, second := e.side[0], e.side[1]
	if name, ok := pick(base.Name, first.Name, second.Name); !ok {
		m.conflict(e, Conflict{Kind: Name, Values: [2]string{first.Name, second.Name}, firm: true})
	} else if name != first.Name {
		out.Name, out.Prefix = name, second.Prefix
	}
	if out.Kind == tree.KindElement && e.base != nil {
		out.Source = xmlfile.MergeSources(base.Source, first.Source, second.Source)
	}
	m.text(e, base, out)
	out.Attrs = m.attributes(e)
	return out
}

// text merges the text of a node that is not an element.
func (m *merger) text(e *entity, base, out *xmlfile.Node) {
	first, second := e.side[0], e.side[1]
	from, firm := first, e.base == nil
	text, ok := pick(base.Text, first.Text, second.Text)
	switch {
	case ok && text == out.Text:
		return
	case ok && text == second.Text:
		from = second
	case out.Kind == tree.KindPI && out.Name == VersionMarker:
		ok = true
	case ok, e.base == nil, e.blank(), out.Kind == tree.KindDoctype, out.Kind == tree.KindDecl:
	case m.schema == nil:
		from = &xmlfile.Node{}
		from.Text, ok = mergeWords(base.Text, first.Text, second.Text)
	default:
		excerpts, outcome := mergeSentences(base.Text, [2]string{first.Text, second.Text})
		var parts []xmlfile.Excerpt
		for _, x := range excerpts {
			parts = append(parts, xmlfile.Excerpt{Node: e.side[x.side], From: x.from, To: x.to})
		}
		from, ok, firm = m.splicer.Splice(out.Kind, parts), outcome == merged, outcome == rewritten && out.Kind != tree.KindComment
	}
	if !ok || !canHold(out.Kind, from.Text) {
		from = first
		if !e.blank() {
			m.conflict(e, Conflict{Kind: Text, Values: [2]string{first.Text, second.Text}, firm: firm})
		}
	}
	out.Text, out.Source = from.Text, from.Source
}

// canHold reports whether a text would not end the node that it is in.
func canHold(kind tree.Kind, text string) bool {
	switch kind {
	case tree.KindComment:
		return !strings.Contains(text+"-", "--")
	case tree.KindPI:
		return !strings.Contains(text, "?>")
	case tree.KindCDATA:
		return !strings.Contains(text, "]]>")
	}
	return true
}

// pick merges one value. In a conflict it returns first and false.
func pick[T comparable](base, first, second T) (T, bool) {
	if first == base {
		return second, true
	}
	return first, second == base || second == first
}
