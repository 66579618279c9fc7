package session

import "github.com/xtxp/xtxp/internal/crdt/yrs"

// An update that gives a known unit other content is a clash. So a key that may not read deleted
// content could guess it, one character at a time, if what it sends for such units were compared.

// withoutGuesses returns an update for a shared session, less the content of units that are deleted:
// there, or in Main if the session lacks them. What is not an update is left for its own check.
func (v View) withoutGuesses(s *session, update []byte) []byte {
	var u yrs.Update
	if v.whole || u.Decode(update) != nil {
		return update
	}
	r, err := v.m.replica(s)
	if err != nil {
		return update
	}
	var dead []yrs.Span
	for _, sp := range u.Spans() {
		dead = r.appendDeleted(dead, sp)
		sp.Start = max(sp.Start, r.store.Clock(sp.Client))
		dead = v.m.sessions[0].replica.appendDeleted(dead, sp)
	}
	if len(dead) == 0 {
		return update
	}
	return u.AppendBlanked(nil, yrs.Normalize(dead))
}

// appendDeleted appends the units of sp that are deleted.
func (r *replica) appendDeleted(dead []yrs.Span, sp yrs.Span) []yrs.Span {
	for item, part := range r.store.Items(sp) {
		if r.store.Deleted(item) {
			dead = append(dead, part)
		}
	}
	return dead
}
