package session

import (
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Info describes a session.
type Info struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	Owner  Key    `json:"owner"`
	// User is the name under which Owner is enrolled, if it is.
	User string `json:"user,omitempty"`
	// Connection tells a connection's session from a shared one.
	Connection bool `json:"connection,omitempty"`
	// ForkedAt is the hash of a fork's [Machine.ForkPoint], which costs nothing to read here.
	ForkedAt string `json:"forked_at,omitempty"`
	// Version counts the edits that the session has taken.
	Version uint64 `json:"version"`
	// Waiting is the size in bytes of the edits that wait in a connection's session.
	Waiting int `json:"waiting,omitempty"`
	// Status is Held or Refused while a merge into the parent waits; Code and Reason say why.
	Status Status       `json:"status"`
	Code   errcode.Code `json:"code,omitempty"`
	Reason string       `json:"reason,omitempty"`
	// Serial is that of the last grant or trust statement.
	Serial uint64 `json:"serial,omitempty"`
	// Grants leaves out enrolled keys.
	Grants map[Key]Level `json:"grants,omitempty"`
	Trusts []TrustInfo   `json:"links,omitempty"`
}

// A TrustInfo describes a trust by which a session merges Source.
type TrustInfo struct {
	Source Address    `json:"source"`
	State  TrustState `json:"state"`
	// Remote tells that Source is not in this machine: the caller brings its edits by [Import].
	Remote bool `json:"remote,omitempty"`
	// Reason says why an active trust that is not remote cannot merge at present.
	Reason string `json:"reason,omitempty"`
}

// Genesis returns the SHA-256 of the document's first update, in hex. It tells
// documents apart where state vectors cannot.
func (m *Machine) Genesis() string { return m.genesis.hash }

// CheckGenesis fails if hash is neither empty nor [Machine.Genesis].
func (m *Machine) CheckGenesis(hash string) error {
	if hash != "" && hash != m.genesis.hash {
		return refusal(errcode.GenesisMismatch, Main, Anyone, "%v has genesis %s, not %.64q: it is another document", m.address, m.genesis.hash, hash)
	}
	return nil
}

// GenesisSize returns the size of the document's first update.
func (m *Machine) GenesisSize() int { return m.genesis.size }

// HasGenesis reports whether an update is valid, and its items of client 0 can be this document's.
// It does not compare those that are deleted.
func (m *Machine) HasGenesis(update []byte) bool {
	var u yrs.Update
	main := m.sessions[0]
	return u.Decode(View{m: m}.withoutGuesses(main, update)) == nil && !main.replica.store.Clashes(&u, 0)
}

// Owner returns the key that owns [Main].
func (m *Machine) Owner() Key { return m.sessions[0].owner }

// Root returns the name of the document's root fragment.
func (m *Machine) Root() string { return m.root }

// Linked reports whether a session's tree has a profile other than the plain one, so that
// a client which knows only Yjs would show it wrongly.
func (m *Machine) Linked(name string) bool {
	r, err := m.replicaOf(name)
	return err == nil && m.root == xmltree.MainRoot && r.flag() != 0
}

// Info describes a session.
func (m *Machine) Info(name string) (Info, error) {
	s, err := m.find(name)
	if err != nil {
		return Info{}, err
	}
	return m.info(s), nil
}

// Sessions describes the sessions that a key may read, oldest first.
func (m *Machine) Sessions(viewer Key) []Info {
	var list []Info
	for _, s := range m.sessions {
		if s.grant(viewer).level >= Read {
			list = append(list, m.info(s))
		}
	}
	return list
}

// Waiting describes the connections' sessions with edits that a shared one lacks, oldest first.
func (m *Machine) Waiting(parent string) ([]Info, error) {
	r, err := m.replicaOf(parent)
	if err != nil {
		return nil, err
	}
	defer r.forget()
	var list []Info
	for _, s := range m.sessions {
		if s.isConnection() && s.parent.name == parent && len(s.log) > 0 && (r.examineAll(s.log) != nil || !r.news.Empty()) {
			list = append(list, m.info(s))
		}
	}
	return list, nil
}

// Shared describes [Main] and every fork, oldest first.
func (m *Machine) Shared() []Info {
	var list []Info
	for s := range m.sharedSessions {
		list = append(list, m.info(s))
	}
	return list
}

