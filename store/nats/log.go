package nats

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// readAhead is how many messages a log fetches, and how many it then holds,
// before Next asks for them.
const readAhead = 32

// A log is a [store.Log].
type log struct {
	document
	id      string
	end     context.CancelCauseFunc
	batches chan store.Batch // from the follower to Next
	heard   chan []byte
	trail   trail
	least   uint64 // the log is known to have reached this position

	writing sync.RWMutex // shared by the calls that write
	wrote   atomic.Bool

	mu      sync.Mutex
	failure error                // why batches is closed, or is about to be
	own     map[string]*appended // by message ID, until the follower meets them
	skipped uint64               // the position of the last checkpoint that was loaded
}

type appended struct {
	records []store.Record
	seq     uint64 // 0 until the stream acknowledges them
}

// Open implements [store.Store].
func (s *Store) Open(ctx context.Context, name string) (store.Log, error) {
	life, end := context.WithCancelCause(s.life)
	d, err := s.document(life, name)
	l := &log{
		document: d, id: rand.Text(), end: end, own: map[string]*appended{},
		batches: make(chan store.Batch, readAhead), heard: make(chan []byte, store.BroadcastBuffer),
	}
	if err == nil {
		err = l.start(ctx)
	}
	if err == nil {
		return l, nil
	}
	if errors.Is(err, errcode.DocumentDeleted) {
		d.warnUnswept(d.sweepIfDue(ctx))
	}
	end(errClosed)
	return nil, err
}

func (l *log) start(ctx context.Context) error {
	sub, err := l.s.conn.Subscribe(l.liveSubject(), l.hear)
	if err != nil {
		return cmp.Or(context.Cause(l.life), errcode.StoreFailed.Errorf("NATS: %w", err))
	}
	context.AfterFunc(l.life, func() { _ = sub.Unsubscribe() }) // fails only on a closed connection
	f := &follower{log: l}
	f.mark, _, err = l.endMark(ctx) // first, so that all that it names is in what follows
	if err != nil {
		return err
	}
	first, err := l.loadBase(ctx)
	if errors.Is(err, errcode.StoreFormat) {
		return l.startDamaged(ctx, err)
	} else if err != nil {
		return err
	}
	for _, named := range f.mark {
		l.least = max(l.least, named.seq)
	}
	last, err := l.last(ctx, "*")
	if err == nil && (last == nil || last.Sequence < l.least) {
		last, err = l.surelyLast(ctx, "*")
	}
	if err != nil {
		return err
	}
	if last != nil {
		f.opened = last.Sequence
	}
	l.least, f.pos = max(l.least, f.opened), first.Pos
	l.batches <- first
	go f.run()
	return nil
}

// startDamaged makes the log deliver the checkpoint before a damaged one, and then the error.
func (l *log) startDamaged(ctx context.Context, damage error) error {
	first, err := l.loadEarliest(ctx)
	if err != nil {
		return damage
	}
	l.least, l.failure = first.Pos+1, damage
	l.batches <- first
	close(l.batches)
	return nil
}

// loadBase returns the latest checkpoint, and forgets the messages that it replaces.
func (l *log) loadBase(ctx context.Context) (store.Batch, error) {
	b, err := l.loadLatest(ctx)
	if err == nil {
		l.skipOwn(b.Pos)
		l.trail.skip(b.Pos)
	}
	return b, err
}

func (l *log) failed() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

func (l *log) Append(ctx context.Context, records ...store.Record) (err error) {
	l.writing.RLock()
	defer l.writing.RUnlock()
	if err := l.failed(); err != nil || len(records) == 0 {
		return err
	}
	l.wrote.Store(true)
	m := nats.NewMsg(l.subject(recordsKind))
	m.Data = frame.Encode(records)
	var o object
	if len(m.Data) > l.s.maxBody() {
		o, err = l.putObject(ctx, m.Data)
		if err != nil {
			return err
		}
		m.Subject, m.Data = l.subject(largeKind), nil
		o.describe(m.Header)
	}
	id := rand.Text()
	a := &appended{records: slices.Clone(records)}
	l.mu.Lock()
	l.own[id] = a
	l.mu.Unlock()

	defer l.markEnd(&l.trail) // also after an error: Next may have delivered the records already
	after := l.trail.links()
	self, err := l.publish(ctx, m, id, after)

	l.mu.Lock()
	a.seq = self.seq
	if err != nil || self.seq <= l.skipped {
		delete(l.own, id)
	}
	l.mu.Unlock()
	if err != nil {
		return l.unnamed(ctx, o, err)
	}
	l.trail.wrote(self, after)
	return nil
}

// takeOwn returns what this log appended as id, with its tags, or nil.
func (l *log) takeOwn(id string) *appended {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.own[id]
	delete(l.own, id)
	return a
}

// skipOwn forgets the appends that the checkpoint at pos replaces.
func (l *log) skipOwn(pos uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipped = pos
	maps.DeleteFunc(l.own, func(_ string, a *appended) bool { return a.seq != 0 && a.seq <= pos })
}

func (l *log) Next(ctx context.Context) (b store.Batch, err error) {
	if err := context.Cause(l.life); err != nil {
		return b, err
	}
	var open bool
	select {
	case b, open = <-l.batches:
		if !open {
			return b, l.failed()
		}
	case <-l.life.Done():
		return b, context.Cause(l.life)
	case <-ctx.Done():
		return b, ctx.Err()
	}
	for range len(l.batches) {
		next := <-l.batches
		if len(next.Checkpoint) > 0 {
			b = next
		} else {
			b.Records = append(b.Records, next.Records...)
			b.Pos = next.Pos
		}
	}
	return b, nil
}

func (l *log) Head(ctx context.Context) (uint64, error) {
	m, err := l.last(ctx, "*")
	if err != nil || m == nil {
		return l.least, err
	}
	return max(m.Sequence, l.least), nil
}

func (l *log) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	l.writing.RLock()
	defer l.writing.RUnlock()
	if err := l.failed(); err != nil {
		return err
	}
	l.wrote.Store(true)
	defer l.markEnd(&l.trail)
	return l.checkpoint(ctx, store.Batch{Checkpoint: state, Pos: pos})
}

// liveSubject is outside the stream, so what travels on it is not stored.
func (d document) liveSubject() string { return d.s.name + ".live." + d.token }

func (l *log) Broadcast(message []byte) {
	select {
	case l.s.live <- &nats.Msg{Subject: l.liveSubject(), Header: nats.Header{senderHeader: {l.id}}, Data: bytes.Clone(message)}:
	default:
	}
}

func (l *log) hear(m *nats.Msg) {
	if m.Header.Get(senderHeader) != l.id && m.Reply == "" { // a request is from checkUnused
		select {
		case l.heard <- m.Data:
		default:
		}
	}
}

func (l *log) Broadcasts() <-chan []byte { return l.heard }

func (l *log) Close() error {
	l.end(errClosed)
	return nil
}
