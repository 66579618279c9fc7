package session

import "slices"

// Untold is what a shared session has gained since an application was last told of it.
type Untold struct {
	Told
	// Authors sent those edits. Each is listed once, in the order of their first.
	Authors []Key
}

// A Told records that an application has been told of a session up to a version. Make it
// with [Machine.Untold] before the telling, and submit it afterwards.
//
// If another has come between, nobody knows which the application heard last.
// So only what both have told counts, and the rest is untold again.
type Told struct {
	Session string
	// From and To are versions, as in [Info.Version].
	From, To uint64
}

// Untold lists the shared sessions that have gained edits since their last [Told], oldest first.
func (m *Machine) Untold() ([]Untold, error) {
	var list []Untold
	for s := range m.sharedSessions {
		if s.told == s.version() {
			continue
		}
		u, seen := Untold{Told: Told{s.name, s.told, s.version()}}, map[int]bool{}
		for r, err := range s.ledger.rows(u.From, u.To) {
			if err != nil {
				return nil, err
			}
			if !seen[r.author] {
				seen[r.author] = true
				u.Authors = append(u.Authors, s.ledger.authors[r.author])
			}
		}
		list = append(list, u)
	}
	return list, nil
}

// HasUntold reports whether [Machine.Untold] would list anything, and costs less.
func (m *Machine) HasUntold() bool {
	return slices.ContainsFunc(m.sessions, func(s *session) bool { return !s.isConnection() && s.told < s.version() })
}

func (t Told) prepare(m *Machine) (record, error) {
	_, err := m.findShared(t.Session)
	return record{kind: toldRecord, target: t.Session, from: t.From, number: t.To}, err
}

func (s *session) applyTold(r *record) error {
	if s.told == r.from {
		s.told = s.version()
	}
	s.told = min(s.told, r.number)
	return nil
}
