package simulation

import (
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A pipe is one direction of a TCP connection: bytes arrive late, in order, or not at all.
// Its buffer has no limit. A writer may hold a mutex, and the fake clock would stand
// still while another goroutine waited for that.
type pipe struct {
	ready chan struct{} // has a value when the reader should look again

	mu       sync.Mutex
	delay    func() time.Duration
	segments []segment
	stalled  time.Time // nothing arrives before it
	deadline time.Time
	ended    bool // no more is written
	err      error
}

// A segment is one write, or with an error the end of them.
type segment struct {
	due  time.Time
	data []byte
	err  error
}

func newPipe(delay func() time.Duration) *pipe {
	return &pipe{ready: make(chan struct{}, 1), delay: delay}
}

// change runs fn with the pipe locked, and wakes the reader.
func (p *pipe) change(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
	notify(p.ready)
}

func (p *pipe) send(s segment) {
	p.change(func() {
		if !p.ended {
			s.due = time.Now().Add(p.delay())
			p.segments, p.ended = append(p.segments, s), s.err != nil
		}
	})
}

// reset drops what is on its way. The reader learns of it after a while.
func (p *pipe) reset(after time.Duration) {
	p.change(func() {
		p.segments, p.ended = []segment{{due: time.Now().Add(after), err: syscall.ECONNRESET}}, true
	})
}

func (p *pipe) carries() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err == nil && len(p.segments) > 0
}

func (p *pipe) read(buf []byte) (int, error) {
	for {
		n, wait, err := p.poll(buf)
		if n > 0 || err != nil {
			return n, err
		}
		if wait == 0 {
			<-p.ready
			continue
		}
		timer := time.NewTimer(wait)
		select {
		case <-p.ready:
			timer.Stop()
		case <-timer.C:
		}
	}
}

// poll takes what has arrived, or says when to look again. A wait of zero is for ever.
func (p *pipe) poll(buf []byte) (n int, wait time.Duration, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return 0, 0, p.err
	}
	if !p.deadline.IsZero() {
		wait = time.Until(p.deadline)
		if wait <= 0 {
			return 0, 0, os.ErrDeadlineExceeded
		}
	}
	if len(p.segments) == 0 {
		return 0, wait, nil
	}
	s := &p.segments[0]
	if early := max(time.Until(s.due), time.Until(p.stalled)); early > 0 {
		if wait == 0 || early < wait {
			wait = early
		}
		return 0, wait, nil
	}
	n = copy(buf, s.data)
	s.data, p.err = s.data[n:], s.err
	if len(s.data) == 0 {
		p.segments = p.segments[1:]
	}
	return n, 0, p.err
}

// A socket is one end of a connection.
type socket struct{ in, out *pipe }

func (s socket) Read(buf []byte) (int, error) { return s.in.read(buf) }

func (s socket) Write(data []byte) (int, error) {
	err := s.failure()
	if err != nil || len(data) == 0 {
		return 0, err
	}
	s.out.send(segment{data: slices.Clone(data)})
	return len(data), nil
}

func (s socket) failure() error {
	s.in.mu.Lock()
	defer s.in.mu.Unlock()
	return s.in.err
}

func (s socket) Close() error {
	s.in.change(func() { s.in.err, s.in.ended = net.ErrClosed, true })
	s.out.send(segment{err: io.EOF})
	return nil
}

func (s socket) SetReadDeadline(t time.Time) error {
	s.in.change(func() { s.in.deadline = t })
	return nil
}

func (s socket) SetDeadline(t time.Time) error  { return s.SetReadDeadline(t) }
func (socket) SetWriteDeadline(time.Time) error { return nil } // a write never waits
func (socket) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (socket) RemoteAddr() net.Addr             { return &net.TCPAddr{} }

// notify leaves a value in c, whose capacity is one, unless there is one.
func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
