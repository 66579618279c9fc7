package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// Application is the user who acts in a [Session], unless [Session.As] names another.
const Application = "application"

// A Session is the application's own way into a session of a document. It checks nobody's access. Whatever it
// changes is durable when the call returns, and reaches the clients of every host as any edit does. If the
// context ends first or the store fails, the change may still be made.
//
// It holds nothing open, and is safe for concurrent use.
type Session struct {
	h    *Host
	at   target
	user string
	err  error // of the address or the user, which each call returns
}

// Session returns the session at "path" or "path@name".
func (h *Host) Session(address string) Session {
	t, err := h.resolve(address)
	return Session{h, t, Application, err}
}

// As returns s for a user, who is then the author of what it does. That gives them no access.
func (s Session) As(user string) Session {
	s.user = user
	if s.err == nil {
		s.err = session.CheckUser(user)
	}
	return s
}

// agentKey stands for the application when it acts for a user. It is not the user's own,
// or what they have left for review as a reader would be admitted with it.
func agentKey(user string) session.Key { return sha256.Sum256([]byte("xtxp-agent-v0 " + user)) }

func (s Session) key() session.Key { return agentKey(s.user) }
func (s Session) name() string     { return s.at.address.Name }

// with runs fn while the document is in memory.
func (s Session) with(ctx context.Context, fn func(*room) error) error {
	if s.err != nil {
		return s.err
	}
	r, err := s.h.acquireFor(ctx, s.at, Access{})
	if err != nil {
		return err
	}
	defer s.h.release(r)
	return fn(r)
}

// ask answers a question about s's document, with all that was durable at the call.
func ask[T any](ctx context.Context, s Session, question func(*session.Machine) (T, error)) (answer T, err error) {
	err = s.with(ctx, func(r *room) error {
		return r.query(ctx, func(m *session.Machine) (err error) {
			answer, err = question(m)
			return err
		})
	})
	return answer, err
}

// enrol lets s's key write to main and to the named sessions. The room is locked, except while it waits.
func (s Session) enrol(ctx context.Context, r *room, names ...string) error {
	for _, name := range append(names, session.Main) {
		_, err := r.settle(ctx, session.Enrol{Session: name, Key: s.key(), User: s.user, Level: session.Write})
		if err != nil {
			return err
		}
	}
	return nil
}

// do decides a request of s's key, which may write to s.
func (s Session) do(ctx context.Context, request session.Request) error {
	return s.with(ctx, func(r *room) error {
		return r.query(ctx, func(*session.Machine) error {
			if err := s.enrol(ctx, r, s.name()); err != nil {
				return err
			}
			_, err := r.settle(ctx, request)
			return err
		})
	})
}

// Read returns the session's content in a new replica, with all that any host has acknowledged.
// Editing that changes nothing here, unless its updates are given to [Session.Apply].
func (s Session) Read(ctx context.Context) (*doc.Doc, error) {
	var root string
	state, err := ask(ctx, s, func(m *session.Machine) ([]byte, error) {
		root = m.Root()
		return m.Diff(s.name(), nil)
	})
	if err != nil {
		return nil, err
	}
	return replicaOf(root, state)
}

// Authors lists who has sent the session's edits, and when, oldest first.
func (s Session) Authors(ctx context.Context) ([]session.Contribution, error) {
	return ask(ctx, s, func(m *session.Machine) ([]session.Contribution, error) { return m.Authors(s.name()) })
}

// Grant sets the level of a key, or of [session.Anyone], as the session's owner could. It is
// for the clients that [Keys] lets in: a user's level is what [Options.Authenticate] says.
func (s Session) Grant(ctx context.Context, to session.Key, level session.Level) error {
	return s.with(ctx, func(r *room) error {
		return r.desk.use(ctx, func() error { // grants in one commit would have one serial number
			for {
				err := r.query(ctx, func(*session.Machine) error { return r.grant(ctx, s.at.address, to, level) })
				if !errors.Is(err, errcode.StaleSerial) { // or another host's has come first
					return err
				}
			}
		})
	})
}

// grant imposes a grant with the next serial number. The room is locked, except while it waits.
func (r *room) grant(ctx context.Context, in session.Address, to session.Key, level session.Level) error {
	info, err := r.m.Info(in.Name)
	switch {
	case err != nil:
		return err
	case info.Serial == math.MaxUint64:
		return errcode.LimitExceeded.Errorf("the owner of session %s has used up its serial numbers", in.Name)
	}
	_, err = r.settle(ctx, imposed{session.Grant{To: to, Level: level, Session: in, Serial: info.Serial + 1, Signer: info.Owner}})
	return err
}
