package host

import (
	"context"
	"crypto/sha256"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// The application decides what its users may do, and a document keeps only who has
// written. So a user is enrolled just before an edit, and one who looks leaves no trace.

// userKey stands for a user in a document. Nobody knows a private key for a hash.
func userKey(user string) session.Key { return sha256.Sum256([]byte("xtxp-user-v0 " + user)) }

// An accessChange is what the application has said of a user's open connections.
type accessChange struct {
	User    string        `json:"user"`
	Path    string        `json:"path,omitempty"`    // empty for all documents
	Session string        `json:"session,omitempty"` // empty for all sessions
	Level   session.Level `json:"level"`

	number uint64
}

// SetAccess changes the level of a user's open connections to a session, which is given as "path" or
// "path@name", on every host of the store. [session.None] closes them, and on main also those to its forks.
// A connection that has less than the level is made to connect again, so this never gives more than the hook does.
// So is one to a fork that has another level than main's new one, since the hook may give a fork its own.
//
// Call it after the change that makes [Options.Authenticate] say the same, since that alone decides
// for new connections. It returns once the change holds on this host; the others hear of it as of an edit.
func (h *Host) SetAccess(ctx context.Context, address, user string, level session.Level) error {
	t, err := h.resolve(address)
	if err != nil {
		return err
	}
	change := accessChange{User: user, Path: t.path, Session: t.address.Name, Level: level}
	if level == session.None && change.Session == session.Main {
		change.Session = ""
	}
	return h.announce(ctx, change)
}

// EndAccess is [Host.SetAccess] with [session.None] for all documents, as when a user logs out or is removed.
func (h *Host) EndAccess(ctx context.Context, user string) error {
	return h.announce(ctx, accessChange{User: user})
}

func (h *Host) announce(ctx context.Context, change accessChange) error {
	switch {
	case h.options.Authenticate == nil:
		return errcode.InvalidRequest.Errorf("a host without Options.Authenticate has no users: change a key's grant")
	case change.Level > session.Write:
		return errcode.InvalidRequest.Errorf("%v is no level", change.Level)
	}
	if err := session.CheckUser(change.User); err != nil {
		return err
	}
	err := h.notices.postAndWait(ctx, notice{Access: &change})
	if err == nil {
		h.log.Info("access changed", "user", change.User, "document", change.Path, "session", change.Session, "level", change.Level.String())
	}
	return err
}

var errChanged = errcode.Unavailable.Errorf("the user's access has changed: connect again")

// amend applies a change to a, unless it is older or about something else. It cannot raise the
// level: a change whose write has failed may turn up after a later one.
func (a *Access) amend(change accessChange, at target) error {
	covers := func(named, ours string) bool { return named == "" || named == ours }
	inParent := change.Session == session.Main && at.address.Name != session.Main
	switch {
	case change.number <= a.asOf || change.User != a.User || !covers(change.Path, at.path):
		return nil
	case inParent && change.Level != a.Level:
		return errChanged
	case !covers(change.Session, at.address.Name):
		return nil
	case change.Level > a.Level:
		return errChanged
	}
	a.Level, a.asOf = change.Level, change.number
	return nil
}

// userConns calls fn, with its room locked, for each connection of a user to the document at path, or to any.
func (h *Host) userConns(path string, fn func(*conn)) {
	for _, r := range h.openRooms(path) {
		r.mu.Lock()
		for _, c := range r.conns {
			if !c.access.granted {
				fn(c)
			}
		}
		r.mu.Unlock()
	}
}

// changeAccess brings a change to this host's connections.
func (h *Host) changeAccess(change accessChange) {
	h.userConns(change.Path, func(c *conn) {
		if err := c.access.amend(change, c.target); err != nil {
			c.close(err)
		} else if c.access.Level != c.level {
			c.recheck()
		}
	})
}

func (c *conn) enrolment() session.Enrol {
	return session.Enrol{Session: c.address.Name, Key: c.key, User: c.access.User, Level: c.level}
}

// enrol prepares the document for an update of c. If that has no news it may leave the user
// out, and returns false. The room is locked, except while it waits.
func (c *conn) enrol(update []byte) (submit bool, err error) {
	if c.access.granted {
		return true, nil
	}
	r := c.room
	for c.life.Err() == nil && !r.m.Enrolled(c.enrolment()) {
		if !c.view().HasNews(c.address.Name, update) {
			return false, nil
		}
		_, err := r.settle(c.life, c.enrolment())
		if err != nil {
			return false, err
		}
	}
	return true, c.life.Err() // an edit that was read as its access ended must not be enrolled, or kept
}

// readOnly reports whether c has a read token, whose edits are rejected.
func (c *conn) readOnly() bool { return c.access.granted && c.access.Level < session.Write }

// forReview reports whether c's user reads here. They may write elsewhere, or have written before.
func (c *conn) forReview() bool { return !c.access.granted && c.level < session.Write }

// nameReader words the refusal of a reading user's edit, whose key means nothing to anyone.
func (c *conn) nameReader(err error) error {
	code := errcode.Of(err)
	if c.forReview() && (code == errcode.NoWriteAccess || code == errcode.Revoked) {
		return code.Errorf("user %.80q may only read session %s", c.user, c.address.Name)
	}
	return err
}
