package host

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A conn is a client's subscription to one session: its access, edits and presence. A [socket]
// carries one, or with Hocuspocus many. One goroutine drives it, which is called its reader.
type conn struct {
	h *Host
	target
	invalid error  // why the address is none
	own     string // the name of the connection's own session
	remote  string
	client  client
	life    context.Context

	greeted   atomic.Bool  // the client is no stock Yjs client
	readLimit atomic.Int64 // the size of the largest frame

	// Used by the reader alone.
	deadline *time.Timer // for gaining access, and then for the token
	genesis  string
	warned   bool           // of a limit on awareness
	slow     sync.WaitGroup // requests during which pings must be answered

	// Set by the reader before it joins the room, and constant afterwards.
	room   *room
	key    session.Key
	user   string // of the application, for whom key stands; or empty
	proved bool   // by a signature, and not a token or nothing

	// Guarded by the room's lock.
	access    Access
	audience  *audience
	level     session.Level
	whole     bool // its view has deleted content
	leaving   bool // it waits for the answer to a request, which may end its own session
	welcomed  bool // it hears every update, and each of its edits is answered
	presences map[uint64]struct{}
	reservations
	edits
	stock
}

// A client is told, in its own protocol, what happens to its conn. No method waits.
type client interface {
	// opened and levelChanged follow a change of access. The room is locked.
	opened() error
	levelChanged() error

	// progressed follows each change in how the edits stand. The room is locked.
	progressed()

	send(m encoded)
	answer(id uint64, out session.Outcome, data []byte)

	// deny tells a stock client of something that is not taken, though it may stay.
	deny(cause error)

	// close ends the conn after what is queued, and tells the client the cause, if there is one.
	close(cause error)
}

// An encoded is a message with its frame, which all its receivers share.
type encoded struct {
	kind        wire.Type
	frame, data []byte // data is the end of frame
	unhurried   bool   // it may wait for the next message
}

func encode(m wire.Message) encoded {
	frame := m.Bytes()
	return encoded{kind: m.Type, frame: frame, data: frame[len(frame)-len(m.Data):]}
}

// newConn returns a subscription to the session at address, which is over once life is.
func (s *socket) newConn(life context.Context, to client, address string) *conn {
	c := &conn{
		h: s.h, own: uuid.NewString(), remote: s.remote, client: to, life: life,
		presences: map[uint64]struct{}{},
		stock:     newStock(s.request),
	}
	c.target, c.invalid = s.h.resolve(address)
	c.readLimit.Store(handshakeBytes)
	return c
}

// serve calls read, which gains access and drives c to its end. It returns what the client is to be told.
func (c *conn) serve(read func() error) error {
	if c.invalid != nil {
		return c.invalid
	}
	patience := c.h.limits.AuthTimeout
	c.deadline = time.AfterFunc(patience, func() {
		c.close(errcode.AuthTimeout.Errorf("no token or proof of a key within %v", patience))
	})
	defer c.part()
	defer func() { c.deadline.Stop() }() // a token replaces it
	return c.conceal(read())
}

// limitReads sets the size of the largest message to the host's limit and so many bytes more.
func (c *conn) limitReads(more int) { c.readLimit.Store(int64(c.h.limits.MessageBytes) + int64(more)) }

func (c *conn) send(m wire.Message) { c.client.send(encode(m)) }

func (c *conn) answer(id uint64, out session.Outcome, data []byte) { c.client.answer(id, out, data) }

func (c *conn) close(cause error) { c.client.close(cause) }

// logEnd records that the host has ended c.
func (c *conn) logEnd(cause error) {
	c.h.metrics.closes.WithLabelValues(string(errcode.Of(cause))).Inc()
	c.h.log.Info("connection closed", "connection", c.own, "session", c.address.String(), "remote", c.remote, "error", cause)
}
