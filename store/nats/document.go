package nats

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/store"
)

// A document's log is the messages on <stream>.doc.<name>.<kind>,
// with the name in unpadded base64url. A position is a sequence of the stream.
const (
	recordsKind = "records" // the body is the records of one append
	largeKind   = "large"   // the same, in the object that objectHeader names
	baseKind    = "base"    // see base
	deletedKind = "deleted" // see Store.Delete

	objectHeader = "Xtxp-Object"
	posHeader    = "Xtxp-Pos"
	floorHeader  = "Xtxp-Floor"
	senderHeader = "Xtxp-Sender" // of a broadcast

	headerRoom = 1024 // headers count towards a server's max_payload
)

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
		} else if errors.Is(err, nats.ErrBadHeaderMsg) {
			return d.damaged("a message's headers cannot be read")
		}
		return err
	})
	return m, err
}

// last returns the document's last message of a kind, which may be "*", or nil.
func (d document) last(ctx context.Context, kind string) (*jetstream.RawStreamMsg, error) {
	return d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return d.s.stream.GetLastMsgForSubject(ctx, d.subject(kind))
	})
}

// surelyLast is last for a caller that suspects a loss. It writes first, since a
// leader that has just gained or lost its place can answer from behind.
func (d document) surelyLast(ctx context.Context, kind string) (*jetstream.RawStreamMsg, error) {
	err := retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		_, err := d.s.probe(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.last(ctx, kind)
}

// next returns the document's first message of a kind from seq on, or nil.
func (d document) next(ctx context.Context, kind string, seq uint64) (*jetstream.RawStreamMsg, error) {
	return d.message(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return d.s.stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(d.subject(kind)))
	})
}

// errNotStored marks the failure of a message that is certain never to be in the stream.
var errNotStored = errors.New("not stored")

// publish seals m and adds it to the stream, once however often it has to be sent.
func (d document) publish(ctx context.Context, m *nats.Msg, id string, after []link) (self link, err error) {
	m.Header.Set(jetstream.MsgIDHeader, id)
	self.sum = d.seal(kindOf(m.Subject), m, after)
	attempts := 0
	err = retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		attempts++
		ack, err := d.s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
		if err == nil {
			self.seq = ack.Sequence
		} else if attempts == 1 && (isFull(err) || conflict(err)) {
			return fmt.Errorf("%w: %w", errNotStored, err)
		}
		return err
	})
	return self, err
}
