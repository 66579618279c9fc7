package host

import (
	"context"
	"net/http"
	"net/netip"

	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
)

// tokensPerSecond is how fast one socket's tokens are checked, after one for each document that it may have.
const tokensPerSecond = 100

// A share holds the documents of one Hocuspocus socket to the limits that as many
// sockets would meet: a token counts as a request, and an open document as a connection.
type share struct {
	h       *Host
	network netip.Prefix // invalid for an address that has no limits
	tokens  *rate.Limiter
}

func newShare(h *Host, r *http.Request) share {
	s := share{h: h, tokens: rate.NewLimiter(tokensPerSecond, h.limits.SocketDocuments)}
	if ip := h.proxies.client(r); !h.proxies.trusts(ip) {
		s.network = networkOf(ip)
	}
	return s
}

// awaitToken returns once another token may be checked.
func (s share) awaitToken(ctx context.Context) error {
	if err := s.tokens.Wait(ctx); err != nil || !s.network.IsValid() {
		return err
	}
	t := s.h.throttle
	t.mu.Lock()
	requests := t.rateOf(s.network)
	t.mu.Unlock()
	return requests.Wait(ctx)
}

// take takes the place of one more connection.
func (s share) take() error {
	if err := s.h.reserve(); err != nil || !s.network.IsValid() {
		return err
	}
	t := s.h.throttle
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open[s.network] >= t.maxOpen {
		s.h.leave()
		s.h.metrics.limited.WithLabelValues(connectionLimit).Inc()
		return errcode.Unavailable.Errorf("too many connections from %v", s.network)
	}
	t.open[s.network]++
	return nil
}

// giveBack undoes take.
func (s share) giveBack() {
	if s.network.IsValid() {
		s.h.throttle.leave(s.network)
	}
	s.h.leave()
}
