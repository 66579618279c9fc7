package host

import (
	"context"
	"errors"
	"net/http"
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

	greeted atomic.Bool // the client has said hello, so it knows XTXP's messages

	// Used by the reader alone.
	deadline  *time.Timer // for gaining access, and then for the token
	challenge *session.Challenge
	genesis   string
	seen      requestIDs

	// Set by the reader before it joins the room, and constant afterwards.
	room   *room
	key    session.Key
	proved bool          // by a signature, and not a token or nothing
	most   session.Level // the token's level

	// Guarded by the room's lock.
	audience  *audience
	level     session.Level
	welcomes  uint64
	presences map[uint64]struct{}
	reservations
	edits
	stock
}

// A socket carries a connection's frames. One goroutine reads, and another
// writes and closes.
type socket interface {
	Read(ctx context.Context) (websocket.MessageType, []byte, error)
	Write(ctx context.Context, kind websocket.MessageType, frame []byte) error
	Close(code websocket.StatusCode, reason string) error
}

// serveSocket runs a connection to its end. With page, the client is a live page.
func (h *Host) serveSocket(w http.ResponseWriter, r *http.Request, address string, page bool) {
	err := h.reserve()
	if err != nil {
		httpError(w, err)
		return
	}
	defer h.leave()
	c := &conn{
		h: h, own: uuid.NewString(), remote: r.RemoteAddr, most: session.Write,
		corker:    &corker{ResponseWriter: w, timeout: h.limits.WriteTimeout},
		seen:      requestIDs{beyond: map[uint64]bool{}},
		presences: map[uint64]struct{}{},
		stock:     newStock(r, page),
	}
	c.out = newOutbox(h.limits.QueueBytes, c.closing)
	c.ws, err = websocket.Accept(c.corker, r, &websocket.AcceptOptions{OriginPatterns: h.options.Origins})
	if err != nil {
		h.log.Info("upgrade refused", "remote", c.remote, "error", err)
		return
	}
	defer func() { _ = c.ws.CloseNow() }()
	_ = c.corker.conn.SetReadDeadline(time.Time{}) // the server's time-outs are for requests
	c.ws.SetReadLimit(handshakeBytes)
	c.socket = c.ws
	if page {
		p := newPageSocket(h, c.ws)
		defer p.release()
		c.socket = p
	}
	c.life, c.end = context.WithCancel(context.Background())
	stop := context.AfterFunc(h.life, func() { c.close(errStopping) })
	defer stop()
	c.target, err = h.resolve(address)
	var writer sync.WaitGroup
	writer.Go(c.write)
	defer writer.Wait()
	if err == nil {
		err = c.read(tokenOf(r))
	}
	c.close(err)
}

// read handles messages until the connection ends, and returns the reason if
// it is the host that ends it.
func (c *conn) read(token string) error {
	limits := c.h.limits
	c.deadline = time.AfterFunc(limits.AuthTimeout, func() {
		c.close(errcode.AuthTimeout.Errorf("no token or proof of a key within %v", limits.AuthTimeout))
	})
	defer c.part()
	defer func() { c.deadline.Stop() }() // a token replaces it
	if token != "" {
		if err := c.joinWithToken(token); err != nil {
			return err
		}
	}
	limiter := rate.NewLimiter(rate.Limit(limits.MessagesPerSecond), limits.MessagesPerSecond)
	for limiter.Wait(c.life) == nil {
		// A context would cost a timer for each message. The writer ends the read.
		kind, frame, lost := c.socket.Read(context.Background())
		if lost != nil || c.life.Err() != nil {
			break
		}
		if kind != websocket.MessageBinary {
			return errcode.MalformedMessage.Errorf("a text frame, where messages are binary")
		}
		m, err := wire.Parse(frame)
		if err == nil {
			err = c.handle(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// limitReads sets the size of the largest message to the host's limit and so many bytes more.
func (c *conn) limitReads(more int) { c.ws.SetReadLimit(int64(c.h.limits.MessageBytes + more)) }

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

func (c *conn) write() {
	var frames [][]byte
	var closed bool
	var cause error
	for !closed {
		frames, closed, cause = c.out.take(frames)
		if cause != nil {
			frames = append(frames, c.lastWords(cause)...)
		}
		if err := c.writeFrames(frames); err != nil {
			_ = c.ws.CloseNow()
			c.close(nil)
		}
	}
	if cause == nil {
		_ = c.socket.Close(websocket.StatusNormalClosure, "")
		return
	}
	code := string(errcode.Of(cause))
	c.h.metrics.closes.WithLabelValues(code).Inc()
	c.h.log.Info("connection closed", "connection", c.own, "session", c.address.String(), "remote", c.remote, "error", cause)
	_ = c.socket.Close(websocket.StatusCode(wire.CloseStatus(cause)), code)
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

func (c *conn) writeFrames(frames [][]byte) (err error) {
	if len(frames) > 1 {
		c.corker.cork()
		defer func() { err = errors.Join(err, c.corker.uncork()) }()
	}
	size := 0
	for _, frame := range frames {
		if err := c.socket.Write(context.Background(), websocket.MessageBinary, frame); err != nil {
			return err
		}
		size += len(frame)
	}
	c.h.metrics.sentBytes.Add(float64(size))
	return nil
}
