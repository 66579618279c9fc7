package session

import (
	"crypto/sha256"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// editOverhead is what an edit counts for, beyond its bytes.
const editOverhead = 128

// waitingEdits accounts for the logs of all connections' sessions.
type waitingEdits struct {
	tally
	known map[editID]struct{}
}

type editID struct {
	session int
	sum     [16]byte
}

func idOf(s *session, update []byte) editID {
	sum := sha256.Sum256(update)
	return editID{s.index, [16]byte(sum[:])}
}

func (w *waitingEdits) has(s *session, update []byte) bool {
	_, ok := w.known[idOf(s, update)]
	return ok
}

func (m *Machine) keepWaiting(s *session, update []byte) {
	put(&m.waiting.known, idOf(s, update), struct{}{})
	m.count(&m.waiting.tally, s.owner, len(update)+editOverhead)
}

// checkRoom fails unless one more update may wait in s.
func (m *Machine) checkRoom(s *session, update []byte) error {
	size := len(update) + editOverhead
	if used := m.waiting.byKey[s.owner]; used+size > m.limits.WaitingPerKey {
		return refusal(errcode.RefusedLimit, s.name, s.owner, "%d bytes of key %v wait for admission, and %d more would pass the limit of %d",
			used, s.owner, size, m.limits.WaitingPerKey)
	}
	if used := m.together(&m.waiting.tally, s.owner); used+size > m.limits.Waiting {
		return refusal(errcode.RefusedLimit, s.name, s.owner, "%d bytes wait for admission to the document, and %d more from session %s would pass the limit of %d",
			used, size, s.name, m.limits.Waiting)
	}
	return nil
}

// drop takes the edits up to a version out of a connection's log.
func (m *Machine) drop(s *session, version uint64) {
	gone := s.between(0, version)
	for _, e := range gone {
		delete(m.waiting.known, idOf(s, e.update))
		m.count(&m.waiting.tally, s.owner, -len(e.update)-editOverhead)
	}
	s.passed += uint64(len(gone))
	s.log = slices.Clone(s.log[len(gone):])
	if len(s.log) == 0 {
		s.log, s.premature, s.spoilt = nil, nil, nil
	}
}

// between returns the edits of the log that lie between two versions.
func (s *session) between(from, to uint64) []edit {
	to = min(max(to, s.passed), s.version())
	return s.log[min(max(from, s.passed), to)-s.passed : to-s.passed]
}
