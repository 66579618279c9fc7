package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// loadTimeout is a backstop: each step of a load has a deadline of its own.
const loadTimeout = time.Hour

// A base is a message that says where a reader starts. The first one creates
// the document, and each checkpoint adds one.
//
// A consumer passes over purged messages in silence, and a document's sequences
// have gaps anyway. So a purge always stops just before a base, its floor: a
// reader that has missed something then meets a base first, and only there has
// to ask whether the floor has reached it.
type base struct {
	link          // to the message
	object object // holds a checkpoint, which may be empty, and then records
	pos    uint64 // the object replaces the log up to here; 0 is written for seq
	floor  uint64 // the messages before this one may be gone; at most pos
}

func encodeBase(b store.Batch) []byte {
	return frame.Encode(append([]store.Record{{Data: b.Checkpoint}}, b.Records...))
}

func (d document) parseBase(m *jetstream.RawStreamMsg) (base, error) {
	self, _, err := d.unseal(baseKind, m.Sequence, m.Header, m.Data)
	if err != nil {
		return base{}, err
	}
	if m.Header.Get(posHeader) == endsAll {
		return base{link: self}, &store.DeletedError{Name: d.name, Note: m.Data}
	}
	pos, posErr := strconv.ParseUint(m.Header.Get(posHeader), 10, 64)
	floor, floorErr := strconv.ParseUint(m.Header.Get(floorHeader), 10, 64)
	if err := errors.Join(posErr, floorErr); err != nil {
		return base{}, d.damaged("message %d: %w", m.Sequence, err)
	}
	if pos == 0 {
		pos = m.Sequence
	}
	return base{link: self, object: objectOf(m.Header), pos: pos, floor: floor}, nil
}

// latestBase denies that the document exists only if there is no trace of it. That of a
// deleted document comes with the error.
func (d document) latestBase(ctx context.Context) (base, error) {
	m, err := d.last(ctx, baseKind)
	if err == nil && m == nil {
		m, err = d.lostBase(ctx)
	}
	if err != nil {
		return base{}, err
	}
	return d.parseBase(m)
}

// lostBase says why the document had no base, or returns the one that it has by now.
func (d document) lostBase(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	_, marked, markErr := d.endMark(ctx)
	other, err := d.last(ctx, "*")
	if err := errors.Join(markErr, err); err != nil {
		return nil, err
	}
	if !marked && other == nil {
		return nil, errcode.NoDocument.Errorf("%q", d.name)
	}
	m, err := d.surelyLast(ctx, baseKind)
	if err == nil && m == nil {
		return nil, d.damaged("the message that names its checkpoint is missing")
	}
	return m, err
}

// readBase makes one attempt to read a base's object.
func (d document) readBase(ctx context.Context, b base) (store.Batch, error) {
	data, err := d.getObject(ctx, b.object)
	if err != nil {
		return store.Batch{}, fmt.Errorf("%w (the checkpoint at %d)", err, b.pos)
	}
	records, err := d.decode(b.pos, data)
	if err != nil {
		return store.Batch{}, err
	}
	return store.Batch{Checkpoint: records[0].Data, Records: records[1:], Pos: b.pos}, nil
}

// loadLatest returns the latest checkpoint, or what the document was created with.
func (d document) loadLatest(ctx context.Context) (b store.Batch, err error) {
	err = retry(ctx, d.life, loadTimeout, func(ctx context.Context) error {
		latest, err := d.latestBase(ctx)
		if err != nil {
			return err
		}
		b, err = d.readBase(ctx, latest)
		if errors.Is(err, errcode.StoreFormat) {
			if now, nowErr := d.latestBase(ctx); nowErr != nil || now != latest {
				return errors.New("the checkpoint was replaced while it was read")
			}
		}
		return err
	})
	return b, err
}

