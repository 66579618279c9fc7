package host

import (
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// Create adds a document at path, with one session, "main". If the path is
// taken it changes nothing, and fails with [errcode.DocumentExists]. That of a
// deleted document stays taken. The genesis may be a saved form.
//
// Without an owner, the document is that of [Options.Key], or else of no key that anyone holds.
func (h *Host) Create(ctx context.Context, path string, c session.Config) error {
	t, err := h.newTarget(path)
	if err != nil {
		return err
	}
	c.Genesis, err = yrs.AsUpdate(c.Genesis)
	if err != nil {
		return err
	}
	if c.Owner == session.Anyone {
		c.Owner = h.defaultOwner()
	}
	m, err := session.New(t.address, c)
	if err != nil {
		return err
	}
	return h.store.Create(ctx, path, store.Batch{Checkpoint: m.Checkpoint()})
}

func (h *Host) newTarget(path string) (target, error) {
	t, err := h.targetOf(path, session.Main)
	if err != nil {
		return t, err
	}
	return t, h.checkReachable(path)
}

func (h *Host) defaultOwner() session.Key {
	if len(h.options.Key) == ed25519.PrivateKeySize {
		return session.KeyOf(h.options.Key)
	}
	return agentKey(Application)
}

// acquireFor is [Host.acquire], and creates the document if the application vouches for who asks.
func (h *Host) acquireFor(ctx context.Context, t target, a Access) (*room, error) {
	creates := h.options.NewDocument != nil && !a.granted && t.address.Name == session.Main
	for tries := 0; ; tries++ { // a load that began before the creation fails after it
		r, err := h.acquire(ctx, t)
		if !creates || !errors.Is(err, errcode.NoDocument) || tries == 3 {
			return r, err
		}
		select {
		case done := <-h.creating.DoChan(t.path, func() (any, error) { return nil, h.createOnDemand(t.path) }):
			if done.Err != nil {
				return nil, done.Err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// createOnDemand serves all who wait for a document, so it ends with none of them.
func (h *Host) createOnDemand(path string) error {
	ctx, cancel := context.WithTimeout(h.life, storeTimeout)
	defer cancel()
	_, err := h.newTarget(path)
	if err != nil {
		return err
	}
	_, err = h.headOf(path)
	if !errors.Is(err, errcode.NoDocument) { // it was created just now
		return err
	}
	var c session.Config
	err = guard(func() (err error) {
		c, err = h.options.NewDocument(ctx, path)
		return err
	})
	if err == nil {
		err = h.Create(ctx, path, c)
	}
	switch {
	case err == nil:
		h.log.Info("document created", "document", path)
	case errors.Is(err, errcode.NoDocument):
		return errcode.NoDocument.Errorf("there is no document %q", path)
	case !errors.Is(err, errcode.DocumentExists): // which another host has been quicker to create
		h.log.Error("cannot create the document", "document", path, "error", err)
		return errcode.Unavailable.Errorf("document %q could not be created: the host's log says why", path)
	}
	return nil
}
