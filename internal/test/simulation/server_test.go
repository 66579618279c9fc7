package simulation

import (
	"context"
	"log/slog"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/host"
)

// A server is one run of a host's process.
type server struct {
	host *host.Host
	disk *disk
}

func (w *world) running() []*server {
	w.mu.Lock()
	defer w.mu.Unlock()
	return where(w.servers, func(s *server) bool { return s != nil })
}

// public returns the servers that users can reach.
func (w *world) public() []*server {
	servers := w.running()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	return servers
}

func (w *world) setClosed(closed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = closed
}

func (w *world) swapServer(i int, s *server) (old *server) {
	w.mu.Lock()
	defer w.mu.Unlock()
	old, w.servers[i] = w.servers[i], s
	return old
}

// bootAll starts the hosts that are down.
func (w *world) bootAll() {
	for i, s := range w.servers {
		if s != nil {
			continue
		}
		d := newDisk(w.store, split(w.random), upTo(w.random, w.latency))
		options := host.Options{
			Name: hostName, CollectAfter: w.collectAfter, Logger: slog.New(hostLog{history: w.history, host: i}),
			Limits: host.Limits{CompactBytes: w.compactBytes},
		}
		if w.app != nil {
			w.app.hook(&options, d)
		}
		h, err := host.New(d, options)
		w.must(err)
		w.swapServer(i, &server{h, d})
		w.note("host%d starts", i)
	}
}

// crash ends host i at once: nothing more reaches its store or its clients, who notice after a while.
func (w *world) crash(i int, noticed time.Duration) {
	s := w.swapServer(i, nil)
	if s == nil {
		return
	}
	for _, l := range w.links {
		l.cut(s, noticed, 0)
	}
	s.disk.crash()
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = s.host.Shutdown(now) // only ends its goroutines
	synctest.Wait()
}

func (w *world) crashAll() {
	for i := range w.servers {
		w.crash(i, 0)
	}
}

// shutDown ends host i in order.
func (w *world) shutDown(i int) {
	s := w.swapServer(i, nil)
	if s == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	err := s.host.Shutdown(ctx)
	s.disk.crash()
	w.must(err)
	synctest.Wait()
}
