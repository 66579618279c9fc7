package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"
)

const (
	freeRetries = 3
	retryWait   = 2500 * time.Millisecond // y-websocket's own longest wait
	retryMemory = 10 * time.Second        // after the last refusal
	maxCallers  = 4096
)

// retries slows down the clients that come back at once after a final close.
// y-websocket before 3.1 ignores the status, and forgets its backoff whenever a
// socket opens. Refusing the upgrade would hide the status from those that heed
// it, and holding an open socket would show "connected". So the upgrade waits.
type retries struct {
	mu       sync.Mutex
	refusals map[caller]refusals
}

// A caller tells clients apart as well as can be done before an upgrade.
type caller [sha256.Size]byte

type refusals struct {
	count int
	last  time.Time
}

func (r refusals) isStale() bool { return time.Since(r.last) > retryMemory }

func (h *Host) callerOf(r *http.Request, address string) caller {
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{h.proxies.remote(r), r.UserAgent(), address, tokenOf(r)}))
}

// note counts a final close.
func (r *retries) note(who caller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.refusals) >= maxCallers {
		maps.DeleteFunc(r.refusals, func(_ caller, known refusals) bool { return known.isStale() })
		if len(r.refusals) > maxCallers/2 {
			r.refusals = nil
		}
	}
	if r.refusals == nil {
		r.refusals = map[caller]refusals{}
	}
	known := r.refusals[who]
	if known.isStale() {
		known.count = 0
	}
	r.refusals[who] = refusals{known.count + 1, time.Now()}
}

// slow waits if who has been refused again and again.
func (r *retries) slow(ctx context.Context, who caller) {
	r.mu.Lock()
	known := r.refusals[who]
	r.mu.Unlock()
	if known.count < freeRetries || known.isStale() {
		return
	}
	select {
	case <-time.After(retryWait):
	case <-ctx.Done():
	}
}
