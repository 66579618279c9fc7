package bolt

import (
	"context"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// maxGroup bounds the writes in one commit, so that a steady stream of them
// cannot keep a group open.
const maxGroup = 4096

// A write is one caller's part in a commit.
type write struct {
	name string // of the document that it changes, if any

	// apply returns a refusal if it has changed nothing, and an error if the
	// transaction must start again without this write.
	apply   func(*bbolt.Tx) (refusal, err error)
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
	s.writing.Lock()
	defer s.writing.Unlock()
	defer s.restLater()
	for _, w := range group {
		if s.touched != nil && w.name != "" {
			s.touched[w.name] = true
		}
	}
	s.journalling = len(group) >= s.journal.group && s.touched == nil // a shrink does not copy the journal
	culprit, err := s.try(group)
	for culprit >= 0 {
		group[culprit].done <- err
		group = slices.Delete(group, culprit, culprit+1)
		culprit, err = s.try(group)
	}
	s.failing.Store(err != nil)
	if err != nil {
		for _, w := range group {
			w.done <- err
		}
		return
	}
	for _, w := range group {
		if w.committed != nil && w.refusal == nil {
			w.committed()
		}
	}
	s.releaseReaders()
	for _, w := range group {
		w.done <- w.refusal
	}
}

func (s *Store) restLater() {
	if s.resting == nil {
		s.resting = time.AfterFunc(restAfter, s.rest)
	}
	s.resting.Reset(restAfter)
}

// try commits group. If one write makes it fail, culprit is that one's index, and otherwise -1.
func (s *Store) try(group []*write) (culprit int, err error) {
	culprit = -1
	err = s.db.update(func(tx *bbolt.Tx) (err error) {
		for i, w := range group {
			culprit = i
			w.refusal, err = w.apply(tx)
			if err != nil {
				return err
			}
		}
		culprit = -1
		if !s.journalling {
			return nil
		}
		return boundJournal(tx, s.journal.length, len(group))
	})
	return culprit, err
}

// A stretch is the positions after from, up to to.
type stretch struct{ from, to uint64 }

// holdReaders keeps a document's readers from what is being written, until a commit has succeeded.
func (s *Store) holdReaders(name string, written stretch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, held := s.durable[name]
	if held {
		written = stretch{earlier.from, max(earlier.to, written.to)}
	}
	s.durable[name] = written
}

func (s *Store) releaseReaders() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, written := range s.durable {
		for _, l := range s.logs[name] {
			l.grow(written.to)
		}
	}
	clear(s.durable)
}

// durableEnd returns the last position of d that is known to be on disk.
func (s *Store) durableEnd(d *document) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	written, held := s.durable[d.name]
	if held {
		return min(written.from, d.last)
	}
	return d.last
}
