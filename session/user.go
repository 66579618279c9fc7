package session

import (
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// MaxUser is the length in bytes of the longest name of a user.
const MaxUser = 512

// An Enrol lets a key stand for one of an application's own users, with at least a level in a shared session.
// It has no signature or serial number: whoever keeps the log vouches for it. It lowers no level, so its
// place in the log does not matter. The edits of a user who may only read at present say so, by [Edit.Review].
// The key should be one that nobody can sign for, such as a hash of the name.
type Enrol struct {
	Session string
	Key     Key
	User    string
	Level   Level
}

// CheckUser fails unless name is 1 to [MaxUser] bytes of UTF-8.
func CheckUser(name string) error {
	if name == "" || len(name) > MaxUser || !utf8.ValidString(name) {
		return errcode.InvalidRequest.Errorf("the name of a user is 1 to %d bytes of UTF-8, not %.80q", MaxUser, name)
	}
	return nil
}

func (e Enrol) prepare(m *Machine) (record, error) {
	if err := CheckUser(e.User); err != nil {
		return record{}, err
	}
	if e.Key == Anyone || e.Level > Write {
		return record{}, errcode.InvalidRequest.Errorf("user %.80q cannot have key %v and level %v", e.User, e.Key, e.Level)
	}
	_, err := m.findShared(e.Session)
	if err != nil || m.Enrolled(e) {
		return record{}, err
	}
	return record{kind: enrolRecord, target: e.Session, by: e.Key, name: e.User, level: e.Level}, nil
}

// Enrolled reports whether e would change nothing.
func (m *Machine) Enrolled(e Enrol) bool {
	s := m.byName[e.Session]
	if s == nil || s.isConnection() || m.users[e.Key] != e.User {
		return false
	}
	g, own := s.grants[e.Key]
	return e.Key == s.owner || own && g.level >= e.Level
}

func (m *Machine) applyEnrol(s *session, r *record) error {
	put(&m.users, r.by, r.name)
	m.changeLevel(s, r.by, max(r.level, s.grants[r.by].level))
	return nil
}

// User returns the name under which a key is enrolled, or "".
func (m *Machine) User(key Key) string { return m.users[key] }

// HasNews reports whether an [Edit] with this update could be anything but accepted with no effect.
// So a user who only looks need not be enrolled. Like the view itself, it confirms no guess at deleted content.
func (v View) HasNews(name string, update []byte) bool {
	s, err := v.m.findShared(name)
	if err != nil {
		return true
	}
	update = v.withoutGuesses(s, update)
	r, err := v.m.replica(s)
	if err != nil {
		return true
	}
	defer r.forget()
	return r.examine(update) != nil || !r.news.Empty()
}
