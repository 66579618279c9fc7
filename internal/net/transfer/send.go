package transfer

import (
	"context"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// outgoing is the transfer that a link sends. The link's lock guards it.
type outgoing struct {
	id     uint64
	parcel *Parcel  // nil once it has arrived
	asked  []bool   // by index
	queue  []uint64 // parts that are asked for and not sent
	lacks  int64    // the least that the receiver has said, or -1
}

// Send returns once the other end has p, or has declined it. After an error the
// connection must end.
func (l *Link) Send(ctx context.Context, p *Parcel) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	l.mu.Lock()
	id := l.out.id + 1
	l.out = outgoing{id: id, parcel: p, asked: make([]bool, len(p.parts)), lacks: -1}
	l.mu.Unlock()
	err := l.config.Write(wire.Message{Type: wire.Offer, ID: id, Data: p.offer}.Bytes())
	for lacks := int64(-1); err == nil && lacks != 0; {
		err = l.awaitNews(ctx)
		if err != nil {
			break
		}
		l.mu.Lock()
		queue := l.out.queue
		l.out.queue, lacks = nil, l.out.lacks
		l.mu.Unlock()
		if lacks >= 0 {
			l.config.Sent(max(p.size-lacks, 0), p.size)
		}
		err = l.writeParts(id, p, queue)
	}
	return err
}

func (l *Link) awaitNews(ctx context.Context) error {
	var late <-chan time.Time
	if l.config.Patience > 0 {
		late = time.After(l.config.Patience)
	}
	select {
	case <-l.news:
		return nil
	case <-late:
		return errcode.TooSlow.Errorf("no part of a large message was taken for %v", l.config.Patience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Link) writeParts(id uint64, p *Parcel, indexes []uint64) error {
	for _, i := range indexes {
		err := l.config.Write(wire.Message{Type: wire.Part, ID: id, Data: wire.PartData(i, p.parts[i])}.Bytes())
		if err != nil {
			return err
		}
	}
	return nil
}

// wanted queues each part once, however often it is asked for.
func (l *Link) wanted(m wire.Message) error {
	want, err := wire.ParseWant(m.Data)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	out := &l.out
	if m.ID != out.id || out.parcel == nil {
		return nil
	}
	for _, i := range want.Parts {
		if i >= uint64(len(out.asked)) {
			return errcode.MalformedMessage.Errorf("part %d is wanted, of %d", i, len(out.asked))
		}
		if !out.asked[i] {
			out.asked[i] = true
			out.queue = append(out.queue, i)
			l.wake()
		}
	}
	lacks := int64(min(want.Lacks, uint64(len(out.asked))*wire.MaxPart))
	// News is a whole part, or a receiver could hold a parcel for ever, a byte at a time.
	if out.lacks < 0 || lacks == 0 || lacks <= out.lacks-wire.MinPart {
		out.lacks = lacks
		l.wake()
	}
	if lacks == 0 { // here, and not in Send, because the echo may be the next message
		l.config.Echoes.finish(out.parcel.labels, out.parcel.parts)
		out.parcel, out.queue = nil, nil
	}
	return nil
}
