package history

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A History reverts steps. A tombstone cannot come back, so reverting writes
// new items; the history remembers which old ones they stand for, so that
// earlier steps still find what they wrote.
type History struct {
	// Scope, if set, leaves the edits of some roots out of its steps.
	Scope Scope

	copies redirects
	// places maps an item that showed a node to the placement that put the node back there.
	places map[yrs.Ref]yrs.Ref
	// withdrawn holds the values of keys that reverting has deleted.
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
	t   Layout
	log *Log
	s   *yrs.Store
	// written and lost are what the part left alive, and what it found alive and deleted.
	written, lost []yrs.Span
	reviver       copier
	// adopted has the types that someone else has copied, with all that the part put into them.
	adopted map[yrs.Branch]bool
}

// Revert takes back what still stands of a step, inside a transaction that is being logged.
func (h *History) Revert(s *yrs.Store, t Layout, log *Log, st *Step) error {
	if h.places == nil {
		h.places, h.withdrawn = map[yrs.Ref]yrs.Ref{}, map[yrs.Ref]bool{}
	}
	for i := len(st.parts) - 1; i >= 0; i-- {
		rv := reversal{History: h, part: &st.parts[i], t: t, log: log, s: s}
		revert := rv.edits
		if rv.node != 0 {
			revert = rv.moveBack
		}
		if err := revert(); err != nil {
			return err
		}
	}
	return s.Err()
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

// moveBack moves the live copy back, with the edits that others have made to it.
func (rv *reversal) moveBack() error {
	t := rv.t
	rv.adopt(rv.latest(rv.s.ItemOf(rv.node)), rv.added)
	b, parent := rv.liveBranch(rv.node), rv.liveBranch(rv.s.Parent(rv.from))
	if b == 0 || parent == 0 || t.Inside(parent, b) {
		return nil
	}
	moved, err := t.Move(b, parent, rv.leftOf(rv.from, parent))
	if moved != b { // if the document has become linked since, nothing was copied
		rv.learn(rv.log.parts[len(rv.log.parts)-1].moved)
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
	rv.reviver = copier{src: s, dst: s, log: rv.log, revive: rv.lost, copied: func(r yrs.Ref, to yrs.ID) {
		rv.copies.add(redirect{s.ID(r), to, s.Len(r)})
	}}
	rv.takeAway()
	rv.keys()
	rv.bringBack()
	rv.t.Resolve()
	for _, shift := range slices.Backward(rv.shifts) {
		if err := rv.shiftBack(shift); err != nil {
			return err
		}
	}
	return nil
}

// takeAway deletes what the part inserted into lists, unless a placement is to remove it.
func (rv *reversal) takeAway() {
	s := rv.s
	for _, written := range rv.written {
		s.Isolate(written)
		for r, part := range s.Items(written) {
			// What is inside a new type goes with it.
			if _, isEntry := s.Key(r); isEntry || rv.t.Fixed(r) || rv.t.WritesPlacements(s.BranchOf(r)) || rv.inside(r, rv.added) {
				continue
			}
			rv.adopt(r, rv.written)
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

// inhabited reports whether someone else has put a shared type into b since the part.
func (rv *reversal) inhabited(b yrs.Branch) bool {
	s, me := rv.s, rv.s.NextID().Client
	var stack []yrs.Branch
	isTheirs := func(r yrs.Ref) bool {
		if s.Kind(r) != yrs.KindType {
			return false
		}
		stack = append(stack, s.TypeAt(r))
		return s.BranchOf(r) >= rv.firstNew && s.ID(r).Client != me && !yrs.Covers(rv.added, s.ID(r)) && !rv.adopted[b]
	}
	for at := b; at != 0; {
		for r := s.First(at); r != 0; r = s.Right(r) {
			if s.Shown(r) && isTheirs(r) {
				return true
			}
		}
		if slices.ContainsFunc(s.Entries(at), func(r yrs.Ref) bool { return !s.Deleted(r) && isTheirs(r) }) {
			return true
		}
		if len(stack) == 0 {
			break
		}
		at, stack = stack[len(stack)-1], stack[:len(stack)-1]
	}
	return false
}

// bringBack copies what the part deleted from lists to where it was.
func (rv *reversal) bringBack() {
	for _, sp := range rv.lost {
		for r := range rv.s.Items(sp) {
			if _, isEntry := rv.s.Key(r); isEntry || rv.s.TypeAt(r) != rv.s.BranchOf(r) || rv.inside(r, rv.lost) {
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

// shiftBack returns a type to its earlier place by a placement, if it stands where the part left it.
func (rv *reversal) shiftBack(shift yrs.Shift) (err error) {
	t, s := rv.t, rv.s
	for rv.places[shift.To] != 0 {
		shift.To = rv.places[shift.To]
	}
	if !t.WritesPlacements(shift.Node) || !rv.standsAt(shift.Node, shift.To) {
		return nil
	}
	parent := s.Parent(shift.From)
	switch {
	case shift.From != 0 && !s.Private(parent):
		if s.Deleted(shift.From) || !t.CanPlace(shift.Node, parent) {
			return nil
		}
		_, err = t.Move(shift.Node, parent, s.Left(shift.From))
	case s.Private(s.Parent(s.PlaceOf(shift.Node))) || rv.inhabited(shift.Node):
		return nil
	default:
		err = t.Remove(shift.Node)
	}
	if shift.From != 0 {
		rv.places[shift.From] = s.PlaceOf(shift.Node)
	}
	return err
}
