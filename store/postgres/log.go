package postgres

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A place is a position in a log, and the token of the append there.
type place struct {
	pos   uint64
	token int64
}

// A docLog hands back its own appends from memory, and reads the database only for those of others.
type docLog struct {
	document
	s     *Store
	life  context.Context
	end   context.CancelFunc
	wake  chan struct{}
	heard chan []byte

	mu    sync.Mutex
	read  place
	stale bool     // the database may have more
	sent  []*entry // whose tags have not come back
}

// Open implements [store.Store].
func (s *Store) Open(ctx context.Context, name string) (store.Log, error) {
	if err := store.CheckName(name); err != nil {
		return nil, err
	}
	l := &docLog{s: s, stale: true, wake: make(chan struct{}, 1), heard: make(chan []byte, store.BroadcastBuffer)}
	err := s.try(ctx, s.life, interrupted, func(ctx context.Context) (err error) {
		l.document, err = find(ctx, s.pool, name, "")
		return err
	})
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancel(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[l.id] = append(slices.Clip(s.open[l.id]), l)
	return l, nil
}

func (l *docLog) Close() error {
	l.end()
	s := l.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[l.id] = slices.DeleteFunc(slices.Clone(s.open[l.id]), func(other *docLog) bool { return other == l })
	if len(s.open[l.id]) == 0 {
		delete(s.open, l.id)
	}
	return nil
}

// logsOf returns the open logs of a document. The slice never changes.
func (s *Store) logsOf(id int64) []*docLog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[id]
}

func (s *Store) markStale(id int64) {
	for _, l := range s.logsOf(id) {
		l.update(func() { l.stale = true })
	}
}

// update changes the log's state, and has Next look at it again.
func (l *docLog) update(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// noteHead tells the log where the database ends.
func (l *docLog) noteHead(head place) {
	l.update(func() { l.stale = l.stale || head != l.read })
}

func (l *docLog) Head(ctx context.Context) (uint64, error) {
	var head place
	err := l.s.try(ctx, l.life, interrupted, func(ctx context.Context) error {
		err := l.s.pool.QueryRow(ctx, `SELECT pos, token FROM xtxp_heads WHERE document = $1`, l.id).Scan(&head.pos, &head.token)
		if errors.Is(err, pgx.ErrNoRows) {
			return l.whyHeadless(ctx)
		}
		return err
	})
	l.noteHead(head)
	return head.pos, err
}

// whyHeadless returns the error of a document that has no row in xtxp_heads.
func (l *docLog) whyHeadless(ctx context.Context) error {
	d, err := find(ctx, l.s.pool, l.name, "")
	switch {
	case err != nil:
		return err
	case d.id != l.id:
		return l.replaced()
	}
	return l.damaged("its head is missing")
}

func (d document) damaged(how string, args ...any) error {
	return errcode.StoreFormat.Errorf("document %q is damaged: "+how, append([]any{d.name}, args...)...)
}

func (l *docLog) Next(ctx context.Context) (store.Batch, error) {
	for {
		if err := ended(ctx, l.life); err != nil {
			return store.Batch{}, err
		}
		batch, stale := l.takeOwn()
		if stale {
			var err error
			batch, err = l.fetch(ctx)
			if err != nil {
				return store.Batch{}, err
			}
		}
		if batch.Pos > 0 {
			return batch, nil
		}
		select {
		case <-l.wake:
		case <-ctx.Done():
		case <-l.life.Done():
		}
	}
}

// takeOwn returns the log's own appends that come next. If there are none, it tells whether to ask the database.
func (l *docLog) takeOwn() (batch store.Batch, stale bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent = slices.DeleteFunc(l.sent, func(e *entry) bool {
		switch e.after {
		case place{}: // it is on its way
			return false
		case l.read:
			l.read = place{e.after.pos + 1, e.token}
			batch.Records, batch.Pos = append(batch.Records, e.records...), l.read.pos
			return true
		}
		l.stale = true
		return e.after.pos <= l.read.pos // a checkpoint has passed it
	})
	stale = l.stale && batch.Pos == 0
	l.stale = l.stale && !stale
	return batch, stale
}

// claim returns the tagged records of an append of this log's, and forgets them.
func (l *docLog) claim(token int64) (records []store.Record, own bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.sent, func(e *entry) bool { return e.token == token })
	if i < 0 {
		return nil, false
	}
	records = l.sent[i].records
	l.sent = slices.Delete(l.sent, i, i+1)
	return records, true
}
