package bolt

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"go.etcd.io/bbolt"
)

const (
	// copyStepBytes bounds a transaction that copies, since bbolt cannot map a
	// larger file while one reads.
	copyStepBytes = 8 << 20

	// Commits wait for the last round of a copy. That follows one of under
	// smallRoundBytes, or maxRounds of them.
	smallRoundBytes = 256 << 10
	maxRounds       = 8
)

// shrink copies the documents to a new file, and renames that over the old one. Commits go
// on, and each round of the copy takes the documents that they have written to since the last.
// Entries are copied as they are, so one that is damaged stays so.
func (s *Store) shrink(ctx context.Context) (err error) {
	name := draftName(s.path)
	defer os.Remove(name)
	draft, err := openDatabase(name, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, draft.close()) }() // by then it may stand for the old file
	if err := draft.update(layOut); err != nil {
		return err
	}
	s.track(map[string]bool{})
	defer s.track(nil)
	if err := s.drainJournal(ctx); err != nil {
		return err
	}
	live, deleted, err := s.names()
	if err != nil {
		return err
	}
	names := slices.Concat(live, deleted)
	for round, size := 0, smallRoundBytes; round < maxRounds && size >= smallRoundBytes; round++ {
		size, err = copyDocuments(ctx, draft, s.db, names)
		if err != nil {
			return err
		}
		names = s.track(map[string]bool{})
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := copyDocuments(ctx, draft, s.db, slices.AppendSeq(names, maps.Keys(s.touched))); err != nil {
		return err
	}
	return s.db.exchange(draft, s.path)
}

// track makes commits note their documents in touched, and returns those noted so far.
func (s *Store) track(touched map[string]bool) []string {
	s.writing.Lock()
	defer s.writing.Unlock()
	names := slices.Sorted(maps.Keys(s.touched))
	s.touched = touched
	return names
}

// copyDocuments brings dst's copies of documents up to date, and returns how many bytes that took.
func copyDocuments(ctx context.Context, dst, src *database, names []string) (size int, err error) {
	for more := true; more; more = len(names) > 0 {
		if err := ctx.Err(); err != nil {
			return size, err
		}
		err := src.view(func(from *bbolt.Tx) error {
			return dst.update(func(to *bbolt.Tx) (err error) {
				c := copier{from, to, copyStepBytes}
				names, err = c.documents(names)
				size += copyStepBytes - c.room
				return err
			})
		})
		if err != nil {
			return size, err
		}
	}
	return size, nil
}

// A copier is one step of a copy.
type copier struct {
	from, to *bbolt.Tx
	room     int // in bytes
}

// documents returns the names of those that it had no room to finish.
func (c *copier) documents(names []string) (rest []string, err error) {
	for ; len(names) > 0; names = names[1:] {
		name := []byte(names[0])
		if err := errors.Join(c.head(name), c.entries(checkpointsBucket, name), c.entries(logsBucket, name)); err != nil {
			return nil, err
		}
		if c.room <= 0 {
			break
		}
	}
	return names, nil
}

func (c *copier) head(name []byte) error {
	value := c.from.Bucket([]byte(headsBucket)).Get(name)
	if value == nil {
		return nil
	}
	c.room -= len(value)
	return c.to.Bucket([]byte(headsBucket)).Put(name, value)
}

// entries copies what is new in one of a document's buckets. Entries only leave at its
// start and arrive at its end, and none is like one of another document or position.
func (c *copier) entries(directory string, name []byte) error {
	from, parent := c.from.Bucket([]byte(directory)).Bucket(name), c.to.Bucket([]byte(directory))
	if from == nil {
		return nil
	}
	to, err := parent.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	cursor := from.Cursor()
	key, value := cursor.First()
	stale := key // the copy's entries before this one are gone
	if last, copied := to.Cursor().Last(); last != nil && bytes.Equal(from.Get(last), copied) {
		cursor.Seek(last)
		key, value = cursor.Next()
	} else {
		stale = nil
	}
	if err := dropBefore(to, stale); err != nil {
		return err
	}
	to.FillPercent = 1
	for ; key != nil && c.room > 0; key, value = cursor.Next() {
		c.room -= len(value)
		if err := to.Put(key, value); err != nil {
			return err
		}
	}
	return nil
}
