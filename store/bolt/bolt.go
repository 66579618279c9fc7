// Package bolt is the embedded store: every document's log in one bbolt file,
// used by one process at a time.
//
// Writes that arrive while a commit is in progress, for whichever documents,
// share the next commit and its two calls of fsync.
//
// All that the file holds has a checksum, which covers its document and its position.
// A document that is damaged fails with [errcode.StoreFormat], and the others do not.
package bolt

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// FileName is the name of the store's file in its folder.
const FileName = "xtxp.db"

const probeSize = 1 << 20

var errClosed = errcode.StoreClosed.Errorf("the store or log is closed")

// A Store is a [store.Store] in a file.
type Store struct {
	db      *database
	writes  chan *write
	life    context.Context // ends with Close
	end     context.CancelFunc
	stopped chan struct{} // closed once nothing commits any more
	failing atomic.Bool   // whether the last commit failed

	mu   sync.Mutex
	logs map[string][]*log // that are open, by document

	// bbolt shows a commit to readers before its last fsync returns. So for each
	// document that is being written, this has the position at which they stop.
	durable map[string]uint64
}

var _ store.Store = (*Store)(nil)

// Open opens the store in the folder dir, and creates both if need be. It brings
// a file of an earlier format up to date, after which earlier versions refuse it.
//
// If the file's pages are damaged, Open rebuilds it as [Recover] would, keeps the
// old file beside it, and warns on [log/slog.Default]. If the file is cut, or may
// have lost a whole document or commit, Open fails with [errcode.StoreFormat].
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, coded(err)
	}
	db, err := openFile(filepath.Join(dir, FileName))
	if err != nil {
		return nil, coded(err)
	}
	s := &Store{db: db, writes: make(chan *write), stopped: make(chan struct{}), logs: map[string][]*log{}, durable: map[string]uint64{}}
	s.life, s.end = context.WithCancel(context.Background())
	// What a killed process wrote may not be on disk yet, and readers are about to see it.
	if err := db.Sync(); err != nil {
		return nil, errors.Join(coded(err), db.close())
	}
	go s.commitLoop()
	return s, nil
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	c := contents{checkpoint: first.Checkpoint, appends: [][]byte{frame.Encode(first.Records)}}
	return s.submit(ctx, &write{apply: func(tx *bbolt.Tx) (refusal, err error) {
		if _, err := findDocument(tx, name); !errors.Is(err, errcode.NoDocument) {
			return errcode.DocumentExists.Errorf("%q", name), nil
		}
		s.holdReaders(name, 0)
		return nil, createDocument(tx, name, c)
	}})
}

// Open implements [store.Store].
func (s *Store) Open(_ context.Context, name string) (store.Log, error) {
	if err := store.CheckName(name); err != nil {
		return nil, err
	}
	l := &log{s: s, name: name, grown: make(chan struct{}, 1), heard: make(chan []byte, store.BroadcastBuffer), own: map[uint64][]store.Record{}}
	l.life, l.end = context.WithCancel(s.life)
	if _, err := l.Head(context.Background()); err != nil {
		l.end()
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[name] = append(s.logs[name], l)
	return l, nil
}

// List implements [store.Store].
func (s *Store) List(context.Context) ([]string, error) {
	names := map[string]bool{}
	err := s.db.view(func(tx *bbolt.Tx) error {
		for _, directory := range directories {
			c := tx.Bucket([]byte(directory)).Cursor()
			for name, _ := c.First(); name != nil; name, _ = c.Next() {
				names[string(name)] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(names)), err
}

// Health implements [store.Store]. After a failed commit it tries to write
// 1 MiB, so that a host which gets no traffic while it is unhealthy can recover.
func (s *Store) Health(ctx context.Context) error {
	if s.life.Err() != nil {
		return errClosed
	}
	if !s.failing.Load() {
		return nil
	}
	return s.submit(ctx, &write{apply: func(tx *bbolt.Tx) (refusal, err error) {
		probe, err := tx.CreateBucketIfNotExists([]byte(probeBucket))
		if err != nil {
			return nil, err
		}
		return nil, probe.Put([]byte(probeBucket), make([]byte, probeSize))
	}})
}

// Close implements [store.Store]. It waits for a commit that is in progress.
func (s *Store) Close() error {
	s.end()
	<-s.stopped
	return s.db.close()
}
