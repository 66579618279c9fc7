package nats

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/frame"
)

// In format 1 a document's log is the messages on <stream>.doc.<name>.<kind>,
// with the name in unpadded base64url. A position is a sequence of the stream.
const (
	recordsKind = "records" // the body is the records of one append
	largeKind   = "large"   // the same, in the object that objectHeader names
	baseKind    = "base"    // see base

	objectHeader = "Xtxp-Object"
	posHeader    = "Xtxp-Pos"
	floorHeader  = "Xtxp-Floor"
	senderHeader = "Xtxp-Sender" // of a broadcast

	headerRoom = 512 // headers count towards a server's max_payload
)

// A base is a message that says where a reader starts. The first one creates
// the document, and each checkpoint adds one.
//
// A consumer passes over purged messages in silence, and a document's sequences
// have gaps anyway. So a purge always stops just before a base, its floor: a
// reader that has missed something then meets a base first, and only there has
// to ask whether the floor has reached it.
type base struct {
	seq    uint64 // of the message
	object string // holds a checkpoint, which may be empty, and then records
	pos    uint64 // the object replaces the log up to here; 0 is written for seq
	floor  uint64 // the messages before this one may be gone; at most pos
}

func encodeBase(b store.Batch) []byte {
	return frame.Encode(append([]store.Record{{Data: b.Checkpoint}}, b.Records...))
}

func decodeBase(data []byte, pos uint64) (store.Batch, error) {
	records, err := frame.Decode(nil, data)
	if err != nil || len(records) == 0 {
		return store.Batch{}, errcode.StoreFormat.Errorf("the checkpoint at %d is cut short", pos)
	}
	return store.Batch{Checkpoint: records[0].Data, Records: records[1:], Pos: pos}, nil
}

// A document is the subjects of one document.
type document struct {
	s     *Store
	life  context.Context // of the store or the log that acts on it
	name  string
	token string
}

func (s *Store) document(life context.Context, name string) (document, error) {
	return document{s, life, name, base64.RawURLEncoding.EncodeToString([]byte(name))}, store.CheckName(name)
}

func (d document) subject(kind string) string { return d.s.name + ".doc." + d.token + "." + kind }

func kindOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

// maxBody is the size of the largest body that the server takes.
func (s *Store) maxBody() int { return int(s.conn.MaxPayload()) - headerRoom }

// message asks the stream's leader for one message. It is nil if there is none.
func (d document) message(ctx context.Context, get func(context.Context) (*jetstream.RawStreamMsg, error)) (m *jetstream.RawStreamMsg, err error) {
	err = retry(ctx, d.life, attemptTimeout, func(ctx context.Context) (err error) {
		m, err = get(ctx)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return m, err
}

// last returns the document's last message of a kind, which may be "*".
func (d document) last(ctx context.Context, kind string) (*jetstream.RawStreamMsg, error) {
	m, err := d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return d.s.stream.GetLastMsgForSubject(ctx, d.subject(kind))
	})
	if err == nil && m == nil {
		return nil, errcode.NoDocument.Errorf("%q", d.name)
	}
	return m, err
}

func (d document) latestBase(ctx context.Context) (base, error) {
	m, err := d.last(ctx, baseKind)
	if err != nil {
		return base{}, err
	}
	pos, posErr := strconv.ParseUint(m.Header.Get(posHeader), 10, 64)
	floor, floorErr := strconv.ParseUint(m.Header.Get(floorHeader), 10, 64)
	if err := errors.Join(posErr, floorErr); err != nil {
		return base{}, errcode.StoreFormat.Errorf("message %d of %q: %w", m.Sequence, d.name, err)
	}
	if pos == 0 {
		pos = m.Sequence
	}
	return base{seq: m.Sequence, object: m.Header.Get(objectHeader), pos: pos, floor: floor}, nil
}

// publish adds m to the stream, once however often it has to be sent.
func (d document) publish(ctx context.Context, m *nats.Msg, id string) (seq uint64, err error) {
	m.Header.Set(jetstream.MsgIDHeader, id)
	err = retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		ack, err := d.s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
		if err == nil {
			seq = ack.Sequence
		}
		return err
	})
	return seq, err
}

// swapBase makes next the latest base if old still is, and returns the one that
// is the latest afterwards.
func (d document) swapBase(ctx context.Context, old, next base) (now base, err error) {
	m := nats.NewMsg(d.subject(baseKind))
	m.Header.Set(objectHeader, next.object)
	m.Header.Set(posHeader, strconv.FormatUint(next.pos, 10))
	m.Header.Set(floorHeader, strconv.FormatUint(next.floor, 10))
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(old.seq, 10))
	err = retry(ctx, d.life, retryTimeout, func(ctx context.Context) (err error) {
		now = next
		now.seq, err = d.publish(ctx, m, rand.Text())
		if !conflict(err) {
			return err
		}
		// The rival may be an earlier copy of m, or may not be committed yet.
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

// checkpoint makes state the base at pos, unless a later one is there first.
// It purges only up to the base before, so that hosts which are a little behind
// carry on from the log.
func (d document) checkpoint(ctx context.Context, pos uint64, state []byte) error {
	now, err := d.latestBase(ctx)
	if err != nil || now.pos >= pos {
		return err
	}
	object, err := d.putObject(ctx, encodeBase(store.Batch{Checkpoint: state}))
	if err != nil {
		return err
	}
	for now.pos < pos {
		next := base{object: object, pos: pos, floor: now.floor}
		if now.seq <= pos {
			next.floor = now.seq
		}
		now, err = d.swapBase(ctx, now, next)
		if err != nil {
			return err // the base may yet arrive, so its object stays
		}
	}
	if now.object != object {
		return d.removeObject(ctx, object)
	}
	return d.purge(ctx, now.floor)
}

// purge drops the messages before floor. Their objects go first, so that the
// next purge finishes one that was interrupted.
func (d document) purge(ctx context.Context, floor uint64) error {
	if floor == 0 { // which JetStream reads as "everything"
		return nil
	}
	for _, kind := range []string{baseKind, largeKind} {
		for seq := uint64(1); ; {
			m, err := d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
				return d.s.stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(d.subject(kind)))
			})
			if err != nil {
				return err
			}
			if m == nil || m.Sequence >= floor {
				break
			}
			if err := d.removeObject(ctx, m.Header.Get(objectHeader)); err != nil {
				return err
			}
			seq = m.Sequence + 1
		}
	}
	return retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		return d.s.stream.Purge(ctx, jetstream.WithPurgeSubject(d.subject("*")), jetstream.WithPurgeSequence(floor))
	})
}
