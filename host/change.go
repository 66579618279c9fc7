package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

const changeTimeout = time.Minute

// A Change is what [Options.OnChange] is told.
type Change struct {
	Path    string
	Session string // "main" or a fork

	// Users have made the edits since the last call that succeeded, in the order of their first.
	// A key that is no user's is given as [session.Key.String] writes it.
	Users []string

	// Version counts the session's edits up to Doc. Only a restored backup makes it go back.
	Version uint64

	// Doc is the session's content, in a replica of the hook's own.
	Doc *doc.Doc
}

// A telling is a change whose replica is yet to be built.
type telling struct {
	Change
	told  session.Told
	root  string
	state []byte
}

// tell calls the hook for each session of a document that has untold edits.
func (h *Host) tell(path string) error {
	t, err := h.targetOf(path, session.Main)
	if err != nil {
		return err
	}
	r, err := h.acquire(h.life, t)
	if err != nil {
		return err
	}
	var due []telling
	err = r.query(h.life, func(m *session.Machine) (err error) {
		due, err = tellings(m, path)
		return err
	})
	for _, next := range due {
		err = errors.Join(err, r.tell(next))
	}
	if err != nil {
		h.releaseFor(r, 0) // or a hook that stays broken would keep every document in memory
		return err
	}
	h.release(r)
	return nil
}

func tellings(m *session.Machine, path string) (due []telling, err error) {
	untold, err := m.Untold()
	if err != nil {
		return nil, err
	}
	for _, u := range untold {
		next := telling{Change: Change{Path: path, Session: u.Session, Version: u.To}, told: u.Told, root: m.Root()}
		for _, key := range u.Authors {
			user := cmp.Or(m.User(key), key.String())
			if !slices.Contains(next.Users, user) {
				next.Users = append(next.Users, user)
			}
		}
		next.state, err = m.Diff(u.Session, nil)
		if err != nil {
			return nil, err
		}
		due = append(due, next)
	}
	return due, nil
}

func (r *room) tell(t telling) (err error) {
	t.Doc, err = replicaOf(t.root, t.state)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.h.life, changeTimeout)
	defer cancel()
	err = guardCall(ctx, func() error { return r.h.options.OnChange(ctx, t.Change) })
	if err != nil {
		return errcode.Unavailable.Errorf("OnChange for session %s: %v", t.Session, err) // its codes are not about this document
	}
	_, err = r.decide(r.h.life, t.told)
	if errors.Is(err, errcode.NoSession) { // a fork was discarded meanwhile
		return nil
	}
	return err
}

// replicaOf builds a state. It needs no lock, so it holds up no editor.
func replicaOf(root string, state []byte) (*doc.Doc, error) {
	d := doc.New(doc.WithRoot(root))
	if err := d.Apply(state); err != nil {
		return nil, err
	}
	return d, nil
}
