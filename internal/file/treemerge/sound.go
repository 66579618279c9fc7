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

// Accepts reports whether another merge of the same files is sound. If r is
// clean, that one must have the same content. If r has
// conflicts, none may be firm; the other must agree about every element outside
// them, and hold each side's changes under the names that they were made for.
func (r *FileResult) Accepts(other *xmlfile.Node) bool {
	if r.Conflicts == nil {
		return r.m.sameContent(other)
	}
	return !r.Firm() && r.agreesElsewhere(other) && r.m.holdsChanges(other)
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

// agreesElsewhere reports whether other has each element that all versions have and no conflict touches.
func (r *FileResult) agreesElsewhere(other *xmlfile.Node) bool {
	disputed := map[*xmlfile.Node]bool{}
	for _, c := range r.Conflicts {
		disputed[c.Node], disputed[c.Node.Parent] = true, true
		if c.Node.Textual() {
			disputed[c.Node.Parent.Parent] = true
		}
	}
	has := map[uint64]int{}
	for n := range other.All() {
		if n.Kind == tree.KindElement {
			has[signature(n)]++
		}
	}
	for _, e := range r.m.built[1:] {
		if e.base == nil || e.side[0] == nil || e.side[1] == nil || disputed[e.out] {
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
