package postgres

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/errcode"
)

const format = 1

// An append locks only its document's row of xtxp_heads, and all else first locks its
// row of xtxp_documents. So a checkpoint stops no edit, and nothing deadlocks.
const schema = `
CREATE TABLE xtxp_format (
	version integer NOT NULL,
	channel bigint NOT NULL
);
CREATE TABLE xtxp_documents (
	id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name  bytea NOT NULL UNIQUE,
	base  bigint NOT NULL DEFAULT 1, -- the position of the checkpoint
	floor bigint NOT NULL DEFAULT 1, -- the appends up to here are dropped
	note  bytea                      -- not null once the document is deleted
);
CREATE TABLE xtxp_heads (
	document bigint PRIMARY KEY,
	pos      bigint NOT NULL,
	token    bigint NOT NULL,        -- of the append at pos
	prior    bigint NOT NULL         -- the token before that
) WITH (fillfactor = 50);
CREATE TABLE xtxp_parts (
	document   bigint NOT NULL,
	pos        bigint NOT NULL,
	token      bigint NOT NULL,
	prior      bigint NOT NULL,
	remaining  integer NOT NULL,     -- how many parts follow
	sum        integer NOT NULL,
	checkpoint boolean NOT NULL,
	data       bytea NOT NULL,
	PRIMARY KEY (document, pos, checkpoint, remaining)
);
ALTER TABLE xtxp_parts ALTER data SET STORAGE EXTERNAL`

// creationLock is the advisory lock under which the tables are made: "xtxp" in ASCII.
const creationLock = 0x78747870

// prepare creates the tables if they are absent, and checks their format.
func (s *Store) prepare(ctx context.Context, mustExist bool) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, creationLock); err != nil {
			return err
		}
		var exists, syncs bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'xtxp_format'),
				current_setting('fsync')::boolean`).Scan(&exists, &syncs)
		switch {
		case err != nil:
			return err
		case !exists && mustExist:
			return errcode.StoreFailed.Errorf("this database has no tables of xtxp in its current schema")
		case !exists:
			if err := createTables(ctx, tx); err != nil {
				return fmt.Errorf("create the tables, for which the role needs CREATE on its schema: %w", err)
			}
		}
		if !syncs {
			s.log.Warn("PostgreSQL runs with fsync off: a power cut can destroy the database")
		}
		var version int
		if err := tx.QueryRow(ctx, `SELECT version, channel FROM xtxp_format`).Scan(&version, &s.channel); err != nil {
			return err
		}
		if version != format {
			return errcode.StoreFormat.Errorf("the tables are in format %d, and this xtxp reads format %d", version, format)
		}
		return nil
	})
}

func createTables(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, schema); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO xtxp_format VALUES ($1, $2)`, format, rand.Int32())
	return err
}
