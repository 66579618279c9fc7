// Package transfer carries a large message over a slow link that may break.
//
// The sender cuts the message into parts and offers their hashes. The receiver
// asks, a few at a time, for those that it lacks, and keeps them on a [Shelf]
// that outlasts the connection. The cuts follow the content, so the next
// connection goes on where the last one broke, even if it offers a somewhat
// different message: a document that has been edited meanwhile, say. The sender
// has to remember nothing.
package transfer

import (
	"math"
	"sync"
	"time"

	"github.com/xtxp/xtxp/internal/net/wire"
)

const (
	// Threshold is the size in bytes from which a message is worth sending in parts.
	Threshold = 128 << 10

	// MaxUpdate is the size in bytes of the largest update that a document takes.
	MaxUpdate = min(4<<30, math.MaxInt/2)

	// window is how many bytes a receiver asks for ahead. Whatever else the
	// sender has to say waits behind no more than that.
	window = 1 << 20
)

// A Config ties a [Link] to its connection.
type Config struct {
	// Write sends a frame. Two goroutines may call it at once, but never the one
	// that calls [Link.Receive]: two readers that both wrote could wait for each other.
	Write func(frame []byte) error

	// Accept decides on an offer, and says where its parts are kept. If it
	// declines, the transfer ends with no message.
	Accept func(wire.OfferBody) (kept Pile, ok bool, err error)

	// Echoes, if set, keeps each message that is sent for a while, so that an
	// answer which repeats it need not travel.
	Echoes Pile

	// Patience, if set, is how long Send waits while no part moves either way.
	Patience time.Duration

	// Sent and Received, if set, are told how many bytes of a message have arrived.
	Sent, Received func(done, total int64)
}

// A Link is one end of a connection's transfers: one at a time each way. It
// tolerates messages that are repeated or out of order.
type Link struct {
	config Config
	turn   chan struct{} // has a value while a Send is under way
	news   chan struct{} // wakes Send
	tasks  sync.WaitGroup

	in incoming // used by Receive alone

	mu     sync.Mutex
	out    outgoing
	wantID uint64
	want   *wire.WantBody // that is yet to be written
	asking bool           // a goroutine writes wants
}

// NewLink returns the link of a new connection.
func NewLink(c Config) *Link {
	if c.Sent == nil {
		c.Sent = func(_, _ int64) {}
	}
	if c.Received == nil {
		c.Received = func(_, _ int64) {}
	}
	return &Link{config: c, turn: make(chan struct{}, 1), news: make(chan struct{}, 1)}
}

// Receive takes a message for which [wire.Type.IsTransfer] holds. It returns the
// message that this completes, or else one of type [wire.Unknown]. One goroutine
// calls it, and an error ends the connection.
func (l *Link) Receive(m wire.Message) (wire.Message, error) {
	switch m.Type {
	case wire.Offer:
		return l.offered(m)
	case wire.Part:
		return l.arrived(m)
	}
	return wire.Message{}, l.wanted(m)
}

// Wait returns once the link no longer writes. Call it after the last Receive,
// when the connection is closed.
func (l *Link) Wait() { l.tasks.Wait() }

func (l *Link) wake() {
	select {
	case l.news <- struct{}{}:
	default:
	}
}
