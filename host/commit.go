package host

import (
	"context"
	"slices"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// Each commit costs a write to every connection, so a busy room leaves a gap
// between commits that grows with its connections. An edit after a pause
// waits for nothing.
const (
	gapPerConnection = 40 * time.Microsecond
	maxGap           = 25 * time.Millisecond
)

// submit queues a request for the log and returns true, or answers at once one
// that is rejected or changes nothing. The room is locked, also for answer.
func (r *room) submit(request session.Request, answer func(session.Outcome)) (queued bool) {
	var record []byte
	err := errStopping
	if !r.draining {
		record, err = r.prepare(request)
	}
	switch {
	case err != nil:
		answer(session.Outcome{Status: session.Rejected, Err: err})
		return false
	case record == nil:
		answer(session.Outcome{Status: session.Accepted})
		return false
	}
	r.open++
	r.queue = append(r.queue, store.Record{Data: record, Tag: &ticket{answer}})
	notify(r.queued)
	return true
}

// imposed is a request that the application makes in the name of a session's owner.
type imposed struct{ session.Request }

func (r *room) prepare(request session.Request) ([]byte, error) {
	switch request := request.(type) {
	case imposed:
		return r.m.Impose(session.At(time.Now(), request.Request))
	case session.Fork:
		if err := r.h.checkForkName(request.Name); err != nil {
			return nil, err
		}
	}
	return r.m.Prepare(session.At(time.Now(), request))
}

// do submits a request against the log's present end, and returns once answer
// has been called. After an error it may still be.
func (r *room) do(ctx context.Context, request session.Request, answer func(session.Outcome)) error {
	return r.query(ctx, func(*session.Machine) error {
		answered := false
		r.submit(request, func(out session.Outcome) {
			answered = true
			answer(out)
		})
		return r.await(ctx, func() bool { return answered })
	})
}

// decide is do for a caller that only needs the outcome. A refusal is an error too.
func (r *room) decide(ctx context.Context, request session.Request) (out session.Outcome, err error) {
	err = r.query(ctx, func(*session.Machine) (err error) {
		out, err = r.settle(ctx, request)
		return err
	})
	return out, err
}

// settle submits a request and waits for its outcome. The room is locked, except while it waits.
func (r *room) settle(ctx context.Context, request session.Request) (session.Outcome, error) {
	var outcome *session.Outcome
	r.submit(request, func(out session.Outcome) { outcome = &out })
	if err := r.await(ctx, func() bool { return outcome != nil }); err != nil {
		return session.Outcome{}, err
	}
	return *outcome, outcome.Err
}

// redeem answers a ticket, unless a failed write whose records turned up after
// all has done so.
func (r *room) redeem(t *ticket, out session.Outcome) {
	if answer := t.answer; answer != nil {
		t.answer = nil
		r.open--
		answer(out)
	}
}

// write appends all that has queued in one commit, again and again.
func (r *room) write() {
	for {
		select {
		case <-r.queued:
		case <-r.life.Done():
			return
		}
		r.mu.Lock()
		records := r.queue
		r.queue = nil
		gap := min(time.Duration(len(r.conns))*gapPerConnection, maxGap)
		r.mu.Unlock()
		if len(records) == 0 {
			continue
		}
		start := time.Now()
		ctx, cancel := context.WithTimeout(r.life, storeTimeout)
		r.h.committing.Add(1)
		err := r.h.tellers.around(ctx, r.path, func() error { return r.log.Append(ctx, records...) })
		r.h.committing.Add(-1)
		cancel()
		if err != nil {
			r.fail(records, err)
			continue
		}
		took := time.Since(start)
		r.h.metrics.commitSeconds.Observe(took.Seconds())
		time.Sleep(gap - took)
	}
}

// fail reports a failed write to its senders, and to those of the records
// behind it, which may build on it. The cause goes only to the host's log.
func (r *room) fail(records []store.Record, cause error) {
	if r.endIfDeleted(cause) { // its connections are told that
		return
	}
	r.storeFailed("cannot write to the document's log", cause)
	out := session.Outcome{Status: session.Rejected, Err: errcode.StoreFailed.Errorf("the host could not store the request: send it again")}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range slices.Concat(records, r.queue) {
		r.redeem(record.Tag.(*ticket), out)
	}
	r.queue = nil
	r.progress.Broadcast()
}

// notify leaves a value in c, whose capacity is one, unless there is one.
func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A ticket is the tag of a record whose sender waits. Its function runs once,
// with the room locked.
type ticket struct{ answer func(session.Outcome) }
