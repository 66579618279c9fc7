package bolt

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The file is written anew if more than leastWaste and a share of it are unused, which
// bounds the work for each byte that is gained.
const (
	leastWaste  = 32 << 10
	purgedShare = 1.0 / 32 // after a purge
	restedShare = 1.0 / 5  // after restAfter without a write, and at Close

	restAfter    = time.Second
	closeTimeout = 5 * time.Second // what Close leaves unwiped, Open wipes
)

// tidy wipes what commits have dropped, and shrinks the file if more than share of it is unused.
func (s *Store) tidy(ctx context.Context, share float64) error {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	if err := s.wipe(ctx); err != nil {
		return err
	}
	s.shrinkIfWasteful(ctx, share)
	return nil
}

// rest runs when the store has not been written to for a while.
func (s *Store) rest() {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	s.shrinkIfWasteful(s.life, restedShare)
}

// shrinkIfWasteful only logs a failure, such as a full disk: the store is as it was.
func (s *Store) shrinkIfWasteful(ctx context.Context, share float64) {
	if ctx.Err() != nil || !canShrink {
		return
	}
	size, used, err := s.db.sizes()
	if err == nil && float64(size-used) > leastWaste+share*float64(size) {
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
