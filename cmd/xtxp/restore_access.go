package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// machine replays as much of d as is sound. It is nil if nothing is.
func (d storedDocument) machine() (m *session.Machine, whole bool) {
	m, err := session.Load(salvageAddress, d.Log.Checkpoint)
	if err != nil {
		return nil, false
	}
	sound := replaySound(m, d.Log.Records)
	return m, !d.Damaged && sound == len(d.Log.Records)
}

// carryAccess gives m, a backup's document, the changes of access that the present one has
// had since. It returns the records of that, and what to tell the operator.
func carryAccess(m *session.Machine, present storedDocument) (records []store.Record, notes []string, err error) {
	now, whole := present.machine()
	known := whole && now.Genesis() == m.Genesis()
	for _, s := range m.Shared() {
		var later session.Info
		if now != nil {
			later, _ = now.Info(s.Name) // a session that it lacks has revoked nothing
		}
		known = known && later.Owner == s.Owner && later.Serial >= s.Serial
		var w withdrawal
		if whole || later.Serial > s.Serial { // or the damage comes before the backup's last grant
			w = withdrawn(m, s, later)
		}
		if whole && now.Genesis() == m.Genesis() && later.Owner == s.Owner && later.Serial > s.Serial {
			w.keepGrants(s, later)
		}
		changes := w.describe(s.Name)
		if len(changes) == 0 && later.Serial == s.Serial && whole {
			continue
		}
		more, err := w.enact(m, s, max(s.Serial, later.Serial))
		if err != nil {
			return nil, nil, err
		}
		records = append(records, more...)
		notes = appendNotes(notes, "kept: ", changes)
	}
	for _, s := range m.Shared() {
		notes = appendNotes(notes, "access: ", describeAccess(s))
	}
	if !known {
		notes = append(notes, "check that list: a key that was revoked since the backup may be on it")
	}
	return records, notes, nil
}

func appendNotes(notes []string, prefix string, more []string) []string {
	for _, note := range more {
		notes = append(notes, prefix+note)
	}
	return notes
}

// withdrawn compares s, a session of m, with its later self. A session never forgets a
// key, so every revocation is among its grants.
func withdrawn(m *session.Machine, s, later session.Info) withdrawal {
	w := withdrawal{levels: map[session.Key]session.Level{}}
	for key, level := range later.Grants {
		_, listed := s.Grants[key]
		shutOut := !listed && level == session.None // which also holds against a later grant to *
		if key != s.Owner && (level < m.Level(s.Name, key) || shutOut) {
			w.levels[key] = level
		}
	}
	for _, t := range s.Trusts {
		goesOn := slices.ContainsFunc(later.Trusts, func(l session.TrustInfo) bool { return l.Source == t.Source && l.State == session.Active })
		if t.State == session.Active && !goesOn && later.Serial > 0 {
			w.trusts = append(w.trusts, t.Source)
		}
	}
	return w
}

// keepGrants adds every other change of a level, so that no writer is silently a reader again.
func (w withdrawal) keepGrants(s, later session.Info) {
	for key, level := range later.Grants {
		if had, listed := s.Grants[key]; !listed || had != level {
			w.levels[key] = level
		}
	}
}

func describeAccess(s session.Info) []string {
	lines := []string{fmt.Sprintf("%s: %v is the owner", s.Name, s.Owner)}
	for _, key := range slices.SortedFunc(maps.Keys(s.Grants), func(a, b session.Key) int { return slices.Compare(a[:], b[:]) }) {
		if s.Grants[key] != session.None {
			lines = append(lines, fmt.Sprintf("%s: %v may %v", s.Name, key, s.Grants[key]))
		}
	}
	for _, t := range s.Trusts {
		if t.State == session.Active {
			lines = append(lines, fmt.Sprintf("%s: %s is trusted", s.Name, sourceName(t.Source)))
		}
	}
	return lines
}

// sourceName leaves out the made-up host and path of a session in the same document.
func sourceName(source session.Address) string {
	if source.Host == salvageAddress.Host {
		return source.Name
	}
	return source.String()
}
