// Package postgres is a store in a PostgreSQL database, which several hosts can share.
//
// A write is durable once its transaction has committed. Hosts learn of each other's
// writes by LISTEN and NOTIFY, and also look once a second. The store outlasts a restart
// of the database.
//
// Every row has a checksum, and every append names the one before it. A document that is
// damaged or has lost a row fails with [errcode.StoreFormat].
package postgres

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

const (
	defaultPoolSize = 8
	// probeTimeout bounds what a sound server answers at once.
	probeTimeout = 10 * time.Second
)

// Options adjusts [Open].
type Options struct {
	// Logger is told of failures that the store outlasts. It defaults to [slog.Default].
	Logger *slog.Logger

	// MustExist has Open fail where it would create the tables.
	MustExist bool
}

var errClosed = errcode.StoreClosed.Errorf("the store or log is closed")

// A Store is a [store.Store] in PostgreSQL.
type Store struct {
	pool    *pgxpool.Pool
	log     *slog.Logger
	id      uint64 // marks this store's notifications
	channel int64  // names the channel, and the lock, of all stores on these tables
	life    context.Context
	end     context.CancelCauseFunc
	tasks   sync.WaitGroup
	appends chan *entry
	outbox  chan broadcast

	mu   sync.Mutex
	open map[int64][]*docLog // by document
}

var (
	_ store.Eraser   = (*Store)(nil)
	_ store.Replacer = (*Store)(nil)
)

// Open connects to a database, and creates the tables in its current schema if they
// are absent. The URL is libpq's, and may also set search_path and pool_max_conns.
// Once open, the store reconnects for as long as it takes.
func Open(ctx context.Context, url string, o Options) (*Store, error) {
	config, err := configure(url)
	if err != nil {
		return nil, err
	}
	s := &Store{
		log: cmp.Or(o.Logger, slog.Default()), id: rand.Uint64(), open: map[int64][]*docLog{},
		appends: make(chan *entry), outbox: make(chan broadcast, store.BroadcastBuffer),
	}
	s.pool, err = pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, failed(err)
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	var listener *pgx.Conn
	err = s.prepare(ctx, o.MustExist)
	if err == nil {
		listener, err = s.listen(ctx)
	}
	if err != nil {
		_ = s.Close() // it cannot fail
		return nil, failed(err)
	}
	s.tasks.Go(func() { s.follow(listener) })
	s.tasks.Go(s.sendBroadcasts)
	for range committers {
		s.tasks.Go(s.commitAppends)
	}
	return s, nil
}

// settings hold whatever the database's own defaults are. Each query goes by a primary
// key, so one plan is right for it, also one that was made while the tables were small.
const settings = `
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off;
SET jit = off;
SET default_transaction_isolation = 'read committed';
SET idle_in_transaction_session_timeout = '1min';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

func configure(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || url == "" { // the error could show a password
		return nil, errcode.StoreFailed.Errorf("the PostgreSQL URL is malformed, or names a file that cannot be read")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, probeTimeout)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	}
	return config, nil
}

// Health implements [store.Store].
func (s *Store) Health(ctx context.Context) error {
	if s.life.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// This writes nothing, but fails on a standby, and for a role that may not write.
	if _, err := s.pool.Exec(ctx, `UPDATE xtxp_heads SET pos = pos WHERE false`); err != nil {
		return errcode.StoreFailed.Errorf("PostgreSQL takes no writes: %w", err)
	}
	return nil
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.end(errClosed)
	s.tasks.Wait()
	s.pool.Close()
	return nil
}
