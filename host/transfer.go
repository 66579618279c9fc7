package host

import (
	"context"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// parts is what a host keeps for the messages that travel in parts. Those who may
// not write have a shelf of their own, so that they cannot crowd writers out.
type parts struct {
	packer          transfer.Packer
	writers, guests *transfer.Shelf
}

func (p *parts) open(life context.Context, limits Limits) {
	p.writers = transfer.NewShelf(life, int64(max(limits.TransferBytes, limits.MessageBytes)))
	p.guests = transfer.NewShelf(life, guestPartBytes)
}

// transfers is a connection's end of them.
type transfers struct {
	link       *transfer.Link
	takesParts atomic.Bool // its hello says so
}

func (c *wireClient) startTransfers() {
	c.link = transfer.NewLink(transfer.Config{Write: c.writePart, Accept: c.acceptOffer, Patience: c.h.limits.WriteTimeout})
}

func (c *wireClient) noteParts(hello wire.Message) {
	var body wire.HelloBody
	if err := hello.Decode(&body); err == nil && body.Parts {
		c.takesParts.Store(true)
	}
}

func (c *wireClient) goesInParts(frame []byte) bool {
	return len(frame) > transfer.Threshold && c.takesParts.Load()
}

// sendInParts waits for the client's answers, so nothing may be held back meanwhile.
func (c *wireClient) sendInParts(frame []byte) error {
	if err := c.socket.corker.uncork(); err != nil {
		return err
	}
	defer c.socket.corker.cork()
	return c.h.parts.packer.With(frame, func(p *transfer.Parcel) error { return c.link.Send(c.life, p) })
}

func (c *wireClient) writePart(frame []byte) error {
	c.h.metrics.sentBytes.Add(float64(len(frame)))
	return c.socket.ws.Write(context.Background(), websocket.MessageBinary, frame)
}

// transfer takes an offer, a want or a part, and handles the message that it completes.
func (c *wireClient) transfer(m wire.Message) error {
	if c.room == nil || !c.takesParts.Load() {
		return errcode.MalformedMessage.Errorf("a message of type %d, before access or after a hello that takes no parts", m.Type)
	}
	whole, err := c.link.Receive(m)
	if err != nil {
		return err
	}
	return c.handle(whole)
}

// allowance returns the size of the largest message that c may send in parts, and
// where they are kept. Anyone who may read can fork, so writing to a fork is not enough.
func (c *wireClient) allowance() (most int, shelf *transfer.Shelf) {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	most = int(c.readLimit.Load())
	if c.level == session.Write && (c.whole || c.room.m.Level(session.Main, c.key) == session.Write) {
		return max(most, c.h.limits.TransferBytes), c.h.parts.writers
	}
	return most, c.h.parts.guests
}

// acceptOffer rejects a request that is too large before any of it has travelled.
// The connection stays, so its peer goes on reading, and tries again after a grant.
func (c *wireClient) acceptOffer(offer wire.OfferBody) (kept transfer.Pile, ok bool, err error) {
	most, shelf := c.allowance()
	size := offer.Size()
	if size <= int64(most) {
		return shelf.Pile(c.key.String() + " " + c.address.String()), true, nil
	}
	cause := errcode.LimitExceeded.Errorf("a message of %d bytes, and this host takes %d from a writer", size, most)
	if shelf == c.h.parts.guests {
		cause = errcode.LimitExceeded.Errorf("a message of %d bytes, and this host takes %d from those who may not write to main", size, most)
	}
	if !offer.Type.IsRequest() {
		return kept, false, cause
	}
	fresh, err := c.seen.add(offer.ID)
	if fresh {
		c.h.log.Warn("request too large", "connection", c.own, "session", c.address.String(), "key", c.key.String(), "error", cause)
		c.conn.send(wire.Refuse(offer.ID, session.Rejected, cause))
	}
	return kept, false, err
}
