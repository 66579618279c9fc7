package xmltree

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/table"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A placement is a move or a remove that counts. They are numbered from one in the order of arrival.
type placement struct {
	rank, client uint64
	clock        uint32
	item         yrs.Ref
	node         yrs.Branch // zero while it is absent
	parent       yrs.Branch
	// The node's place and parent before the placement was applied.
	oldPlace  uint32
	oldParent yrs.Branch
	deleted   bool
	applied   bool
	// tainted tells that this placement, or an earlier one of its client and rank, was skipped.
	tainted bool
}

// The resolver keeps the placements applied in their order. A placement that sorts last
// is simply applied; for any other, the later ones are rewound and replayed,
// once for all the placements that arrived since the last read.
type resolver struct {
	placements table.Table[placement]
	order      []uint32 // all placements but the newest arrivals, sorted
	// stale is the earliest placement whose outcome may have changed, or zero.
	stale   uint32
	maxRank uint64
	// early holds the placements whose node has not arrived,
	// and awaited the highest such clock of each client.
	early   map[yrs.ID][]uint32
	awaited map[uint64]uint32
	touched []yrs.Branch
}

// NumPlacements returns the number of placements that count.
func (t *Tree) NumPlacements() int { return max(int(t.placements.Len())-1, 0) }

func (t *Tree) comparePlacements(i, j uint32) int {
	a, b := t.placements.At(i), t.placements.At(j)
	switch {
	case a.rank != b.rank:
		return cmp.Compare(a.rank, b.rank)
	case a.client != b.client:
		return cmp.Compare(b.client, a.client)
	}
	return cmp.Compare(a.clock, b.clock)
}

// earlier returns the placement that sorts first; i may be zero for none.
func (t *Tree) earlier(i, j uint32) uint32 {
	if i == 0 || t.comparePlacements(j, i) < 0 {
		return j
	}
	return i
}

func (t *Tree) invalidate(m uint32) { t.stale = t.earlier(t.stale, m) }

func (t *Tree) addPlacement(b yrs.Branch, tag []byte) {
	target, rank, ok := ParsePlacement(tag)
	if !ok {
		return
	}
	if t.placements.Len() == 0 {
		t.placements.Add()
	}
	id := t.store.BranchID(b)
	m, added := t.placements.Add()
	*added = placement{rank: rank, client: id.Client, clock: id.Clock, item: t.store.ItemOf(b), parent: t.nodes[b].parent}
	t.nodes[b].flags, t.nodes[b].placement = flagPlacement|flagHidden, m
	last := rank > t.maxRank
	t.maxRank = max(t.maxRank, rank)
	t.invalidate(m)

	if item := t.store.Find(target); item == 0 {
		if t.early == nil {
			t.early, t.awaited = map[yrs.ID][]uint32{}, map[uint64]uint32{}
		}
		t.early[target] = append(t.early[target], m)
		t.awaited[target.Client] = max(t.awaited[target.Client], target.Clock)
	} else if node := t.store.BranchOf(item); t.nodes[node].flags&flagPlaceable != 0 {
		t.bind(m, node, last)
	}
}

// bind gives a placement its node; last tells that it is known to sort after all others.
func (t *Tree) bind(m uint32, b yrs.Branch, last bool) {
	bound := t.placements.At(m)
	bound.node = b
	t.nodes[t.store.BranchOf(bound.item)].related = uint32(b)
	if n := &t.nodes[b]; n.firstPlacement() == 0 || !last {
		n.related = t.earlier(n.firstPlacement(), m)
	}
}

// claimPlacements gives a new node the placements that arrived before it.
func (t *Tree) claimPlacements(b yrs.Branch) {
	if len(t.early) == 0 {
		return
	}
	id := t.store.BranchID(b)
	for _, m := range t.early[id] {
		t.bind(m, b, false)
		t.invalidate(m)
	}
	delete(t.early, id)
}

// Awaited reports whether something in the document names, or holds, clocks
// that a client has not used yet. Such a client cannot edit here.
func (t *Tree) Awaited(client uint64) bool {
	if len(t.early) > 0 {
		if clock, ok := t.awaited[client]; ok && clock >= t.store.Clock(client) {
			return true
		}
	}
	return t.store.Awaited(client)
}

func (t *Tree) touch(b yrs.Branch) {
	if n := &t.nodes[b]; n.flags&flagTouched == 0 {
		n.flags |= flagTouched
		t.touched = append(t.touched, b)
	}
}

