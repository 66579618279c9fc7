package host

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// Collect drops, for good, what was deleted, overwritten or removed at least age ago in the
// document at path, or with 0 all of that. What named versions and forks need stays.
// Collect returns once the store has removed the content, if it is a [store.Eraser], and may
// be called again, as after an error.
//
// Like [Host.Create] it asks for no key. Over a connection only the owner may collect.
func (h *Host) Collect(ctx context.Context, path string, age time.Duration) error {
	t, err := h.targetOf(path, session.Main)
	if err != nil {
		return err
	}
	r, err := h.acquire(ctx, t)
	if err != nil {
		return err
	}
	defer h.release(r)
	return r.collectNow(ctx, r.owner(), age)
}

func (r *room) owner() session.Key {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.m.Owner()
}

// collect logs a collection, unless nothing has come of age since the last.
func (r *room) collect(ctx context.Context, by session.Key, age time.Duration) error {
	request := session.Collect{By: by}
	if age < 0 {
		return errcode.InvalidRequest.Errorf("the age %v is negative", age)
	} else if age > 0 {
		request.Before = time.Now().Add(-age)
	}
	out, err := r.decide(ctx, request)
	if out.Collected {
		r.h.log.Info("document collected", "document", r.path, "age", age)
	}
	return err
}

// collectNow also waits until the content is gone from the store. An earlier try may have
// failed in that part, so it is done even if there is nothing to collect.
func (r *room) collectNow(ctx context.Context, by session.Key, age time.Duration) error {
	if err := r.collect(ctx, by, age); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.erase(ctx)
}

// purge removes what a document's checkpoint has replaced, if the store can.
func (h *Host) purge(ctx context.Context, path string) error {
	eraser, ok := h.store.(store.Eraser)
	if !ok {
		return nil
	}
	return eraser.Purge(ctx, path)
}

// collect carries out a client's request.
func (c *conn) collect(m wire.Message) {
	age, err := c.decodeAge(m)
	if err != nil {
		c.answer(m.ID, errOutcome(err), nil)
		return
	}
	c.slow.Go(func() {
		out := errOutcome(c.room.collectNow(c.life, c.key, age))
		c.logRequest(m, out)
		c.answer(m.ID, out, c.room.forks())
	})
}

func (c *conn) decodeAge(m wire.Message) (time.Duration, error) {
	body, err := decode[wire.CollectBody](m)
	switch nanoseconds := body.Age * float64(time.Second); {
	case err != nil:
		return 0, err
	case c.key != c.room.owner():
		return 0, errcode.NotOwner.Errorf("key %v does not own %s, and only its owner may collect", c.key, c.path)
	case c.address.Name != session.Main:
		return 0, errcode.InvalidRequest.Errorf("a collection is of the whole document, so its URL must not name the session %s", c.address.Name)
	case nanoseconds < 0 || nanoseconds >= math.MaxInt64:
		return 0, errcode.InvalidRequest.Errorf("an age of %g seconds is out of range", body.Age)
	default:
		return time.Duration(math.Ceil(nanoseconds)), nil
	}
}

// forks names all forks, since they keep content. The owner could not list those that they may not read.
func (r *room) forks() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := []string{}
	for _, fork := range r.m.Shared()[1:] {
		names = append(names, fork.Name)
	}
	data, _ := json.Marshal(names) // strings cannot fail
	return data
}
