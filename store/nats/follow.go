package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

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

	// loadTimeout is a backstop: each step of a load has a deadline of its own.
	loadTimeout = time.Hour
)

// follow feeds Next with the log after pos. It outlasts any loss of NATS, and
// ends the log only if what is stored makes no sense.
func (l *log) follow(pos uint64) {
	for {
		err := l.consume(&pos)
		if errors.Is(err, errcode.StoreFormat) || errors.Is(err, errcode.NoDocument) {
			l.end(err)
		}
		select {
		case <-time.After(retryPause):
		case <-l.life.Done():
			return
		}
	}
}

// consume follows the log with one ordered consumer until something fails.
func (l *log) consume(pos *uint64) error {
	ctx, cancel := context.WithTimeout(l.life, attemptTimeout)
	defer cancel()
	consumer, err := l.s.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects:    []string{l.subject("*")},
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       *pos + 1,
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
		m, err := messages.Next(jetstream.NextContext(l.life))
		if err != nil {
			return err
		}
		meta, err := m.Metadata()
		if err != nil {
			return err
		}
		if meta.Sequence.Stream <= *pos { // a checkpoint has replaced it
			continue
		}
		b, err := l.read(m, meta.Sequence.Stream)
		if err != nil {
			return err
		}
		select {
		case l.batches <- b:
			*pos = b.Pos
		case <-l.life.Done():
			return nil
		}
	}
}

// read turns the message at seq into a batch, or returns the latest checkpoint
// if a purge has overtaken the reader.
func (l *log) read(m jetstream.Msg, seq uint64) (b store.Batch, err error) {
	b.Pos = seq
	if own := l.takeOwn(m.Headers().Get(jetstream.MsgIDHeader)); own != nil {
		b.Records = own.records
		return b, nil
	}
	kind, data := kindOf(m.Subject()), m.Data()
	switch kind {
	case recordsKind:
	case baseKind, largeKind:
		latest, err := l.latestBase(l.life)
		if err != nil {
			return b, err
		}
		if latest.floor >= seq {
			return l.loadBase(l.life)
		}
		if kind == baseKind {
			return b, nil
		}
		data, err = l.getObject(l.life, m.Headers().Get(objectHeader))
		if err != nil {
			return b, err
		}
	default:
		return b, errcode.StoreFormat.Errorf("message %d of %q is of the unknown kind %q", seq, l.name, kind)
	}
	b.Records, err = frame.Decode(nil, data)
	return b, err
}

// loadBase returns the latest checkpoint, or what the document was created with.
func (l *log) loadBase(ctx context.Context) (b store.Batch, err error) {
	err = retry(ctx, l.life, loadTimeout, func(ctx context.Context) error {
		latest, err := l.latestBase(ctx) // afresh each time: the object may just have been purged
		if err != nil {
			return err
		}
		data, err := l.getObject(ctx, latest.object)
		if err != nil {
			return fmt.Errorf("checkpoint %s of %q: %w", latest.object, l.name, err)
		}
		b, err = decodeBase(data, latest.pos)
		return err
	})
	if err == nil {
		l.skipOwn(b.Pos)
	}
	return b, err
}
