package host

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A conn is one WebSocket. One goroutine reads it and another writes it.
type conn struct {
	h *Host
	target
	own    string // the name of the connection's own session
	remote string
	ws     *websocket.Conn
	socket socket
	corker *corker
	out    *outbox
	life   context.Context
	end    context.CancelFunc

	greeted   atomic.Bool  // the client has said hello, so it knows XTXP's messages
	readLimit atomic.Int64 // the size of the largest frame
	transfers

	// Used by the reader alone.
	deadline  *time.Timer // for gaining access, and then for the token
	challenge *session.Challenge
	genesis   string
	seen      requestIDs
	warned    bool           // of a limit on awareness
	slow      sync.WaitGroup // requests during which pings must be answered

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
	welcomes  uint64
	presences map[uint64]struct{}
	reservations
	edits
	stock
}

// A socket carries a connection's frames. One goroutine reads, and another writes.
type socket interface {
	readFrame() ([]byte, error)
	writeFrame(frame []byte) error
}

// serveSocket runs a connection to its end. With page, the client is a live page.
func (h *Host) serveSocket(w http.ResponseWriter, r *http.Request, address string, page bool) {
	err := h.reserve()
	if err != nil {
		httpError(w, err)
		return
	}
	defer h.leave()
	caller := h.callerOf(r, address)
	h.retries.slow(h.life, caller)
	c := &conn{
		h: h, own: uuid.NewString(), remote: h.proxies.remote(r),
		corker:    newCorker(w, h.limits.WriteTimeout),
		seen:      requestIDs{beyond: map[uint64]bool{}},
		presences: map[uint64]struct{}{},
		stock:     newStock(r, page),
	}
	c.out = newOutbox(h.limits.QueueBytes, c.closing)
	c.ws, err = websocket.Accept(c.corker, r, h.acceptOptions(r))
	if err != nil {
		h.log.Info("upgrade refused", "remote", c.remote, "error", err)
		return
	}
	defer func() { _ = c.ws.CloseNow() }()
	_ = c.corker.conn.SetReadDeadline(time.Time{}) // the server's time-outs are for requests
	c.ws.SetReadLimit(-1)                          // its close status would make a client try again
	c.readLimit.Store(handshakeBytes)
	c.socket = yjsSocket{c}
	if page {
		p := newPageSocket(c)
		defer p.release()
		c.socket = p
	}
	c.life, c.end = context.WithCancel(context.Background())
	stop := context.AfterFunc(h.life, func() { c.close(errStopping) })
	defer stop()
	c.target, err = h.resolve(address)
	c.startTransfers()
	var writer sync.WaitGroup
	writer.Go(func() {
		cause := c.write()
		if cause != nil && wire.Final(cause) && !c.greeted.Load() {
			h.retries.note(caller)
		}
		c.hangUp(cause)
	})
	if err == nil {
		err = c.read(r)
	}
	c.close(err)
	writer.Wait()
	c.link.Wait()
	c.slow.Wait()
}

// read handles messages until the connection ends, and returns the reason if
// it is the host that ends it.
func (c *conn) read(r *http.Request) (err error) {
	limits := c.h.limits
	c.deadline = time.AfterFunc(limits.AuthTimeout, func() {
		c.close(errcode.AuthTimeout.Errorf("no token or proof of a key within %v", limits.AuthTimeout))
	})
	defer c.part()
	defer func() { c.deadline.Stop() }() // a token replaces it
	defer func() { err = c.conceal(err) }()
	if err := c.signIn(r, tokenOf(r)); err != nil {
		return err
	}
	limiter := rate.NewLimiter(rate.Limit(limits.MessagesPerSecond), limits.MessagesPerSecond)
	var rest []byte // of a frame with several messages
	for limiter.Wait(c.life) == nil {
		if len(rest) == 0 {
			rest, err = c.socket.readFrame()
		}
		if errors.Is(err, errLost) || c.life.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		var m wire.Message
		m, rest, err = wire.Next(rest)
		if err == nil {
			err = c.handle(m)
		}
		if err != nil {
			return err
		}
		if len(rest) == 0 {
			rest = nil // or an idle connection would keep its last frame
		}
	}
	return nil
}

// limitReads sets the size of the largest message to the host's limit and so many bytes more.
func (c *conn) limitReads(more int) { c.readLimit.Store(int64(c.h.limits.MessageBytes) + int64(more)) }

func (c *conn) send(m wire.Message) { c.out.put(m.Bytes()) }

// close ends the connection after what is queued, and tells the client the
// cause, if there is one. It does not wait.
func (c *conn) close(cause error) { c.out.close(cause) }

// closing gives the client a little time to take the rest.
func (c *conn) closing() {
	c.end()
	tcp := c.corker.conn
	time.AfterFunc(closeTimeout, func() { _ = tcp.Close() })
}

// write sends what is queued until the connection ends, and returns the cause.
func (c *conn) write() (cause error) {
	var frames [][]byte
	var closed, gap bool
	for !closed {
		frames, closed, cause = c.out.take(frames)
		if !gap { // nothing may follow a frame that is missing
			gap = !c.writeFrames(frames)
		}
	}
	if cause != nil {
		c.writeFrames(c.lastWords(cause))
	}
	return cause
}

func (c *conn) hangUp(cause error) {
	if cause == nil {
		_ = c.ws.Close(websocket.StatusNormalClosure, "")
		return
	}
	code := string(errcode.Of(cause))
	c.h.metrics.closes.WithLabelValues(code).Inc()
	c.h.log.Info("connection closed", "connection", c.own, "session", c.address.String(), "remote", c.remote, "error", cause)
	_ = c.ws.Close(websocket.StatusCode(wire.CloseStatus(cause)), code)
}

// lastWords reports cause in a way that the client understands.
// Yjs clients print a denial as "permission denied", so they get none for a
// passing failure.
func (c *conn) lastWords(cause error) [][]byte {
	switch {
	case c.greeted.Load():
		return [][]byte{wire.Refuse(0, session.Rejected, cause).Bytes()}
	case wire.Final(cause):
		return [][]byte{wire.Deny(cause).Bytes()}
	}
	return nil
}

// writeFrames sends frames in order, or ends the connection and returns false.
func (c *conn) writeFrames(frames [][]byte) bool {
	for len(frames) > 0 {
		n := slices.IndexFunc(frames, c.goesInParts)
		var err error
		switch {
		case n == 0:
			n, err = 1, c.sendInParts(frames[0])
		case n < 0:
			n = len(frames)
			fallthrough
		default:
			err = c.writeWhole(frames[:n])
		}
		if errors.Is(err, errcode.TooSlow) || errors.Is(err, context.Canceled) { // the socket still works
			c.close(err)
			return false
		} else if err != nil {
			_ = c.ws.CloseNow()
			c.close(nil)
			return false
		}
		frames = frames[n:]
	}
	return true
}

func (c *conn) writeWhole(frames [][]byte) error {
	c.corker.cork()
	size := 0
	for _, frame := range frames {
		err := c.socket.writeFrame(frame)
		if err != nil {
			return errors.Join(err, c.corker.uncork())
		}
		size += len(frame)
	}
	c.h.metrics.sentBytes.Add(float64(size))
	return c.corker.uncork()
}
