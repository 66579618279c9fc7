// Package host serves the sessions of documents over WebSocket and HTTP.
//
// [New] returns an [http.Handler] on a [store.Store]. [Host.Create] adds a
// document, which only its owner can open until they grant access to others.
// Package peer connects to it, and so does any Yjs client that has a token.
//
// An application with users of its own needs no keys or grants: [Options] has its hooks
// for access, new documents and changes, and a [Session] reads and edits in process.
//
// An edit is acknowledged and relayed only once the store has made it durable.
// A host holds nothing that the store does not, so several hosts can serve one
// clustered store.
package host

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// Options configure a [Host]. Only Name is required.
type Options struct {
	// Name is what stands between the scheme and a document's path in the URLs
	// that clients use: "example.com", "127.0.0.1:7070" or, for a host that is
	// mounted with [http.StripPrefix], "example.com/docs". Signatures and tokens
	// hold for this name alone.
	Name string

	// Authenticate says who a client is, and what it may do in the session at an address. It is called for each
	// connection and each GET, before the document is loaded, and again when a client renews its token.
	// token is from the query, the header Authorization or Hocuspocus's protocol, and may be empty.
	// at.Path is the document's path, and at.Name is "main" or a fork.
	//
	// The zero [Access] refuses the client, and so does an error with the code invalid_token, token_expired,
	// no_read_access or revoked, whose text it is told. Any other is logged, and the client tries again.
	// The default is [Keys].
	Authenticate func(r *http.Request, token string, at session.Address) (Access, error)

	// NewDocument gives the first state of a document that the store lacks, when a user whom Authenticate has let
	// in, or a [Session], asks for its main. The zero Config is an empty document, and [errcode.NoDocument] declines.
	// Any other error is logged, and the client tries again.
	//
	// One state is stored, once. A host makes one call at a time for a path, but another host may make one too, and so
	// may this one after a failure. So it should only read. Its context ends after 30 s.
	NewDocument func(ctx context.Context, path string) (session.Config, error)

	// OnChange is told of a session's edits once they are durable: at least once, even across a crash. After an
	// error it is called again. It holds up no edit, and may use the host. Its context ends after a minute.
	//
	// A host tells of the edits that it has taken, and of those that a dead one has left. It makes one call at a
	// time for a document, but another host may make one too. If two overlap, one more follows with the latest state.
	OnChange func(ctx context.Context, c Change) error

	// ChangeDelay is how long a document must be left alone before OnChange is called: 2 s.
	// While it is not, a call comes after five times as long.
	ChangeDelay time.Duration

	// OnStateless is given what a Hocuspocus provider passes to sendStateless, once that client's earlier edits are
	// answered. Its next messages for the document wait meanwhile. An error is logged. By default they are ignored.
	OnStateless func(ctx context.Context, m Stateless) error

	// Origins are the web origins, beside that of Name, whose pages may
	// connect, as patterns of [path.Match]: "app.example.com", "localhost:*".
	Origins []string

	// TrustedProxies are the addresses and networks, such as "192.0.2.0/24", whose header
	// X-Forwarded-For names the client. They are not held to the limits by client address
	// themselves. The default is "private": loopback and the private networks.
	TrustedProxies []string

	// Remotes maps the name of each host that a trust may name to the URL
	// at which to dial it, such as "wss://other.example". No other is dialled.
	Remotes map[string]string

	// Key is who this host is to its Remotes, and HTTPClient, if set, dials them.
	Key        ed25519.PrivateKey
	HTTPClient *http.Client

	// CollectAfter, if positive, makes the host do as [Host.Collect] does with this age, to
	// every document of its store, in use or not. It looks when it starts, and then each
	// tenth of the age, but at least daily. By default a host keeps everything.
	CollectAfter time.Duration

	// Logger defaults to [slog.Default]. It is never given a token.
	Logger *slog.Logger

	Limits Limits
}

