package treemerge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Firm reports whether a conflict stands however else the files are read.
func (r *FileResult) Firm() bool {
	return slices.ContainsFunc(r.Conflicts, func(c Conflict) bool { return c.firm })
}

// Accepts reports whether another merge of the same files is sound. No conflict may
// be firm. The other must have r's content and order; or else agree with r wherever
// that is sure, and hold each side's changes under the names that they were made for.
func (r *FileResult) Accepts(other *xmlfile.Node) bool {
	if r.Firm() {
		return false
	}
	// A doubt about identity leaves the result as it would be without it.
	if !slices.ContainsFunc(r.Conflicts, func(c Conflict) bool { return c.Kind != Identity }) {
		var hashes xmlfile.Table[uint64]
		r.m.hashContent(r.Tree, &hashes)
		r.m.hashContent(other, &hashes)
		if hashes.Get(r.Tree) == hashes.Get(other) {
			return r.m.sameOrder(other, &hashes)
		}
	}
	open := r.open()
	mingled := r.m.sides[0].Matching.Mingled || r.m.sides[1].Matching.Mingled
	return len(open) > 0 && !mingled && r.m.agreesElsewhere(other, open) && r.m.holdsChanges(other)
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

// sameOrder reports whether other, which has the result's content, has its order
// too, but for that between what one side placed and what the other did.
func (m *merger) sameOrder(other *xmlfile.Node, hashes *xmlfile.Table[uint64]) bool {
	for pairs := [][2]*xmlfile.Node{{m.Tree, other}}; len(pairs) > 0; {
		ours, its := pairs[len(pairs)-1][0], pairs[len(pairs)-1][1]
		pairs = pairs[:len(pairs)-1]
		if !m.keepsOrder(ours, its, 0, hashes) || !m.keepsOrder(ours, its, 1, hashes) {
			return false
		}
		byHash := map[uint64][]*xmlfile.Node{}
		for c := range its.Children() {
			if c.Child(tree.KindElement) != nil {
				byHash[hashes.Get(c)] = append(byHash[hashes.Get(c)], c)
			}
		}
		for c := range ours.Children() {
			if equal := byHash[hashes.Get(c)]; len(equal) > 0 {
				pairs, byHash[hashes.Get(c)] = append(pairs, [2]*xmlfile.Node{c, equal[0]}), equal[1:]
			}
		}
	}
	return true
}

// keepsOrder reports whether the other merge has a side's children of a parent in the result's
// order. It need not where that rests on which of two nodes moved, or on which of two
// twins is the copy: the other side's, or its own if the other has parted them.
func (m *merger) keepsOrder(ours, its *xmlfile.Node, s int, hashes *xmlfile.Table[uint64]) bool {
	next, kept := its.First, true
	shifted, copied := m.shiftedBy(m.entities.Get(ours), 1-s), map[uint64]bool{}
	for c := range ours.Children() {
		if e := m.entities.Get(c); e != nil && e.base == nil && e.isCopy() && (e.side[s] == nil || !hasEqualNeighbour(c)) {
			copied[hashes.Get(c)] = true
		}
	}
	for c := range ours.Children() {
		e := m.entities.Get(c)
		if e == nil || c.Kind == tree.KindText {
			continue
		}
		inOldPlace := e.base == nil && e.side[s] == nil && (m.rewrote[e] != nil || m.holdsOld(e.side[1-s]) || m.sides[1-s].Matching.Mingled)
		if shifted[e] || copied[hashes.Get(c)] || e.placed(1-s) && !inOldPlace {
			continue
		}
		for next != nil && hashes.Get(next) != hashes.Get(c) {
			next = next.Next
		}
		kept = kept && next != nil
		if next != nil {
			next = next.Next
		}
	}
	return kept
}

// shiftedBy returns the children of a parent that a side has in another order with some sibling.
func (m *merger) shiftedBy(parent *entity, s int) map[*entity]bool {
	if parent == nil || parent.base == nil {
		return nil
	}
	var kept []*entity
	for c := range parent.base.Children() {
		if e := m.entities.Get(c); c.Kind == tree.KindElement && e != nil && e.side[s] != nil && !e.reparented[s] {
			kept = append(kept, e)
		}
	}
	position := func(e *entity) int { return m.positions.Of(e.side[s]).OfKind }
	sorted := slices.SortedFunc(slices.Values(kept), func(a, b *entity) int { return position(a) - position(b) })
	shifted, furthest := map[*entity]bool{}, 0
	for i, e := range kept {
		furthest = max(furthest, position(e))
		if sorted[i] != e || furthest != position(e) {
			shifted[e] = true
		}
	}
	return shifted
}

// isCopy reports whether a side has e next to an equal node.
func (e *entity) isCopy() bool {
	s, _ := e.present()
	return hasEqualNeighbour(e.side[s])
}

func hasEqualNeighbour(n *xmlfile.Node) bool {
	equal := func(other *xmlfile.Node) bool { return other != nil && xmlfile.Equal(n, other, xmlfile.SameContent) }
	return equal(neighbour(n, false)) || equal(neighbour(n, true))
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
	counts, renamings := map[uint64][4]int32{}, m.renamings()
	for version, top := range [...]*xmlfile.Node{m.base, m.sides[0].Tree, m.sides[1].Tree, other} {
		m.facts(top, renamings, func(fact uint64) {
			c := counts[fact]
			c[version]++
			counts[fact] = c
		})
	}
	united := map[uint64]bool{} // by the name of each addition, whether it is always both sides' and one
	for _, e := range m.all {
		if s, ok := e.present(); ok && e.base == nil {
			name := m.nameOf(e.side[s])
			always, seen := united[name]
			united[name] = e.side[1-s] != nil && (always || !seen)
		}
	}
	for fact, c := range counts {
		// Changes in one direction may be the same ones, and then count once.
		first, second := c[1]-c[0], c[2]-c[0]
		sum, once := first+second, first+second
		if first > 0 && second > 0 {
			once = max(first, second)
		} else if first < 0 && second < 0 {
			once = min(first, second)
		}
		// Where both add one name, only the tree merge knows if that is one element.
		if one, named := united[fact]; named && first > 0 && second > 0 && (!one || c[3]-c[0] != once) {
			return false
		}
		if got := c[3] - c[0]; got < min(sum, once) || got > max(sum, once) {
			return false
		}
	}
	return true
}

// renamings are the changes of name that leave no doubt that an element is the same one.
type renamings struct {
	tags  map[string]bool   // that an element has changed from or to
	names map[uint64]uint64 // the old id or key, by the new one
}

// renamings finds the elements that changed only their tag, and those that
// changed their id or key and kept several other attributes.
func (m *merger) renamings() renamings {
	r := renamings{map[string]bool{}, map[uint64]uint64{}}
	for s := range m.successors {
		for old := range m.base.All() {
			heir := m.successors[s].Get(old)
			if heir.entity == nil {
				continue
			}
			n := heir.side[s]
			if heir.renamed && old.Name != n.Name {
				r.tags[old.Name], r.tags[n.Name] = true, true
			}
			if keepsAttributes(old, n) && m.nameOf(n) != 0 {
				r.names[m.nameOf(n)] = m.nameOf(old)
			}
		}
	}
	return r
}

// keepsAttributes reports whether n has several of old's attributes, and at least half of its own are old's.
func keepsAttributes(old, n *xmlfile.Node) bool {
	const several = 3
	changed := 0
	for range xmlfile.ChangedAttrs(old, n) {
		changed++
	}
	return len(n.Attrs)-changed >= max(several, changed)
}

// facts yields each id and key in a document, and a hash for each word together
// with the id, key or else tag of the element that it describes.
func (m *merger) facts(top *xmlfile.Node, r renamings, yield func(uint64)) {
	nameOf := func(n *xmlfile.Node) uint64 { return cmp.Or(r.names[m.nameOf(n)], m.nameOf(n)) }
	words := func(owner uint64, field, value string) {
		for word := range strings.FieldsSeq(value) {
			yield(hashStrings(owner, field, word))
		}
	}
	for n := range top.All() {
		if n.Kind != tree.KindElement {
			continue
		}
		owner := nameOf(n)
		named := owner != 0
		if !named && !r.tags[n.Name] {
			owner = hashStrings(0, n.Name)
		}
		if named {
			yield(owner)
		}
		yield(hashStrings(m.schema.Label(n), n.Name))
		for _, a := range n.Attrs {
			words(owner, a.Name, a.Value)
		}
		if !named && m.schema.IsField(n) && !strings.Contains(textOf(n.First), " ") {
			owner += nameOf(n.Parent)
		}
		for c := range n.Children() {
			if c.Textual() {
				words(owner, "", c.Text)
			} else {
				words(0, "", c.Text)
			}
		}
	}
}
