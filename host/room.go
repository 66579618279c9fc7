package host

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// A room is a document in memory: a follower of its log. A request becomes a
// record, the writer appends it, and nothing changes or is said until the log
// delivers the record, as it does to every other host.
type room struct {
	h *Host
	target
	log    store.Log
	loaded chan struct{}
	gone   chan struct{} // closed once the room no longer touches the store
	queued chan struct{} // wakes the writer
	life   context.Context
	end    context.CancelCauseFunc
	tasks  sync.WaitGroup
	desk   desk

	// Guarded by Host.mu.
	users int
	idle  *time.Timer // runs while there is no user

	mu        sync.Mutex
	m         *session.Machine
	pos       uint64
	progress  sync.Cond // a batch is applied, a write has failed, or a context has ended
	queue     []store.Record
	open      int // records that are submitted and not answered
	draining  bool
	conns     map[string]*conn // by the name of their own session
	audiences map[string]*audience
	reserved  map[uint64][]*conn // by client ID
	followers map[remoteTrust]context.CancelFunc
	checkpoints
}

func newRoom(h *Host, t target) *room {
	r := &room{
		h: h, target: t, loaded: make(chan struct{}), gone: make(chan struct{}), queued: make(chan struct{}, 1),
		desk:     newDesk(),
		reserved: map[uint64][]*conn{},
		conns:    map[string]*conn{}, audiences: map[string]*audience{}, followers: map[remoteTrust]context.CancelFunc{},
	}
	r.life, r.end = context.WithCancelCause(context.Background())
	r.progress.L = &r.mu
	context.AfterFunc(r.life, r.wake)
	return r
}

// run serves the document until the room ends.
func (r *room) run() {
	err := r.load()
	if err == nil {
		r.h.metrics.documents.Inc()
		defer r.h.metrics.documents.Dec()
		r.tasks.Go(r.write)
		r.tasks.Go(r.gossip)
		r.mu.Lock()
		for _, info := range r.m.Trusting() {
			r.followTrusts(info)
		}
		if r.m.HasUntold() {
			r.h.tellers.look(r.path)
		}
		r.startRest(leastRest)
		r.checkpointIfDue()
		r.mu.Unlock()
		close(r.loaded)
		err = r.follow()
	}
	r.abandon(err)
	r.mu.Lock()
	for _, c := range r.conns {
		c.close(context.Cause(r.life))
	}
	r.mu.Unlock()
	r.tasks.Wait()
	r.stopRest()
	if r.log != nil {
		_ = r.log.Close() // it holds nothing that is not durable
	}
}

func (r *room) load() (err error) {
	r.log, err = r.h.store.Open(r.life, r.path)
	if err != nil {
		return err
	}
	all, err := store.Load(r.life, r.log)
	if err != nil {
		return err
	}
	m, err := session.Load(r.address, all.Checkpoint)
	if err != nil {
		return err
	}
	log := checkpoints{base: len(all.Checkpoint)}
	for _, record := range all.Records {
		out := m.Replay(record.Data)
		if isDamage(out.Err) {
			return out.Err
		}
		log.note(record, out)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.m, r.pos, r.checkpoints = m, all.Pos, log
	return nil
}

// isDamage reports whether err says that the log is not what was written. No record
// may be passed over then: it may be a revocation, and later ones build on it.
func isDamage(err error) bool {
	return errors.Is(err, errcode.StoreFormat) || errors.Is(err, errcode.MalformedRecord)
}

// abandon ends the room because its log cannot be read.
func (r *room) abandon(err error) {
	switch {
	case r.life.Err() != nil || errors.Is(err, errcode.NoDocument):
	case isDamage(err):
		r.storeFailed(`the document is damaged, and is not served: restore a backup, or run "xtxp salvage"`, err)
		err = errcode.StoreFormat.Errorf("document %q is damaged: the host's log says how", r.path)
	default:
		r.storeFailed("cannot read the document's log", err)
	}
	r.end(err)
}

func (r *room) storeFailed(what string, err error) {
	if r.endIfDeleted(err) {
		return
	}
	r.h.metrics.storeFailures.Inc()
	r.h.log.Error(what, "document", r.path, "error", err)
}

func (r *room) follow() error {
	for {
		batch, err := r.log.Next(r.life)
		if err != nil {
			return err
		}
		if len(batch.Checkpoint) > 0 {
			return errcode.Unavailable.Errorf("this host fell behind a checkpoint, and loads the document again")
		}
		if err := r.apply(batch); err != nil {
			return err
		}
	}
}

// apply decides a batch of durable records, relays what they added, and only
// then answers, so that an answer never overtakes the update that it is about.
func (r *room) apply(batch store.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcomes := make([]session.Outcome, len(batch.Records))
	for i, record := range batch.Records {
		decide := r.m.Replay
		if record.Tag != nil {
			decide = r.m.Apply
		}
		out := decide(record.Data)
		if isDamage(out.Err) {
			r.abandon(out.Err) // while it is locked, so that no query sees part of a batch
			return out.Err
		}
		outcomes[i] = out
		r.note(record, out)
		for _, gain := range out.Gains {
			if a := r.audiences[gain.Session]; a != nil {
				a.gain(gain)
			}
		}
		if out.Access != "" {
			r.accessChanged(out.Access)
		}
	}
	for _, a := range r.audiences {
		a.relay(r.m)
	}
	for i, out := range outcomes {
		if t, ok := batch.Records[i].Tag.(*ticket); ok {
			r.redeem(t, out)
		}
		for _, change := range out.Changed {
			if c := r.conns[change.Session]; c != nil && change.Automatic {
				c.waitingChanged(change)
			}
		}
	}
	r.pos = batch.Pos
	r.progress.Broadcast()
	r.checkpointIfDue()
	return nil
}

// accessChanged checks every connection, since a session's grants also decide
// who may read the connection sessions under it.
func (r *room) accessChanged(name string) {
	for _, c := range r.conns {
		c.recheck()
	}
	info, err := r.m.Info(name)
	if err != nil {
		info = session.Info{Name: name} // a discarded fork has no trusts
	}
	r.followTrusts(info)
}

func (r *room) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.Broadcast()
}

// await returns once done is true. The room is locked, except while it waits.
func (r *room) await(ctx context.Context, done func() bool) error {
	for !done() {
		if err := cmp.Or(context.Cause(r.life), ctx.Err()); err != nil {
			return err
		}
		stop := context.AfterFunc(ctx, r.wake)
		r.progress.Wait()
		stop()
	}
	return nil
}

// query runs fn with the room locked, once it has applied all that was durable
// at the call. So what one host has acknowledged holds at once on the others.
func (r *room) query(ctx context.Context, fn func(*session.Machine) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	head, err := r.log.Head(ctx)
	if isDamage(err) {
		r.abandon(err)
		return context.Cause(r.life)
	} else if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.await(ctx, func() bool { return r.pos >= head }); err != nil {
		return err
	}
	if err := context.Cause(r.life); err != nil {
		return err
	}
	return fn(r.m)
}

// drain refuses new records, and waits until the others are answered and the log is short.
func (r *room) drain(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draining = true
	_ = r.await(ctx, func() bool { return r.open == 0 }) // what is not answered was not acknowledged
	r.checkpointLast(ctx)
}
