package nats

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"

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
	batches chan store.Batch // from follow to Next
	heard   chan []byte

	mu      sync.Mutex
	own     map[string]*appended // by message ID, until follow meets them
	skipped uint64               // the position of the last checkpoint that follow loaded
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
	if err != nil {
		end(errClosed)
		return nil, err
	}
	return l, nil
}

func (l *log) start(ctx context.Context) error {
	sub, err := l.s.conn.Subscribe(l.liveSubject(), l.hear)
	if err != nil {
		return cmp.Or(context.Cause(l.life), errcode.StoreFailed.Errorf("NATS: %w", err))
	}
	context.AfterFunc(l.life, func() { _ = sub.Unsubscribe() }) // fails only on a closed connection
	first, err := l.loadBase(ctx)
	if err != nil {
		return err
	}
	l.batches <- first
	go l.follow(first.Pos)
	return nil
}

func (l *log) Append(ctx context.Context, records ...store.Record) (err error) {
	if len(records) == 0 {
		return nil
	}
	m := nats.NewMsg(l.subject(recordsKind))
	m.Data = frame.Encode(records)
	if len(m.Data) > l.s.maxBody() {
		object, err := l.putObject(ctx, m.Data)
		if err != nil {
			return err
		}
		m.Subject, m.Data = l.subject(largeKind), nil
		m.Header.Set(objectHeader, object)
	}
	id := rand.Text()
	a := &appended{records: slices.Clone(records)}
	l.mu.Lock()
	l.own[id] = a
	l.mu.Unlock()

	seq, err := l.publish(ctx, m, id)

	l.mu.Lock()
	defer l.mu.Unlock()
	a.seq = seq
	if err != nil || seq <= l.skipped {
		delete(l.own, id)
	}
	return err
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
	select {
	case b = <-l.batches:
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
	if err != nil {
		return 0, err
	}
	return m.Sequence, nil
}

func (l *log) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := store.CheckCheckpoint(ctx, l, pos, state); err != nil {
		return err
	}
	return l.checkpoint(ctx, pos, state)
}

// liveSubject is outside the stream, so what travels on it is not stored.
func (l *log) liveSubject() string { return l.s.name + ".live." + l.token }

func (l *log) Broadcast(message []byte) {
	select {
	case l.s.live <- &nats.Msg{Subject: l.liveSubject(), Header: nats.Header{senderHeader: {l.id}}, Data: bytes.Clone(message)}:
	default:
	}
}

func (l *log) hear(m *nats.Msg) {
	if m.Header.Get(senderHeader) != l.id {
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
