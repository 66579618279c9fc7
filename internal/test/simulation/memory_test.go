package simulation

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/storetest"
)

func TestMemoryStoreKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() (store.Store, error) {
		m := newMemory()
		return func() (store.Store, error) { return m.open(), nil }
	})
}

var errClosed = errcode.StoreClosed.Errorf("the store or log is closed")

// memory holds documents as a disk would, for any number of stores.
type memory struct {
	mu        sync.Mutex
	documents map[string]*memoryDocument
}

type memoryDocument struct {
	checkpoint []byte
	base       uint64   // the checkpoint's position
	commits    []commit // after it, one a position
	logs       []*memoryLog
}

type commit struct {
	by      *memoryLog
	records []store.Record
}

func (d *memoryDocument) head() uint64 { return d.base + uint64(len(d.commits)) }

func newMemory() *memory { return &memory{documents: map[string]*memoryDocument{}} }

func (m *memory) open() store.Store {
	s := &memoryStore{memory: m}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

type memoryStore struct {
	*memory
	life context.Context
	end  context.CancelFunc
}

// locked runs fn, unless the handle whose life is given has been closed or ctx has ended.
func (m *memory) locked(ctx, life context.Context, fn func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if life.Err() != nil {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return fn()
}

func (s *memoryStore) Create(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	return s.locked(ctx, s.life, func() error {
		if s.documents[name] != nil {
			return errcode.DocumentExists.Errorf("%q", name)
		}
		s.documents[name] = &memoryDocument{checkpoint: first.Checkpoint, base: 1, commits: []commit{{records: first.Records}}}
		return nil
	})
}

func (s *memoryStore) Open(ctx context.Context, name string) (log store.Log, err error) {
	if err := store.CheckName(name); err != nil {
		return nil, err
	}
	err = s.locked(ctx, s.life, func() error {
		d := s.documents[name]
		if d == nil {
			return errcode.NoDocument.Errorf("%q", name)
		}
		l := &memoryLog{memory: s.memory, d: d, grown: make(chan struct{}, 1), heard: make(chan []byte, store.BroadcastBuffer)}
		l.life, l.end = context.WithCancel(s.life)
		d.logs, log = append(d.logs, l), l
		return nil
	})
	return log, err
}

func (s *memoryStore) List(ctx context.Context) (names []string, err error) {
	err = s.locked(ctx, s.life, func() error {
		names = slices.Sorted(maps.Keys(s.documents))
		return nil
	})
	return names, err
}

func (s *memoryStore) Health(ctx context.Context) error {
	return s.locked(ctx, s.life, func() error { return nil })
}

func (s *memoryStore) Close() error {
	s.end()
	return nil
}

type memoryLog struct {
	*memory
	d     *memoryDocument
	pos   uint64
	grown chan struct{}
	heard chan []byte
	life  context.Context
	end   context.CancelFunc
}

func (l *memoryLog) Append(ctx context.Context, records ...store.Record) error {
	return l.locked(ctx, l.life, func() error {
		if len(records) > 0 {
			l.d.commits = append(l.d.commits, commit{l, slices.Clone(records)})
		}
		for _, other := range l.d.logs {
			notify(other.grown)
		}
		return nil
	})
}

func (l *memoryLog) Next(ctx context.Context) (batch store.Batch, err error) {
	for {
		err = l.locked(ctx, l.life, func() error {
			batch = l.unread()
			return nil
		})
		if err != nil || batch.Pos > 0 {
			return batch, err
		}
		select {
		case <-l.grown:
		case <-l.life.Done():
		case <-ctx.Done():
		}
	}
}

func (l *memoryLog) unread() (batch store.Batch) {
	d := l.d
	if l.pos == d.head() {
		return batch
	}
	if l.pos < d.base {
		batch.Checkpoint, l.pos = d.checkpoint, d.base
	}
	for _, c := range d.commits[l.pos-d.base:] {
		for _, record := range c.records {
			if c.by != l {
				record.Tag = nil
			}
			batch.Records = append(batch.Records, record)
		}
	}
	l.pos, batch.Pos = d.head(), d.head()
	return batch
}

func (l *memoryLog) Head(ctx context.Context) (head uint64, err error) {
	err = l.locked(ctx, l.life, func() error {
		head = l.d.head()
		return nil
	})
	return head, err
}

func (l *memoryLog) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	return l.locked(ctx, l.life, func() error {
		if d := l.d; pos > d.base {
			d.checkpoint, d.commits, d.base = state, d.commits[pos-d.base:], pos
		}
		return nil
	})
}

func (l *memoryLog) Broadcast(message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, other := range l.d.logs {
		if other != l && len(other.heard) < cap(other.heard) {
			other.heard <- slices.Clone(message)
		}
	}
}

func (l *memoryLog) Broadcasts() <-chan []byte { return l.heard }

func (l *memoryLog) Close() error {
	l.end()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.d.logs = slices.DeleteFunc(l.d.logs, func(other *memoryLog) bool { return other == l })
	return nil
}
