package xmltree

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Step is what one or more local transactions did, in order.
type Step struct{ parts []part }

// A part of a step is either one plain move, or the net effect of the edits between two of them.
type part struct {
	added, deleted []yrs.Span
	shifts         []Shift
	firstNew       yrs.Branch // the first branch that came after the part began

	node  yrs.Branch // the node that a move copied and deleted
	from  yrs.Ref
	moved []redirect
}

// CutPart ends a part of the open transaction's log. The last must be cut before [History.Add].
func (t *Tree) CutPart() {
	l := t.log
	if added, deleted := t.store.Changes().Cut(); len(added)+len(deleted) > 0 {
		l.parts = append(l.parts, part{added: added, deleted: deleted, shifts: slices.Clone(l.Shifts[l.cut:]), firstNew: l.FirstNew})
	}
	l.cut = len(l.Shifts)
}

// Add appends a transaction to a step; own tells that h itself made it.
func (h *History) Add(st *Step, log *Log, own bool) {
	for _, p := range log.parts {
		if !own {
			h.learn(p.moved)
		}
		last := len(st.parts) - 1
		if p.node != 0 || last < 0 || st.parts[last].node != 0 {
			st.parts, last = append(st.parts, part{node: p.node, from: p.from, firstNew: p.firstNew}), last+1
		}
		st.parts[last].join(p)
	}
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
