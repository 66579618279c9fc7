package host

import (
	"encoding/json"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// requestIDs remembers the requests of a connection, so that one which is
// delivered twice is carried out once.
type requestIDs struct {
	through uint64 // every ID up to this one has come
	beyond  map[uint64]bool
}

func (s *requestIDs) add(id uint64) (fresh bool, err error) {
	if id == 0 || id > s.through+maxUnordered {
		return false, errcode.MalformedMessage.Errorf("request %d, where IDs count from 1 and %d has yet to come", id, s.through+1)
	}
	if s.beyond[id] || id <= s.through {
		return false, nil
	}
	s.beyond[id] = true
	for s.beyond[s.through+1] {
		s.through++
		delete(s.beyond, s.through)
	}
	return true, nil
}

// errOutcome is the outcome of a request that the log has no part in.
func errOutcome(err error) session.Outcome {
	if err != nil {
		return session.Outcome{Status: session.Rejected, Err: err}
	}
	return session.Outcome{Status: session.Accepted}
}

// request carries out any request but an edit, and answers it.
func (c *conn) request(m wire.Message) {
	var data []byte
	var err error
	switch {
	case !c.proved && m.Type != wire.CatchUp:
		// A token is good for one session, and its key may have many.
		err = errcode.Anonymous.Errorf("this request needs a key: a token only reads and edits")
	case m.Type == wire.Delete:
		c.delete(m.ID)
		return
	case m.Type == wire.Collect:
		c.collect(m)
		return
	case looks[m.Type] != nil:
		data, err = c.look(m)
	default:
		var change session.Request
		change, err = c.decodeChange(m)
		if err == nil {
			c.change(m, change)
			return
		}
	}
	c.answer(m.ID, errOutcome(err), data)
}

func (c *conn) decodeChange(m wire.Message) (session.Request, error) {
	switch m.Type {
	case wire.Bind:
		return c.decodeBinding(m)
	case wire.Grant:
		return decode[session.Grant](m)
	case wire.Trust:
		trust, err := decode[session.Trust](m)
		if err == nil {
			err = c.room.checkSource(trust)
		}
		return trust, err
	case wire.Fork:
		body, err := decode[wire.ForkBody](m)
		return session.Fork{Name: body.Name, Parent: c.address.Name, By: c.key, At: body.At, Genesis: c.genesis}, err
	case wire.Merge:
		body, err := decode[wire.SourceBody](m)
		return session.Merge{Source: body.Source, Target: c.address.Name, By: c.key, Version: body.Version}, err
	case wire.MakeVersion:
		body, err := decode[wire.VersionBody](m)
		return session.MakeVersion{Session: c.address.Name, Name: body.Name, By: c.key}, err
	case wire.RestoreVersion:
		body, err := decode[wire.VersionBody](m)
		return session.RestoreVersion{Session: c.address.Name, Name: body.Name, By: c.key}, err
	case wire.DropVersion:
		body, err := decode[wire.VersionBody](m)
		return session.DropVersion{Session: c.address.Name, Name: body.Name, By: c.key}, err
	}
	return c.decodeDiscard(m)
}

func (c *conn) decodeDiscard(m wire.Message) (session.Request, error) {
	body, err := decode[wire.SourceBody](m)
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	info, absent := c.room.m.Info(body.Source)
	if err != nil || absent != nil || info.Connection {
		return session.Discard{Session: body.Source, By: c.key}, err
	}
	c.leaving = body.Source == c.address.Name
	return session.DiscardFork{Name: body.Source, By: c.key}, nil
}

func (c *conn) decodeBinding(m wire.Message) (session.Binding, error) {
	binding, err := decode[session.Binding](m)
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	_, bound := c.room.m.Bound(binding.Client)
	if err == nil && !bound && c.checkReserved(binding.Client) != nil {
		err = errcode.ClientInUse.Errorf("client ID %d is in use on another connection", binding.Client)
	}
	if err == nil && !bound {
		c.reserve(binding.Client)
	}
	return binding, err
}

func decode[T any](m wire.Message) (body T, err error) {
	err = m.Decode(&body)
	return body, err
}

// change logs a request and waits for its outcome, so the next one sees it.
func (c *conn) change(m wire.Message, request session.Request) {
	err := c.room.do(c.life, request, func(out session.Outcome) {
		var data []byte
		if m.Type == wire.Merge {
			data, _ = json.Marshal(out.Duplicates) // strings and numbers
		}
		c.answer(m.ID, out, data)
		if m.Type != wire.Bind {
			c.logRequest(m, out)
		}
		if c.leaving {
			c.leaving = false
			c.recheck()
		}
	})
	if err != nil {
		c.close(err)
	}
}

func (c *conn) logRequest(m wire.Message, out session.Outcome) {
	c.h.log.Info(requestNames[m.Type], "connection", c.own, "key", c.key.String(), "request", fmt.Sprintf("%.512s", m.Data), "status", out.Status.String(), "code", string(errcode.Of(out.Err)))
}

var requestNames = map[wire.Type]string{
	wire.Grant: "grant", wire.Trust: "trust", wire.Fork: "fork", wire.Merge: "merge", wire.Discard: "discard",
	wire.MakeVersion: "make version", wire.RestoreVersion: "restore version", wire.DropVersion: "drop version", wire.Collect: "collect",
}
