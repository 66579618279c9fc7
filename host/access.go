package host

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

const nonceBytes = 32

// hello starts the handshake. A connection with a token has access already.
func (c *conn) hello(m wire.Message) error {
	if repeat := c.greeted.Swap(true); repeat {
		return nil
	}
	var body wire.HelloBody
	if err := m.Decode(&body); err != nil {
		return err
	}
	if body.Version != wire.Version {
		return errcode.UnknownVersion.Errorf("the peer speaks version %d, and this host %d", body.Version, wire.Version)
	}
	c.genesis = body.Genesis
	if c.room != nil {
		c.room.mu.Lock()
		defer c.room.mu.Unlock()
		return c.welcome()
	}
	c.challenge = &session.Challenge{Session: c.address, Nonce: make([]byte, nonceBytes)}
	_, _ = rand.Read(c.challenge.Nonce) // never fails
	c.send(wire.JSON(wire.Challenge, 0, wire.ChallengeBody{Session: c.address, Nonce: c.challenge.Nonce}))
	return nil
}

func (c *conn) prove(m wire.Message) error {
	if c.room != nil {
		return nil // a repeat
	}
	var body wire.ProveBody
	if err := m.Decode(&body); err != nil {
		return err
	}
	if c.challenge == nil {
		return errcode.MalformedMessage.Errorf("a proof before the hello")
	}
	if body.Key != session.Anyone {
		if err := c.challenge.Verify(body.Key, body.Signature); err != nil {
			return err
		}
		c.key, c.proved = body.Key, true
	}
	return c.join()
}

func (c *conn) joinWithToken(text string) error {
	token, err := session.VerifyToken(text, c.address, time.Now())
	if err != nil {
		return err
	}
	c.key, c.most = token.Key, token.Level
	if err := c.join(); err != nil {
		return err
	}
	c.deadline = time.AfterFunc(time.Until(token.Expires), func() {
		c.close(errcode.TokenExpired.Errorf("the token ran out at %s", token.Expires.UTC().Format(time.RFC3339)))
	})
	return nil
}

// authorize returns the level at which a key acts on a session, if it may read it.
func authorize(m *session.Machine, name string, key session.Key, most session.Level) (session.Level, error) {
	if most < session.Read {
		return session.None, errcode.NoReadAccess.Errorf("the token has level %v", most)
	}
	return min(m.Level(name, key), most), m.Authorize(name, key, session.Read)
}

// join enters the session's audience as c.key, if that has access.
func (c *conn) join() error {
	c.deadline.Stop() // loading the document is the host's time
	r, err := c.h.acquire(c.life, c.target)
	if err != nil {
		return err
	}
	c.room = r
	err = r.query(c.life, func(m *session.Machine) (err error) {
		c.level, err = authorize(m, c.address.Name, c.key, c.most)
		if err != nil {
			return err
		}
		c.whole = c.view().Whole()
		if c.greeted.Load() {
			err = c.welcome()
		} else {
			err = c.askForEdits()
		}
		if err != nil {
			return err
		}
		c.audience = r.audience(c.address.Name)
		c.audience.conns[c] = struct{}{}
		r.conns[c.own] = c
		if present := c.audience.present(); len(present) > 0 && !c.greeted.Load() {
			c.send(wire.AwarenessMessage(present...))
		}
		return nil
	})
	if err == nil {
		c.limitReads(0)
		c.h.log.Info("connection opened", "connection", c.own, "session", c.address.String(), "remote", c.remote, "key", c.key.String())
	}
	return err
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

func (c *conn) welcome() error {
	if err := c.room.m.CheckGenesis(c.genesis); err != nil {
		return err
	}
	c.sendWelcome()
	return nil
}

func (c *conn) sendWelcome() {
	m := c.room.m
	body := wire.WelcomeBody{Level: c.level, Key: c.key, Own: c.own, Genesis: m.Genesis(), Root: m.Root(), MaxMessage: c.h.limits.MessageBytes}
	if c.genesis != "" {
		sv, _ := m.Vouched(c.address.Name, c.key) // the client's sync step 1 reports a failure
		body.StateVector = sv.Bytes()
	}
	c.send(wire.JSON(wire.Welcome, c.welcomes, body))
	c.welcomes++
}

// recheck brings a change of grants to an open connection.
func (c *conn) recheck() {
	level, err := authorize(c.room.m, c.address.Name, c.key, c.most)
	if c.leaving && errors.Is(err, errcode.NoSession) {
		return
	}
	c.whole = c.view().Whole()
	if err == nil && level != c.level {
		c.level = level
		if c.welcomes > 0 {
			c.sendWelcome()
		} else if level == session.Write {
			err = c.askForEdits()
		}
	}
	if err != nil {
		c.close(err)
	}
}