// A Host serves the documents of one store. It is safe for concurrent use.
type Host struct {
	store   store.Store
	options Options
	limits  Limits
	log     *slog.Logger
	metrics *metrics

	life  context.Context // of the connections
	end   context.CancelFunc
	tasks sync.WaitGroup // connections and rooms
	pages atomic.Int32   // live pages that hold a replica

	committing atomic.Int32  // rooms that wait for an append
	turns      *rate.Limiter // to write a checkpoint after a rest

	proxies  proxies
	throttle *throttle
	retries  retries
	parts    parts

	notices  *notices // nil without Authenticate and OnChange
	tellers  *tellers // nil without OnChange
	creating singleflight.Group

	mu       sync.Mutex
	stopping bool
	conns    int // with those that are not accepted yet
	rooms    map[string]*room
}

var errStopping = errcode.Unavailable.Errorf("the host is shutting down")

// New returns a host of the documents in s. The caller closes s, after
// [Host.Shutdown].
func New(s store.Store, o Options) (*Host, error) {
	if _, err := session.ParseAddress(o.Name + "/document"); err != nil || strings.Contains(o.Name, "://") {
		return nil, errcode.InvalidAddress.Errorf("host name %q is not of the form example.com or 127.0.0.1:7070", o.Name)
	}
	if o.CollectAfter < 0 {
		return nil, errcode.InvalidRequest.Errorf("the age after which to collect, %v, is negative", o.CollectAfter)
	}
	trusted, err := parseProxies(o.TrustedProxies)
	if err != nil {
		return nil, err
	}
	h := &Host{
		store: s, options: o, limits: o.Limits.withDefaults(),
		log:     cmp.Or(o.Logger, slog.Default()),
		metrics: newMetrics(),
		turns:   newTurns(),
		rooms:   map[string]*room{},
	}
	h.proxies, h.throttle = trusted, newThrottle(h.limits)
	h.life, h.end = context.WithCancel(context.Background())
	h.parts.open(h.life, h.limits)
	if o.Authenticate != nil || o.OnChange != nil {
		h.notices = newNotices(h)
		h.tasks.Go(h.notices.run)
		h.tasks.Go(h.notices.compact)
	}
	if o.OnChange != nil {
		h.tellers = newTellers(h)
		h.tasks.Go(h.tellers.watchMarks)
	}
	if o.CollectAfter > 0 {
		h.tasks.Go(h.collectAged)
	}
	return h, nil
}

// List returns the paths of all documents, sorted.
func (h *Host) List(ctx context.Context) ([]string, error) { return store.Documents(ctx, h.store) }

// Authorize returns nil if key has at least that level on a session, which is
// given as "path" or "path@name".
func (h *Host) Authorize(ctx context.Context, address string, key session.Key, level session.Level) error {
	t, err := h.resolve(address)
	if err != nil {
		return err
	}
	return h.query(ctx, t, func(m *session.Machine) error { return m.Authorize(t.address.Name, key, level) })
}

// Shutdown tells [Options.OnChange] of what waits, for at most 10 s.
// Then it stops taking connections and edits, waits until the edits that it
// has taken are durable and answered, writes checkpoints, and closes every
// connection. If ctx ends first it returns at once, and the connections close
// without their answers. [http.Server.Shutdown] does none of this for WebSockets.
func (h *Host) Shutdown(ctx context.Context) error {
	h.tellers.flush(ctx)
	h.mu.Lock()
	h.stopping = true
	h.mu.Unlock()
	rooms := h.openRooms("")
	var drained sync.WaitGroup
	for _, r := range rooms {
		drained.Go(func() { r.drain(ctx) })
	}
	drained.Wait()
	h.end()
	for _, r := range rooms {
		r.end(errStopping)
	}
	done := make(chan struct{})
	go func() {
		h.tasks.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Host) isStopping() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stopping
}

// reserve takes one of the host's places for connections.
func (h *Host) reserve() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.stopping:
		return errStopping
	case h.conns >= h.limits.Connections:
		return errcode.Unavailable.Errorf("the host has its limit of %d connections", h.limits.Connections)
	}
	h.conns++
	h.tasks.Add(1)
	h.metrics.connections.Inc()
	return nil
}

// leave undoes reserve.
func (h *Host) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.conns--
	h.metrics.connections.Dec()
	h.tasks.Done()
}