// Resolve brings the visible tree up to date with the store.
func (t *Tree) Resolve() {
	if t.stale != 0 {
		t.replay()
	}
	if len(t.touched) > 0 {
		t.settle()
	}
}

func (t *Tree) replay() {
	from := len(t.order)
	if from > 0 && t.comparePlacements(t.stale, t.order[from-1]) <= 0 {
		from, _ = slices.BinarySearchFunc(t.order, t.stale, t.comparePlacements)
	}
	t.stale = 0
	t.rewind(from)
	t.sortArrivals(from)
	var prev *placement
	if from > 0 {
		prev = t.placements.At(t.order[from-1])
	}
	for _, i := range t.order[from:] {
		m := t.placements.At(i)
		m.tainted = prev != nil && prev.tainted && prev.rank == m.rank && prev.client == m.client
		t.apply(i, m)
		prev = m
	}
}

// sortArrivals enters the new placements into the order; all sort after position from.
func (t *Tree) sortArrivals(from int) {
	old := len(t.order)
	for m := old + 1; m <= t.NumPlacements(); m++ {
		t.order = append(t.order, uint32(m))
	}
	slices.SortFunc(t.order[old:], t.comparePlacements)
	if from == old {
		return
	}
	arrivals := slices.Clone(t.order[old:])
	for i := len(arrivals) - 1; i >= 0; i-- {
		at, _ := slices.BinarySearchFunc(t.order[from:old], arrivals[i], t.comparePlacements)
		at += from
		copy(t.order[at+i+1:], t.order[at:old])
		t.order[at+i], old = arrivals[i], at
	}
}

// rewind takes back the placements from a position of the order on.
func (t *Tree) rewind(from int) {
	for i := len(t.order) - 1; i >= from; i-- {
		if m := t.placements.At(t.order[i]); m.applied {
			m.applied = false
			t.setPlace(m.node, m.oldPlace, m.oldParent)
		}
	}
}

func (t *Tree) apply(i uint32, m *placement) {
	n := &t.nodes[m.node]
	switch {
	case m.deleted || m.node == 0 || n.flags&flagDeleted != 0:
	case m.parent == t.removed && m.tainted:
	case m.parent != t.removed && !t.CanPlace(m.node, m.parent):
		m.tainted = true
	default:
		m.applied, m.oldPlace, m.oldParent = true, n.placement, n.parent
		t.setPlace(m.node, i, m.parent)
	}
}

// CanPlace reports whether a move of b into parent would not be skipped.
func (t *Tree) CanPlace(b, parent yrs.Branch) bool {
	return !t.Inside(parent, b) && (t.rootOf(parent) != t.removed || t.rootOf(b) == t.removed)
}

func (t *Tree) setPlace(b yrs.Branch, place uint32, parent yrs.Branch) {
	t.setParent(b, parent)
	t.nodes[b].placement = place
	t.touch(b)
}

// settle shows each touched node at its place. A node that a replay put back
// where it was costs the store nothing.
func (t *Tree) settle() {
	for _, b := range t.touched {
		n := &t.nodes[b]
		n.flags &^= flagTouched
		var want yrs.Ref
		switch {
		case n.flags&flagDeleted != 0:
		case n.placement != 0:
			want = t.placements.At(n.placement).item
		default:
			want = t.store.ItemOf(b)
		}
		if want != n.shown {
			if t.log != nil {
				t.log.Shifts = append(t.log.Shifts, yrs.Shift{Node: b, From: n.shown, To: want})
			}
			t.store.Show(n.shown, false)
			n.shown = want
		}
		if want != 0 {
			t.store.Show(want, true)
		}
	}
	t.touched = t.touched[:0]
}

// forget drops the placements and branches that a failed transaction added. Its placements sort last.
func (t *Tree) forget(placements, nodes int) {
	t.Resolve()
	t.rewind(placements)
	t.settle()
	for _, m := range t.order[placements:] {
		if n := &t.nodes[t.placements.At(m).node]; n.firstPlacement() == m {
			n.related = 0
		}
	}
	t.order = t.order[:placements]
	t.placements.Truncate(uint32(placements) + 1)
	for b := len(t.forest) - 1; b >= nodes; b-- {
		t.forest.setParent(yrs.Branch(b), 0)
	}
	t.nodes, t.forest = t.nodes[:nodes], t.forest[:min(len(t.forest), nodes)]
}
