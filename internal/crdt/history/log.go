// Package history takes a store back, by new edits: one local step at a time,
// or to an earlier version. It treats all shared types alike, and asks a
// [Layout] about those that a view moves in its own way.
package history

import (
	"cmp"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Layout is how the view over a store moves and removes types, inside a transaction.
type Layout interface {
	// Resolve brings what is shown up to date with the store.
	Resolve()
	// Fixed reports whether an item is never to be deleted or copied.
	Fixed(r yrs.Ref) bool
	// WritesPlacements reports whether b moves and leaves the document without being deleted.
	WritesPlacements(b yrs.Branch) bool
	// CanPlace reports whether a placement of b in parent would take effect.
	CanPlace(b, parent yrs.Branch) bool
	// Inside reports whether b is ancestor or lies under it.
	Inside(b, ancestor yrs.Branch) bool
	// Move puts b into parent after the item left, and returns it or its copy.
	Move(b, parent yrs.Branch, left yrs.Ref) (yrs.Branch, error)
	// Remove takes b out of the document.
	Remove(b yrs.Branch) error
}

// A Log records what the store's own record of a change lacks: how types changed place.
type Log struct {
	// FirstNew is the first branch that did not exist when the log began.
	FirstNew yrs.Branch
	// Shifts are in order. One from zero is a local insert; what it holds is not listed.
	Shifts []yrs.Shift

	// parts holds the local transaction up to its latest move by copy, and cut how many shifts that was.
	parts []part
	cut   int
}

// Reset starts the log of the next change.
func (l *Log) Reset(s *yrs.Store) {
	*l = Log{FirstNew: yrs.Branch(s.NumBranches()), Shifts: l.Shifts[:0]}
}

// Net returns, for each older type that changed place, its first shift.
func (l *Log) Net() []yrs.Shift {
	net := slices.DeleteFunc(slices.Clone(l.Shifts), func(s yrs.Shift) bool { return s.Node >= l.FirstNew })
	slices.SortStableFunc(net, func(a, b yrs.Shift) int { return cmp.Compare(a.Node, b.Node) })
	return slices.CompactFunc(net, func(a, b yrs.Shift) bool { return a.Node == b.Node })
}

// NoteInsert logs a local insert. A nil log does nothing.
func (l *Log) NoteInsert(s *yrs.Store, b yrs.Branch) {
	if l != nil && b != 0 && s.Shown(s.ItemOf(b)) {
		l.Shifts = append(l.Shifts, yrs.Shift{Node: b, To: s.ItemOf(b)})
	}
}

// MoveByCopy copies b into parent after the item left, with keys in the given order, and
// then removes it. To an undo, the copy is the same type. The log may be nil.
func (l *Log) MoveByCopy(s *yrs.Store, layout Layout, b, parent yrs.Branch, left yrs.Ref, order func(a, b []byte) int) (yrs.Branch, error) {
	c := copier{src: s, dst: s, log: l, order: order}
	move := part{from: s.PlaceOf(b), node: b}
	if l != nil {
		l.CutPart(s)
		c.copied = func(r yrs.Ref, to yrs.ID) { move.moved = append(move.moved, redirect{s.ID(r), to, s.Len(r)}) }
	}
	moved := s.BranchOf(c.copy(s.ItemOf(b), parent, left))
	err := layout.Remove(b)
	if l != nil {
		move.added, _ = s.Changes().Cut()
		l.parts, l.cut = append(l.parts, move), len(l.Shifts)
	}
	return moved, err
}
