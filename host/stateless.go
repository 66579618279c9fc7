package host

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/session"
)

// maxStateless is the size in bytes of the largest payload, either way.
const maxStateless = 64 << 10

// A Stateless is a message from a Hocuspocus provider to the application. It is not stored.
type Stateless struct {
	Path, Session string
	User          string // or the client's key, if [Keys] has let it in
	Level         session.Level
	Payload       string

	from *channel
}

// Reply sends a payload to that provider alone, if it is still there. It may be called after the hook has returned.
func (m Stateless) Reply(payload string) error {
	if err := checkPayload(payload); err != nil || m.from == nil {
		return err
	}
	m.from.post(hocuspocus.Payload(payload))
	return nil
}

// Broadcast sends a stateless message, of up to 64 KiB of UTF-8, to the Hocuspocus providers of
// a session, which is given as "path" or "path@name". It reaches those on the store's other
// hosts as awareness does, so it may be lost. Nothing is kept for a client that is away.
func (h *Host) Broadcast(ctx context.Context, address, payload string) error {
	t, err := h.resolve(address)
	if err := cmp.Or(err, checkPayload(payload)); err != nil {
		return err
	}
	r, err := h.acquire(ctx, t)
	if err != nil {
		return err
	}
	defer h.release(r)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.m.Info(t.address.Name); err != nil {
		return err
	}
	r.sendStateless(t.address.Name, payload)
	r.broadcast(rumour{Session: t.address.Name, Stateless: &payload})
	return nil
}

func checkPayload(payload string) error {
	switch {
	case len(payload) > maxStateless:
		return errcode.LimitExceeded.Errorf("a stateless message of %d bytes, more than %d", len(payload), maxStateless)
	case !utf8.ValidString(payload):
		return errcode.InvalidRequest.Errorf("a stateless message must be UTF-8")
	}
	return nil
}

// sendStateless sends a payload to this host's providers of a session. The room is locked.
func (r *room) sendStateless(name, payload string) {
	a := r.audiences[name]
	if a == nil {
		return
	}
	body := hocuspocus.Payload(payload)
	for c := range a.conns {
		if ch, ok := c.client.(*channel); ok {
			ch.post(body)
		}
	}
}

// hearStateless calls the hook once it would see the provider's earlier edits.
func (ch *channel) hearStateless(payload string) error {
	c, hook := ch.c, ch.c.h.options.OnStateless
	if err := checkPayload(payload); err != nil || hook == nil {
		return err
	}
	c.room.mu.Lock()
	err := c.room.await(c.life, func() bool { return c.answered == c.queued })
	m := Stateless{Path: c.path, Session: c.address.Name, User: cmp.Or(c.user, c.key.String()), Level: c.level, Payload: payload, from: ch}
	c.room.mu.Unlock()
	if err := cmp.Or(err, c.life.Err()); err != nil {
		return err
	}
	if err := guardCall(c.life, func() error { return hook(c.life, m) }); err != nil {
		c.h.log.Error("OnStateless failed", "connection", c.own, "session", c.address.String(), "error", err)
	}
	return nil
}
