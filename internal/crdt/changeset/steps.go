package changeset

import (
	"maps"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// An Op is what a [Step] does.
type Op uint8

// The operations.
const (
	Insert Op = iota // the units of Item, which have Marks
	Delete
	Format // Marks are set, or removed where they are null
)

// A Step is one change to a list. Steps go from left to right, so At counts in the list as it is now.
type Step struct {
	Op      Op
	At, Len uint32
	Item    yrs.Ref
	Marks   yrs.Marks // must not be modified
}

// Fill gives the steps that insert a stretch of a list.
func Fill(s *yrs.Store, st yrs.Stretch, step func(Step)) {
	at := st.From
	for r, marks := range s.Marked(st) {
		step(Step{Insert, at, s.Len(r), r, marks})
		at += s.Len(r)
	}
}

// Rewritten reports whether the steps delete the whole list and insert it again.
func (t Type) Rewritten() bool { return t.rewritten }

// ListChanged reports whether there may be any steps.
func (t Type) ListChanged() bool { return t.rewritten || len(t.list) > 0 }

// Toggled returns the items of the list that count now and did not before, or the reverse.
func (t Type) Toggled() map[yrs.Ref]bool {
	toggled := make(map[yrs.Ref]bool, len(t.list))
	for _, c := range t.list {
		toggled[c.item] = true
	}
	return toggled
}

// Steps gives the changes to the list.
func (t Type) Steps(step func(Step)) {
	s := t.s
	if t.rewritten {
		t.rewrite(step)
		return
	}
	var w *walker
	isMark := func(c toggle) bool { return s.Kind(c.item) == yrs.KindFormat }
	for rest := t.list; len(rest) > 0; {
		at := rest[0].at
		n := countBefore(rest, at+1)
		if slices.ContainsFunc(rest[:n], isMark) {
			if w == nil {
				w = &walker{Type: t, toggled: t.Toggled()}
			}
			rest = rest[countBefore(rest, w.walk(at, step)):]
			continue
		}
		for _, c := range rest[:n] {
			switch {
			case !c.on:
				step(Step{Op: Delete, At: at, Len: s.Len(c.item)})
			case s.Formatted(t.Branch):
				step(Step{Insert, at, s.Len(c.item), c.item, s.MarksAfter(c.item)})
			default:
				step(Step{Insert, at, s.Len(c.item), c.item, nil})
			}
		}
		rest = rest[n:]
	}
}

func countBefore(toggles []toggle, at uint32) (n int) {
	for n < len(toggles) && toggles[n].at < at {
		n++
	}
	return n
}

// A walker goes through the items of a list that count now, or did before.
type walker struct {
	Type
	toggled map[yrs.Ref]bool
	gone    []yrs.Ref // those that no longer count, in order; nil until it is needed
}

// from returns r or the first such item after it. Past a few old tombstones it asks the list's index.
func (t *walker) from(r yrs.Ref) yrs.Ref {
	const few = 64
	s := t.s
	for range few {
		if r == 0 || s.Counts(r) || t.toggled[r] {
			return r
		}
		r = s.Right(r)
	}
	if r == 0 {
		return 0
	}
	if t.gone == nil {
		t.gone = slices.DeleteFunc(slices.Collect(maps.Keys(t.toggled)), s.Counts)
		slices.SortFunc(t.gone, s.CompareInList)
	}
	next := s.NextCounted(r)
	if i, _ := slices.BinarySearchFunc(t.gone, r, s.CompareInList); i < len(t.gone) && (next == 0 || s.CompareInList(t.gone[i], next) < 0) {
		return t.gone[i]
	}
	return next
}

// walk follows the list from an offset at which a mark has changed, until the old and the
// new marks agree again. It returns the offset before which it has given all steps.
func (t *walker) walk(at uint32, step func(Step)) uint32 {
	s := t.s
	r, now := s.First(t.Branch), yrs.Marks{}
	if at > 0 {
		left, _ := s.Seek(t.Branch, at-1)
		r, now = s.Right(left), s.MarksAfter(left)
	}
	before := maps.Clone(now)
	for r = t.from(r); r != 0; r = t.from(s.Right(r)) {
		is := s.Counts(r)
		was := is != t.toggled[r]
		switch {
		case s.Kind(r) == yrs.KindFormat:
			if was {
				before.Apply(s.FormatOf(r))
			}
			if is {
				now.Apply(s.FormatOf(r))
			}
		case is:
			changed := now.Since(before)
			if !was {
				step(Step{Insert, at, s.Len(r), r, maps.Clone(now)})
			} else if changed != nil {
				step(Step{Op: Format, At: at, Len: s.Len(r), Marks: changed})
			}
			at += s.Len(r)
			if changed == nil {
				return at
			}
		case was:
			step(Step{Op: Delete, At: at, Len: s.Len(r)})
		}
	}
	return at + 1
}

func (t Type) rewrite(step func(Step)) {
	s, length := t.s, t.s.Count(t.Branch)
	for _, c := range t.list {
		switch {
		case s.Kind(c.item) == yrs.KindFormat:
		case c.on:
			length -= s.Len(c.item)
		default:
			length += s.Len(c.item)
		}
	}
	if length > 0 {
		step(Step{Op: Delete, Len: length})
	}
	Fill(s, s.Whole(t.Branch), step)
}
