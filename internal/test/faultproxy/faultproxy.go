// Package faultproxy is a WebSocket proxy for tests. It listens on loopback,
// and delays, reorders, duplicates and cuts what passes through it. A [Line] is a
// slow network in memory.
package faultproxy

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

// Faults says what happens to each message, in either direction.
type Faults struct {
	Seed      uint64
	Delay     time.Duration // the longest wait before a message is passed on
	Reorder   bool          // whether a message may overtake one that waits
	Duplicate float64       // the chance that a message is passed on twice
	Cut       float64       // the chance that a message ends its connection, unsent
}

// Counts says how often each fault has happened.
type Counts struct{ Connections, Messages, Duplicated, Cut int64 }

// A Proxy passes WebSocket connections on to one server.
type Proxy struct {
	// URL is "ws://127.0.0.1:port". Paths and queries after it are passed on.
	URL string

	server *httptest.Server
	target string
	faults Faults
	active sync.WaitGroup

	connections, messages, duplicated, cut atomic.Int64

	mu   sync.Mutex
	life context.Context // of the connections; it has ended while the proxy is down
	end  context.CancelFunc
}

// New starts a proxy for the server at target, such as "ws://127.0.0.1:8080".
func New(target string, faults Faults) *Proxy {
	p := &Proxy{target: target, faults: faults}
	p.life, p.end = context.WithCancel(context.Background())
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = "ws" + strings.TrimPrefix(p.server.URL, "http")
	return p
}

// SetDown cuts every open connection, and refuses new ones while down is true.
func (p *Proxy) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
	if !down {
		p.life, p.end = context.WithCancel(context.Background())
	}
}

// Counts returns what the proxy has done so far.
func (p *Proxy) Counts() Counts {
	return Counts{p.connections.Load(), p.messages.Load(), p.duplicated.Load(), p.cut.Load()}
}

// Close cuts every connection and stops listening.
func (p *Proxy) Close() {
	p.SetDown(true)
	p.server.Close()
	p.active.Wait()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.active.Add(1)
	defer p.active.Done()
	p.mu.Lock()
	ctx, cut := context.WithCancel(p.life)
	p.mu.Unlock()
	defer cut()
	server, _, err := websocket.Dial(ctx, p.target+r.URL.RequestURI(), nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		http.Error(w, "the server is out of reach", http.StatusBadGateway)
		return
	}
	defer func() { _ = server.CloseNow() }()
	client, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = client.CloseNow() }()
	n := uint64(p.connections.Add(1))
	var both sync.WaitGroup
	both.Go(func() { p.pass(ctx, cut, client, server, 2*n) })
	both.Go(func() { p.pass(ctx, cut, server, client, 2*n+1) })
	both.Wait()
}

// pass copies messages one way until either side ends or a fault cuts them.
func (p *Proxy) pass(ctx context.Context, cut func(), from, to *websocket.Conn, stream uint64) {
	defer cut()
	from.SetReadLimit(-1)
	random := rand.New(rand.NewPCG(p.faults.Seed, stream))
	var waiting sync.WaitGroup
	var previous chan struct{} // closed once the message before has gone
	for {
		kind, data, err := from.Read(ctx)
		if err != nil {
			waiting.Wait()
			if status := websocket.CloseStatus(err); status != -1 {
				_ = to.Close(status, "")
			}
			return
		}
		p.messages.Add(1)
		if random.Float64() < p.faults.Cut {
			p.cut.Add(1)
			return
		}
		copies := 1
		if random.Float64() < p.faults.Duplicate {
			p.duplicated.Add(1)
			copies = 2
		}
		for range copies {
			delay := time.Duration(random.Int64N(int64(p.faults.Delay) + 1))
			turn, gone := previous, make(chan struct{})
			previous = gone
			waiting.Go(func() {
				defer close(gone)
				time.Sleep(delay)
				if turn != nil && !p.faults.Reorder {
					<-turn
				}
				_ = to.Write(ctx, kind, data) // a failure ends the other direction's Read
			})
		}
	}
}
