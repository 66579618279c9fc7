package postgres

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/internal/crdt/framing"
)

// A notification's payload is its store's ID, a kind and a text, with a space after the first two.
const (
	// kindChanged has the IDs of documents that have changed.
	kindChanged = "changed"
	// Any other kind counts down to 0 the pieces of some broadcasts, in base64. No payload may have 8,000 bytes.
	pieceSize = 5400
	// maxBroadcasts bounds the bytes of broadcasts that travel together.
	maxBroadcasts = 1 << 20
)

type broadcast struct {
	document int64
	message  []byte
}

func (s *Store) channelName() string { return fmt.Sprint("xtxp_", s.channel) }

func (s *Store) queueNotice(b *pgx.Batch, kind, text string) {
	b.Queue(`SELECT pg_notify($1, $2)`, s.channelName(), fmt.Sprintf("%x %s %s", s.id, kind, text))
}

func (s *Store) queueChanged(b *pgx.Batch, documents []int64) {
	var text []byte
	for _, id := range documents {
		text = append(strconv.AppendInt(text, id, 10), ' ')
	}
	s.queueNotice(b, kindChanged, string(text))
}

func (l *docLog) Broadcasts() <-chan []byte { return l.heard }

func (l *docLog) Broadcast(message []byte) {
	if l.life.Err() != nil || len(message) > maxBroadcasts {
		return
	}
	b := broadcast{l.id, slices.Clone(message)}
	l.s.deliver(b, l)
	select {
	case l.s.outbox <- b:
	default:
	}
}

func (s *Store) deliver(b broadcast, sender *docLog) {
	for _, l := range s.logsOf(b.document) {
		if l == sender {
			continue
		}
		select {
		case l.heard <- b.message:
		default:
		}
	}
}

// sendBroadcasts sends all that wait in one transaction, whose notifications arrive together and in order.
func (s *Store) sendBroadcasts() {
	for {
		var data []byte
		for len(data) == 0 || len(data) < maxBroadcasts && len(s.outbox) > 0 {
			select {
			case b := <-s.outbox:
				data = binary.BigEndian.AppendUint64(data, uint64(b.document))
				data = framing.Append(data, b.message)
			case <-s.life.Done():
				return
			}
		}
		var batch pgx.Batch
		pieces := slices.Collect(slices.Chunk(data, pieceSize))
		for i, piece := range pieces {
			s.queueNotice(&batch, strconv.Itoa(len(pieces)-1-i), base64.StdEncoding.EncodeToString(piece))
		}
		ctx, cancel := context.WithTimeout(s.life, probeTimeout)
		_ = s.pool.SendBatch(ctx, &batch).Close() // a broadcast may be lost
		cancel()
	}
}

// hear acts on another store's notification. It takes and returns the pieces of broadcasts so far.
func (s *Store) hear(payload string, pieces []byte) []byte {
	sender, rest, _ := strings.Cut(payload, " ")
	kind, text, _ := strings.Cut(rest, " ")
	switch {
	case sender == strconv.FormatUint(s.id, 16):
	case kind == kindChanged:
		for field := range strings.FieldsSeq(text) {
			id, _ := strconv.ParseInt(field, 10, 64) // no document is 0
			s.markStale(id)
		}
	default:
		pieces, err := base64.StdEncoding.AppendDecode(pieces, []byte(text))
		if err != nil || len(pieces) > 3*maxBroadcasts {
			return nil
		}
		if kind != "0" {
			return pieces
		}
		s.deliverAll(pieces)
	}
	return nil
}

func (s *Store) deliverAll(data []byte) {
	for len(data) > 8 {
		message, rest, ok := framing.Cut(data[8:])
		if !ok {
			return
		}
		s.deliver(broadcast{int64(binary.BigEndian.Uint64(data)), message}, nil)
		data = rest
	}
}
