package host

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// corkBytes is how much a corked connection gathers for one system call.
	corkBytes = 32 << 10

	// maxCorked is the most that it holds. A write past that waits for the network.
	maxCorked = 4 * corkBytes
)

var corks = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A corker sits under a WebSocket, which flushes after every frame. While it is
// corked it gathers those frames, and the writer waits for the network in
// [corker.spill], outside the WebSocket's lock. So many frames leave in one system
// call, and a pong never waits behind a large one, which would end the connection.
type corker struct {
	http.ResponseWriter
	conn    net.Conn
	timeout time.Duration
	turn    chan struct{} // has a value while someone writes to conn
	renewed time.Time     // its write deadline, by whoever has the turn

	mu     sync.Mutex
	corked bool
	closed bool          // while corked
	buf    *bytes.Buffer // nil when empty
}

func newCorker(w http.ResponseWriter, timeout time.Duration) *corker {
	return &corker{ResponseWriter: w, timeout: timeout, turn: make(chan struct{}, 1)}
}

// Hijack implements [http.Hijacker].
func (c *corker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, rw, err := http.NewResponseController(c.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	c.conn = conn
	rw.Writer.Reset(writerFunc(c.send))
	return corkedConn{conn, c}, rw, nil
}

type corkedConn struct {
	net.Conn
	corker *corker
}

// Close lets what is gathered leave first, which may be the answer to a close frame.
func (c corkedConn) Close() error {
	c.corker.mu.Lock()
	defer c.corker.mu.Unlock()
	if !c.corker.corked {
		return c.Conn.Close()
	}
	c.corker.closed = true
	time.AfterFunc(closeTimeout, func() { _ = c.Conn.Close() })
	return c.SetReadDeadline(time.Now())
}

func (c *corker) send(p []byte) (int, error) {
	if c.gather(p) {
		return len(p), nil
	}
	err := c.flush(p)
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *corker) gather(p []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.corked || c.size()+len(p) > maxCorked {
		return false
	}
	if c.buf == nil {
		c.buf = corks.Get().(*bytes.Buffer)
	}
	c.buf.Write(p)
	return true
}

func (c *corker) size() int {
	if c.buf == nil {
		return 0
	}
	return c.buf.Len()
}

// flush writes what is gathered, and then p.
func (c *corker) flush(p []byte) error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.mu.Lock()
	buf := c.buf
	c.buf = nil
	c.mu.Unlock()
	if buf != nil {
		err := c.write(buf.Bytes())
		buf.Reset()
		corks.Put(buf)
		if err != nil {
			return err
		}
	}
	return c.write(p)
}

// write gives each piece a deadline of its own, so that a slow network can carry a
// large message and a stuck one cannot.
func (c *corker) write(p []byte) error {
	for piece := range slices.Chunk(p, 256<<10) {
		if time.Since(c.renewed) > c.timeout/16 { // since each renewal moves a timer
			c.renewed = time.Now()
			_ = c.conn.SetWriteDeadline(c.renewed.Add(c.timeout + c.timeout/16)) // fails only if Write does
		}
		_, err := c.conn.Write(piece)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *corker) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corked = true
}

// spill writes what is gathered, if that is enough for a system call.
func (c *corker) spill() error {
	c.mu.Lock()
	size := c.size()
	c.mu.Unlock()
	if size < corkBytes {
		return nil
	}
	return c.flush(nil)
}

// uncork writes what is gathered, and whatever comes meanwhile.
func (c *corker) uncork() error {
	for {
		err := c.flush(nil)
		c.mu.Lock()
		c.corked = err == nil && c.buf != nil
		more, closed := c.corked, c.closed
		c.mu.Unlock()
		if more {
			continue
		}
		if closed {
			_ = c.conn.Close()
		}
		return err
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
