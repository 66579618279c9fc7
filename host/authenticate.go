package host

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// Access is who a client is, and what it may do in one session. The zero value refuses it.
type Access struct {
	// User is the application's name for the client's user, as [session.CheckUser] allows.
	// It is kept with their edits for good, so prefer an ID to an email address.
	User string

	// Level is [session.Read] or [session.Write]. A reader's edits are kept for review.
	Level session.Level

	// Expires, unless zero, ends the connection then. Its client may renew its token before, or connect again.
	Expires time.Time

	key     session.Key
	granted bool   // the document's grants decide, up to Level
	asOf    uint64 // how many changes of access this takes into account
}

// Keys is the default [Options.Authenticate]. A client acts as the key that has signed its token,
// or that it goes on to prove, or else as [session.Anyone]. The document's grants decide what that key may do.
// A hook can hand it the clients that it does not know, and return the result unchanged.
func Keys(_ *http.Request, token string, at session.Address) (Access, error) {
	if token == "" {
		return Access{Level: session.Write, granted: true}, nil
	}
	t, err := session.VerifyToken(token, at, time.Now())
	if err != nil {
		return Access{}, err
	}
	return Access{Level: t.Level, Expires: t.Expires, key: t.Key, granted: true}, nil
}

var errCannotCheck = errcode.Unavailable.Errorf("the host cannot check access at present")

// authenticate asks the hook, before any document is loaded.
func (h *Host) authenticate(r *http.Request, token string, at session.Address) (a Access, err error) {
	if h.options.Authenticate == nil {
		return Keys(r, token, at)
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.limits.AuthTimeout)
	defer cancel()
	asOf, err := h.notices.changesSoFar(ctx)
	if err == nil {
		a, err = guard(ctx, func() (Access, error) { return h.options.Authenticate(r.WithContext(ctx), token, h.mounted(at)) })
	}
	if err == nil && !a.granted {
		a.key, a.asOf = userKey(a.User), asOf
		err = a.check(at)
	}
	if err != nil && !isRefusal(err) {
		h.log.Error("cannot check access", "session", at.String(), "error", err)
		return Access{}, errCannotCheck
	}
	return a, err
}

// isRefusal tells a hook's verdict, which the client may read, from its failure.
func isRefusal(err error) bool {
	return errors.Is(err, errcode.InvalidToken) || errors.Is(err, errcode.TokenExpired) ||
		errors.Is(err, errcode.NoReadAccess) || errors.Is(err, errcode.Revoked)
}

// check fails unless a user's access lets them in.
func (a Access) check(at session.Address) error {
	switch {
	case a.Level == session.None:
		return errcode.NoReadAccess.Errorf("this client may not read %v, or there is no such document or session", at)
	case a.Level > session.Write:
		return errcode.InvalidRequest.Errorf("%v is no level", a.Level)
	case !a.Expires.IsZero() && !a.Expires.After(time.Now()):
		return a.expired()
	}
	return session.CheckUser(a.User)
}

func (a Access) expired() error {
	return errcode.TokenExpired.Errorf("the token ran out at %s", a.Expires.UTC().Format(time.RFC3339))
}

func (a Access) anonymous() bool { return a.granted && a.key == session.Anyone }

// levelIn returns the level at which a acts on a session, if it may read it.
func (a Access) levelIn(m *session.Machine, name string) (session.Level, error) {
	switch {
	case a.granted && a.Level == session.None:
		return session.None, errcode.NoReadAccess.Errorf("the token has level %v", a.Level)
	case a.granted:
		return min(m.Level(name, a.key), a.Level), m.Authorize(name, a.key, session.Read)
	case a.Level == session.None:
		return session.None, errcode.Revoked.Errorf("user %.80q may no longer read session %s", a.User, name)
	}
	_, err := m.Version(name) // which fails unless the session is main or a fork
	return a.Level, err
}
