package session

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// closeWaysIn pauses each trust through which a key could go on changing s.
// [Anyone] stands for all keys that have no grant of their own there.
func (m *Machine) closeWaysIn(s *session, key Key) {
	opensTo := func(source *session) bool { return source.grant(key).level == Write }
	if key == Anyone {
		opensTo = func(source *session) bool { return slices.ContainsFunc(source.namedWriters(), s.countsAsAnyone) }
	}
	for i, t := range s.trusts {
		source := m.byName[t.source.Name]
		if t.state == Active && !t.remote() && slices.ContainsFunc(m.upstream(source, s), opensTo) {
			s.trusts[i].state = Paused
			m.unfollow(s, source)
		}
	}
}

func (s *session) countsAsAnyone(key Key) bool {
	_, own := s.grants[key]
	return key == Anyone || key != s.owner && !own
}

// namedWriters returns the owner and the keys with a grant to write, [Anyone] included.
func (s *session) namedWriters() []Key {
	keys := []Key{s.owner}
	if s.isConnection() {
		return keys
	}
	for key, g := range s.grants {
		if g.level == Write {
			keys = append(keys, key)
		}
	}
	return keys
}

// upstream returns a session and all that reach it by active trusts, without passing through end.
func (m *Machine) upstream(source, end *session) []*session {
	found, seen := []*session{source}, map[*session]bool{source: true, end: true}
	for i := 0; i < len(found); i++ {
		if found[i].isConnection() {
			continue
		}
		for _, t := range found[i].trusts {
			if next := m.byName[t.source.Name]; t.state == Active && !t.remote() && !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found
}

// bars reports whether s has a grant of [None] for this very key.
func (s *session) bars(key Key) bool {
	g, own := s.grants[key]
	return own && g.level == None && key != Anyone
}

// barredHold holds a trusted merge that would bring in the work of a key which its target bars.
func barredHold(target *session, r *replica, edits []edit) hold {
	for _, e := range edits {
		if target.bars(*e.author) && (r.examine(e.update) != nil || !r.news.Empty()) {
			return hold{code: errcode.Revoked, detail: fmt.Sprintf("it has edits by key %v, which session %s has revoked: only a merge on request takes them", *e.author, target.name)}
		}
	}
	return hold{}
}
