package host

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
)

const healthTimeout = 3 * time.Second

// ServeHTTP serves these paths:
//
//	/path, /path@name   a session: a WebSocket, or its XML; with ?format=json or ?format=full_hash, those
//	/path@name~version  the same of an earlier version; with ?version=NAME, of a named one
//	/                   a WebSocket for Hocuspocus's provider
//	/_page/             the live page
//	/healthz            status 200 while the host can take edits, else 503
//	/metrics            Prometheus metrics
//
// [Host.Documents], [Host.Page], [Host.Health] and [Host.Metrics] are its parts, to be mounted apart.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := pathOf(r); {
	case strings.HasPrefix(path, pagePrefix):
		h.Page().ServeHTTP(w, r)
	case path == "healthz" && !isUpgrade(r):
		h.Health().ServeHTTP(w, r)
	case path == "metrics" && !isUpgrade(r):
		h.Metrics().ServeHTTP(w, r)
	default:
		h.Documents().ServeHTTP(w, r)
	}
}

// Documents serves only the sessions, and takes the whole path of a request for an address.
func (h *Host) Documents() http.Handler { return h.limited(onlyGet(h.serveSession)) }

// Page serves only the live page, at any path that ends with a slash. [PageLink] expects "/_page/".
func (h *Host) Page() http.Handler {
	return h.limited(onlyGet(func(w http.ResponseWriter, r *http.Request) {
		h.servePage(w, r, r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:])
	}))
}

// Health answers at any path with status 200 while the host can take edits, and else 503.
func (h *Host) Health() http.Handler { return onlyGet(h.serveHealth) }

// Metrics serves Prometheus metrics at any path.
func (h *Host) Metrics() http.Handler { return onlyGet(h.metrics.handler.ServeHTTP) }

// onlyGet is a handler for GET and HEAD.
type onlyGet func(http.ResponseWriter, *http.Request)

func (serve onlyGet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	serve(w, r)
}

func pathOf(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/") }

func isUpgrade(r *http.Request) bool { return strings.EqualFold(r.Header.Get("Upgrade"), "websocket") }

func (h *Host) serveSession(w http.ResponseWriter, r *http.Request) {
	switch path := pathOf(r); {
	case path == "" && isUpgrade(r):
		h.serveHocuspocus(w, r)
	case path == "":
		http.Error(w, "This is an xtxp host. Its documents are at /path@session.", http.StatusNotFound)
	case isUpgrade(r):
		h.serveSocket(w, r, path, speakWire)
	default:
		if err := h.serveDocument(w, r, path); err != nil {
			httpError(w, err)
		}
	}
}

func (h *Host) serveHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	if h.isStopping() {
		httpError(w, errStopping)
	} else if err := h.store.Health(ctx); err != nil {
		h.log.Error("the store is not healthy", "error", err)
		httpError(w, errcode.StoreFailed.Errorf("the store cannot take writes"))
	} else {
		fmt.Fprintln(w, "ok")
	}
}

// globEscaper makes a pattern that matches only the text, such as "[::1]:7070".
var globEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`)

// acceptOptions lets in the pages of the host's own name, whatever a proxy has made
// of the header Host. It agrees to the first subprotocol that is offered, since a
// client that offers some fails unless one is picked. None changes what is spoken.
func (h *Host) acceptOptions(r *http.Request) *websocket.AcceptOptions {
	own, _, _ := strings.Cut(h.options.Name, "/")
	origins := []string{globEscaper.Replace(own)}
	for scheme, port := range map[string]string{"http://": ":80", "https://": ":443"} {
		if bare, ok := strings.CutSuffix(origins[0], port); ok { // an origin leaves these out
			origins = append(origins, scheme+bare)
		}
	}
	first, _, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), ",")
	return &websocket.AcceptOptions{OriginPatterns: append(origins, h.options.Origins...), Subprotocols: []string{strings.TrimSpace(first)}}
}

func tokenOf(r *http.Request) string {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return r.URL.Query().Get("token")
}

func httpError(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	switch errcode.Of(err) {
	case errcode.InvalidToken, errcode.TokenExpired:
		w.Header().Set("WWW-Authenticate", "Bearer")
		status = http.StatusUnauthorized
	case errcode.NoReadAccess, errcode.Revoked:
		status = http.StatusForbidden
	case errcode.NoDocument, errcode.NoSession, errcode.UnknownSnapshot, errcode.NoVersion:
		status = http.StatusNotFound
	case errcode.ContentCollected, errcode.DocumentDeleted:
		status = http.StatusGone
	case errcode.NoRoot, errcode.WrongKind, errcode.UnknownProfile, errcode.LimitExceeded:
		status = http.StatusConflict
	case "", errcode.Unavailable, errcode.StoreFailed, errcode.StoreClosed, errcode.StoreFormat:
		w.Header().Set("Retry-After", "1")
		status = http.StatusServiceUnavailable
	}
	http.Error(w, err.Error(), status)
}

// confine holds a browser to a content security policy and to the stated type
// of content, and keeps it from passing on a URL that may hold a token.
func confine(header http.Header, policy string) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
}
