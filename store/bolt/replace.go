package bolt

import (
	"context"
	"errors"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// Replace implements [store.Replacer].
func (s *Store) Replace(ctx context.Context, name string, first store.Batch) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	c := contents{checkpoint: first.Checkpoint, appends: [][]byte{frame.Encode(first.Records)}}
	return s.submit(ctx, &write{name: name, apply: func(tx *bbolt.Tx) (refusal, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.logs[name]) > 0 {
			return errcode.StoreFailed.Errorf("document %q is %w", name, store.ErrInUse), nil
		}
		s.durable[name] = stretch{} // so that it cannot be opened before the commit
		return nil, replaceDocument(tx, name, c)
	}})
}

// replaceDocument is createDocument for a name that may be taken.
func replaceDocument(tx *bbolt.Tx, name string, c contents) error {
	for _, directory := range []string{checkpointsBucket, logsBucket} {
		err := tx.Bucket([]byte(directory)).DeleteBucket([]byte(name))
		if err == nil {
			err = markUnwiped(tx)
		}
		if err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
	}
	return errors.Join(dropFromJournal(tx, name), createDocument(tx, name, c))
}
