// Package hostconn is the client's end of one connection to a host: the handshake,
// and requests with their answers. Peers use it, and so do hosts that follow a
// trusted session.
package hostconn

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A Conn is a connection that has passed the handshake. It is safe for
// concurrent use once [Conn.Start] has been called.
type Conn struct {
	// Session is the address that signatures on this connection must name.
	Session session.Address
	// Welcome is the host's first. It is zero for a stock host.
	Welcome wire.WelcomeBody
	// Proved says that the connection signed a challenge, and so may bind.
	Proved bool

	ws     *websocket.Conn
	link   *transfer.Link // nil for a stock host
	pulse  *pulse
	meter  meter
	unread []byte // the rest of a frame with several messages
	life   context.Context
	end    context.CancelCauseFunc
	tasks  sync.WaitGroup
	lastID atomic.Uint64

	mu    sync.Mutex
	calls map[uint64]chan wire.Message
}

// Start begins to read. Every message but the answers to [Conn.Call] goes to
// handle, one at a time; an error from it ends the connection.
func (c *Conn) Start(handle func(wire.Message) error) {
	c.tasks.Go(func() {
		for {
			m, err := c.read(c.life)
			if err == nil {
				err = c.route(m, handle)
			}
			if err != nil {
				c.end(err)
				_ = c.ws.CloseNow()
				c.meter.received(0, 0)
				return
			}
		}
	})
	c.tasks.Go(c.keepAlive)
}

// read returns the next message. A refusal of the connection is an error.
func (c *Conn) read(ctx context.Context) (m wire.Message, err error) {
	for m.Type == wire.Unknown {
		if len(c.unread) == 0 {
			c.unread = nil
			c.unread, err = c.readFrame(ctx)
		}
		if err == nil {
			m, c.unread, err = wire.Next(c.unread)
		}
		if err == nil && m.Type.IsTransfer() && c.link != nil {
			m, err = c.link.Receive(m)
		}
		if err != nil {
			return m, err
		}
	}
	if m.Type == wire.Refusal && m.ID == 0 {
		err = m.Err()
	}
	return m, err
}

// route gives m to the call that it answers, or else to handle.
func (c *Conn) route(m wire.Message, handle func(wire.Message) error) error {
	if m.Type != wire.Ack && m.Type != wire.Refusal {
		return handle(m)
	}
	c.mu.Lock()
	waiter := c.calls[m.ID]
	delete(c.calls, m.ID)
	c.mu.Unlock()
	if waiter == nil {
		return handle(m)
	}
	waiter <- m
	return nil
}

// NextID returns an ID for a request that is sent with [Conn.Send].
func (c *Conn) NextID() uint64 { return c.lastID.Add(1) }

// Send writes m, in parts if it is large and the host takes them. Small messages
// of other goroutines then overtake it. It reports no failure: the reader meets
// it too, after the host's last words, which say more.
//
// Parts go only when the reader hears that they are wanted, so the function that
// is given to [Conn.Start] must not send a large message to an XTXP host itself.
func (c *Conn) Send(m wire.Message) {
	const header = 32
	most := c.Welcome.MaxMessage
	if c.link == nil || most <= 0 || len(m.Data) <= min(transfer.Threshold, most-header) || len(m.Data) == 0 {
		_ = c.writeFrame(m.Bytes())
		return
	}
	_ = c.link.Send(c.life, transfer.Pack(m))
	c.meter.sent(0, 0)
}

// Call sends a request under a new ID, and returns its acknowledgement.
func (c *Conn) Call(ctx context.Context, request wire.Message) (wire.Message, error) {
	request.ID = c.NextID()
	waiter := make(chan wire.Message, 1)
	c.mu.Lock()
	c.calls[request.ID] = waiter
	c.mu.Unlock()
	if len(request.Data) > transfer.Threshold {
		go c.Send(request) // ctx must be able to end the wait; the connection's end ends this
	} else {
		c.Send(request)
	}
	var m wire.Message
	select {
	case m = <-waiter:
	case <-c.life.Done():
		if len(waiter) == 0 {
			return m, c.Err()
		}
		m = <-waiter
	case <-ctx.Done():
		return m, ctx.Err()
	}
	if m.Type == wire.Refusal {
		return m, m.Err()
	}
	return m, nil
}

// Done returns a channel that is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err returns why the connection has ended.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close ends the connection, and returns once handle will not be called again.
func (c *Conn) Close() {
	c.end(errcode.Unavailable.Errorf("the connection was closed"))
	_ = c.ws.CloseNow()
	c.tasks.Wait()
	if c.link != nil {
		c.link.Wait()
	}
	c.meter.close()
}
