package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func TestGet(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	ctx := hosttest.Context(t)
	get := func(path, etag string) reply {
		return fetch(t, h, path, "Authorization", "Bearer "+h.Token(hosttest.Path, owner, session.Read, time.Hour), "If-None-Match", etag)
	}
	p := h.Peer(h.URL, peer.Options{Key: owner})
	remove := func() {
		_, err := p.Doc().Update(func(tx *doc.Tx) error { return tx.Remove(tx.Child(tx.Root(), 0)) })
		must(t, err)
		must(t, p.Sync(ctx))
	}
	setAttr(t, p.Doc(), "x", "1")
	must(t, p.Sync(ctx))

	first := get(hosttest.Path, "")
	etag := first.header.Get("ETag")
	if want := strings.Replace(hosttest.Drawing, ">", ` x="1">`, 1) + "\n"; first.body != want || etag != `W/"`+p.Doc().Snapshot().Hash()+`"` {
		t.Fatalf("got %v", first)
	}
	if !strings.Contains(first.header.Get("Content-Security-Policy"), "sandbox") {
		t.Error("a document's scripts would run on the host's origin")
	}
	for _, match := range []string{etag, `"other", ` + etag[2:]} {
		if got := get(hosttest.Path+"@main", match); got.status != http.StatusNotModified || got.header.Get("ETag") != etag {
			t.Errorf("unchanged: %v", got)
		}
	}

	remove()
	must(t, h.Client(h.URL, owner).Fork(ctx, "pin", nil))
	pinned := get(hosttest.Path, etag)
	if pinned.status != http.StatusOK || strings.Contains(pinned.body, "rect") {
		t.Errorf("after a removal: %v", pinned)
	}
	remove()
	last := get(hosttest.Path, "")
	hash := func(r reply) string { return strings.Trim(r.header.Get("ETag"), `W/"`) }
	for path, want := range map[string]reply{
		strings.TrimPrefix(first.header.Get("Content-Location"), "./"): first,
		hosttest.Path + "@" + hash(pinned):                             pinned,
		hosttest.Path + "@~" + hash(pinned):                            pinned,
		hosttest.Path + "@main~" + hash(last):                          last,
	} {
		if got := get(path, ""); got.body != want.body || hash(got) != hash(want) {
			t.Errorf("%s: %v, want %v", path, got, want)
		}
		if got := get(path, want.header.Get("ETag")); got.status != http.StatusNotModified {
			t.Errorf("%s, unchanged: %v", path, got)
		}
		if got := fetch(t, h, path); got.status != http.StatusForbidden {
			t.Errorf("%s with no token: %v", path, got)
		}
	}
	for version, want := range map[string]int{"0123456789abcdef": 404, "~AQkJAA": 404, "~!": 400, "no%00name": 400} {
		if got := get(hosttest.Path+"@"+version, ""); got.status != want {
			t.Errorf("@%s: %v, want status %d", version, got, want)
		}
	}
}

func TestHealthFollowsTheStore(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	if got := fetch(t, h, "healthz"); got.status != http.StatusOK {
		t.Error(got)
	}
	must(t, h.Store.Close())
	if got := fetch(t, h, "healthz"); got.status != http.StatusServiceUnavailable {
		t.Error(got)
	}
}

func TestOtherRootUnderAPrefixWithTLS(t *testing.T) {
	mux := http.NewServeMux()
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	name := server.Listener.Addr().String() + "/docs"
	h, err := host.New(hosttest.Start(t, host.Options{}).Store, host.Options{Name: name, Logger: quiet})
	must(t, err)
	defer func() { must(t, h.Shutdown(hosttest.Context(t))) }()
	mux.Handle("/docs/", http.StripPrefix("/docs", h))

	ctx, url := hosttest.Context(t), "wss://"+name+"/team/a@b%20c@main"
	must(t, h.Create(ctx, "team/a@b c", session.Config{Owner: session.KeyOf(owner), Root: "prosemirror"}))
	for i := range 2 {
		p, err := peer.Open(ctx, url, peer.Options{Key: owner, HTTPClient: server.Client()})
		must(t, err)
		_, err = p.Doc().Update(func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Top(), i, fmt.Sprintf("<p>%d</p>", i))
			return err
		})
		must(t, err)
		must(t, p.Sync(ctx))
		if roots := fmt.Sprint(p.Doc().Roots()); roots != "[prosemirror]" {
			t.Errorf("the roots are %s", roots)
		}
		must(t, p.Close())
	}
}
