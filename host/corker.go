package host

import (
	"bufio"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// corkBytes is how much a corked connection gathers for one system call.
const corkBytes = 32 << 10

var corks = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, corkBytes) }}

// A corker sits under a WebSocket, which flushes after every frame, so that
// many frames can leave in one system call. It holds a buffer only while corked.
type corker struct {
	http.ResponseWriter
	conn    net.Conn
	timeout time.Duration

	mu  sync.Mutex
	buf *bufio.Writer
}

// Hijack implements [http.Hijacker].
func (c *corker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, rw, err := http.NewResponseController(c.ResponseWriter).Hijack()
	if err == nil {
		c.conn = conn
		rw.Writer.Reset(writerFunc(c.send))
	}
	return conn, rw, err
}

func (c *corker) send(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buf != nil {
		return c.buf.Write(p)
	}
	return c.write(p)
}

// write gives each piece a deadline of its own, so that a slow network can carry a
// large message and a stuck one cannot.
func (c *corker) write(p []byte) (sent int, err error) {
	for piece := range slices.Chunk(p, 256<<10) {
		_ = c.conn.SetWriteDeadline(time.Now().Add(c.timeout)) // fails only if Write does
		n, err := c.conn.Write(piece)
		sent += n
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (c *corker) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buf = corks.Get().(*bufio.Writer)
	c.buf.Reset(writerFunc(c.write))
}

func (c *corker) uncork() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.buf.Flush()
	c.buf.Reset(nil)
	corks.Put(c.buf)
	c.buf = nil
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
