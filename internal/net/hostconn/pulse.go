package hostconn

import (
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
)

const (
	// pingAfter is the silence after which a host is pinged, and deadAfter that
	// after which it is taken for dead.
	pingAfter = 15 * time.Second
	deadAfter = 45 * time.Second

	// A large frame that has been written may still be in the network's buffers, with
	// the ping behind it. Up to maxBuffered bytes of it get time to drain at slowestRate.
	maxBuffered = 8 << 20
	slowestRate = 32 << 10 // bytes a second
)

// A pulse is the evidence that a host is alive. Any byte from it counts, and so
// does the network's taking a piece of a large frame. A ping is only the last
// resort, because it cannot overtake what was sent before it.
type pulse struct {
	mu       sync.Mutex
	last     time.Time
	buffered int64 // bytes of large frames since the last pong
	writing  int   // large frames
}

func newPulse() *pulse { return &pulse{last: time.Now()} }

func (p *pulse) beat() { p.update(func() {}) }

// update counts as a beat, and runs change with the pulse locked.
func (p *pulse) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = time.Now()
	change()
}

// check returns how long the host has been silent, how long it may be, and
// whether a ping would have to wait for a frame that is being written.
func (p *pulse) check() (silence, limit time.Duration, writing bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	draining := time.Duration(min(p.buffered, maxBuffered)/slowestRate) * time.Second
	return time.Since(p.last), deadAfter + draining, p.writing > 0
}

// keepAlive ends the connection once the host is dead.
func (c *Conn) keepAlive() {
	pinging := make(chan struct{}, 1)
	for {
		silence, limit, writing := c.pulse.check()
		if silence >= limit {
			c.end(errcode.Unavailable.Errorf("the host has not answered for %v", silence.Round(time.Second)))
			return
		}
		if silence >= pingAfter && !writing && len(pinging) == 0 {
			pinging <- struct{}{}
			c.tasks.Go(func() {
				c.ping()
				<-pinging
			})
		}
		select {
		case <-c.life.Done():
			return
		case <-time.After(min(pingAfter-silence%pingAfter, limit-silence)):
		}
	}
}

func (c *Conn) ping() {
	err := c.ws.Ping(c.life)
	if err == nil {
		c.pulse.update(func() { c.pulse.buffered = 0 })
	}
}
