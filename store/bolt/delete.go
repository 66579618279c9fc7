package bolt

import (
	"context"
	"errors"
	"math"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// Delete implements [store.Eraser], and purges as [Store.Purge] does.
func (s *Store) Delete(ctx context.Context, name string, note []byte) error {
	if err := store.CheckDeletion(name, note); err != nil {
		return err
	}
	// First, since the purge that follows a crash leaves them alone.
	if err := s.removeDamagedCopies(); err != nil {
		return err
	}
	var found error
	err := s.submit(ctx, &write{name: name, apply: func(tx *bbolt.Tx) (refusal, err error) {
		_, found = findDocument(tx, name)
		if errors.Is(found, errcode.DocumentDeleted) {
			return nil, nil
		}
		s.holdReaders(name, stretch{math.MaxUint64, math.MaxUint64}) // only so that the commit wakes them
		return nil, replaceDocument(tx, name, contents{checkpoint: note, deleted: true})
	}})
	if err != nil || errors.Is(found, errcode.NoDocument) {
		return err
	}
	return s.purge(ctx)
}

// Deleted implements [store.Eraser].
func (s *Store) Deleted(context.Context) ([]string, error) {
	_, deleted, err := s.names()
	return deleted, err
}

// Purge implements [store.Eraser], for all documents at once. It also removes the
// damaged files that [Open] has kept.
func (s *Store) Purge(ctx context.Context, name string) error {
	log, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	if err := errors.Join(log.Close(), s.removeDamagedCopies()); err != nil {
		return err
	}
	return s.purge(ctx)
}

// purge tidies the file, until ctx ends or the store is closed.
func (s *Store) purge(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	err := s.tidy(ctx, purgedShare)
	if err != nil && s.life.Err() != nil {
		return errClosed
	}
	return err
}
