package bolt

import (
	"context"

	"go.etcd.io/bbolt"
)

// maxGroup bounds the writes in one commit, so that a steady stream of them
// cannot keep a group open.
const maxGroup = 4096

// A write is one caller's part in a commit.
type write struct {
	name string // the document whose readers to wake

	// apply fails only if the transaction must be given up. A write that is
	// merely not allowed changes nothing and sets refusal.
	apply   func(documents *bbolt.Bucket) error
	refusal error

	// committed, if set, runs once the write is durable and before readers see it.
	committed func()
	done      chan error
}

// submit returns once w is durable or has failed. ctx can withdraw it only
// until its commit starts, so bbolt never reads a caller's bytes after that
// caller has returned.
func (s *Store) submit(ctx context.Context, w *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.done = make(chan error, 1)
	select {
	case s.writes <- w:
		return <-w.done
	case <-s.life.Done():
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// commitLoop commits all the writes that are waiting, again and again. Unlike
// bbolt's Batch it has no timer: a lone write waits for nobody.
func (s *Store) commitLoop() {
	defer close(s.stopped)
	for {
		select {
		case w := <-s.writes:
			s.commit(s.gather(w))
		case <-s.life.Done():
			return
		}
	}
}

func (s *Store) gather(first *write) []*write {
	group := []*write{first}
	for len(group) < maxGroup {
		select {
		case w := <-s.writes:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

func (s *Store) commit(group []*write) {
	var last uint64
	err := coded(s.db.Update(func(tx *bbolt.Tx) error {
		documents := tx.Bucket(documentsKey)
		for _, w := range group {
			if err := w.apply(documents); err != nil {
				return err
			}
		}
		last = documents.Sequence()
		return nil
	}))
	s.failing.Store(err != nil)
	if err != nil {
		for _, w := range group {
			w.done <- err
		}
		return
	}
	for _, w := range group {
		if w.committed != nil {
			w.committed()
		}
	}
	s.durable.Store(last)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range group {
		for _, l := range s.logs[w.name] {
			select {
			case l.grown <- struct{}{}:
			default:
			}
		}
		w.done <- w.refusal
	}
}
