package host_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func genesisOf(xml string) (session.Config, error) {
	d, err := doc.Import(strings.NewReader(xml))
	if err != nil {
		return session.Config{}, err
	}
	return session.Config{Genesis: d.State()}, nil
}

func baseOf(h *hosttest.Host) string { return strings.TrimSuffix(h.URL, hosttest.Path) }

func TestRacingHostsStoreOneFirstState(t *testing.T) {
	var calls atomic.Int32
	var both sync.WaitGroup
	both.Add(2)
	h := hosttest.Start(t, host.Options{Authenticate: newApp(nil).authenticate, NewDocument: func(context.Context, string) (session.Config, error) {
		n := calls.Add(1)
		both.Done() // a third call panics
		both.Wait()
		return genesisOf(fmt.Sprintf(`<note call="%d"/>`, n))
	}})
	hosts, seen := []*hosttest.Host{h, h.Twin()}, make([]string, 20)
	var clients sync.WaitGroup
	for i := range seen {
		clients.Go(func() { seen[i] = attr(joinRaw(t, baseOf(hosts[i%2])+"new?token=ana:write").doc, "call") })
	}
	clients.Wait()
	h.Restart()
	stored := attr(read(t, h.Session("new")), "call")
	if calls.Load() != 2 || stored == "" || slices.ContainsFunc(seen, func(call string) bool { return call != stored }) {
		t.Errorf("after %d calls the store has %q, and the clients %q", calls.Load(), stored, seen)
	}
}

func TestWhoMakesADocument(t *testing.T) {
	var down atomic.Bool
	h := hosttest.Start(t, host.Options{
		Authenticate: func(r *http.Request, token string, at session.Address) (host.Access, error) {
			if token == "" {
				return host.Keys(r, token, at)
			}
			return newApp(nil).authenticate(r, token, at)
		},
		NewDocument: func(_ context.Context, path string) (session.Config, error) {
			switch {
			case down.Load():
				return session.Config{}, errDatabase
			case path == "declined":
				return session.Config{}, errcode.NoDocument
			case path == "garbled":
				return session.Config{Genesis: []byte("no update")}, nil
			}
			return genesisOf("<note/>")
		},
	})
	expect := func(path string, want int) {
		t.Helper()
		if got := fetch(t, h, path); got.status != want || strings.Contains(got.body, "secret") {
			t.Errorf("%s: %v, want %d", path, got, want)
		}
	}
	expect("stranger", 403)
	expect("refused?token=ana:none", 403)
	expect("forked@draft?token=ana:write", 404)
	expect("declined?token=ana:write", 404)
	expect("garbled?token=ana:write", 503)
	down.Store(true)
	expect("later?token=ana:write", 503)
	if _, err := h.Session("later").Read(t.Context()); !errors.Is(err, errDatabase) {
		t.Errorf("the application is told %v", err)
	}
	down.Store(false)
	expect("later?token=ana:read", 200)
	expect("gone?token=ana:write", 200)
	must(t, h.Delete(t.Context(), "gone"))
	expect("gone?token=ana:write", 410)
	paths, err := h.List(t.Context())
	must(t, err)
	if !slices.Equal(paths, []string{hosttest.Path, "later"}) {
		t.Errorf("the store has %q", paths)
	}
}

func TestAnyReasonableNameWorks(t *testing.T) {
	var asked sync.Map
	h := hosttest.Start(t, host.Options{
		Authenticate: func(_ *http.Request, _ string, at session.Address) (host.Access, error) {
			asked.Store(at.Path, at.Name)
			return host.Access{User: "ana", Level: session.Write}, nil
		},
		NewDocument: func(context.Context, string) (session.Config, error) { return genesisOf("<note/>") },
	})
	for _, name := range []string{
		"ana@example.com/notes", "notes/ana@example.com", "ana@example.com/a~b", "user:ana@example.co.uk", "a@b c", "@ana/notes",
		"Übersicht 2027.md", "50% off?#1", "/page/1", "folder/", "metrics", "healthz", "0123456789abcdef",
	} {
		c := joinRaw(t, baseOf(h)+url.PathEscape(name))
		c.set(wire.Update, 0, "name", name)
		c.send(wire.Message{Type: wire.Echo})
		c.next(wire.Echo)
		in, _ := asked.Load(name)
		got := fetch(t, h, url.PathEscape(name)+"@main")
		if in != session.Main || attr(read(t, h.Session(name)), "name") != name || !strings.Contains(got.body, name) {
			t.Errorf("%q: the hook was asked for session %v, and a GET has %v", name, in, got)
		}
	}
	for _, name := range []string{"_page/notes", "a/../b", ".", "a/."} {
		wantCode(t, h.Create(t.Context(), name, session.Config{}), errcode.InvalidDocumentName)
		_, err := h.Session(name).Read(t.Context())
		wantCode(t, err, errcode.InvalidDocumentName)
	}
	wantCode(t, h.Create(t.Context(), "lunch@noon", session.Config{}), errcode.InvalidDocumentName)
	wantCode(t, h.Session("metrics").Fork(t.Context(), "draft.old"), errcode.InvalidAddress)
}

func TestKeysReachAPathWithAnAt(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.Add("ana@example.com/notes", "<note/>", doc.Linked)
	must(t, h.Client(url, owner).Fork(t.Context(), "draft.old", nil))
	must(t, h.Client(url+"@draft.old", owner).MakeVersion(t.Context(), "v1"))
}

func TestHandlersMountApart(t *testing.T) {
	_, h := startApp(t)
	must(t, h.Create(t.Context(), "healthz", session.Config{Genesis: read(t, h.Session(hosttest.Path)).State()}))
	mux := http.NewServeMux()
	mux.Handle("/docs/", http.StripPrefix("/docs", h.Documents()))
	mux.Handle("/view/", h.Page())
	mux.Handle("/live", h.Health())
	mux.Handle("/private/numbers", h.Metrics())
	for path, want := range map[string]string{
		"/docs/healthz?token=ana": "<svg", "/docs/metrics": "no_read_access", "/docs/_page/": "no_read_access",
		"/view/": "<!doctype html>", "/view/main.js": "import ", "/live": "ok", "/private/numbers": "xtxp_documents",
	} {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if body, _ := io.ReadAll(w.Body); !strings.Contains(string(body), want) {
			t.Errorf("%s: %.200s, want %s", path, body, want)
		}
	}
}

// Hocuspocus saves such a state once it has dropped a reader's edit, and then taken a later one.
func TestAStateWithWaitingUpdatesComesOver(t *testing.T) {
	author := imported(t, "<note/>")
	old, err := doc.Load(author.State())
	must(t, err)
	must(t, old.Apply(setAttr(t, author, "shown", "1")))
	setAttr(t, author, "dropped", "1")
	must(t, old.Apply(setAttr(t, author, "waiting", "1")))
	h := hosttest.Start(t, host.Options{
		Authenticate: newApp(nil).authenticate,
		NewDocument: func(context.Context, string) (session.Config, error) {
			return session.Config{Genesis: old.State()}, nil
		},
	})
	if d := read(t, h.Session("old")); attr(d, "shown") != "1" || attr(d, "waiting") != "" {
		t.Errorf("it shows %q and %q", attr(d, "shown"), attr(d, "waiting"))
	}
	c := resume(t, baseOf(h)+"old?token=ana:write", author)
	c.answer()
	c.settle()
	if d := read(t, h.Session("old")); attr(d, "dropped") != "1" || attr(d, "waiting") != "1" {
		t.Errorf("once its author is back it shows %q and %q", attr(d, "dropped"), attr(d, "waiting"))
	}
}