// Trusting describes the sessions that have trusts, oldest first.
func (m *Machine) Trusting() []Info {
	var list []Info
	for _, s := range m.sessions {
		if !s.isConnection() && len(s.trusts) > 0 {
			list = append(list, m.info(s))
		}
	}
	return list
}

func (m *Machine) info(s *session) Info {
	info := Info{Name: s.name, Owner: s.owner, User: m.users[s.owner], Connection: s.isConnection(), Version: s.version()}
	if s.parent != nil {
		info.Parent = s.parent.name
		for kind := range mergeKinds {
			if mg := s.parent.merges[mergeID{s, kind}]; mg != nil && info.Status == Accepted {
				err := m.reason(mg)
				info.Status, info.Code, info.Reason = mg.status, errcode.Of(err), err.Error()
			}
		}
	}
	if s.isConnection() {
		for _, e := range s.log {
			info.Waiting += len(e.update)
		}
		return info
	}
	info.ForkedAt, info.Serial = s.forkedAt, s.serial
	for key, g := range s.grants {
		if m.users[key] == "" {
			put(&info.Grants, key, g.level)
		}
	}
	for _, t := range s.trusts {
		out := TrustInfo{Source: m.sourceAddress(t.source), State: t.state, Remote: t.remote()}
		if mg := s.merges[mergeID{m.byName[t.source.Name], trusted}]; mg != nil && !t.remote() {
			out.Reason = m.reason(mg).Error()
		}
		info.Trusts = append(info.Trusts, out)
	}
	return info
}

func (m *Machine) replicaOf(name string) (*replica, error) {
	s, err := m.find(name)
	if err != nil {
		return nil, err
	}
	return m.replica(s)
}

// Version returns a shared session's [Info.Version], and costs less.
func (m *Machine) Version(name string) (uint64, error) {
	s, err := m.findShared(name)
	if err != nil {
		return 0, err
	}
	return s.version(), nil
}

// StateVector returns what a session has.
func (m *Machine) StateVector(name string) (doc.StateVector, error) {
	r, err := m.replicaOf(name)
	if err != nil {
		return nil, err
	}
	return yrs.Clocks(r.store.StateVector()), nil
}

// Diff returns, as an update, what a session has beyond a state vector; all of it for nil.
// Like the machine's other queries it has deleted content, so answer a key through [Machine.As].
func (m *Machine) Diff(name string, sv doc.StateVector) ([]byte, error) {
	return m.all().Diff(name, sv)
}

// Snapshot returns a session's current version, whose hash is its ETag.
func (m *Machine) Snapshot(name string) (doc.Snapshot, error) { return snapshotOf(m.replicaOf(name)) }

// ForkPoint returns the version at which a session left its parent: for a connection's
// session, the parent as of its latest edit, and for [Main], the genesis. It may build that version.
func (m *Machine) ForkPoint(name string) (doc.Snapshot, error) {
	s, err := m.find(name)
	if err != nil {
		return doc.Snapshot{}, err
	}
	switch {
	case s.parent == nil:
		return doc.ParseSnapshot(m.genesis.snapshot.Encode())
	case s.snapshot != nil:
		return doc.ParseSnapshot(s.snapshot)
	}
	return snapshotOf(m.forkPoint(s))
}

func snapshotOf(r *replica, err error) (doc.Snapshot, error) {
	if err != nil {
		return doc.Snapshot{}, err
	}
	return doc.ParseSnapshot(r.snapshot())
}

// Doc builds a session into a new replica. Editing it does not change the session.
func (m *Machine) Doc(name string) (*doc.Doc, error) { return m.all().Doc(name) }

// load is doc.Load for a document that may have nothing under its root fragment.
func (m *Machine) load(state []byte) (*doc.Doc, error) {
	d := doc.New(doc.WithRoot(m.root))
	if err := d.Apply(state); err != nil {
		return nil, err
	}
	return d, nil
}

// Duplicates lists the ids that several elements of a session have. Merging never rewrites one.
func (m *Machine) Duplicates(name string) ([]Duplicate, error) {
	d, err := m.Doc(name)
	if err != nil {
		return nil, err
	}
	var list []Duplicate
	err = d.View(func(v *tree.View) error {
		for _, dup := range v.DuplicateIDs() {
			out := Duplicate{Value: dup.Value}
			for _, n := range dup.Nodes {
				out.Nodes = append(out.Nodes, n.ID())
			}
			list = append(list, out)
		}
		return nil
	})
	return list, err
}
