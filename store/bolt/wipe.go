package bolt

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/store/internal/boltfile"
)

// A step of a wipe holds up commits, so it ends after either of these.
const (
	wipeStepPages = 1024
	wipeStepTime  = time.Millisecond
)

// markUnwiped notes that a transaction leaves content in free pages, which bbolt does not
// clear. The mark outlasts a crash, and is new each time.
func markUnwiped(tx *bbolt.Tx) error {
	return tx.Bucket([]byte(metaBucket)).Put([]byte(unwipedKey), []byte(rand.Text()))
}

func unwiped(tx *bbolt.Tx) []byte {
	return bytes.Clone(tx.Bucket([]byte(metaBucket)).Get([]byte(unwipedKey)))
}

func (db *database) unwiped() (mark []byte, err error) {
	err = db.view(func(tx *bbolt.Tx) error {
		mark = unwiped(tx)
		return nil
	})
	return mark, err
}

// unmark removes mark, which is no longer there if more has been dropped since.
func (s *Store) unmark(mark []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	now, err := s.db.unwiped()
	if now == nil || !bytes.Equal(now, mark) {
		return err
	}
	return s.db.update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Delete([]byte(unwipedKey)) })
}

// wipe durably clears all that the file's trees do not use. Commits go on between its
// steps: a page that one of them takes first is overwritten whole.
func (s *Store) wipe(ctx context.Context) error {
	if err := s.drainJournal(ctx); err != nil {
		return err
	}
	pages, err := s.pagesToWipe()
	for more := true; more && err == nil; more = len(pages) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		pages, err = s.wipeStep(pages)
	}
	if err != nil {
		return err
	}
	return coded(s.db.file.Sync())
}

// pagesToWipe returns the free pages. A full disk may have no room for their list, and
// then it returns all pages.
func (s *Store) pagesToWipe() (pages []uint64, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	pages, err = s.db.freePages()
	if err == nil {
		return pages, nil
	}
	s.failing.Store(true)
	pages = nil
	err = s.db.view(func(tx *bbolt.Tx) error {
		for page := range uint64(tx.Size()) / uint64(tx.DB().Info().PageSize) {
			pages = append(pages, page)
		}
		return nil
	})
	return pages, err
}

// freePages has a commit write the list of free pages, since bbolt tells of them otherwise
// only by reading each page. A second commit drops the list, which has no checksum.
func (db *database) freePages() (pages []uint64, err error) {
	nothing := func(*bbolt.Tx) error { return nil }
	db.NoFreelistSync = false
	err = db.update(nothing)
	db.NoFreelistSync = true
	if err != nil {
		return nil, err
	}
	err = db.view(func(tx *bbolt.Tx) error {
		f, err := boltfile.Open(db.file, tx.Size())
		if err != nil {
			return err
		}
		pages, err = f.FreePages()
		return err
	})
	return pages, errors.Join(err, db.update(nothing))
}

// wipeStep clears some of pages, if they are still free, and returns the rest.
func (s *Store) wipeStep(pages []uint64) (rest []uint64, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failing.Load() { // the commit that freed them may not be on disk
		if err := s.db.file.Sync(); err != nil {
			return nil, coded(err)
		}
	}
	s.db.awaitReaders() // who may still use what is free
	err = s.db.transact(true, func(tx *bbolt.Tx) (err error) {
		rest, err = wipePages(tx, s.db.file, pages)
		if err != nil || len(rest) > 0 {
			return err
		}
		info, err := s.db.file.Stat()
		if err != nil {
			return err
		}
		return wipeRange(s.db.file, tx.Size(), info.Size()) // which can hold a commit that failed
	})
	return rest, err
}

func wipePages(tx *bbolt.Tx, file *os.File, pages []uint64) (rest []uint64, err error) {
	pageSize, start := int64(tx.DB().Info().PageSize), time.Now()
	var from, to int64 // a run of free pages, in bytes
	for n := 0; len(pages) > 0 && (n == 0 || n < wipeStepPages && time.Since(start) < wipeStepTime); n, pages = n+1, pages[1:] {
		page, err := tx.Page(int(pages[0]))
		if err != nil {
			return nil, err
		}
		if page == nil || page.Type != "free" {
			continue
		}
		if at := int64(page.ID) * pageSize; at != to {
			if err := wipeRange(file, from, to); err != nil {
				return nil, err
			}
			from, to = at, at
		}
		to += pageSize
	}
	return pages, wipeRange(file, from, to)
}

// wipeRange makes a stretch of the file read as zeros.
func wipeRange(file *os.File, from, to int64) error {
	if from >= to || punchHole(file, from, to-from) == nil {
		return nil
	}
	return writeZeros(file, from, to)
}

func writeZeros(file *os.File, from, to int64) error {
	zeros := make([]byte, min(to-from, 1<<20))
	for ; from < to; from += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(to-from, int64(len(zeros)))], from); err != nil {
			return err
		}
	}
	return nil
}
