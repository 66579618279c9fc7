package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A History reverts steps. A tombstone cannot come back, so reverting writes
// new items; the history remembers which old ones they stand for, so that
// earlier steps still find what they wrote.
type History struct {
	copies redirects
	// places maps an item that showed a node to the placement that put the node back there.
	places map[yrs.Ref]yrs.Ref
	// withdrawn holds the attribute values that reverting has deleted.
	withdrawn map[yrs.Ref]bool
}

func (h *History) learn(copies []redirect) {
	for _, r := range copies {
		h.copies.add(r)
	}
}

// A reversal takes back one part of a step.
type reversal struct {
	*History
	*part
	t *Tree
	s *yrs.Store
	// written and lost are what the part left alive, and what it found alive and deleted.
	written, lost []yrs.Span
	reviver       copier
}

// Revert takes back what still stands of a step, inside a transaction that is being logged.
func (h *History) Revert(t *Tree, st *Step) error {
	if h.places == nil {
		h.places, h.withdrawn = map[yrs.Ref]yrs.Ref{}, map[yrs.Ref]bool{}
	}
	for i := len(st.parts) - 1; i >= 0; i-- {
		rv := reversal{History: h, part: &st.parts[i], t: t, s: t.store}
		revert := rv.edits
		if rv.node != 0 {
			revert = rv.plainMove
		}
		if err := revert(); err != nil {
			return err
		}
	}
	return t.store.Err()
}

// latest returns the item that now stands for the first clock of r.
func (rv *reversal) latest(r yrs.Ref) yrs.Ref { return rv.s.Find(rv.copies.followID(rv.s.ID(r))) }

// liveBranch returns the branch that now stands for b, or zero if that is deleted.
func (rv *reversal) liveBranch(b yrs.Branch) yrs.Branch {
	if rv.s.ItemOf(b) == 0 {
		return b
	}
	if r := rv.latest(rv.s.ItemOf(b)); !rv.s.Deleted(r) {
		return rv.s.BranchOf(r)
	}
	return 0
}

// inside reports whether the type that holds r is among spans.
func (rv *reversal) inside(r yrs.Ref, spans []yrs.Span) bool {
	holder := rv.s.ItemOf(rv.s.Parent(r))
	return holder != 0 && yrs.Covers(spans, rv.s.ID(holder))
}

// plainMove moves the live copy back, with the edits that others have made to it.
func (rv *reversal) plainMove() error {
	t := rv.t
	b, parent := rv.liveBranch(rv.node), rv.liveBranch(rv.s.Parent(rv.from))
	if b == 0 || parent == 0 || t.Inside(parent, b) {
		return nil
	}
	moved, err := t.Move(b, parent, rv.leftOf(rv.from, parent))
	if moved != b { // if the document has become linked since, nothing was copied
		rv.learn(t.log.parts[len(t.log.parts)-1].moved)
	}
	return err
}

func (rv *reversal) edits() error {
	s := rv.s
	rv.added, rv.deleted = yrs.Normalize(rv.added), yrs.Normalize(rv.deleted)
	rv.written, rv.lost = yrs.Subtract(rv.added, rv.deleted), yrs.Subtract(rv.deleted, rv.added)
	for _, sp := range rv.lost {
		s.Isolate(sp)
	}
	rv.reviver = copier{src: rv.t, dst: rv.t, revive: rv.lost, copied: func(r yrs.Ref, to yrs.ID) {
		rv.copies.add(redirect{s.ID(r), to, s.Len(r)})
	}}
	rv.takeAway()
	rv.attributes()
	rv.bringBack()
	rv.t.Resolve()
	for _, shift := range slices.Backward(rv.shifts) {
		if err := rv.shiftBack(shift); err != nil {
			return err
		}
	}
	return nil
}

