package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/xtxp/xtxp/peer"
)

// shownBytes is the size from which a transfer is shown.
const shownBytes = 500_000

// A gauge shows large transfers on a terminal, and keeps --timeout from ending a
// wait while one moves.
type gauge struct {
	terminal io.Writer // nil if there is none

	mu      sync.Mutex
	latest  peer.Progress // the last that was not zero
	movedAt time.Time
	width   int // of the line that is shown
}

func newGauge(w io.Writer) *gauge {
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return &gauge{terminal: w}
		}
	}
	return &gauge{}
}

func (g *gauge) update(p peer.Progress) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p == (peer.Progress{}) {
		g.show("")
		return
	}
	if p.Sent > g.latest.Sent || p.Received > g.latest.Received {
		g.movedAt = time.Now()
	}
	g.latest = p
	if max(p.ToSend, p.ToReceive, p.Received) >= shownBytes {
		g.show(strings.TrimSpace(describeTransfer("sending", p.Sent, p.ToSend) + describeTransfer("receiving", p.Received, p.ToReceive)))
	}
}

func describeTransfer(verb string, done, total int64) string {
	switch {
	case total > 0:
		return fmt.Sprintf("%s %.1f of %.1f MB (%d%%)  ", verb, float64(done)/1e6, float64(total)/1e6, done*100/total)
	case done > 0:
		return fmt.Sprintf("%s %.1f MB  ", verb, float64(done)/1e6)
	}
	return ""
}

// show replaces the line. It leaves the cursor at the start, so that other output covers it.
func (g *gauge) show(line string) {
	if g.terminal != nil && (line != "" || g.width > 0) {
		fmt.Fprintf(g.terminal, "%-*s\r", g.width, line)
		g.width = len(line)
	}
}

// withTimeout returns a context that ends once timeout has passed with no
// transfer getting further.
func (g *gauge) withTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for wait := timeout; wait > 0; {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
			g.mu.Lock()
			wait = time.Until(g.movedAt.Add(timeout))
			g.mu.Unlock()
		}
		cancel(context.DeadlineExceeded)
	}()
	return causedContext{ctx}, func() { cancel(nil) }
}

// A causedContext gives its cause as its error, so that a time-out reads as one.
type causedContext struct{ context.Context }

func (c causedContext) Err() error {
	if errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}
