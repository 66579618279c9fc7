package host

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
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
// The zero Access is the application's own, and it alone learns why a creation has failed.
func (h *Host) acquireFor(ctx context.Context, t target, a Access) (*room, error) {
	creates := h.options.NewDocument != nil && !a.granted && t.address.Name == session.Main
	for tries := 0; ; tries++ { // a load that began before the creation fails after it
		r, err := h.acquire(ctx, t)
		if !creates || !errors.Is(err, errcode.NoDocument) || tries == 3 {
			return r, err
		}
		select {
		case done := <-h.creating.DoChan(t.path, func() (any, error) { return nil, h.createOnDemand(t.path) }):
			err = done.Err
		case <-ctx.Done():
			err = ctx.Err()
		}
		if errors.Is(err, errNotCreated) && a.User != "" {
			return nil, errcode.Unavailable.Errorf("document %q could not be created: the host's log says why", t.path)
		}
		if err != nil {
			return nil, err
		}
	}
}

var errNotCreated = errors.New("the document could not be created")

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
	c, err := guard(ctx, func() (session.Config, error) { return h.options.NewDocument(ctx, path) })
	if err == nil {
		c.Genesis, err = h.adopt(path, c)
	}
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
		return fmt.Errorf("%w: %q: %w", errNotCreated, path, err)
	}
	return nil
}

// adopt returns the genesis for a state that another server may have saved. That has the updates which
// still waited for earlier ones. No client has shown them, and their authors send them again.
func (h *Host) adopt(path string, c session.Config) ([]byte, error) {
	if len(c.Genesis) == 0 {
		return nil, nil
	}
	d := doc.New()
	err := d.Apply(c.Genesis)
	if err != nil {
		return nil, fmt.Errorf("its Genesis is no Yjs update in format v1: %w", err)
	}
	if roots := d.Roots(); c.Root != "" && len(roots) > 0 && !slices.Contains(roots, c.Root) {
		h.log.Warn("the new document has nothing under its Root", "document", path, "root", c.Root, "roots", roots)
	}
	waiting := d.Pending()
	if waiting.IsZero() {
		return c.Genesis, nil
	}
	h.log.Warn("the new document leaves out updates that wait for missing ones", "document", path, "missing", waiting.Missing)
	d, err = d.At(d.Snapshot())
	if err != nil {
		return nil, err
	}
	return d.State(), nil
}
