package history

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Step is what one or more local transactions did, in order.
type Step struct{ parts []part }

// A part of a step is either one move by copy, which added its copy, or the net effect of the edits between two of them.
type part struct {
	added, deleted []yrs.Span
	shifts         []yrs.Shift
	firstNew       yrs.Branch // the first branch that came after the part began

	node  yrs.Branch // the node that a move copied and deleted
	from  yrs.Ref
	moved []redirect
}

// CutPart ends a part of the open transaction's log. The last must be cut before [History.Add].
func (l *Log) CutPart(s *yrs.Store) {
	if added, deleted := s.Changes().Cut(); len(added)+len(deleted) > 0 {
		l.parts = append(l.parts, part{added: added, deleted: deleted, shifts: slices.Clone(l.Shifts[l.cut:]), firstNew: l.FirstNew})
	}
	l.cut = len(l.Shifts)
}

// Add appends a transaction to a step, and reports whether any of it is in the history's scope.
// Own tells that h itself made it.
func (h *History) Add(st *Step, s *yrs.Store, log *Log, own bool) (added bool) {
	for _, p := range log.parts {
		if !own {
			h.learn(p.moved)
		}
		if h.Scope != nil {
			p = h.Scope.narrow(s, p)
		}
		if len(p.added)+len(p.deleted) == 0 {
			continue
		}
		last := len(st.parts) - 1
		if p.node != 0 || last < 0 || st.parts[last].node != 0 {
			st.parts, last = append(st.parts, part{node: p.node, from: p.from, firstNew: p.firstNew}), last+1
		}
		st.parts[last].join(p)
		added = true
	}
	return added
}

// A Scope says, by its name, whether a root's edits belong in a history.
type Scope func(root string) bool

// narrow returns what a part did under the roots in scope.
func (in Scope) narrow(s *yrs.Store, p part) part {
	known := map[yrs.Branch]bool{}
	covers := func(b yrs.Branch) bool {
		var path []yrs.Branch
		covered, ok := known[b]
		for ; !ok && s.ItemOf(b) != 0; covered, ok = known[b] {
			path, b = append(path, b), s.Parent(s.ItemOf(b))
		}
		if !ok {
			covered = in(string(s.Name(b)))
		}
		for _, b := range append(path, b) {
			known[b] = covered
		}
		return covered
	}
	keep := func(spans []yrs.Span) (kept []yrs.Span) {
		for _, sp := range spans {
			for r, part := range s.Items(sp) {
				if covers(s.Parent(r)) {
					kept = append(kept, part)
				}
			}
		}
		return kept
	}
	p.added, p.deleted = keep(p.added), keep(p.deleted)
	p.shifts = slices.DeleteFunc(slices.Clone(p.shifts), func(shift yrs.Shift) bool { return !covers(shift.Node) })
	return p
}

func (p *part) join(later part) {
	p.added, p.deleted = append(p.added, later.added...), append(p.deleted, later.deleted...)
	for _, s := range later.shifts {
		if n := len(p.shifts); n > 0 && p.shifts[n-1].Node == s.Node && p.shifts[n-1].To == s.From {
			p.shifts[n-1].To = s.To // a drag needs only its start and end
		} else {
			p.shifts = append(p.shifts, s)
		}
	}
}
