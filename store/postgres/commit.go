package postgres

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/xtxp/xtxp/store"
)

const (
	// committers is how many transactions of appends can be on their way, so that a large one holds up few others.
	committers = 2
	// maxGroup is the most appends of one transaction. Their documents' IDs fit one notification.
	maxGroup = 256
)

var errHeadless = errors.New("the document has no head")

// An entry is one call of Append.
type entry struct {
	ctx     context.Context
	log     *docLog
	token   int64
	records []store.Record
	parts   []part
	done    chan error
	after   place // what it follows, once it is durable; under the log's lock
}

func (l *docLog) Append(ctx context.Context, records ...store.Record) error {
	if err := ended(ctx, l.life); err != nil || len(records) == 0 {
		return err
	}
	e := &entry{ctx: ctx, log: l, token: newToken(), records: slices.Clone(records), done: make(chan error, 1)}
	e.parts = split(e.token, joinRecords(records))
	l.mu.Lock()
	l.sent = append(l.sent, e)
	l.mu.Unlock()
	err := l.await(ctx, e)
	if err != nil {
		l.claim(e.token)
	}
	return err
}

// await hands an entry to a committer, and returns its outcome.
func (l *docLog) await(ctx context.Context, e *entry) error {
	for queue := l.s.appends; ; queue = nil {
		select {
		case queue <- e:
			continue
		case err := <-e.done:
			if errors.Is(err, errHeadless) {
				return l.s.try(ctx, l.life, interrupted, l.whyHeadless)
			}
			return err
		case <-ctx.Done():
		case <-l.life.Done():
		}
		return ended(ctx, l.life)
	}
}

// commitAppends writes all appends that wait, one for each document, in one transaction, again and again.
func (s *Store) commitAppends() {
	var next *entry
	for {
		if next == nil {
			select {
			case next = <-s.appends:
			case <-s.life.Done():
				return
			}
		}
		group := map[int64]*entry{}
		for next != nil && group[next.log.id] == nil && len(group) < maxGroup {
			group[next.log.id] = next
			select {
			case next = <-s.appends:
			default:
				next = nil
			}
		}
		s.commit(group)
	}
}

// commit never tries again what may have taken effect.
func (s *Store) commit(group map[int64]*entry) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var waiting atomic.Int32
	waiting.Store(int32(len(group)))
	for _, e := range group {
		defer context.AfterFunc(e.ctx, func() {
			if waiting.Add(-1) == 0 {
				cancel()
			}
		})()
	}
	after := map[int64]place{}
	sent := false
	err := s.try(ctx, s.life, func(error) bool { return !sent }, func(ctx context.Context) error {
		return s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			sent = true
			return conn.SendBatch(ctx, s.appendAll(group, after)).Close()
		})
	})
	for id, e := range group {
		outcome := err
		if at, ok := after[id]; err == nil && ok {
			e.log.update(func() { e.after = at })
		} else if err == nil {
			outcome = errHeadless
		}
		for _, l := range s.logsOf(id) {
			if l != e.log || outcome != nil {
				l.update(func() { l.stale = true })
			}
		}
		e.done <- outcome
	}
}

// The heads are locked in one order, so that two hosts cannot deadlock.
const (
	advanceHeads = `
		WITH locked AS MATERIALIZED (SELECT document FROM xtxp_heads WHERE document = ANY($1) ORDER BY document FOR UPDATE)
		UPDATE xtxp_heads h SET pos = h.pos + 1, prior = h.token, token = ($2::bigint[])[array_position($1, h.document)]
		WHERE h.document = ANY(ARRAY(SELECT document FROM locked))
		RETURNING h.document, h.pos - 1, h.prior`
	insertParts = `
		INSERT INTO xtxp_parts
		SELECT h.document, h.pos, h.token, h.prior, p.remaining, p.sum, false, p.data
		FROM unnest($1::bigint[], $2::integer[], $3::integer[], $4::bytea[]) p (document, remaining, sum, data)
		JOIN LATERAL (SELECT * FROM xtxp_heads WHERE document = p.document LIMIT 1) h ON true`
)

// appendAll returns the statements of a group, which run as one transaction in one round trip, and fill in after.
func (s *Store) appendAll(group map[int64]*entry, after map[int64]place) *pgx.Batch {
	var ids, tokens []int64
	for id, e := range group {
		ids, tokens = append(ids, id), append(tokens, e.token)
	}
	b := new(pgx.Batch)
	b.Queue(advanceHeads, ids, tokens).Query(func(rows pgx.Rows) error {
		var id int64
		var at place
		_, err := pgx.ForEachRow(rows, []any{&id, &at.pos, &at.token}, func() error {
			after[id] = at
			return nil
		})
		return err
	})
	var rows partColumns
	for id, e := range group {
		for _, p := range e.parts {
			rows.add(b, id, p)
		}
	}
	rows.flush(b)
	s.queueChanged(b, ids)
	return b
}

// partColumns are the arguments of one insertParts.
type partColumns struct {
	documents       []int64
	remaining, sums []int32
	data            [][]byte
	size            int
}

func (c *partColumns) add(b *pgx.Batch, document int64, p part) {
	if c.size >= partSize {
		c.flush(b)
	}
	c.documents = append(c.documents, document)
	c.remaining = append(c.remaining, p.remaining)
	c.sums = append(c.sums, p.sum)
	c.data = append(c.data, p.data)
	c.size += len(p.data)
}

func (c *partColumns) flush(b *pgx.Batch) {
	b.Queue(insertParts, c.documents, c.remaining, c.sums, c.data)
	*c = partColumns{}
}
