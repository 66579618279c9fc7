// Package bolt is the embedded store: every document's log in one bbolt file,
// used by one process at a time.
//
// Writes that arrive while a commit is in progress, for whichever documents,
// share the next commit and its two calls of fsync.
package bolt

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// FileName is the name of the store's file in its folder.
const FileName = "xtxp.db"

// format is the version of the file's layout. Open refuses any other.
const format = "1"

// The file's buckets, in format 1. A position is 8 bytes, big-endian, and
// comes from the one sequence of the bucket "documents".
//
//	meta/format                             the format, in decimal
//	documents/<name>/log/<position>         the records of one append
//	documents/<name>/checkpoint/<position>  the latest checkpoint, if any
//	probe/probe                             zeros that a health check wrote, if any
var (
	metaKey       = []byte("meta")
	formatKey     = []byte("format")
	documentsKey  = []byte("documents")
	logKey        = []byte("log")
	checkpointKey = []byte("checkpoint")
	probeKey      = []byte("probe")
)

const probeSize = 1 << 20

var errClosed = errcode.StoreClosed.Errorf("the store or log is closed")

// A Store is a [store.Store] in a file.
type Store struct {
	db      *bbolt.DB
	writes  chan *write
	life    context.Context // ends with Close
	end     context.CancelFunc
	stopped chan struct{} // closed once nothing commits any more

	// bbolt shows a commit to readers before its last fsync returns, so they
	// stop at durable, the highest position known to be on disk.
	durable atomic.Uint64
	failing atomic.Bool // whether the last commit failed

	mu   sync.Mutex
	logs map[string][]*log // that are open, by document
}

var _ store.Store = (*Store)(nil)

// Open opens the store in the folder dir, and creates both if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, errcode.StoreFailed.Errorf("%w", err)
	}
	path := filepath.Join(dir, FileName)
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout:        time.Second,
		NoFreelistSync: true, // or every commit writes the list of all pages that compaction freed
		FreelistType:   bbolt.FreelistMapType,
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, errcode.StoreFailed.Errorf("%s is in use by another process", path)
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		return nil, errcode.StoreFormat.Errorf("%s: %w", path, err)
	case err != nil:
		return nil, errcode.StoreFailed.Errorf("%s: %w", path, err)
	}
	s := &Store{db: db, writes: make(chan *write), stopped: make(chan struct{}), logs: map[string][]*log{}}
	if err := errors.Join(db.Update(s.prepare), syncFolder(dir)); err != nil {
		return nil, errors.Join(coded(err), db.Close())
	}
	s.life, s.end = context.WithCancel(context.Background())
	go s.commitLoop()
	return s, nil
}

// prepare lays out an empty file, or checks the format of a used one.
func (s *Store) prepare(tx *bbolt.Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		meta, err := tx.CreateBucket(metaKey)
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket(documentsKey)
		return errors.Join(err, meta.Put(formatKey, []byte(format)))
	}
	meta, documents := tx.Bucket(metaKey), tx.Bucket(documentsKey)
	if meta != nil && string(meta.Get(formatKey)) != format {
		return errcode.StoreFormat.Errorf("%s has format %q, and this version reads only %s", s.db.Path(), meta.Get(formatKey), format)
	}
	if meta == nil || documents == nil {
		return errcode.StoreFormat.Errorf("%s is not an xtxp store", s.db.Path())
	}
	s.durable.Store(documents.Sequence())
	return nil
}

// syncFolder makes a new file's name durable, which bbolt does not.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	records := frame.Encode(first.Records)
	w := &write{name: name}
	w.apply = func(documents *bbolt.Bucket) error {
		if documents.Bucket([]byte(name)) != nil {
			w.refusal = errcode.DocumentExists.Errorf("%q", name)
			return nil
		}
		d, err := createDocument(documents, name)
		if err != nil {
			return err
		}
		if len(first.Checkpoint) > 0 {
			if _, err := put(documents, d.checkpoint, first.Checkpoint); err != nil {
				return err
			}
		}
		_, err = put(documents, d.log, records)
		return err
	}
	return s.submit(ctx, w)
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
func (s *Store) List(context.Context) (names []string, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(documentsKey).ForEachBucket(func(name []byte) error {
			names = append(names, string(name))
			return nil
		})
	})
	return names, coded(err)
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
	return s.submit(ctx, &write{apply: func(documents *bbolt.Bucket) error {
		probe, err := documents.Tx().CreateBucketIfNotExists(probeKey)
		if err != nil {
			return err
		}
		return probe.Put(probeKey, make([]byte, probeSize))
	}})
}

// Close implements [store.Store]. It waits for a commit that is in progress.
func (s *Store) Close() error {
	s.end()
	<-s.stopped
	return coded(s.db.Close())
}

// A document is the buckets of one document, within a transaction.
type document struct{ log, checkpoint *bbolt.Bucket }

func createDocument(documents *bbolt.Bucket, name string) (d document, err error) {
	b, err := documents.CreateBucket([]byte(name))
	if err != nil {
		return d, err
	}
	d.log, err = b.CreateBucket(logKey)
	if err != nil {
		return d, err
	}
	d.checkpoint, err = b.CreateBucket(checkpointKey)
	return d, err
}

func findDocument(documents *bbolt.Bucket, name string) (document, error) {
	b := documents.Bucket([]byte(name))
	if b == nil {
		return document{}, errcode.NoDocument.Errorf("%q", name)
	}
	return document{b.Bucket(logKey), b.Bucket(checkpointKey)}, nil
}

// latest returns the checkpoint and its position, which is 0 if there is none.
func (d document) latest() (pos uint64, state []byte) {
	k, state := d.checkpoint.Cursor().First()
	if k == nil {
		return 0, nil
	}
	return position(k), state
}

// head returns the document's last position that is not above durable, or 0.
func (d document) head(durable uint64) uint64 {
	c := d.log.Cursor()
	for k, _ := c.Last(); k != nil; k, _ = c.Prev() {
		if position(k) <= durable {
			return position(k)
		}
	}
	if pos, _ := d.latest(); pos <= durable {
		return pos
	}
	return 0
}

// put adds value to b at the store's next position.
func put(documents, b *bbolt.Bucket, value []byte) (uint64, error) {
	pos, err := documents.NextSequence()
	if err != nil {
		return 0, err
	}
	b.FillPercent = 1 // keys only ever arrive at the end
	return pos, b.Put(key(pos), value)
}

func key(pos uint64) []byte      { return binary.BigEndian.AppendUint64(nil, pos) }
func position(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

// coded gives an error from bbolt its code.
func coded(err error) error {
	switch {
	case err == nil || errcode.Of(err) != "":
		return err
	case errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		return errClosed
	}
	return errcode.StoreFailed.Errorf("%w", err)
}
