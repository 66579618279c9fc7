package bolt

import (
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A database is a bbolt file that may be damaged while it is open. It turns the
// panics and memory faults that follow into errors.
type database struct {
	*bbolt.DB

	// A fault at the start of a transaction leaves bbolt locked for ever.
	starting sync.Mutex
	wedged   error
}

// openDatabase opens a file that is new, or that has passed its survey. For
// reading, any file will do.
func openDatabase(path string, readOnly bool) (*database, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		ReadOnly:       readOnly,
		Timeout:        time.Second,
		NoFreelistSync: true, // or every commit writes the list of all pages that compaction freed
		FreelistType:   bbolt.FreelistMapType,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errcode.StoreFailed.Errorf("%s is %w", path, store.ErrInUse)
	} else if err != nil {
		return nil, errcode.StoreFailed.Errorf("%s: %w", path, err)
	}
	return &database{DB: db}, nil
}

func (db *database) view(fn func(*bbolt.Tx) error) error { return db.transact(false, fn) }

// update is for one goroutine at a time.
func (db *database) update(fn func(*bbolt.Tx) error) error {
	return db.transact(true, func(tx *bbolt.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// transact stands in for bbolt's Update, which answers a panic by walking the
// damaged pages on another goroutine.
func (db *database) transact(writable bool, fn func(*bbolt.Tx) error) error {
	tx, err := db.begin(writable)
	if err != nil {
		return coded(err)
	}
	defer func() { _ = tx.Rollback() }() // fails only after a commit
	return coded(guard(func() error { return fn(tx) }))
}

func (db *database) begin(writable bool) (tx *bbolt.Tx, err error) {
	db.starting.Lock()
	defer db.starting.Unlock()
	if db.wedged == nil {
		db.wedged = guard(func() error {
			tx, err = db.Begin(writable)
			return nil
		})
	}
	return tx, errors.Join(err, db.wedged)
}

func (db *database) close() error {
	db.starting.Lock()
	defer db.starting.Unlock()
	if db.wedged != nil {
		return db.wedged
	}
	return coded(db.Close())
}

// guard returns fn's error, or its panic or memory fault as one.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = errcode.StoreFormat.Errorf("%s is damaged: %v", FileName, cause)
		}
	}()
	return fn()
}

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
