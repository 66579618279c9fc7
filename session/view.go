package session

import (
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A View answers the queries that give content, for one key. Only a writer of [Main] gets what was
// deleted or overwritten: any other gets it collected. A node that was removed from a linked document
// is not deleted until a [Collect]. Like the machine's own queries, a view checks nobody's access.
type View struct {
	m      *Machine
	key    Key
	whole  bool
	writes bool // it acts with all that the key may do
}

// As returns the view of a key that acts at no more than a level, such as that of its token.
// It stands for the key's access at this moment, so take a new one for each query.
func (m *Machine) As(key Key, most Level) View {
	return View{m: m, key: key, whole: most >= Write && !m.isGuest(key), writes: most >= Write}
}

func (m *Machine) all() View { return View{m: m, whole: true} }

// Whole reports whether the view has deleted content. The answers of two views that agree on
// this differ only in [View.Version].
func (v View) Whole() bool { return v.whole }

func (v View) diff(r *replica, sv doc.StateVector) []byte {
	if v.whole {
		return r.store.Diff(sv)
	}
	return r.store.DiffCollected(sv, yrs.Keep{})
}

// replica returns a session's replica. A connection's parent as of its latest edit may show
// what has been deleted since, so a view without that has the parent as it is now.
func (v View) replica(name string) (*replica, error) {
	s, err := v.m.find(name)
	if err != nil {
		return nil, err
	}
	if v.whole || !s.isConnection() {
		return v.m.replica(s)
	}
	r, err := v.m.past(s.parent, s.parent.version())
	if err == nil {
		r.show(s.log)
	}
	return r, err
}

// Diff is [Machine.Diff] for the view's key.
func (v View) Diff(name string, sv doc.StateVector) ([]byte, error) {
	r, err := v.replica(name)
	if err != nil {
		return nil, err
	}
	return v.diff(r, sv), nil
}

// Snapshot is [Machine.Snapshot] for the view's key. It differs only for a connection's session.
func (v View) Snapshot(name string) (doc.Snapshot, error) { return snapshotOf(v.replica(name)) }

// Doc is [Machine.Doc] for the view's key.
func (v View) Doc(name string) (*doc.Doc, error) {
	state, err := v.Diff(name, nil)
	if err != nil {
		return nil, err
	}
	return v.m.load(state)
}

// At builds a session as it was at a snapshot. It fails with [errcode.ContentCollected]
// if that shows something which has been deleted since, and which the view lacks.
func (v View) At(name string, at doc.Snapshot) (*doc.Doc, error) {
	r, err := v.replica(name)
	if err != nil {
		return nil, err
	}
	if err := v.checkShown(r, name, at.Bytes()); err != nil {
		return nil, err
	}
	return v.docAt(r, at.Bytes())
}

// Version builds a named version of a session. It fails as [View.At] does, except for the version's author.
func (v View) Version(session, name string) (*doc.Doc, error) {
	r, snapshot, err := v.version(session, name)
	if err != nil {
		return nil, err
	}
	return v.docAt(r, snapshot)
}

// version returns a session's replica and the snapshot of one of its versions, if the view may show that.
func (v View) version(session, name string) (*replica, []byte, error) {
	s, err := v.m.findShared(session)
	if err != nil {
		return nil, nil, err
	}
	found, err := s.findVersion(name, v.key)
	if err != nil {
		return nil, nil, err
	}
	r, err := v.m.replica(s)
	if err == nil && (!v.writes || found.author != v.key) {
		err = v.checkShown(r, session, found.snapshot)
	}
	return r, found.snapshot, err
}

func (v View) docAt(r *replica, snapshot []byte) (*doc.Doc, error) {
	past, err := r.at(snapshot)
	if err != nil {
		return nil, err
	}
	return v.m.load(v.diff(past, nil))
}

// checkShown fails if a snapshot shows what a session, whose replica is r, has deleted and the view lacks.
func (v View) checkShown(r *replica, name string, snapshot []byte) error {
	if v.whole {
		return nil
	}
	sn, err := yrs.DecodeSnapshot(snapshot)
	if err != nil {
		return err
	}
	if len(yrs.Intersect(yrs.Subtract(sn.Spans(), sn.Deleted), r.store.DeleteSet())) > 0 {
		return refusal(errcode.ContentCollected, name, v.key,
			"that version shows content which session %s has deleted since, and only a writer of %s may read that", name, Main)
	}
	return nil
}

// Relay returns what the view's key may be sent of an update that a session has gained: of a
// [Gain], or of several that follow each other, merged. That is mostly the same slice.
func (v View) Relay(name string, update []byte) ([]byte, error) {
	if v.whole {
		return update, nil
	}
	r, err := v.replica(name)
	if err != nil {
		return nil, err
	}
	return r.withoutDeleted(update)
}

// withoutDeleted returns an update that r has applied, less the content that is deleted by now.
func (r *replica) withoutDeleted(update []byte) ([]byte, error) {
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return nil, err
	}
	items := u.Spans()
	switch {
	case !r.spans(items):
		return nil, errcode.InvalidRequest.Errorf("the update is not one that the session has gained")
	case !slices.ContainsFunc(items, func(sp yrs.Span) bool { return r.appendDeleted(nil, sp) != nil }):
		return update, nil
	}
	return r.store.AppendCollected(nil, items, u.Deletes, yrs.Keep{}), nil
}
