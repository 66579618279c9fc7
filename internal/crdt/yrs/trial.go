package yrs

import "github.com/xtxp/xtxp/errcode"

// A Verdict is what committing an update has shown of it.
type Verdict struct {
	// Err names the first unit that no honest writer sends. Yjs would place it
	// in another way than this store, or differently in each order.
	Err error
	// Swallowed tells that content was collected on arrival.
	Swallowed bool
}

func (v *Verdict) note(id ID, fault string) {
	if v.Err == nil {
		v.Err = errcode.InconsistentUpdate.Errorf("no editor writes %d:%d: %s", id.Client, id.Clock, fault)
	}
}

// Try commits a plan inside a transaction, which [Store.End] keeps and
// [Store.Rollback] takes back. The store must be NewsOnly and have no observer,
// and the plan must leave nothing pending.
func (s *Store) Try(p *Plan) Verdict {
	s.begin(nil)
	u, repeats := p.update, p.repeats
	s.Commit(p)
	if repeats {
		s.checkClaims(u)
	}
	return s.local.verdict
}

// checkClaims looks for GC structs over units that stand in a live parent.
func (s *Store) checkClaims(u *Update) {
	for _, sec := range u.Sections {
		for i := sec.From; i < sec.To; i++ {
			if u.Kind(i) != KindGC {
				continue
			}
			for r, part := range s.Items(Span{sec.Client, u.at(i).clock, u.at(i).end()}) {
				if parent := s.Parent(r); parent != 0 && !s.branch(parent).deleted {
					s.local.verdict.note(ID{part.Client, part.Start}, "it comes as collected, and its parent is live")
					return
				}
			}
		}
	}
}

// A Difference says how far an update's units differ from those that a store has under their IDs.
type Difference uint8

// The differences, from the least.
const (
	// Same is also text or a value against Deleted content in the same place.
	Same Difference = iota
	// Clash is other content, or another place.
	Clash
	// Erasure is a GC struct against anything else, or Deleted content against a shared type.
	Erasure
)

// Compare returns the greatest difference between u and what is integrated.
func (s *Store) Compare(u *Update) (worst Difference) {
	var b Block
	for _, sec := range u.Sections {
		c := s.clients.find(sec.Client)
		for i := sec.From; c != nil && i < sec.To; i++ {
			u.Block(&b, sec.Client, i)
			s.overlaps(c, &b, func(part, known *Block) bool {
				less, more := min(part.Kind(), known.Kind()), max(part.Kind(), known.Kind())
				if less != more && (less == KindGC || less == KindDeleted && more == KindType) {
					worst = Erasure
				} else if !sameEdit(part, known) {
					worst = max(worst, Clash)
				}
				return true
			})
		}
	}
	return worst
}
