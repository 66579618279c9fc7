package host

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// A checkpoint costs as much as the whole document, and a record of the tail costs each
// load far more than its place in a checkpoint. So one is written
//
//   - at once, when the tail has outgrown both [Limits.CompactBytes] and the last checkpoint;
//   - after a rest, when it is a share of that checkpoint and the document's turn has come;
//   - when the room closes, unless the tail is next to nothing; and
//   - after a collection, on every host that applies it or finds it in the tail.
const (
	leastTail    = 1 << 10
	restedShare  = 4
	closingShare = 64

	leastRest  = 5 * time.Second // a host that lags by less need not load the document again
	restFactor = 20              // times as long as the last checkpoint took

	turnsPerCore = 20 // a second
	turnsAtOnce  = 4
)

// newTurns spreads the checkpoints of documents that were loaded together, and so end their rests together.
func newTurns() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(runtime.GOMAXPROCS(0)*turnsPerCore), turnsAtOnce)
}

// checkpoints is how a room's log stands. The room's lock guards it.
type checkpoints struct {
	base, tail int // bytes in the last checkpoint, and in the log after it
	writing    bool
	rested     bool
	inLine     bool // its turn comes with the end of this rest
	rest       *time.Timer
	failure    error // of the last try

	// A collection is erased once the store has dropped all that came before it.
	collections, erased uint64
}

// note counts a record that has been decided.
func (c *checkpoints) note(record store.Record, out session.Outcome) {
	c.tail += len(record.Data)
	if out.Collected {
		c.collections++
	}
}

// startRest starts the time after which a short tail is worth a checkpoint.
func (r *room) startRest(d time.Duration) {
	r.rested = false
	if r.rest != nil {
		r.rest.Stop()
	}
	r.rest = time.AfterFunc(d, r.endRest)
}

func (r *room) endRest() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rested = true
	r.checkpointIfDue()
}

// stopRest lets go of a room that has ended.
func (r *room) stopRest() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rest != nil {
		r.rest.Stop()
	}
}

func (r *room) checkpointIfDue() {
	switch {
	case r.draining, r.failure != nil && !r.rested:
	case r.tail >= max(r.h.limits.CompactBytes, r.base):
		r.checkpoint()
	case r.erased < r.collections:
		r.checkpoint()
	case r.rested && !r.writing && r.tail >= max(leastTail, r.base/restedShare):
		r.checkpointInTurn()
	}
}

func (r *room) checkpointInTurn() {
	if !r.inLine {
		r.inLine = true
		wait := r.h.turns.Reserve().Delay()
		if wait > 0 {
			r.startRest(wait)
			return
		}
	}
	r.checkpoint()
}

// checkpointLast leaves the log as short as the next load would want it.
func (r *room) checkpointLast(ctx context.Context) {
	idle := func() bool { return !r.writing }
	if r.await(ctx, idle) != nil || ctx.Err() != nil {
		return
	}
	if r.tail >= max(leastTail, r.base/closingShare) || r.erased < r.collections {
		r.checkpoint()
	}
	_ = r.await(ctx, idle) // the log is whole without it
}

// erase returns once the store has dropped all that has been collected so far.
func (r *room) erase(ctx context.Context) error {
	want := max(r.collections, r.erased+1)
	r.collections = want
	over := func() bool { return r.erased >= want || !r.writing }
	err := r.await(ctx, over) // one that began earlier does not count
	if err == nil && r.erased < want {
		r.checkpoint()
		err = r.await(ctx, over)
	}
	if err == nil && r.erased < want {
		return errcode.StoreFailed.Errorf("the document is collected, but the store still has the content: the host tries again, and so may you")
	}
	return err
}

// checkpoint starts one, unless one is being written. Edits go on meanwhile.
func (r *room) checkpoint() {
	if r.writing || r.life.Err() != nil {
		return
	}
	start := time.Now()
	pos, tail, collections := r.pos, r.tail, r.collections
	purge := r.erased < collections
	encode := r.m.StartCheckpoint()
	r.writing, r.inLine = true, false
	r.tasks.Go(func() {
		state := encode()
		err := r.store(pos, state, purge)
		if err != nil && r.life.Err() == nil {
			r.storeFailed("cannot write a checkpoint", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.writing, r.failure = false, err
		if err == nil {
			r.base, r.tail, r.erased = len(state), r.tail-tail, collections
		}
		r.progress.Broadcast()
		r.startRest(max(leastRest, restFactor*time.Since(start)))
		r.checkpointIfDue()
	})
}

// store writes a checkpoint, and with purge removes what that replaces.
func (r *room) store(pos uint64, state []byte, purge bool) error {
	if err := r.log.Checkpoint(r.life, pos, state); err != nil {
		return err
	}
	r.h.metrics.checkpoints.Inc()
	if !purge {
		return nil
	}
	return r.h.purge(r.life, r.path)
}
