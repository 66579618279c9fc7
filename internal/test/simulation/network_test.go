package simulation

import (
	"bufio"
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A link is one machine's way to the hosts, through a load balancer.
type link struct {
	name    string
	servers func() []*server // those that it can reach
	latency time.Duration    // the longest, one way

	mu      sync.Mutex
	random  *rand.Rand
	stalled time.Time
	conns   []connection
}

type connection struct {
	to       *server
	up, down *pipe
}

func (l *link) client() *http.Client { return &http.Client{Transport: l} }

// RoundTrip gives a request to a host, and returns the connection as the body of an upgrade.
func (l *link) RoundTrip(r *http.Request) (*http.Response, error) {
	c, err := l.dial(r.Context())
	if err != nil {
		return nil, err
	}
	near := socket{in: c.down, out: c.up}
	w := &upgrader{ResponseRecorder: httptest.NewRecorder(), socket: socket{in: c.up, out: c.down}, answered: make(chan struct{}, 1)}
	request := r.Clone(context.Background())
	request.Host, request.RemoteAddr = r.URL.Host, l.name
	go func() {
		c.to.host.ServeHTTP(w, request)
		notify(w.answered)
	}()
	select {
	case <-w.answered:
	case <-r.Context().Done():
		_ = near.Close() // never fails
		return nil, r.Context().Err()
	}
	response := w.Result()
	if response.StatusCode == http.StatusSwitchingProtocols {
		response.Body = near
	}
	return response, nil
}

func (l *link) dial(ctx context.Context) (connection, error) {
	for wait := l.latency; wait > 0; wait = l.stalledFor() {
		if err := sleep(ctx, wait); err != nil {
			return connection{}, err
		}
	}
	servers := l.servers()
	if len(servers) == 0 {
		return connection{}, syscall.ECONNREFUSED
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	c := connection{to: servers[l.random.IntN(len(servers))], up: l.newPipe(), down: l.newPipe()}
	l.conns = append(l.conns, c)
	return c, nil
}

func (l *link) newPipe() *pipe {
	random := split(l.random)
	return newPipe(func() time.Duration { return upTo(random, l.latency) })
}

func (l *link) stalledFor() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.stalled)
}

// sending reports whether anything is on its way to a host.
func (l *link) sending() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.conns, func(c connection) bool { return c.up.carries() })
}

// stall holds up all traffic for a while, or with oneWay only what the hosts send.
func (l *link) stall(d time.Duration, oneWay bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalled = time.Now().Add(d)
	for _, c := range l.conns {
		c.down.change(func() { c.down.stalled = l.stalled })
		if !oneWay {
			c.up.change(func() { c.up.stalled = l.stalled })
		}
	}
}

// cut breaks the connections to a server, or with nil to any. Each end notices after its own time.
func (l *link) cut(to *server, client, host time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kept []connection
	for _, c := range l.conns {
		if to != nil && c.to != to {
			kept = append(kept, c)
			continue
		}
		c.down.reset(client)
		c.up.reset(host)
	}
	l.conns = kept
}

// An upgrader is a response whose connection can be taken over.
type upgrader struct {
	*httptest.ResponseRecorder
	socket   socket
	answered chan struct{}
}

func (u *upgrader) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	notify(u.answered)
	return u.socket, bufio.NewReadWriter(bufio.NewReaderSize(u.socket, 512), bufio.NewWriterSize(u.socket, 512)), nil
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
