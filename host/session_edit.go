package host

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

// maxDrafts is how many sessions of a document keep a replica between the application's edits.
const maxDrafts = 4

// A desk is where the application edits a document, one call at a time.
type desk struct {
	turn   chan struct{}
	drafts map[string]*draft // by session; for whoever has the turn
}

// A draft is a replica that is kept, so that an edit costs neither a load nor a new client ID.
type draft struct {
	doc         *doc.Doc
	version     uint64 // of the session, which doc holds
	collections uint64
	pens        map[string]pen // by user
}

// A pen is what one user's edits are sent as.
type pen struct {
	session string
	client  uint64
}

func newDesk() desk { return desk{turn: make(chan struct{}, 1), drafts: map[string]*draft{}} }

func (d *desk) use(ctx context.Context, fn func() error) error {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-d.turn }()
	return fn()
}

// Edit runs fn once, as [doc.Doc.Update] does, on all that any host has acknowledged. If fn fails, nothing changes.
//
// A host's edits of one document take turns, so fn must not edit that document through the host. Clients
// and other hosts do not wait for it: what they do meanwhile merges with it, as concurrent edits do.
func (s Session) Edit(ctx context.Context, fn func(*doc.Tx) error) error {
	return s.with(ctx, func(r *room) error {
		return r.desk.use(ctx, func() error { return s.edit(ctx, r, fn) })
	})
}

func (s Session) edit(ctx context.Context, r *room, fn func(*doc.Tx) error) error {
	d, err := r.takeDraft(ctx, s.name())
	if err != nil {
		return err
	}
	p := d.penOf(s.user)
	if err := d.doc.SetClient(p.client); err != nil {
		return err
	}
	update, err := d.doc.Update(fn)
	if update != nil {
		version, err := s.send(ctx, r, session.Edit{Session: p.session, Update: update, Client: p.client})
		if err != nil {
			return err // the draft has an edit that the session may lack
		}
		if version == d.version+1 {
			d.version = version
		}
	}
	if len(r.desk.drafts) >= maxDrafts {
		clear(r.desk.drafts)
	}
	r.desk.drafts[s.name()] = d
	return err
}

// takeDraft takes a session's draft off the desk, or makes one, and brings it up to date.
func (r *room) takeDraft(ctx context.Context, name string) (*draft, error) {
	d := r.desk.drafts[name]
	delete(r.desk.drafts, name)
	var missing []byte
	err := r.query(ctx, func(m *session.Machine) error {
		version, err := m.Version(name)
		switch {
		case err != nil:
			return err
		case d == nil || d.collections != r.collections:
			d = &draft{doc: doc.New(doc.WithRoot(m.Root())), collections: r.collections, pens: map[string]pen{}}
		case d.version == version:
			return nil
		}
		d.version = version
		missing, err = m.Diff(name, d.doc.StateVector())
		return err
	})
	if err == nil && missing != nil {
		err = d.doc.Apply(missing)
	}
	return d, err
}

func (d *draft) penOf(user string) pen {
	p, known := d.pens[user]
	if !known {
		p = pen{uuid.NewString(), 1 + rand.Uint64N(math.MaxUint32)}
		d.pens[user] = p
	}
	return p
}

// Apply adds an update that any Yjs replica has made. One that builds on edits which the
// session lacks, or that a writer could not send, fails and changes nothing.
func (s Session) Apply(ctx context.Context, update []byte) error {
	return s.with(ctx, func(r *room) error {
		_, err := s.send(ctx, r, session.Edit{Session: uuid.NewString(), Update: update, Client: session.NoClient, Recover: true})
		return err
	})
}

// send has an edit admitted or dropped, and returns the session's version after that.
func (s Session) send(ctx context.Context, r *room, e session.Edit) (version uint64, err error) {
	e.Parent, e.By, e.Claim = s.name(), s.key(), true
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err = r.query(ctx, func(m *session.Machine) error {
		if err := s.enrol(ctx, r, s.name()); err != nil {
			return err
		}
		out, err := r.settle(ctx, e)
		if out.Status == session.Held {
			_, _ = r.settle(ctx, session.Discard{Session: e.Session, By: e.By}) // the reason for the hold says more
		}
		if err == nil {
			version, err = m.Version(e.Parent)
		}
		return err
	})
	return version, err
}