// takeAway deletes the text and the plain nodes that the part inserted.
func (rv *reversal) takeAway() {
	t, s := rv.t, rv.s
	for _, written := range rv.written {
		for r, part := range s.Items(written) {
			// What is inside a new node goes with it, and placements are never deleted.
			b := s.BranchOf(r)
			isRoot := t.main && t.Kind(b) == Element && s.Parent(r) == t.top
			if _, isEntry := s.Key(r); isEntry || isRoot || t.isPlacement(r) || t.WritesPlacements(b) || rv.inside(r, rv.added) {
				continue
			}
			for _, sp := range rv.copies.follow(part) {
				s.Isolate(sp)
				for r := range s.Items(sp) {
					if !rv.inhabited(s.BranchOf(r)) {
						s.Delete(r)
					}
				}
			}
		}
	}
}

// inhabited reports whether someone else has put a node into b since the part.
func (rv *reversal) inhabited(b yrs.Branch) bool {
	t, me := rv.t, rv.s.NextID().Client
	for n := t.FirstChild(b); n != 0; n = t.Next(n, b, true) {
		if r := t.ShownAt(n); rv.s.BranchOf(r) >= rv.firstNew && rv.s.ID(r).Client != me && !yrs.Covers(rv.added, rv.s.ID(r)) {
			return true
		}
	}
	return false
}

// bringBack copies the text and the plain nodes that the part deleted to where they were.
func (rv *reversal) bringBack() {
	for _, sp := range rv.lost {
		for r := range rv.s.Items(sp) {
			if _, isEntry := rv.s.Key(r); isEntry || rv.t.isPlacement(r) || rv.inside(r, rv.lost) {
				continue
			}
			if parent := rv.liveBranch(rv.s.Parent(r)); parent != 0 {
				rv.reviver.copy(r, parent, rv.leftOf(r, parent))
			}
		}
	}
}

// leftOf returns the item that a copy of tombstone r follows in parent. If
// that is a copy of r's own parent, the nearest neighbour with a copy there tells.
func (rv *reversal) leftOf(r yrs.Ref, parent yrs.Branch) yrs.Ref {
	s := rv.s
	if s.Parent(r) == parent {
		return s.Left(r)
	}
	for left, right := s.Left(r), s.Right(r); left != 0; left, right = s.Left(left), s.Right(right) {
		if spans := rv.copiesIn(left, parent); len(spans) > 0 {
			last := spans[len(spans)-1]
			s.Isolate(last)
			return s.Find(yrs.ID{Client: last.Client, Clock: last.End - 1})
		}
		if spans := rv.copiesIn(right, parent); len(spans) > 0 {
			s.Isolate(spans[0])
			return s.Left(s.Find(yrs.ID{Client: spans[0].Client, Clock: spans[0].Start}))
		}
	}
	return 0
}

func (rv *reversal) copiesIn(r yrs.Ref, parent yrs.Branch) (spans []yrs.Span) {
	if r == 0 {
		return nil
	}
	id := rv.s.ID(r)
	for _, sp := range rv.copies.follow(yrs.Span{Client: id.Client, Start: id.Clock, End: id.Clock + rv.s.Len(r)}) {
		for item, part := range rv.s.Items(sp) {
			if rv.s.Parent(item) == parent {
				spans = append(spans, part)
			}
		}
	}
	return spans
}

// shiftBack returns a node to its earlier place by a placement, if it is still where the part left it.
func (rv *reversal) shiftBack(shift Shift) error {
	t, s := rv.t, rv.s
	for rv.places[shift.To] != 0 {
		shift.To = rv.places[shift.To]
	}
	if !t.WritesPlacements(shift.Node) || shift.To == 0 || t.ShownAt(shift.Node) != shift.To {
		return nil
	}
	parent, left := s.Parent(shift.From), s.Left(shift.From)
	if shift.From == 0 || parent == t.removed {
		if t.Parent(shift.Node) == t.removed || rv.inhabited(shift.Node) {
			return nil
		}
		parent, left = t.removed, s.Last(t.removed)
	} else if s.Deleted(shift.From) || !t.CanPlace(shift.Node, parent) {
		return nil
	}
	err := t.place(shift.Node, parent, left)
	if shift.From != 0 {
		rv.places[shift.From] = t.ShownAt(shift.Node)
	}
	return err
}
