package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A document is a row of xtxp_documents. A name that is replaced gets another ID.
type document struct {
	name string
	id   int64
	base uint64
}

// A querier is the pool or a transaction.
type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// find reads a live document's row, and locks it if the clause says so.
func find(ctx context.Context, q querier, name, clause string) (document, error) {
	d := document{name: name}
	var note []byte
	err := q.QueryRow(ctx, `SELECT id, base, note FROM xtxp_documents WHERE name = $1 `+clause, []byte(name)).Scan(&d.id, &d.base, &note)
	if errors.Is(err, pgx.ErrNoRows) {
		return d, errcode.NoDocument.Errorf("%q", name)
	}
	if err == nil && note != nil {
		return d, &store.DeletedError{Name: name, Note: note}
	}
	return d, err
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	return s.transact(ctx, s.life, unsent, func(ctx context.Context, tx pgx.Tx) error { return create(ctx, tx, name, first) })
}

// create writes the first checkpoint at position 1 and the first records at 2, even if they are empty.
func create(ctx context.Context, tx pgx.Tx, name string, first store.Batch) error {
	var id int64
	err := tx.QueryRow(ctx, `INSERT INTO xtxp_documents (name) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id`, []byte(name)).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		if _, err := find(ctx, tx, name, ""); errors.Is(err, errcode.DocumentDeleted) {
			return errcode.DocumentExists.Errorf("%w", err)
		}
		return errcode.DocumentExists.Errorf("%q", name)
	}
	if err != nil {
		return err
	}
	var b pgx.Batch
	token := newToken()
	queueParts(&b, id, 1, true, newToken(), first.Checkpoint)
	queueParts(&b, id, 2, false, token, joinRecords(first.Records))
	b.Queue(`INSERT INTO xtxp_heads VALUES ($1, 2, $2, 0)`, id, token)
	return tx.SendBatch(ctx, &b).Close()
}

// Replace implements [store.Replacer]. It cannot tell what another host has open, and
// so also fails with [store.ErrInUse] while any other store is open on these tables.
func (s *Store) Replace(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	return s.transact(ctx, s.life, interrupted, func(ctx context.Context, tx pgx.Tx) error {
		var old int64
		err := tx.QueryRow(ctx, `DELETE FROM xtxp_documents WHERE name = $1 RETURNING id`, []byte(name)).Scan(&old)
		if err == nil {
			err = s.checkUnused(ctx, tx, name, old)
		}
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if err := s.dropLog(ctx, tx, old); err != nil {
			return err
		}
		return create(ctx, tx, name, first)
	})
}

func (s *Store) checkUnused(ctx context.Context, tx pgx.Tx, name string, id int64) error {
	var stores int
	err := tx.QueryRow(ctx, `
		SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE d.datname = current_database() AND locktype = 'advisory' AND objsubid = 2 AND classid = $1 AND objid = $2`,
		creationLock, s.channel).Scan(&stores)
	if err == nil && (stores > 1 || len(s.logsOf(id)) > 0) {
		return errcode.StoreFailed.Errorf("document %q may be %w", name, store.ErrInUse)
	}
	return err
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context) ([]string, error) { return s.names(ctx, false) }

// Deleted implements [store.Eraser].
func (s *Store) Deleted(ctx context.Context) ([]string, error) { return s.names(ctx, true) }

func (s *Store) names(ctx context.Context, deleted bool) (names []string, err error) {
	err = s.try(ctx, s.life, interrupted, func(ctx context.Context) error {
		rows, _ := s.pool.Query(ctx, `SELECT name FROM xtxp_documents WHERE (note IS NOT NULL) = $1 ORDER BY name`, deleted) // rows has the error
		var name []byte
		names = nil
		_, err := pgx.ForEachRow(rows, []any{&name}, func() error {
			names = append(names, string(name))
			return nil
		})
		return err
	})
	return names, err
}
