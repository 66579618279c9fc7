package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/store"
)

const (
	keptChanges = 4096     // of access, for the clients whose check has overlapped them
	noticeTail  = 64 << 10 // bytes after which the log gets a checkpoint
)

// A notice is a record of [store.Notices], in JSON. Its checkpoint is one too.
type notice struct {
	Access *accessChange `json:"access,omitempty"`

	Host    string          `json:"host,omitempty"`    // that has just been heard from
	Marks   map[string]mark `json:"marks,omitempty"`   // that begin, by their IDs
	Cleared []string        `json:"cleared,omitempty"` // the IDs of those that end
}

// notices follows the one log that all hosts of a store share.
type notices struct {
	h *Host

	mu      sync.Mutex
	log     store.Log     // nil while it is not followed
	opened  chan struct{} // closed once it is
	changes uint64        // of access, since the host began
	recent  []accessChange
	pos     uint64
	tail    int
	marks
}

func newNotices(h *Host) *notices {
	return &notices{h: h, opened: make(chan struct{}), marks: newMarks()}
}

// run follows the log until the host ends.
func (n *notices) run() {
	wait := hostconn.NewBackOff()
	for {
		err := n.follow(wait.Reset)
		if n.h.life.Err() != nil || errors.Is(err, errcode.StoreClosed) {
			return
		}
		n.h.metrics.storeFailures.Inc()
		n.h.log.Error("cannot read the hosts' notices", "error", err)
		if replacer, ok := n.h.store.(store.Replacer); ok && isDamage(err) {
			// They hold no content. A change that they lose is told when its document is next opened.
			_ = replacer.Replace(n.h.life, store.Notices, store.Batch{}) // or the next try fails too
		}
		select {
		case <-time.After(wait.NextBackOff()):
		case <-n.h.life.Done():
			return
		}
	}
}

func (n *notices) follow(worked func()) error {
	ctx, s := n.h.life, n.h.store
	err := s.Create(ctx, store.Notices, store.Batch{})
	if err != nil && !errors.Is(err, errcode.DocumentExists) {
		n.h.log.Debug("cannot create the hosts' notices", "error", err) // a full store may have them already
	}
	log, err := s.Open(ctx, store.Notices)
	if err != nil {
		return err
	}
	defer log.Close()
	batch, err := store.Load(ctx, log)
	if err != nil {
		return err
	}
	if err := n.start(log, batch); err != nil {
		return err
	}
	defer n.stop()
	worked()
	for {
		batch, err := log.Next(ctx)
		if err != nil {
			return err
		}
		if len(batch.Checkpoint) > 0 {
			return errcode.Unavailable.Errorf("this host fell behind a checkpoint")
		}
		if err := n.apply(batch); err != nil {
			return err
		}
	}
}

func (n *notices) start(log store.Log, all store.Batch) error {
	n.mu.Lock()
	n.marks, n.tail = newMarks(), 0
	n.mu.Unlock()
	if len(all.Checkpoint) > 0 {
		all.Records = append([]store.Record{{Data: all.Checkpoint}}, all.Records...)
	}
	if err := n.apply(all); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log = log
	close(n.opened)
	return nil
}

// stop makes every user be checked again, since changes of access may now be missed.
func (n *notices) stop() {
	n.mu.Lock()
	n.log, n.opened, n.recent = nil, make(chan struct{}), nil
	n.changes++
	n.mu.Unlock()
	if n.h.life.Err() == nil {
		n.h.userConns("", func(c *conn) { c.close(errCannotCheck) })
	}
}

func (n *notices) apply(batch store.Batch) error {
	for _, record := range batch.Records {
		var news notice
		if err := json.Unmarshal(record.Data, &news); err != nil {
			return errcode.StoreFormat.Errorf("a notice: %w", err)
		}
		n.note(news, len(record.Data))
		if news.Access != nil {
			n.h.changeAccess(*news.Access)
		}
		if applied, ok := record.Tag.(chan struct{}); ok {
			close(applied)
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pos = batch.Pos
	return nil
}

func (n *notices) note(news notice, size int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tail += size
	n.marks.note(news)
	if news.Access != nil {
		n.changes++
		news.Access.number = n.changes
		n.recent = append(n.recent[max(len(n.recent)-keptChanges, 0):], *news.Access)
	}
}

// await returns the log once it is followed, and the number of changes of access so far.
func (n *notices) await(ctx context.Context) (store.Log, uint64, error) {
	for {
		n.mu.Lock()
		log, changes, opened := n.log, n.changes, n.opened
		n.mu.Unlock()
		if log != nil {
			return log, changes, nil
		}
		select {
		case <-opened:
		case <-n.h.life.Done():
			return nil, 0, errStopping
		case <-ctx.Done():
			return nil, 0, errcode.StoreFailed.Errorf("the hosts' notices cannot be read: %w", ctx.Err())
		}
	}
}

func (n *notices) changesSoFar(ctx context.Context) (uint64, error) {
	_, changes, err := n.await(ctx)
	return changes, err
}

// amend gives a the changes that have come since its check began.
func (n *notices) amend(a *Access, at target) error {
	if a.granted {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	missed := n.changes - a.asOf
	if n.log == nil || missed > uint64(len(n.recent)) {
		return errCannotCheck
	}
	for _, change := range n.recent[len(n.recent)-int(missed):] {
		if err := a.amend(change, at); err != nil {
			return err
		}
	}
	return nil
}

// post returns once a notice is durable. The channel is closed once this host has applied it.
func (n *notices) post(ctx context.Context, news notice) (applied chan struct{}, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	log, _, err := n.await(ctx)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(news) // its fields cannot fail
	applied = make(chan struct{})
	return applied, log.Append(ctx, store.Record{Data: data, Tag: applied})
}

func (n *notices) postAndWait(ctx context.Context, news notice) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	applied, err := n.post(ctx, news)
	if err != nil {
		return err
	}
	select {
	case <-applied:
		return nil
	case <-n.h.life.Done():
		return errStopping
	case <-ctx.Done():
		return ctx.Err()
	}
}

// compact keeps the log short. It writes each checkpoint a beat late, so that no host that keeps up falls behind it.
func (n *notices) compact() {
	var write func() error
	for range beats(n.h.life) {
		if write != nil && write() != nil {
			n.h.metrics.storeFailures.Inc() // the log is whole without it
		}
		write = n.startCheckpoint()
	}
}

// startCheckpoint returns nil if none is due.
func (n *notices) startCheckpoint() (write func() error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.log == nil || n.tail < noticeTail {
		return nil
	}
	log, pos := n.log, n.pos
	state, _ := json.Marshal(notice{Marks: n.open}) // it may be ahead of pos, and a notice does no harm twice
	n.tail = -len(state)
	return func() error { return log.Checkpoint(n.h.life, pos, state) }
}
