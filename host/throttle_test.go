package host_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

// dialFor opens a socket as a proxy on loopback does for a client, and returns the status.
func dialFor(t *testing.T, url, client string) (*websocket.Conn, int) {
	t.Helper()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"X-Forwarded-For": {client}}}
	ws, response, err := websocket.Dial(hosttest.Context(t), url, options) //nolint:bodyclose // Dial closes it
	if response == nil {
		t.Fatal(err)
	}
	if ws != nil {
		t.Cleanup(func() { _ = ws.CloseNow() })
	}
	return ws, response.StatusCode
}

// askFrom calls a handler with a request from that peer.
func askFrom(handler http.Handler, path, peer, forwardedFor string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	r.RemoteAddr = peer
	r.Header.Set("X-Forwarded-For", forwardedFor)
	handler.ServeHTTP(w, r)
	return w
}

func TestAnAddressHasOnlySoManyConnections(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{ConnectionsPerAddress: 2, RequestsPerAddress: math.MaxInt}})
	url := h.TokenURL(owner, session.Write) + "&tree=linked/1"
	first, _ := dialFor(t, url, "2001:db8::1")
	for _, c := range []struct {
		client string
		want   int
	}{
		{"2001:db8::2", http.StatusSwitchingProtocols},
		{"2001:db8::ffff:0:0:3", http.StatusTooManyRequests},
		{"2001:db8:0:1::1", http.StatusSwitchingProtocols},
	} {
		if _, got := dialFor(t, url, c.client); got != c.want {
			t.Errorf("%s got %d, want %d", c.client, got, c.want)
		}
	}
	if got := metric(t, h, `xtxp_limited_total{limit="connections"}`); got != 1 {
		t.Errorf("%v refusals were counted", got)
	}
	must(t, first.CloseNow())
	eventually(t, "the place is free", func() bool {
		_, status := dialFor(t, url, "2001:db8::4")
		return status == http.StatusSwitchingProtocols
	})
	eventually(t, "the client is in the log", func() bool { return strings.Contains(h.Logs(), "remote=2001:db8::4 ") })
}

func TestEveryHandlerButHealthAndMetricsIsLimitedBeforeItsWork(t *testing.T) {
	var checks atomic.Int32
	h := hosttest.Start(t, host.Options{
		Limits: host.Limits{ConnectionsPerAddress: 1},
		Authenticate: func(*http.Request, string, session.Address) (host.Access, error) {
			checks.Add(1)
			return host.Access{User: "ana", Level: session.Write}, nil
		},
	})
	h.Add("other", hosttest.Drawing, doc.Linked)
	ws, _ := dialFor(t, h.URL+"?token=x&tree=linked/1", "203.0.113.1")
	_, _, err := ws.Read(hosttest.Context(t))
	must(t, err)
	for _, c := range []struct {
		handler http.Handler
		path    string
		want    int
	}{
		{h, "/other?token=x", http.StatusTooManyRequests},
		{h, "/", http.StatusTooManyRequests},
		{h, "/_page/", http.StatusTooManyRequests},
		{h, "/_page/socket?doc=other", http.StatusTooManyRequests},
		{h.Documents(), "/other?token=x", http.StatusTooManyRequests},
		{h.Page(), "/", http.StatusTooManyRequests},
		{h, "/healthz", http.StatusOK},
		{h, "/metrics", http.StatusOK},
		{h.Health(), "/", http.StatusOK},
		{h.Metrics(), "/", http.StatusOK},
	} {
		w := askFrom(c.handler, c.path, "203.0.113.1:9", "198.51.100.1")
		if w.Code != c.want || (w.Header().Get("Retry-After") != "") != (c.want != http.StatusOK) {
			t.Errorf("%s: %d with %v, want %d", c.path, w.Code, w.Header(), c.want)
		}
	}
	if loaded := metric(t, h, "xtxp_documents"); checks.Load() != 1 || loaded != 1 {
		t.Errorf("%d checks of access and %v loads, want one of each", checks.Load(), loaded)
	}
	if logs := h.Logs(); !strings.Contains(logs, "remote=203.0.113.1 limit=connections") || !strings.Contains(logs, "--trusted-proxy") {
		t.Errorf("the log has no warning:\n%s", logs)
	}
}

func TestRequestsAreLimitedByClientAndNeverByProxy(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{RequestsPerAddress: 1}})
	served := func(peer, forwardedFor string) (n int) {
		for n < 200 && askFrom(h, "/_page/", peer, forwardedFor).Code == http.StatusOK {
			n++
		}
		return n
	}
	for _, client := range []string{"203.0.113.1", "203.0.113.2"} {
		if n := served("10.0.0.1:9", client); n < 10 || n == 200 {
			t.Errorf("%s was served %d times", client, n)
		}
	}
	for _, forwardedFor := range []string{"", "unknown", "10.0.0.2"} {
		if n := served("10.0.0.1:9", forwardedFor); n != 200 {
			t.Errorf("a proxy that forwards %q was stopped after %d requests", forwardedFor, n)
		}
	}
}

func TestABadTrustedProxyIsRefused(t *testing.T) {
	for _, bad := range []string{"", "proxy.example", "10.0.0.0/33", "10.0.0.1:80", "::ffff:10.0.0.0/104"} {
		_, err := host.New(nil, host.Options{Name: "example.com", TrustedProxies: []string{"private", bad}})
		wantCode(t, err, errcode.InvalidAddress)
	}
}
