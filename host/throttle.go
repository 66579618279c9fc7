package host

import (
	"math"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
)

const (
	burstSeconds   = 10       // an address may make so many seconds' requests at once
	generationSize = 16 << 10 // addresses
)

// The limits that an address can reach, as logs and metrics name them.
const (
	connectionLimit = "connections"
	requestLimit    = "requests"
)

// A throttle counts what each client address has open, and how fast it asks.
//
// Rates are kept in two generations, and the older is dropped when the newer is full.
// So memory is bounded, no address pays for another, and a busy one is never forgotten.
type throttle struct {
	maxOpen, perSecond int
	warnings           rate.Sometimes // or a flood of requests would be one of log lines

	mu           sync.Mutex
	open         map[netip.Prefix]int
	newer, older map[netip.Prefix]*rate.Limiter
}

func newThrottle(l Limits) *throttle {
	return &throttle{
		maxOpen: l.ConnectionsPerAddress, perSecond: min(l.RequestsPerAddress, math.MaxInt/burstSeconds),
		warnings: rate.Sometimes{Interval: 10 * time.Second},
		open:     map[netip.Prefix]int{}, newer: map[netip.Prefix]*rate.Limiter{},
	}
}

// limited holds next to the limits by client address. A WebSocket counts until its handler returns.
func (h *Host) limited(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ip := h.proxies.client(r)
		if h.proxies.trusts(ip) { // it stands for any number of users
			next.ServeHTTP(w, r)
			return
		}
		network := networkOf(ip)
		reached := h.throttle.enter(network, time.Now())
		if reached != "" {
			h.turnAway(w, r, ip, reached)
			return
		}
		defer h.throttle.leave(network)
		next.ServeHTTP(w, r)
	})
}

func (h *Host) turnAway(w http.ResponseWriter, r *http.Request, ip netip.Addr, limit string) {
	h.metrics.limited.WithLabelValues(limit).Inc()
	h.throttle.warnings.Do(func() {
		log := h.log.With("remote", ip.String(), "limit", limit)
		if r.Header.Get(forwardedFor) != "" {
			log = log.With("hint", "if this address is a proxy of yours, add it to the trusted proxies (--trusted-proxy)")
		}
		log.Warn("an address is at its limit")
	})
	w.Header().Set("Retry-After", "1")
	http.Error(w, errcode.Unavailable.Errorf("too many %s from %v", limit, ip).Error(), http.StatusTooManyRequests)
}

// networkOf returns the addresses that count as one. An IPv6 client picks its own from a /64.
func networkOf(ip netip.Addr) netip.Prefix {
	return netip.PrefixFrom(ip, min(ip.BitLen(), 64)).Masked()
}

// enter takes a place for a request, or else returns the limit that is reached. A refusal costs
// nothing, so that clients which keep trying do not shut out their neighbours for longer.
func (t *throttle) enter(network netip.Prefix, now time.Time) (reached string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open[network] >= t.maxOpen {
		return connectionLimit
	}
	if !t.rateOf(network).AllowN(now, 1) {
		return requestLimit
	}
	t.open[network]++
	return ""
}

// leave gives back the place that enter took.
func (t *throttle) leave(network netip.Prefix) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[network]--
	if t.open[network] == 0 {
		delete(t.open, network)
	}
}

func (t *throttle) rateOf(network netip.Prefix) *rate.Limiter {
	if limiter := t.newer[network]; limiter != nil {
		return limiter
	}
	limiter := t.older[network]
	if limiter == nil {
		limiter = rate.NewLimiter(rate.Limit(t.perSecond), burstSeconds*t.perSecond)
	}
	if len(t.newer) == generationSize {
		t.older, t.newer = t.newer, map[netip.Prefix]*rate.Limiter{}
	}
	t.newer[network] = limiter
	return limiter
}
