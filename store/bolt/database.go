package bolt

import (
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// The file grows by a share of its size, within bounds. bbolt would double it.
const (
	growthShare          = 64
	minGrowth, maxGrowth = 64 << 10, 16 << 20
)

// A database is a bbolt file that may be damaged while it is open. It turns the
// panics and memory faults that follow into errors.
type database struct {
	*bbolt.DB
	file *os.File // bbolt's own

	reading sync.RWMutex // shared by the transactions that read

	// A fault at the start of a transaction leaves bbolt locked for ever.
	starting sync.Mutex
	wedged   error
}

// openDatabase opens a file that is new, or that has passed its survey. For
// reading, any file will do.
func openDatabase(path string, readOnly bool) (*database, error) {
	var file *os.File
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		},
		ReadOnly:       readOnly,
		Timeout:        time.Second,
		NoFreelistSync: true, // or every commit writes the list of all pages that compaction freed
		FreelistType:   bbolt.FreelistMapType,
	})
	if err == nil && !isAt(file, path) { // the lock's last holder has shrunk it, and has the new file
		err = errors.Join(bolterrors.ErrTimeout, db.Close())
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errcode.StoreFailed.Errorf("%s is %w", path, store.ErrInUse)
	} else if err != nil {
		return nil, errcode.StoreFailed.Errorf("%s: %w", path, err)
	}
	return &database{DB: db, file: file}, nil
}

func isAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

func (db *database) view(fn func(*bbolt.Tx) error) error {
	db.reading.RLock()
	defer db.reading.RUnlock()
	return db.transact(false, fn)
}

// awaitReaders returns once the transactions that read at the call have ended.
func (db *database) awaitReaders() {
	db.reading.Lock()
	defer db.reading.Unlock()
}

// sizes returns the size of the file, and of the pages that are in use.
func (db *database) sizes() (size, used int64, err error) {
	err = db.view(func(tx *bbolt.Tx) error {
		info, err := db.file.Stat()
		if err != nil {
			return err
		}
		stats := db.Stats()
		size, used = info.Size(), tx.Size()-int64(stats.FreePageN+stats.PendingPageN)*int64(db.Info().PageSize)
		return nil
	})
	return size, used, err
}

// exchange renames draft's file to path, which is db's. Then db stands for that, and draft
// for the old file. Nothing may write to either meanwhile.
func (db *database) exchange(draft *database, path string) error {
	old, err := db.file.Stat()
	if err != nil {
		return err
	}
	keepOwner(draft.file, old)
	_ = draft.file.Chmod(old.Mode()) // not every file system has modes
	err = draft.view(func(tx *bbolt.Tx) error { return draft.file.Truncate(tx.Size()) })
	if err != nil {
		return err
	}
	if err := os.Rename(draft.file.Name(), path); err != nil {
		return err
	}
	err = syncFolder(path)
	db.starting.Lock()
	defer db.starting.Unlock()
	db.DB, draft.DB = draft.DB, db.DB
	db.file, draft.file = draft.file, db.file
	if err != nil { // a power cut could bring the old file back, without later commits
		db.wedged = err
	}
	return err
}

// update is for one goroutine at a time.
func (db *database) update(fn func(*bbolt.Tx) error) error {
	return db.transact(true, func(tx *bbolt.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		tx.DB().AllocSize = int(min(max(tx.Size()/growthShare, minGrowth), maxGrowth))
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
		return coded(db.wedged)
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
