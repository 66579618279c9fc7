// Package bolt is the embedded store: every document's log in one bbolt file,
// used by one process at a time.
//
// Writes that arrive while a commit is in progress, for whichever documents,
// share the next commit and its two calls of fsync. Small appends share its pages too.
//
// All that the file holds has a checksum, which covers its document and its position.
// A document that is damaged fails with [errcode.StoreFormat], and the others do not.
//
// bbolt neither clears the pages that it frees nor gives them back. So the store wipes
// them at a purge, and writes its file anew when much of that is unused. Writes go on
// during both.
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
	"time"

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
	path    string // of the file itself, and not of a link to it
	writes  chan *write
	life    context.Context // ends with Close
	end     context.CancelFunc
	stopped chan struct{} // closed once nothing commits any more
	failing atomic.Bool   // whether the last commit failed

	tidyings atomic.Uint64 // how many calls of [Store.tidy] have had their turn
	tidying  sync.Mutex    // held while the file is wiped or shrunk
	wiped    uint64        // the last turn that has wiped it
	rested   []byte        // the mark that [Store.rest] last saw

	writing sync.Mutex      // held during a commit, and to keep commits away
	touched map[string]bool // the documents written to, while a shrink needs to know
	resting *time.Timer     // from the last commit, if there was one, until [Store.rest]

	journalling bool // the present commit puts small appends in the journal
	journal     journalLimits

	mu   sync.Mutex
	logs map[string][]*log // that are open, by document

	// bbolt shows a commit to readers before its last fsync returns. So for each
	// document that is being written, this has what they must not read yet.
	durable map[string]stretch
}

var _ store.Eraser = (*Store)(nil)

// Open opens the store in the folder dir, and creates both if need be. It brings
// a file of an earlier format up to date, after which earlier versions refuse it.
// It finishes a purge that a crash has interrupted.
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
	s := &Store{db: db, writes: make(chan *write), stopped: make(chan struct{}), logs: map[string][]*log{}, durable: map[string]stretch{}, journal: journalLimits{journalGroup, journalLength}}
	s.life, s.end = context.WithCancel(context.Background())
	if err := s.resume(filepath.Join(dir, FileName)); err != nil {
		return nil, errors.Join(coded(err), db.close())
	}
	go s.commitLoop()
	return s, nil
}

// resume finishes what the last process to have the file left undone.
func (s *Store) resume(path string) (err error) {
	s.path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// What a killed process wrote may not be on disk yet, and readers are about to see it.
	if err := errors.Join(s.db.Sync(), syncFolder(s.path), removeDrafts(s.path)); err != nil {
		return err
	}
	s.tidyIfMarked(s.life)
	return nil
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	c := contents{checkpoint: first.Checkpoint, appends: [][]byte{frame.Encode(first.Records)}}
	return s.submit(ctx, &write{name: name, apply: func(tx *bbolt.Tx) (refusal, err error) {
		switch _, err := findDocument(tx, name); {
		case errors.Is(err, errcode.DocumentDeleted):
			return errcode.DocumentExists.Errorf("%w", err), nil
		case !errors.Is(err, errcode.NoDocument):
			return errcode.DocumentExists.Errorf("%q", name), nil
		}
		s.holdReaders(name, stretch{})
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
	s.mu.Lock()
	s.logs[name] = append(s.logs[name], l) // first, so that it misses no commit
	s.mu.Unlock()
	head, err := l.Head(context.Background())
	if err != nil {
		_ = l.Close() // never fails
		return nil, err
	}
	l.grow(head)
	return l, nil
}

// List implements [store.Store].
func (s *Store) List(context.Context) ([]string, error) {
	live, _, err := s.names()
	return live, err
}

// names returns every name that any directory has, sorted.
func (s *Store) names() (live, deleted []string, err error) {
	gone := map[string]bool{}
	err = s.db.view(func(tx *bbolt.Tx) error {
		for _, directory := range directories {
			c := tx.Bucket([]byte(directory)).Cursor()
			for key, value := c.First(); key != nil; key, value = c.Next() {
				name := string(key)
				h, sound := parseHead(name, value)
				gone[name] = gone[name] || sound && h.deleted
			}
		}
		return nil
	})
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if gone[name] {
			deleted = append(deleted, name)
		} else {
			live = append(live, name)
		}
	}
	return live, deleted, err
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

// Close implements [store.Store]. It waits for a commit that is in progress, and
// tidies a file that was written to, for at most a few seconds.
func (s *Store) Close() error {
	s.end()
	<-s.stopped
	s.writing.Lock()
	resting := s.resting
	s.resting = nil
	s.writing.Unlock()
	if resting != nil {
		resting.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		s.tidyIfMarked(ctx)
	}
	s.tidying.Lock()
	defer s.tidying.Unlock()
	return s.db.close()
}
