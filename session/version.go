package session

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// MaxVersions is the most named versions of one session.
const MaxVersions = 1000

// A MakeVersion gives a name to a shared session as it is now, and keeps what it shows
// from every [Collect]. It needs [Write]. The name must pass [CheckName], and be free in Session.
type MakeVersion struct {
	Session, Name string
	By            Key
}

// A DropVersion forgets a named version. By must own the session or [Main], or have made the version and still write there.
type DropVersion struct {
	Session, Name string
	By            Key
}

// A RestoreVersion makes a session look as one of its versions does, by a new edit of By under
// a new client ID. It needs [Write], and that By may read the version: see [View.Version].
type RestoreVersion struct {
	Session, Name string
	By            Key
}

// A Version is a named version of a session.
type Version struct {
	Name    string `json:"name"`
	Session string `json:"session"`
	Author  Key    `json:"author"`
	// User is the name under which Author is enrolled, if it is.
	User string `json:"user,omitempty"`
	// Time is zero if the request had none: see [At].
	Time time.Time `json:"time,omitzero"`
	// Snapshot is what [doc.ParseSnapshot] reads. A collection may change it, but not what it shows.
	Snapshot []byte `json:"snapshot"`
}

type version struct {
	id       uint64 // tells it from an earlier one of its name
	name     string
	author   Key
	time     int64
	snapshot []byte
}

// Versions lists the named versions of a shared session, oldest first.
func (m *Machine) Versions(name string) ([]Version, error) {
	s, err := m.findShared(name)
	if err != nil {
		return nil, err
	}
	list := make([]Version, len(s.versions))
	for i, v := range s.versions {
		list[i] = Version{v.name, s.name, v.author, m.users[v.author], timeOf(v.time), slices.Clone(v.snapshot)}
	}
	return list, nil
}

func (s *session) findVersion(name string, by Key) (*version, error) {
	i := slices.IndexFunc(s.versions, func(v *version) bool { return v.name == name })
	if i < 0 {
		return nil, refusal(errcode.NoVersion, s.name, by, "session %s has no version %.80q", s.name, name)
	}
	return s.versions[i], nil
}

func (v MakeVersion) prepare(m *Machine) (record, error) {
	r := record{kind: makeVersionRecord, target: v.Session, by: v.By, name: v.Name}
	s, err := m.findShared(v.Session)
	if err == nil {
		_, err = m.newVersion(s, &r)
	}
	return r, err
}

// newVersion checks a version, and returns it.
func (m *Machine) newVersion(s *session, r *record) (*version, error) {
	if r.by == Anyone {
		return nil, refusal(errcode.Anonymous, s.name, r.by, "a version of session %s needs a key as its author", s.name)
	}
	if err := cmp.Or(s.authorize(r.by, Write), CheckName(r.name)); err != nil {
		return nil, err
	}
	if v, _ := s.findVersion(r.name, r.by); v != nil {
		return nil, refusal(errcode.NameTaken, s.name, v.author, "session %s has a version %s already", s.name, r.name)
	}
	if len(s.versions) >= MaxVersions {
		return nil, refusal(errcode.LimitExceeded, s.name, r.by, "session %s has its limit of %d versions: drop one first", s.name, MaxVersions)
	}
	now, err := m.replica(s)
	if err != nil {
		return nil, err
	}
	v := &version{m.versionsMade, r.name, r.by, r.time, now.snapshot()}
	return v, m.afford(s, s.owner, v.cost())
}

func (v *version) cost() int { return entryCost + len(v.snapshot) }

func (m *Machine) applyMakeVersion(s *session, r *record) error {
	v, err := m.newVersion(s, r)
	if err != nil {
		return err
	}
	m.chargeFork(s, v.cost())
	m.versionsMade++
	s.versions = append(s.versions, v)
	return nil
}

func (v DropVersion) prepare(m *Machine) (record, error) {
	r := record{kind: dropVersionRecord, target: v.Session, by: v.By, name: v.Name}
	s, err := m.findShared(v.Session)
	if err != nil {
		return record{}, err
	}
	found, err := m.droppable(s, &r)
	if err != nil {
		return record{}, err
	}
	r.number = found.id
	return r, nil
}

func (m *Machine) droppable(s *session, r *record) (*version, error) {
	owns := r.by == s.owner || r.by == m.sessions[0].owner
	if err := s.authorize(r.by, Write); err != nil && !owns {
		return nil, err
	}
	v, err := s.findVersion(r.name, r.by)
	if err == nil && !owns && r.by != v.author {
		return nil, refusal(errcode.NotOwner, s.name, r.by, "key %v neither owns session %s nor made its version %s", r.by, s.name, v.name)
	}
	return v, err
}

func (m *Machine) applyDropVersion(s *session, r *record) error {
	v, err := m.droppable(s, r)
	if err != nil {
		return err
	}
	if v.id != r.number {
		return refusal(errcode.NoVersion, s.name, r.by, "version %s of session %s was dropped, and the name is now another's", v.name, s.name)
	}
	s.versions = slices.DeleteFunc(s.versions, func(other *version) bool { return other == v })
	m.chargeFork(s, -v.cost())
	m.collection.stale = true
	return nil
}

func (v RestoreVersion) prepare(m *Machine) (record, error) {
	s, err := m.findShared(v.Session)
	if err != nil {
		return record{}, err
	}
	if err := s.authorize(v.By, Write); err != nil {
		return record{}, err
	}
	_, snapshot, err := m.As(v.By, Write).version(v.Session, v.Name)
	if err != nil {
		return record{}, err
	}
	then, err := doc.ParseSnapshot(snapshot)
	if err != nil {
		return record{}, err
	}
	d, err := m.Doc(v.Session)
	if err != nil {
		return record{}, err
	}
	update, err := d.Restore(then)
	if err != nil || update == nil {
		return record{}, err
	}
	return Edit{Session: restorer(d.Client()), Parent: v.Session, By: v.By, Update: update, Claim: true}.prepare(m)
}

// restorer names the connection's session through which a version is restored.
func restorer(client uint64) string { return "restore-" + strconv.FormatUint(client, 10) }
