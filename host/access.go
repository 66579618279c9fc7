package host

import (
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// signIn checks a client, and joins unless it is nobody so far: it may yet prove a key.
func (c *conn) signIn(r *http.Request, token string) error {
	access, err := c.h.authenticate(r, token, c.address)
	if err != nil {
		return err
	}
	c.access, c.key, c.user = access, access.key, access.User
	if access.anonymous() {
		return nil
	}
	if err := c.join(); err != nil {
		return err
	}
	c.endAt(access)
	return nil
}

// enter is signIn for a client that can prove no key, so that nobody joins too.
func (c *conn) enter(r *http.Request, token string) error {
	if err := c.signIn(r, token); err != nil || c.room != nil {
		return err
	}
	return c.join()
}

// renew checks a new token of a connection that has joined. It must be for the same user or key.
func (c *conn) renew(r *http.Request, token string) error {
	access, err := c.h.authenticate(r, token, c.address)
	if err != nil {
		return err
	}
	if access.key != c.key {
		return errcode.InvalidToken.Errorf("the new token is someone else's: connect again")
	}
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if err := c.h.notices.amend(&access, c.target); err != nil {
		return err
	}
	c.access = access
	c.recheck()
	c.endAt(access)
	return nil
}

// endAt replaces the connection's deadline with the end of its access.
func (c *conn) endAt(access Access) {
	c.deadline.Stop()
	if !access.Expires.IsZero() {
		c.deadline = time.AfterFunc(time.Until(access.Expires), func() { c.close(access.expired()) })
	}
}

// join enters the session's audience as c.key, if that has access.
func (c *conn) join() error {
	c.deadline.Stop() // loading the document is the host's time
	r, err := c.h.acquireFor(c.life, c.target, c.access)
	if err != nil {
		return err
	}
	c.room = r
	err = r.query(c.life, func(m *session.Machine) (err error) {
		if err := c.h.notices.amend(&c.access, c.target); err != nil {
			return err
		}
		c.level, err = c.access.levelIn(m, c.address.Name)
		if err != nil {
			return err
		}
		c.whole = c.view().Whole()
		c.audience = r.audience(c.address.Name)
		c.audience.conns[c] = struct{}{}
		r.conns[c.own] = c
		return c.client.opened()
	})
	if err == nil {
		c.limitReads(0)
		c.h.log.Info("connection opened", "connection", c.own, "session", c.address.String(), "remote", c.remote, c.who())
	}
	return err
}

func (c *conn) who() slog.Attr {
	if c.user != "" {
		return slog.String("user", c.user)
	}
	return slog.String("key", c.key.String())
}

// part undoes join.
func (c *conn) part() {
	r := c.room
	if r == nil {
		return
	}
	defer c.h.release(r)
	r.mu.Lock()
	defer r.mu.Unlock()
	a := c.audience
	if a == nil {
		return
	}
	delete(r.conns, c.own)
	delete(a.conns, c)
	c.unreserve()
	for client := range c.presences {
		if p := a.presences[client]; p != nil && p.owner == c {
			r.endPresence(a, p)
		}
	}
}

// recheck brings a change of access to an open connection.
func (c *conn) recheck() {
	level, err := c.access.levelIn(c.room.m, c.address.Name)
	if c.leaving && errors.Is(err, errcode.NoSession) {
		return
	}
	c.whole = c.view().Whole()
	if err == nil && level != c.level {
		c.level = level
		err = c.client.levelChanged()
	}
	if err != nil {
		c.close(err)
	}
}
