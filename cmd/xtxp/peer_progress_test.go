package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/peer"
)

func TestGaugeShowsATransferAndClearsIt(t *testing.T) {
	var terminal strings.Builder
	g := &gauge{terminal: &terminal}
	g.update(peer.Progress{Sent: 3_000_000, ToSend: 12_000_000})
	g.update(peer.Progress{})
	const line = "sending 3.0 of 12.0 MB (25%)"
	if got, want := terminal.String(), line+"\r"+strings.Repeat(" ", len(line))+"\r"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTimeoutCountsFromTheLastProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := &gauge{}, time.Now()
		ctx, cancel := g.withTimeout(t.Context(), 30*time.Second)
		defer cancel()
		for _, received := range []int64{1, 2, 3, 3} { // the last is a new connection that gets no further
			time.Sleep(20 * time.Second)
			g.update(peer.Progress{Received: received, ToReceive: 9})
			g.update(peer.Progress{})
		}
		<-ctx.Done()
		if took := time.Since(start); took != 90*time.Second || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Errorf("ended after %v with %v", took, ctx.Err())
		}
	})
}
