package treemerge

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Firm reports whether a conflict stands however else the files are read.
func (r *FileResult) Firm() bool {
	return slices.ContainsFunc(r.Conflicts, func(c Conflict) bool { return c.firm })
}

// Accepts reports whether another merge of the same files is sound. It is if r
// is clean and has the same content. Otherwise no conflict may be firm, and the
// other must agree with r wherever r is sure, and hold each side's changes under
// the names that they were made for.
func (r *FileResult) Accepts(other *xmlfile.Node) bool {
	if r.Conflicts == nil && r.m.sameContent(other) {
		return true
	}
	open := r.open()
	return len(open) > 0 && !r.Firm() && r.m.agreesElsewhere(other, open) && r.m.holdsChanges(other)
}

// open returns the result's nodes about which another merge may know better:
// those around a conflict, and a new wrapper that an addition could be meant for.
func (r *FileResult) open() map[*xmlfile.Node]bool {
	m, open := r.m, map[*xmlfile.Node]bool{}
	for _, c := range r.Conflicts {
		open[c.Node], open[c.Node.Parent] = true, true
		if c.Node.Textual() {
			open[c.Node.Parent.Parent] = true
		}
	}
	for _, e := range m.all[1:] {
		s := e.placedBy
		if e.base != nil || e.out == nil || e.side[1-s] != nil {
			continue
		}
		for _, forward := range [...]bool{true, false} {
			next := m.entities.Get(neighbour(e.side[s], forward))
			if next != nil && next.out != nil && next.placedBy == 1-s && next.parent.base == nil && next.parent.parent == e.parent {
				open[e.parent.out], open[next.parent.out] = true, true
			}
		}
	}
	return open
}

// sameContent reports whether other is the result but for its layout, and for
// the order between what one side placed and what the other did.
func (m *merger) sameContent(other *xmlfile.Node) bool {
	var hashes xmlfile.Table[uint64]
	m.hashContent(m.Tree, &hashes)
	m.hashContent(other, &hashes)
	if hashes.Get(m.Tree) != hashes.Get(other) {
		return false
	}
	for pairs := [][2]*xmlfile.Node{{m.Tree, other}}; len(pairs) > 0; {
		ours, its := pairs[len(pairs)-1][0], pairs[len(pairs)-1][1]
		pairs = pairs[:len(pairs)-1]
		for s := range m.sides {
			next := its.First
			for c := range ours.Children() {
				e := m.entities.Get(c)
				if e == nil || c.Kind == tree.KindText || m.placed(e, 1-s) {
					continue
				}
				for next != nil && hashes.Get(next) != hashes.Get(c) {
					next = next.Next
				}
				if next == nil {
					return false
				}
				if c.First != nil && (s == 0 || e.placedBy == 1) {
					pairs = append(pairs, [2]*xmlfile.Node{c, next})
				}
				next = next.Next
			}
		}
	}
	return true
}

// hashContent hashes each subtree apart from its layout, and from the order of siblings that are not among text.
func (m *merger) hashContent(top *xmlfile.Node, hashes *xmlfile.Table[uint64]) {
	for _, n := range slices.Backward(slices.Collect(top.All())) {
		if n.Blank() || n.Kind == tree.KindText {
			continue
		}
		var ordered, unordered uint64
		mixed := false
		for c := range n.Children() {
			switch {
			case c.Blank():
			case c.Kind == tree.KindText:
				ordered, mixed = hashStrings(ordered, c.Text), true
			default:
				ordered = join(ordered, hashes.Get(c))
				unordered += hashes.Get(c)
			}
		}
		if mixed {
			unordered = ordered
		}
		own := shellHash(n) + m.schema.Label(n)
		for i := range n.Attrs {
			if a := &n.Attrs[i]; a.IsDeclaration() {
				own += hashStrings(0, a.Name, a.Value)
			}
		}
		hashes.Set(n, join(own, unordered))
	}
}

// signature hashes an element with the shells of its children.
func signature(n *xmlfile.Node) uint64 {
	var children uint64
	for c := range n.Children() {
		if !c.Blank() {
			children += shellHash(c)
		}
	}
	return join(shellHash(n), children)
}

// agreesElsewhere reports whether other has each element of the result, apart
// from those that are open, and those that a side removed or may have rewritten.
func (m *merger) agreesElsewhere(other *xmlfile.Node, open map[*xmlfile.Node]bool) bool {
	heirs := map[*entity]bool{}
	for _, e := range m.all {
		for s, n := range e.side {
			if n == nil && e.base != nil {
				heirs[m.successorOf(e, s).entity] = true
			}
		}
	}
	has := map[uint64]int{}
	for n := range other.All() {
		if n.Kind == tree.KindElement {
			has[signature(n)]++
		}
	}
	for _, e := range m.built[1:] {
		heirs[e] = heirs[e] || e.base == nil && heirs[e.parent]
		if _, removed := e.removedBy(); removed || heirs[e] || open[e.out] {
			continue
		}
		s := signature(e.out)
		if has[s] == 0 {
			return false
		}
		has[s]--
	}
	return true
}

// holdsChanges reports whether each fact is in other as often as the sides' changes make it.
func (m *merger) holdsChanges(other *xmlfile.Node) bool {
	counts := map[uint64][4]int32{}
	for version, top := range [...]*xmlfile.Node{m.base, m.sides[0].Tree, m.sides[1].Tree, other} {
		m.facts(top, func(fact uint64) {
			c := counts[fact]
			c[version]++
			counts[fact] = c
		})
	}
	for _, c := range counts {
		// Changes in one direction may be the same ones, and then count once.
		first, second := c[1]-c[0], c[2]-c[0]
		sum, once := first+second, first+second
		if first > 0 && second > 0 {
			once = max(first, second)
		} else if first < 0 && second < 0 {
			once = min(first, second)
		}
		if got := c[3] - c[0]; got < min(sum, once) || got > max(sum, once) {
			return false
		}
	}
	return true
}

// facts yields a hash for each word of a document, together with the id, key or else tag of the element that it describes.
func (m *merger) facts(top *xmlfile.Node, yield func(uint64)) {
	words := func(owner uint64, field, value string) {
		for word := range strings.FieldsSeq(value) {
			yield(hashStrings(owner, field, word))
		}
	}
	renamed := map[string]bool{}
	for s, heirs := range m.successors {
		for e, heir := range heirs {
			if heir.renamed && e.base.Name != heir.side[s].Name {
				renamed[e.base.Name], renamed[heir.side[s].Name] = true, true
			}
		}
	}
	for n := range top.All() {
		if n.Kind != tree.KindElement {
			continue
		}
		owner := m.nameOf(n)
		named := owner != 0
		if !named && !renamed[n.Name] {
			owner = hashStrings(0, n.Name)
		}
		yield(hashStrings(m.schema.Label(n), n.Name))
		for _, a := range n.Attrs {
			words(owner, a.Name, a.Value)
		}
		if !named && m.schema.IsField(n) && !strings.Contains(textOf(n.First), " ") {
			owner += m.nameOf(n.Parent)
		}
		for c := range n.Children() {
			words(owner, "", c.Text)
		}
	}
}