// loadEarliest returns the older of the two checkpoints that a document keeps.
func (d document) loadEarliest(ctx context.Context) (store.Batch, error) {
	m, err := d.next(ctx, baseKind, 1)
	if err != nil {
		return store.Batch{}, err
	}
	if m == nil {
		return store.Batch{}, errcode.NoDocument.Errorf("%q", d.name)
	}
	earliest, err := d.parseBase(m)
	if err != nil {
		return store.Batch{}, err
	}
	return d.readBase(ctx, earliest)
}

// swapBase makes next the latest base if old still is, and returns the one that
// is the latest afterwards.
func (d document) swapBase(ctx context.Context, old, next base) (now base, err error) {
	m := nats.NewMsg(d.subject(baseKind))
	next.object.describe(m.Header)
	m.Header.Set(posHeader, strconv.FormatUint(next.pos, 10))
	m.Header.Set(floorHeader, strconv.FormatUint(next.floor, 10))
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(old.seq, 10))
	var doubt error // why an earlier copy of m may yet arrive
	err = retry(ctx, d.life, retryTimeout, func(ctx context.Context) (err error) {
		now = next
		now.link, err = d.publish(ctx, m, rand.Text(), nil)
		if errors.Is(err, errNotStored) && doubt != nil {
			return errcode.StoreFailed.Errorf("NATS refused a write after this: %w", doubt)
		}
		if !conflict(err) {
			return err
		}
		// The rival may be an earlier copy of m, or may not be committed yet.
		if !errors.Is(err, errNotStored) {
			doubt = err
		}
		now, err = d.latestBase(ctx)
		if errors.Is(err, errcode.NoDocument) || err == nil && now.seq == old.seq {
			return errors.New("another host's write is still in progress")
		}
		return err
	})
	return now, err
}

func conflict(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// checkpoint makes b the base at its position, unless a later one is there first.
// It purges only up to the base before, so that hosts which are a little behind
// carry on from the log.
func (d document) checkpoint(ctx context.Context, b store.Batch) error {
	pos := b.Pos
	now, err := d.latestBase(ctx)
	if err != nil || now.pos >= pos {
		return err
	}
	o, err := d.putObject(ctx, encodeBase(b))
	if err != nil {
		return err
	}
	for now.pos < pos {
		next := base{object: o, pos: pos, floor: now.floor}
		if now.seq <= pos {
			next.floor = now.seq
		}
		now, err = d.swapBase(ctx, now, next)
		if err != nil {
			return d.unnamed(ctx, o, err)
		}
	}
	if now.object != o {
		return d.removeObject(ctx, o.name)
	}
	return d.purge(ctx, now.floor)
}

// purge drops the messages before floor. Their objects go first, so that the
// next purge finishes one that was interrupted.
func (d document) purge(ctx context.Context, floor uint64) error {
	// Nothing is before these. Every server reads 0 as "everything", and those
	// before 2.12.10, and 2.14.0 and 2.14.1, read 1 that way too.
	if floor <= 1 {
		return nil
	}
	names, err := d.namedObjects(ctx, floor)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := d.removeObject(ctx, name); err != nil {
			return err
		}
	}
	return d.drop(ctx, d.s.stream, d.subject("*"), floor)
}

// namedObjects returns the objects that the messages before stop name.
func (d document) namedObjects(ctx context.Context, stop uint64) (names []string, err error) {
	for _, kind := range []string{baseKind, largeKind} {
		for seq := uint64(1); ; {
			m, err := d.next(ctx, kind, seq)
			if err != nil {
				return nil, err
			}
			if m == nil || m.Sequence >= stop {
				break
			}
			if name := m.Header.Get(objectHeader); name != "" {
				names = append(names, name)
			}
			seq = m.Sequence + 1
		}
	}
	return names, nil
}

// drop purges a subject's messages before stop, or all of them if that is 0.
func (d document) drop(ctx context.Context, stream jetstream.Stream, subject string, stop uint64) error {
	return retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		return stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(stop))
	})
}
