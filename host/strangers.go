package host

import (
	"crypto/ed25519"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// conceal returns what a client is told when err keeps it out of a session. A stranger
// gets the same words whether or not the name exists. m is nil if there is no
// such document, and otherwise its room is locked.
func (h *Host) conceal(err error, m *session.Machine, asked session.Address, a Access) error {
	if !a.granted { // the application has let them in
		return err
	}
	key := a.key
	var known bool
	switch errcode.Of(err) {
	case errcode.NoDocument, errcode.DocumentDeleted:
		known = len(h.options.Key) == ed25519.PrivateKeySize && key == session.KeyOf(h.options.Key) || couldRead(err, asked.Name, key)
	case errcode.NoSession:
		known = m.Level(session.Main, key) >= session.Read
	case errcode.Revoked: // once a session has been open to anyone, every key counts as revoked
		known = errcode.Of(m.Authorize(asked.Name, session.Anyone, session.Read)) != errcode.Revoked
	case errcode.NoReadAccess:
	default:
		known = true
	}
	if known {
		return err
	}
	return errcode.NoReadAccess.Errorf("key %v may not read %v, or there is no such document or session", key, asked)
}

// isAbsence reports whether err says that there is no such document, or no longer.
func isAbsence(err error) bool {
	return errcode.Of(err) == errcode.NoDocument || errcode.Of(err) == errcode.DocumentDeleted
}

// conceal is [Host.conceal] for the error that ends a connection. The log keeps the cause.
func (c *conn) conceal(err error) error {
	if err == nil || c.audience != nil {
		return err
	}
	var m *session.Machine
	if c.room != nil {
		c.room.mu.Lock()
		defer c.room.mu.Unlock()
		m = c.room.m
	} else if !isAbsence(err) {
		return err
	}
	told := c.h.conceal(err, m, c.address, c.access)
	if errcode.Of(told) != errcode.Of(err) {
		c.h.log.Info("access refused", "connection", c.own, "error", err)
	}
	return told
}
