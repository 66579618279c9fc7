package nats

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

const (
	// heartbeat is how often an idle consumer shows that it is alive. After
	// two missed beats it is replaced.
	heartbeat = 2 * time.Second

	// consumerLinger is how long the servers keep the consumer of a closed log.
	consumerLinger = 30 * time.Second
)

// A follower is the goroutine that feeds a log's Next.
type follower struct {
	*log
	pos uint64

	// The loss of a message shows only at a later one. So what was in the log when it was
	// opened is held back until it is read up to opened, and has met the end mark's links.
	held   []store.Batch
	opened uint64
	mark   []link

	warned time.Time // of the present run of failures, if there is one
}

// run outlasts any loss of NATS. It ends the log if that is damaged or deleted, or if NATS refuses to serve it.
func (f *follower) run() {
	for pause := retryPause; ; pause = min(2*pause, heartbeat) {
		before := f.pos
		err := f.consume()
		if errors.Is(err, errcode.StoreFormat) {
			err = f.outrun(err)
		}
		if f.pos > before {
			pause = retryPause
		}
		switch {
		case errors.Is(err, errcode.DocumentDeleted):
			f.held = nil
			f.fail(err)
			f.sweepOwn()
			return
		case f.life.Err() != nil:
			return
		case errors.Is(err, errcode.StoreFormat), errors.Is(err, errcode.NoDocument):
			f.fail(err)
			return
		case permanent(err) && pause == heartbeat: // a server that is starting can refuse for a moment
			f.fail(errcode.StoreFailed.Errorf("NATS refuses to serve the log of %q: %w", f.name, err))
			return
		case err != nil && time.Since(f.warned) > retryTimeout:
			f.s.log.Warn("cannot follow a document's log on NATS, and will try again", "document", f.name, "error", err)
			f.warned = time.Now()
		}
		select {
		case <-time.After(pause):
		case <-f.life.Done():
		}
	}
}

// outrun goes on from a checkpoint that has replaced the damage, if there is one. What a
// purge is taking away can look like damage, too.
func (f *follower) outrun(damage error) error {
	latest, err := f.latestBase(f.life)
	if err != nil {
		return err
	}
	if latest.pos <= f.pos {
		return damage
	}
	b, err := f.loadBase(f.life)
	if err != nil {
		return err
	}
	return f.deliver(b)
}

// consume follows the log with one ordered consumer until something fails.
func (f *follower) consume() error {
	if err := f.release(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(f.life, attemptTimeout)
	defer cancel()
	consumer, err := f.s.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects:    []string{f.subject("*")},
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       f.pos + 1,
		InactiveThreshold: consumerLinger,
		MaxResetAttempts:  1, // its own retries would not stop when the log closes
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(readAhead), jetstream.PullHeartbeat(heartbeat))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		m, err := f.receive(messages)
		if errors.Is(err, nats.ErrTimeout) {
			return f.askLeader()
		} else if err != nil {
			return err
		}
		if m.Sequence <= f.pos { // a checkpoint has replaced it
			continue
		}
		if err := f.take(m); err != nil {
			return err
		}
	}
}

// receive waits for the next message, but not for ever if there is known to be one.
func (f *follower) receive(messages jetstream.MessagesContext) (*jetstream.RawStreamMsg, error) {
	wait := jetstream.NextContext(f.life)
	if f.pos < f.opened {
		wait = jetstream.NextMaxWait(attemptTimeout)
	}
	m, err := messages.Next(wait)
	if err != nil {
		return nil, err
	}
	meta, err := m.Metadata()
	if err != nil {
		return nil, err
	}
	return &jetstream.RawStreamMsg{Subject: m.Subject(), Sequence: meta.Sequence.Stream, Header: m.Headers(), Data: m.Data()}, nil
}

// askLeader takes the next message from the stream's leader. A consumer that meets a
// damaged one can fall silent.
func (f *follower) askLeader() error {
	m, err := f.next(f.life, "*", f.pos+1)
	if err != nil {
		return err
	}
	if m == nil {
		return f.damaged("the messages after %d cannot be read", f.pos)
	}
	return f.take(m)
}

func (f *follower) take(m *jetstream.RawStreamMsg) error {
	b, err := f.read(m)
	if err != nil {
		return err
	}
	if !f.warned.IsZero() {
		f.s.log.Info("following a document's log on NATS again", "document", f.name)
		f.warned = time.Time{}
	}
	return f.deliver(b)
}

// read turns a message into a batch, or returns the latest checkpoint
// if a purge has overtaken the reader.
func (f *follower) read(m *jetstream.RawStreamMsg) (b store.Batch, err error) {
	kind, seq, header := kindOf(m.Subject), m.Sequence, m.Header
	self, after, err := f.unseal(kind, seq, header, m.Data)
	if err != nil {
		return b, err
	}
	if kind == baseKind && header.Get(posHeader) == endsAll {
		_, err = f.parseBase(m)
		return b, err
	}
	if err := f.expect(after); err != nil {
		return b, err
	}
	own := f.takeOwn(header.Get(jetstream.MsgIDHeader))
	switch {
	case own != nil:
		b.Records = own.records
	case kind == recordsKind:
		b.Records, err = f.decode(seq, m.Data)
	case kind == baseKind, kind == largeKind:
		var latest base
		latest, err = f.latestBase(f.life)
		if err == nil && (latest.floor >= seq || header.Get(posHeader) == replacesAll) {
			return f.loadBase(f.life)
		}
		if err == nil && kind == largeKind {
			b.Records, err = f.readLarge(seq, objectOf(header))
		}
		f.trail.skip(min(latest.floor, f.pos))
	default:
		err = f.damaged("message %d is of the unknown kind %q", seq, kind)
	}
	if err != nil {
		return b, err
	}
	f.trail.met(self, after, header.Get(sumHeader) != "")
	b.Pos = seq
	return b, nil
}

func (f *follower) readLarge(seq uint64, o object) ([]store.Record, error) {
	data, err := f.getObject(f.life, o)
	if err != nil {
		return nil, err
	}
	return f.decode(seq, data)
}

func (d document) decode(seq uint64, data []byte) ([]store.Record, error) {
	records, err := frame.Decode(nil, data)
	if err != nil || len(records) == 0 {
		return nil, d.damaged("a record at position %d is cut short", seq)
	}
	return records, nil
}

// expect fails unless the log has had the messages that links name, and then drops
// what is held from after the gap.
func (f *follower) expect(links []link) error {
	gap := f.trail.missing(links)
	if gap == 0 {
		return nil
	}
	f.held = slices.DeleteFunc(f.held, func(b store.Batch) bool { return b.Pos >= gap })
	return f.damaged("message %d is missing, or is another one", gap)
}

func (f *follower) deliver(b store.Batch) error {
	f.held, f.pos = append(f.held, b), b.Pos
	return f.release()
}

// release passes on what is held, if it is time to.
func (f *follower) release() error {
	if f.pos < f.opened {
		return nil
	}
	if err := f.expect(f.mark); err != nil {
		return err
	}
	f.mark = nil
	f.flush()
	return context.Cause(f.life)
}

func (f *follower) flush() {
	for _, b := range f.held {
		select {
		case f.batches <- b:
		case <-f.life.Done():
		}
	}
	f.held = nil
}

// fail makes Next return what is sound and then err. Writes fail at once.
func (f *follower) fail(err error) {
	f.mu.Lock()
	f.failure = err
	f.mu.Unlock()
	f.flush()
	close(f.batches)
}
