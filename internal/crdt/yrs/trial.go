package yrs

import "github.com/xtxp/xtxp/errcode"

// Try commits a plan inside a transaction, which [Store.End] keeps and
// [Store.Rollback] takes back. The store must be NewsOnly and have no layout,
// and the plan must leave nothing pending.
//
// The error names the first unit that no honest writer sends. Yjs would place it
// in another way than this store, or differently in each order.
func (s *Store) Try(p *Plan) error {
	s.begin(nil)
	u, repeats := p.update, p.repeats
	s.Commit(p)
	if repeats {
		s.checkClaims(u)
	}
	return s.local.fault
}

func (tx *localTx) noteFault(id ID, fault string) {
	if tx.open && tx.fault == nil {
		tx.fault = errcode.InconsistentUpdate.Errorf("no editor writes %d:%d: %s", id.Client, id.Clock, fault)
	}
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
					s.local.noteFault(ID{part.Client, part.Start}, "it comes as collected, and its parent is live")
					return
				}
			}
		}
	}
}
