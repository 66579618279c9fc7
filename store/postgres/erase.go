package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// Delete implements [store.Eraser]. PostgreSQL's files keep the bytes until it has
// vacuumed the table and reused the space.
func (s *Store) Delete(ctx context.Context, name string, note []byte) error {
	if err := store.CheckDeletion(name, note); err != nil {
		return err
	}
	var id int64
	err := s.transact(ctx, s.life, interrupted, func(ctx context.Context, tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			INSERT INTO xtxp_documents AS d (name, note) VALUES ($1, coalesce($2, ''::bytea))
			ON CONFLICT (name) DO UPDATE SET note = coalesce(d.note, excluded.note) RETURNING id`, []byte(name), note).Scan(&id)
		if err != nil {
			return err
		}
		return s.dropLog(ctx, tx, id)
	})
	s.markStale(id)
	return err
}

// dropLog removes all of a document but its own row, which is locked. The head goes first, so that no append follows.
func (s *Store) dropLog(ctx context.Context, tx pgx.Tx, id int64) error {
	var b pgx.Batch
	b.Queue(`DELETE FROM xtxp_heads WHERE document = $1`, id)
	b.Queue(`DELETE FROM xtxp_parts WHERE document = $1`, id)
	s.queueChanged(&b, []int64{id})
	return tx.SendBatch(ctx, &b).Close()
}

// Purge implements [store.Eraser], with the reserve of [Store.Delete].
func (s *Store) Purge(ctx context.Context, name string) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	return s.transact(ctx, s.life, interrupted, func(ctx context.Context, tx pgx.Tx) error {
		d, err := find(ctx, tx, name, "FOR UPDATE")
		if err != nil {
			return err
		}
		var b pgx.Batch
		d.queueTrim(&b, d.base, d.base)
		return tx.SendBatch(ctx, &b).Close()
	})
}

// Checkpoint keeps the appends since the checkpoint before, for readers that lag a little.
func (l *docLog) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	return l.s.transact(ctx, l.life, interrupted, func(ctx context.Context, tx pgx.Tx) error {
		d, err := find(ctx, tx, l.name, "FOR UPDATE")
		switch {
		case err != nil || d.id == l.id && d.base >= pos:
			return err
		case d.id != l.id:
			return l.replaced()
		}
		var b pgx.Batch
		queueParts(&b, d.id, pos, true, newToken(), state)
		d.queueTrim(&b, pos, d.base)
		return tx.SendBatch(ctx, &b).Close()
	})
}

// queueTrim makes the checkpoint at base the only one, and drops the appends up to floor.
func (d document) queueTrim(b *pgx.Batch, base, floor uint64) {
	b.Queue(`DELETE FROM xtxp_parts WHERE document = $1 AND pos <= $3 AND (pos < $2 OR NOT checkpoint)`, d.id, base, floor)
	b.Queue(`UPDATE xtxp_documents SET base = $2, floor = $3 WHERE id = $1`, d.id, base, floor)
}

func (d document) replaced() error {
	return errcode.StoreFailed.Errorf("document %q is not as it was when it was opened: it, or the database, has been restored", d.name)
}
