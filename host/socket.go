package host

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// errLost ends a socket whose client cannot be told, or need not be.
var errLost = errors.New("the connection was lost")

// A socket is one WebSocket, whatever is spoken on it. One goroutine reads it and another writes it.
type socket struct {
	h       *Host
	request *http.Request
	remote  string
	caller  caller
	ws      *websocket.Conn
	corker  *corker
	out     *mailbox[letter]
	life    context.Context

	// Used by the reader alone.
	limiter *rate.Limiter
	unread  io.Reader // the rest of the last frame

	sent int // bytes that the writer has yet to count
}

// A letter waits for a socket's writer. Its data is shared between sockets, and never changed.
type letter struct {
	data    []byte
	deliver func(data []byte) error
}

// A protocol is what is spoken on a socket.
type protocol interface {
	// read handles frames until the socket ends, and returns the cause if it is the host that ends it.
	read() error

	// farewell is called by the writer, after the last letter, if the host has ended the socket.
	farewell(cause error)

	// release is called once nothing reads or writes.
	release()
}

// serveSocket runs a WebSocket to its end. address is what its URL names, if anything.
func (h *Host) serveSocket(w http.ResponseWriter, r *http.Request, address string, speak func(s *socket, address string) protocol) {
	err := h.reserve()
	if err != nil {
		httpError(w, err)
		return
	}
	defer h.leave()
	s := &socket{
		h: h, request: r, remote: h.proxies.remote(r), caller: h.callerOf(r, address),
		corker:  newCorker(w, h.limits.WriteTimeout),
		limiter: rate.NewLimiter(rate.Limit(h.limits.MessagesPerSecond), h.limits.MessagesPerSecond),
	}
	h.retries.slow(h.life, s.caller)
	s.ws, err = websocket.Accept(s.corker, r, h.acceptOptions(r))
	if err != nil {
		h.log.Info("upgrade refused", "remote", s.remote, "error", err, "origins", h.options.Origins)
		return
	}
	defer func() { _ = s.ws.CloseNow() }()
	tcp := s.corker.conn
	_ = tcp.SetReadDeadline(time.Time{}) // the server's time-outs are for requests
	s.ws.SetReadLimit(-1)                // its close status would make a client try again
	life, end := context.WithCancel(context.Background())
	s.life = life
	s.out = newMailbox[letter](h.limits.QueueBytes, func() {
		end()
		time.AfterFunc(closeTimeout, func() { _ = tcp.Close() }) // the client has so long to take the rest
	})
	stop := context.AfterFunc(h.life, func() { s.close(errStopping) })
	defer stop()
	p := speak(s, address)
	defer p.release()
	var writer sync.WaitGroup
	writer.Go(func() { s.write(p) })
	err = p.read()
	if errors.Is(err, errLost) {
		err = nil
	}
	s.close(err)
	writer.Wait()
}

// close ends the socket after what is queued. It does not wait.
func (s *socket) close(cause error) { s.out.close(cause) }

func (s *socket) post(data []byte, deliver func([]byte) error) {
	s.out.put(letter{data, deliver}, len(data))
}

// pace returns once another message may be handled.
func (s *socket) pace() error {
	if err := s.limiter.Wait(s.life); err != nil {
		return errLost
	}
	return nil
}

// readFrame returns the next frame. If that is past limit, widen is given its start and
// may allow more. If it is past that too, its start comes back with the error.
func (s *socket) readFrame(limit int64, widen func(start []byte) (int64, error)) (websocket.MessageType, []byte, error) {
	// A context would cost a timer for each message. The writer ends the read.
	kind, body, err := s.ws.Reader(context.Background())
	if err != nil {
		return 0, nil, errLost
	}
	s.unread = body
	frame, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err == nil && int64(len(frame)) > limit && widen != nil {
		limit, err = widen(frame)
		if err != nil {
			return 0, nil, err
		}
		var more []byte
		more, err = io.ReadAll(io.LimitReader(body, limit+1-int64(len(frame))))
		frame = append(frame, more...)
	}
	switch {
	case err != nil || s.life.Err() != nil:
		return 0, nil, errLost
	case int64(len(frame)) > limit:
		return kind, frame, tooLarge(limit)
	}
	return kind, frame, nil
}

func tooLarge(limit int64) error {
	return errcode.LimitExceeded.Errorf("a message of more than %d bytes, which is this host's limit (--max-message, or Limits.MessageBytes)", limit)
}

var errTextFrame = errcode.MalformedMessage.Errorf("a text frame, where messages are binary")

// skipFrame passes over the rest of a frame that is too large.
func (s *socket) skipFrame() error {
	if _, err := io.Copy(io.Discard, s.unread); err != nil {
		return errLost
	}
	return nil
}

// write delivers what is queued until the socket ends, and then closes it.
func (s *socket) write(p protocol) {
	var letters []letter
	var closed, gap bool
	var cause error
	for !closed {
		letters, closed, cause = s.out.take(letters)
		if !gap { // nothing may follow a letter that is missing
			gap = !s.deliver(letters...)
		}
	}
	if cause == nil {
		_ = s.ws.Close(websocket.StatusNormalClosure, "")
		return
	}
	p.farewell(cause)
	_ = s.ws.Close(websocket.StatusCode(wire.CloseStatus(cause)), string(errcode.Of(cause)))
}

// deliver sends letters in order and in few system calls, or ends the socket and returns false.
func (s *socket) deliver(letters ...letter) bool {
	var err error
	s.corker.cork()
	for i := 0; i < len(letters) && err == nil; i++ {
		err = letters[i].deliver(letters[i].data)
	}
	s.h.metrics.sentBytes.Add(float64(s.sent))
	s.sent = 0
	err = errors.Join(err, s.corker.uncork())
	if errors.Is(err, errcode.TooSlow) || errors.Is(err, context.Canceled) { // the socket still works
		s.close(err)
	} else if err != nil {
		_ = s.ws.CloseNow()
		s.close(nil)
	}
	return err == nil
}

// writeFrame sends head and then body as one binary frame. A large one goes in
// fragments, between which a pong can pass.
func (s *socket) writeFrame(head, body []byte) error {
	s.sent += len(head) + len(body)
	if len(body) > corkBytes {
		return s.writeFragments(head, body)
	}
	if len(head) > 0 {
		buf := corks.Get().(*bytes.Buffer)
		defer corks.Put(buf)
		defer buf.Reset()
		buf.Write(head)
		buf.Write(body)
		body = buf.Bytes()
	}
	if err := s.ws.Write(context.Background(), websocket.MessageBinary, body); err != nil {
		return err
	}
	return s.corker.spill()
}

func (s *socket) writeFragments(head, body []byte) error {
	w, err := s.ws.Writer(context.Background(), websocket.MessageBinary)
	if err == nil && len(head) > 0 {
		_, err = w.Write(head)
	}
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(body, corkBytes) {
		_, err := w.Write(piece)
		if err == nil {
			err = s.corker.spill()
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}
