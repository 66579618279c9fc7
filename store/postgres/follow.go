package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// pollEvery is how often a store looks at the heads of its open documents. That finds
// what was written while it was not listening, and a connection that has died in silence.
const pollEvery = time.Second

// listen returns a connection that gets the notifications, and whose lock shows that this store is open.
func (s *Store) listen(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var b pgx.Batch
	b.Queue(`LISTEN ` + s.channelName())
	b.Queue(`SELECT pg_advisory_lock_shared($1, $2)`, creationLock, s.channel)
	if err := conn.SendBatch(ctx, &b).Close(); err != nil {
		_ = conn.Close(ctx) // the first error says more
		return nil, err
	}
	return conn, nil
}

// follow keeps a listening connection until the store closes.
func (s *Store) follow(conn *pgx.Conn) {
	for {
		err := s.receive(conn)
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		_ = conn.Close(ctx) // it is of no more use
		cancel()
		if s.life.Err() != nil {
			return
		}
		s.log.Warn("the connection to PostgreSQL has failed", "error", err)
		s.pool.Reset()
		for err != nil {
			sleep(s.life, pause)
			if s.life.Err() != nil {
				return
			}
			conn, err = s.listen(s.life)
		}
		s.log.Info("connected to PostgreSQL again")
	}
}

// receive returns the error that ends a connection.
func (s *Store) receive(conn *pgx.Conn) error {
	var pieces []byte
	for {
		if err := s.poll(conn); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(s.life, pollEvery)
		for ctx.Err() == nil {
			n, err := conn.WaitForNotification(ctx)
			if n != nil {
				pieces = s.hear(n.Payload, pieces)
			} else if ctx.Err() == nil {
				cancel()
				return err
			}
		}
		cancel()
	}
}

func (s *Store) poll(conn *pgx.Conn) error {
	s.mu.Lock()
	ids := slices.Collect(maps.Keys(s.open))
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.life, probeTimeout)
	defer cancel()
	rows, _ := conn.Query(ctx, `
		SELECT id, coalesce(pos, 0), coalesce(token, 0) FROM unnest($1::bigint[]) id
		LEFT JOIN LATERAL (SELECT * FROM xtxp_heads WHERE document = id LIMIT 1) h ON true`, ids) // rows has the error
	var id int64
	var head place
	_, err := pgx.ForEachRow(rows, []any{&id, &head.pos, &head.token}, func() error {
		for _, l := range s.logsOf(id) {
			l.noteHead(head)
		}
		return nil
	})
	return err
}
