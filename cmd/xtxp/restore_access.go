package main

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/errcode"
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

// carryAccess takes from m, a backup's document, the access that has been taken from the
// present one. It returns the records of that, and what to tell the operator.
func (r *restoration) carryAccess(m *session.Machine, present storedDocument) (records []store.Record, notes []string, err error) {
	main, err := m.Info(session.Main)
	if err != nil {
		return nil, nil, err
	}
	now, whole := present.machine()
	sessions, all := sharedSessions(m, main.Owner)
	slices.SortFunc(sessions, func(a, b session.Info) int { return cmp.Compare(a.Name, b.Name) })
	known := whole && now.Genesis() == m.Genesis()
	for _, s := range sessions {
		var later session.Info
		if now != nil {
			later, _ = now.Info(s.Name) // a session that it lacks has revoked nothing
		}
		known = known && later.Owner == s.Owner && later.Serial >= s.Serial
		var w withdrawal
		if whole || later.Serial > s.Serial { // or the damage comes before the backup's last grant
			w = withdrawn(m, s, later)
		}
		key, changes := r.keys[s.Owner], w.describe(s.Name)
		switch {
		case key != nil && (len(changes) > 0 || later.Serial != s.Serial || !whole):
			more, err := enact(m, w.sign(s, key, max(s.Serial, later.Serial)+serialLeap))
			if err != nil {
				return nil, nil, err
			}
			records = append(records, more...)
			notes = appendNotes(notes, "kept: ", changes)
		case len(changes) > 0 && !r.allowRevoked:
			return nil, nil, errcode.Revoked.Errorf("it would undo this: %s; give --key with the key of %v, or --allow-revoked", changes[0], s.Owner)
		default:
			notes = appendNotes(notes, "NOT kept: ", changes)
		}
	}
	for _, s := range sessions {
		s, _ = m.Info(s.Name) // it was there a moment ago
		notes = appendNotes(notes, "access: ", describeAccess(s))
	}
	if !known {
		notes = append(notes, "check that list: a key that was revoked since the backup may be on it")
	}
	if !all {
		notes = append(notes, "forks by keys that had only the grant to * are not listed, and have the grants that they had in the backup")
	}
	return records, notes, nil
}

func appendNotes(notes []string, prefix string, more []string) []string {
	for _, note := range more {
		notes = append(notes, prefix+note)
	}
	return notes
}

// A withdrawal is the access that a session has lost since a backup.
type withdrawal struct {
	levels map[session.Key]session.Level
	trusts []session.Address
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

// sign returns the owner's statements of w, numbered from serial.
func (w withdrawal) sign(s session.Info, key ed25519.PrivateKey, serial uint64) (requests []session.Request) {
	at := salvageAddress.With(s.Name)
	next := func() uint64 { return serial + uint64(len(requests)) }
	for _, source := range w.trusts {
		requests = append(requests, session.Trust{Session: at, Source: source, State: session.Paused, Serial: next()}.Sign(key))
	}
	for to, level := range w.levels {
		requests = append(requests, session.Grant{Session: at, To: to, Level: level, Serial: next()}.Sign(key))
	}
	// This changes nothing but the serial number, so that no grant made since the backup can be sent again.
	return append(requests, session.Grant{Session: at, To: s.Owner, Serial: next()}.Sign(key))
}

func (w withdrawal) describe(name string) (lines []string) {
	for key, level := range w.levels {
		lines = append(lines, fmt.Sprintf("%s: %v is lowered to %v", name, key, level))
	}
	for _, source := range w.trusts {
		lines = append(lines, fmt.Sprintf("%s: the trust in %s is paused", name, sourceName(source)))
	}
	slices.Sort(lines)
	return lines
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
