package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/store"
)

// fetchSpan is the most appends of one batch.
const fetchSpan = 4096

// fetchQuery reads, in one snapshot, what follows a position: the checkpoint too if the appends there are dropped.
// It gives at least one row for a document that has a head.
const fetchQuery = `
SELECT d.anew, d.start, h.pos, h.token,
	coalesce(p.pos, 0), coalesce(p.token, 0), coalesce(p.prior, 0), coalesce(p.remaining, 0), coalesce(p.sum, 0), p.data
FROM (SELECT id, $2 < floor AS anew, CASE WHEN $2 < floor THEN base ELSE $2 END AS start FROM xtxp_documents WHERE id = $1) d
JOIN xtxp_heads h ON h.document = d.id
LEFT JOIN LATERAL (
	SELECT * FROM xtxp_parts
	WHERE document = d.id AND pos BETWEEN d.start AND d.start + $3 AND checkpoint = (pos = d.start) AND (d.anew OR NOT checkpoint)
	OFFSET 0 -- so that the plan is one range of the index, whatever the statistics say
) p ON true
ORDER BY p.pos, p.remaining DESC`

// A stretch is what one query has read.
type stretch struct {
	anew  bool // it starts with a checkpoint
	start uint64
	head  place
	rows  []row
}

type row struct {
	place
	prior int64
	part
}

func (l *docLog) query(ctx context.Context, from uint64) (st stretch, err error) {
	rows, _ := l.s.pool.Query(ctx, fetchQuery, l.id, from, fetchSpan) // rows has the error
	var r row
	scans := []any{&st.anew, &st.start, &st.head.pos, &st.head.token, &r.pos, &r.token, &r.prior, &r.remaining, &r.sum, &r.data}
	_, err = pgx.ForEachRow(rows, scans, func() error {
		if r.pos != 0 {
			st.rows = append(st.rows, r)
		}
		return nil
	})
	if err == nil && st.head.pos == 0 {
		err = l.whyHeadless(ctx)
	}
	return st, err
}

// fetch reads on from the database. It returns what precedes a fault, which the next call then meets.
func (l *docLog) fetch(ctx context.Context) (store.Batch, error) {
	at := l.read // only Next changes it
	var st stretch
	err := l.s.try(ctx, l.life, interrupted, func(ctx context.Context) (err error) {
		st, err = l.query(ctx, at.pos)
		return err
	})
	var batch store.Batch
	if err == nil {
		err = l.decode(&st, &at, &batch)
	}
	l.update(func() {
		l.stale = l.stale || err != nil || at != st.head
		if batch.Pos > 0 {
			l.read = at
		}
	})
	if batch.Pos > 0 {
		return batch, nil
	}
	return batch, err
}

// decode adds a stretch to a batch, and moves at along. After a checkpoint the token is unknown, and so zero.
func (l *docLog) decode(st *stretch, at *place, batch *store.Batch) error {
	if st.anew {
		_, state, ok := st.take(st.start)
		if !ok {
			return l.damaged("its checkpoint is missing or has a wrong checksum")
		}
		*at = place{pos: st.start}
		batch.Checkpoint, batch.Pos = state, at.pos
	}
	for at.pos < min(st.head.pos, st.start+fetchSpan) {
		first, data, ok := st.take(at.pos + 1)
		records, framed := cutRecords(data)
		if !ok || !framed {
			return l.damaged("the append at position %d is missing or has a wrong checksum", at.pos+1)
		}
		if at.token != 0 && first.prior != at.token {
			return l.replaced()
		}
		if tagged, own := l.claim(first.token); own {
			records = tagged
		}
		*at = first.place
		batch.Records, batch.Pos = append(batch.Records, records...), at.pos
	}
	switch {
	case at.pos < st.head.pos:
	case at.pos == st.head.pos && at.token == 0:
		at.token = st.head.token
	case *at != st.head:
		return l.replaced()
	}
	return nil
}

// take joins the next rows, which must be all the parts at a position.
func (st *stretch) take(pos uint64) (first row, data []byte, ok bool) {
	var sum int32
	var pieces [][]byte
	for i, r := range st.rows {
		sum = checksum(sum, r.token, r.remaining, r.data)
		if r.pos != pos || r.sum != sum {
			break
		}
		pieces = append(pieces, r.data)
		if r.remaining == 0 {
			first, st.rows = st.rows[0], st.rows[i+1:]
			return first, slices.Concat(pieces...), true
		}
	}
	return row{}, nil, false
}
