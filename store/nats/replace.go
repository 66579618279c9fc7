package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// replacesAll is the position in a base that stands for every message before it.
const replacesAll = "0"

// Replace implements [store.Replacer], with one message: a base like the document's
// first. The next checkpoint purges what came before it.
func (s *Store) Replace(ctx context.Context, name string, first store.Batch) error {
	d, err := s.document(s.life, name)
	if err != nil {
		return err
	}
	if err := d.checkUnused(ctx); err != nil {
		return err
	}
	return d.replace(ctx, first)
}

// replace also makes a log that has been opened meanwhile start again from first.
func (d document) replace(ctx context.Context, first store.Batch) error {
	o, err := d.putObject(ctx, encodeBase(first))
	if err != nil {
		return err
	}
	m := nats.NewMsg(d.subject(baseKind))
	o.describe(m.Header)
	m.Header.Set(posHeader, replacesAll)
	m.Header.Set(floorHeader, "0")
	self, err := d.publish(ctx, m, rand.Text(), nil)
	if err != nil {
		return d.unnamed(ctx, o, err)
	}
	d.markEnd(&trail{tips: []link{self}})
	return d.drop(ctx, d.s.stream, d.subject(deletedKind), 0)
}

// checkUnused fails if any host has the document open. Such a host listens for
// broadcasts, and NATS tells the sender of a request when nobody does. It asks more
// than once, since a log stops listening a moment after it is closed.
func (d document) checkUnused(ctx context.Context) error {
	for range 4 {
		attempt, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		_, err := d.s.conn.RequestWithContext(attempt, d.liveSubject(), nil)
		cancel()
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case d.life.Err() != nil:
			return errClosed
		case err != nil && !errors.Is(err, context.DeadlineExceeded):
			return errcode.StoreFailed.Errorf("NATS: %w", err)
		}
	}
	return errcode.StoreFailed.Errorf("document %q is %w", d.name, store.ErrInUse)
}
