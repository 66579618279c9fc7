package bolt

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"time"

	"go.etcd.io/bbolt"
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

// wipe durably clears all that the file's trees do not use, if it is marked. Commits go on
// between its steps: a page that one of them takes first is overwritten whole.
func (s *Store) wipe(ctx context.Context) error {
	mark, err := s.db.unwiped()
	if mark == nil {
		return err
	}
	for page := firstDataPage; page > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, err = s.wipeStep(page)
		if err != nil {
			return err
		}
	}
	if err := s.db.file.Sync(); err != nil {
		return coded(err)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.db.update(func(tx *bbolt.Tx) error {
		if !bytes.Equal(unwiped(tx), mark) { // more was dropped meanwhile
			return nil
		}
		return tx.Bucket([]byte(metaBucket)).Delete([]byte(unwipedKey))
	})
}

// firstDataPage follows bbolt's two headers.
const firstDataPage = 2

// wipeStep clears the free pages from first on, and returns where to go on, or 0 at the end.
func (s *Store) wipeStep(first int) (next int, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failing.Load() { // the commit that freed them may not be on disk
		if err := s.db.file.Sync(); err != nil {
			return 0, coded(err)
		}
	}
	s.db.awaitReaders() // who may still use what is free
	err = s.db.transact(true, func(tx *bbolt.Tx) (err error) {
		next, err = wipePages(tx, s.db.file, first)
		return err
	})
	return next, err
}

func wipePages(tx *bbolt.Tx, file *os.File, first int) (next int, err error) {
	pageSize, start := int64(tx.DB().Info().PageSize), time.Now()
	wipe := func(from, to int) error { return wipeRange(file, int64(from)*pageSize, int64(to)*pageSize) }
	run := first // the pages from here to next are free
	for next = first; next == first || next < first+wipeStepPages && time.Since(start) < wipeStepTime; next++ {
		page, err := tx.Page(next)
		if err != nil {
			return 0, err
		}
		if page == nil { // what follows can hold a commit that failed
			info, err := file.Stat()
			if err != nil {
				return 0, err
			}
			return 0, wipeRange(file, int64(run)*pageSize, info.Size())
		}
		if page.Type == "free" {
			continue
		}
		if err := wipe(run, next); err != nil {
			return 0, err
		}
		run = next + 1
	}
	return next, wipe(run, next)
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
