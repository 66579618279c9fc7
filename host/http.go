package host

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/xtxp/xtxp/errcode"
)

const healthTimeout = 3 * time.Second

// ServeHTTP serves these paths:
//
//	/path, /path@name   a session: a WebSocket, or its XML
//	/path@name~version  the XML of an earlier version
//	/_page/             the live page
//	/healthz            status 200 while the host can take edits, else 503
//	/metrics            Prometheus metrics
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	switch path := strings.TrimPrefix(r.URL.Path, "/"); {
	case path == "":
		http.Error(w, "This is an xtxp host. Its documents are at /path@session.", http.StatusNotFound)
	case path == "healthz":
		h.serveHealth(w, r)
	case path == "metrics":
		h.metrics.handler.ServeHTTP(w, r)
	case strings.HasPrefix(path, pagePrefix):
		h.servePage(w, r, path[len(pagePrefix):])
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		h.serveSocket(w, r, path, false)
	default:
		if err := h.serveXML(w, r, path); err != nil {
			httpError(w, err)
		}
	}
}

func (h *Host) serveHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	h.mu.Lock()
	stopping := h.stopping
	h.mu.Unlock()
	if stopping {
		httpError(w, errStopping)
	} else if err := h.store.Health(ctx); err != nil {
		h.log.Error("the store is not healthy", "error", err)
		httpError(w, errcode.StoreFailed.Errorf("the store cannot take writes"))
	} else {
		fmt.Fprintln(w, "ok")
	}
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
	case errcode.NoDocument, errcode.NoSession, errcode.UnknownSnapshot:
		status = http.StatusNotFound
	case errcode.ContentCollected:
		status = http.StatusGone
	case errcode.NoRoot, errcode.UnknownProfile:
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
