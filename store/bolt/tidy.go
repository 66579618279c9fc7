package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The file is written anew if what is unused exceeds both leastWaste and a share of it, which
// bounds the work for each byte that is gained.
const (
	leastWaste  = 32 << 10
	purgedShare = 1.0 / 32 // after a purge
	restedShare = 1.0 / 5  // after restAfter without a write, at Close and at Open

	spareRoom = 16 << 20 // that a copy must leave on the disk

	restAfter    = time.Second
	closeTimeout = 5 * time.Second // what Close leaves unwiped, Open wipes
)

// tidy wipes what commits have dropped, and shrinks the file if more than share of it is unused.
// Callers that wait meanwhile share the next wipe.
func (s *Store) tidy(ctx context.Context, share float64) error {
	begunBefore := s.tidyings.Load()
	s.tidying.Lock()
	defer s.tidying.Unlock()
	turn := s.tidyings.Add(1)
	mark, err := s.db.unwiped()
	if err != nil {
		return err
	}
	if mark == nil || s.wiped > begunBefore {
		s.shrinkIfWasteful(ctx, share)
		return nil
	}
	if err := s.wipe(ctx); err != nil {
		return err
	}
	s.wiped = turn
	s.shrinkIfWasteful(ctx, share)
	if ctx.Err() != nil { // the mark stays, so that the next Open shrinks the file
		return nil
	}
	return s.unmark(mark)
}

// tidyIfMarked is for a caller that has not asked for a purge, and so should not fail with one.
func (s *Store) tidyIfMarked(ctx context.Context) {
	mark, err := s.db.unwiped()
	if mark != nil {
		err = s.tidy(ctx, restedShare)
	}
	if err != nil {
		slog.Warn("the store's free pages are not wiped yet", "file", s.path, "error", err)
	}
}

// rest runs when the store has not been written to for a while. It tries once for each
// time that content was dropped: a file that only grows is not written anew.
func (s *Store) rest() {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	mark, _ := s.db.unwiped() // the next call reports a failure
	if mark != nil && !bytes.Equal(mark, s.rested) {
		s.rested = mark
		_ = s.drainJournal(s.life) // which holds what was dropped; a shrink tries again, and reports
		s.shrinkIfWasteful(s.life, restedShare)
	}
}

// shrinkIfWasteful only logs a failure, such as a full disk: the store is as it was.
func (s *Store) shrinkIfWasteful(ctx context.Context, share float64) {
	if ctx.Err() != nil || !canShrink {
		return
	}
	size, used, err := s.db.sizes()
	switch {
	case err != nil, float64(size-used) <= max(leastWaste, share*float64(size)):
	case diskRoom(s.db.file) < used+spareRoom: // a copy that fills the disk would fail the commits beside it
		err = fmt.Errorf("the disk has no room for a copy of %d bytes", used)
	default:
		err = s.shrink(ctx)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot shrink the store's file, which will use its free space again", "file", s.path, "error", err)
	}
}

// removeDamagedCopies removes the files that rebuilds have kept. Nothing tells for certain
// which of their bytes are whose.
func (s *Store) removeDamagedCopies() error {
	removed, err := removeBeside(s.path, func(suffix string) bool { return strings.HasPrefix(suffix, damagedSuffix) })
	for _, file := range removed {
		slog.Warn("removed the copy of a damaged store, since it may hold what is to be erased", "file", file)
	}
	return coded(err)
}

// removeDrafts removes what a crash has left of new files. It is for the holder of the lock.
func removeDrafts(path string) error {
	_, err := removeBeside(path, func(suffix string) bool { return strings.HasSuffix(suffix, draftSuffix) })
	return err
}

// removeBeside durably removes the files whose names are path and a suffix that matches.
func removeBeside(path string, matches func(suffix string) bool) (removed []string, err error) {
	dir, base := filepath.Dir(path), filepath.Base(path)
	files, err := os.ReadDir(dir)
	for _, file := range files {
		suffix, ok := strings.CutPrefix(file.Name(), base)
		if !ok || !strings.HasPrefix(suffix, ".") || file.IsDir() || !matches(suffix) {
			continue
		}
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return removed, err
		}
		removed = append(removed, path+suffix)
	}
	if len(removed) == 0 {
		return nil, err
	}
	return removed, errors.Join(err, syncFolder(path))
}
