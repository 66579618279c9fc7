package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xtxp/xtxp/errcode"
)

// A call is tried again after each pause, until its patience has run out.
const (
	pause    = 100 * time.Millisecond
	patience = 30 * time.Second
)

// unsent reports whether a call has certainly done nothing, for want of a connection.
func unsent(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return connecting || pgconn.SafeToRetry(err)
}

// interrupted reports whether a call has lost its connection, or had none. It may have taken effect.
func interrupted(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !unsent(err) {
		return strings.HasPrefix(refusal.Code, "57P") // the server is stopping or starting
	}
	return errcode.Of(err) == ""
}

// try makes a call, and again while its error is such as again tells. It ends with ctx or life.
func (s *Store) try(ctx, life context.Context, again func(error) bool, call func(context.Context) error) error {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(life, cancel)()
	for start := time.Now(); ; {
		if err := ended(ctx, life); err != nil {
			return err
		}
		err := call(bounded)
		switch {
		case err == nil:
			return nil
		case bounded.Err() != nil:
			continue
		case interrupted(err):
			s.pool.Reset() // the other connections are likely as dead
		}
		if !again(err) || time.Since(start) > patience {
			return failed(err)
		}
		sleep(bounded, pause)
	}
}

// transact is try for a transaction.
func (s *Store) transact(ctx, life context.Context, again func(error) bool, call func(context.Context, pgx.Tx) error) error {
	return s.try(ctx, life, again, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return call(ctx, tx) })
	})
}

func ended(ctx, life context.Context) error {
	if life.Err() != nil {
		return errClosed
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// failed gives the database's errors their code.
func failed(err error) error {
	if errcode.Of(err) != "" {
		return err
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code == "XX001" || refusal.Code == "XX002") {
		return errcode.StoreFormat.Errorf("PostgreSQL has found damage: %w", err)
	}
	return errcode.StoreFailed.Errorf("PostgreSQL: %w", err)
}
