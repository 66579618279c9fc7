package treediff

import (
	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A Matching pairs nodes of an old tree with nodes of a new one, one to one.
// Paired nodes are of one kind.
type Matching struct {
	Old map[*xmlfile.Node]*xmlfile.Node // by new node
	New map[*xmlfile.Node]*xmlfile.Node // by old node

	// Mingled says that [Schema.Match] left like containers unmatched because
	// they have rivals, or have traded children. No other reading of them is sure either.
	Mingled bool

	ids    *tally[int32]
	likely xmlfile.Table[*xmlfile.Node]
}

// NewMatching returns a matching with no pairs, and room for size.
func NewMatching(size int) *Matching {
	return &Matching{Old: make(map[*xmlfile.Node]*xmlfile.Node, size), New: make(map[*xmlfile.Node]*xmlfile.Node, size)}
}

// CountID returns how many elements of the old tree and of the new one have an
// [xmlfile.Node.IDAttr]. The matching must come from [Match].
func (m *Matching) CountID(id string) (old, updated int) {
	if o := m.ids.find(xxhash.Sum64String(id)); o != nil {
		return int(o.count[0]), int(o.count[1])
	}
	return 0, 0
}

// Likely returns the new node that an unmatched old one may well have become,
// or nil. Only [Schema.Match] looks for one.
func (m *Matching) Likely(old *xmlfile.Node) *xmlfile.Node { return m.likely.Get(old) }

// Add pairs two nodes.
func (m *Matching) Add(old, n *xmlfile.Node) { m.Old[n], m.New[old] = old, n }

// Unpair makes a new node, and the old one that it was, unmatched.
func (m *Matching) Unpair(n *xmlfile.Node) {
	delete(m.New, m.Old[n])
	delete(m.Old, n)
}

// MatchIDs matches two versions of a replica's tree by their nodes' IDs.
func MatchIDs(old, updated *xmlfile.Node) *Matching {
	byID := old.ByID()
	m := NewMatching(len(byID))
	m.Add(old, updated)
	for n := range updated.All() {
		if o := byID[n.ID]; n.HasID && o.Is(n.Kind) && m.New[o] == nil {
			m.Add(o, n)
		}
	}
	if a, b := old.Child(tree.KindElement), updated.Child(tree.KindElement); a.IsOnly() && b.IsOnly() && m.New[a] == nil && m.Old[b] == nil {
		m.Add(a, b)
	}
	return m
}

// MatchCopies is [MatchIDs] for the plain profile, where a move gives nodes
// new IDs: what IDs leave unmatched is matched by id attribute or equal content.
func MatchCopies(old, updated *xmlfile.Node) *Matching {
	out := MatchIDs(old, updated)
	var m matcher
	m.old, _ = items(old, false)
	m.new, _ = items(updated, false)
	byNode := make(map[*xmlfile.Node]*item, len(m.old))
	for _, it := range m.old {
		byNode[it.node] = it
	}
	for _, it := range m.new {
		if o := byNode[out.Old[it.node]]; o != nil {
			m.firm = append(m.firm, [2]*item{o, it})
		}
	}
	m.run()
	add := func(old, n *xmlfile.Node) {
		if out.New[old] == nil && out.Old[n] == nil {
			out.Add(old, n)
		}
	}
	for _, it := range m.new {
		if it.mate == nil || it.hash != it.mate.hash && (it.id == "" || it.id != it.mate.id) {
			continue
		}
		add(it.mate.node, it.node)
		for i, space := range it.spaces() {
			if was := it.mate.spaces()[i]; was.Blank() && space.Blank() {
				add(was, space)
			}
		}
	}
	return out
}

// Reordered returns the children of a new node that kept their parent but not
// their place: as few as explain the new order. Other things being equal, it
// spares those for whose old node favour is true, and then large ones.
func (m *Matching) Reordered(parent *xmlfile.Node, favour func(old *xmlfile.Node) bool) map[*xmlfile.Node]bool {
	if parent.First == parent.Last {
		return nil
	}
	oldParent := m.Old[parent]
	if oldParent == nil {
		return nil
	}
	cursor := oldParent.First
	for c := parent.First; c != nil && cursor != nil; c = c.Next {
		if o := m.Old[c]; o != nil && o.Parent == oldParent {
			for cursor != nil && cursor != o {
				cursor = cursor.Next
			}
		}
	}
	if cursor != nil || oldParent.First == nil {
		return nil
	}
	var index xmlfile.Table[int32]
	count := 0
	for o := range oldParent.Children() {
		index.Set(o, int32(count))
		count++
	}
	kept, positions := make([]*xmlfile.Node, 0, count), make([]int, 0, count)
	for c := range parent.Children() {
		if o := m.Old[c]; o != nil && o.Parent == oldParent {
			kept, positions = append(kept, c), append(positions, int(index.Get(o)))
		}
	}
	moved := map[*xmlfile.Node]bool{}
	cost := func(i int) int64 {
		w := weight(kept[i])
		if favour != nil && !kept[i].Blank() && favour(m.Old[kept[i]]) {
			w += 1 << 10
		}
		return w
	}
	for i, stays := range increasing(positions, count, cost) {
		if !stays {
			moved[kept[i]] = true
		}
	}
	return moved
}

// weight is the cost of moving a node.
func weight(n *xmlfile.Node) int64 {
	switch {
	case n.Blank():
		return 1
	case n.Parent.Kind == tree.KindTop && n.Kind != tree.KindComment && n.Kind != tree.KindPI && n.IsOnly():
		return 1 << 50
	}
	w := int64(1 << 20)
	for c := n.First; c != nil && w < 1<<20+1<<9; c = c.Next {
		w += 2
	}
	return w
}

// Stays reports whether a new node is where its old one was. reordered is
// [Matching.Reordered] of its parent.
func (m *Matching) Stays(n *xmlfile.Node, reordered map[*xmlfile.Node]bool) bool {
	o := m.Old[n]
	return o != nil && o.Parent == m.Old[n.Parent] && !reordered[n]
}
