package host_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// These tests speak the page's JSON. Those in interop/page drive a browser.

func ExamplePageLink() {
	fmt.Println(host.PageLink("https://example.com/docs", "plans/a&b.svg@main", "TOKEN"))
	// Output: https://example.com/docs/_page/#doc=plans/a%26b.svg@main&token=TOKEN
}

// A pageSite is a host that is mounted under a prefix, with one drawing.
type pageSite struct {
	*testing.T
	ctx   context.Context
	base  string
	owner ed25519.PrivateKey
}

// A pageTab is the socket of one page.
type pageTab struct {
	*pageSite
	ws *websocket.Conn
}

func newPageSite(t *testing.T, limits host.Limits) *pageSite {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	site := &pageSite{T: t, ctx: ctx, owner: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	s, err := bolt.Open(t.TempDir())
	site.ok(err)
	h, err := host.New(s, host.Options{Name: "example.com/docs", Limits: limits, Logger: slog.New(slog.DiscardHandler)})
	site.ok(err)
	d, err := doc.Import(strings.NewReader(`<svg><rect/><g>hi</g></svg>`)) // nodes 0:0, 0:1, 0:2 and 0:3
	site.ok(err)
	site.ok(h.Create(ctx, "d.svg", session.Config{Owner: session.KeyOf(site.owner), Genesis: d.State()}))
	server := httptest.NewServer(http.StripPrefix("/docs", h))
	t.Cleanup(func() {
		site.ok(h.Shutdown(context.Background()))
		server.Close()
		site.ok(s.Close())
	})
	site.base = server.URL + "/docs/_page/"
	return site
}

func (s *pageSite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *pageSite) open(level session.Level) pageTab {
	s.Helper()
	address, err := session.ParseAddress("example.com/docs/d.svg@main")
	s.ok(err)
	token := session.Token{Session: address, Level: level, Expires: time.Now().Add(time.Hour)}.Sign(s.owner)
	ws, _, err := websocket.Dial(s.ctx, s.base+"socket?doc=d.svg&token="+token, nil) //nolint:bodyclose // Dial closes it
	s.ok(err)
	s.Cleanup(func() { _ = ws.CloseNow() })
	return pageTab{s, ws}
}

func (t pageTab) send(request string) {
	t.Helper()
	t.ok(t.ws.Write(t.ctx, websocket.MessageText, []byte(request)))
}

// want checks that the next message of a type has part in one of its fields.
func (t pageTab) want(kind, field, part string) {
	t.Helper()
	for {
		var m map[string]json.RawMessage
		t.ok(wsjson.Read(t.ctx, t.ws, &m))
		if string(m["type"]) == `"`+kind+`"` {
			if !strings.Contains(string(m[field]), part) {
				t.Fatalf("got %s, want %s in %s", m, part, field)
			}
			return
		}
	}
}

func TestPageEdits(t *testing.T) {
	site := newPageSite(t, host.Limits{})
	writer, reader := site.open(session.Write), site.open(session.Read)
	writer.want("changes", "changes", `{"op":"insert","id":"0:2","parent":"0:0","after":"0:1","kind":"element","name":"g"}`)
	writer.want("ready", "writable", "true")
	reader.want("ready", "writable", "false")

	reader.send(`{"type":"edit","edits":[{"op":"remove","id":"0:1"}]}`)
	reader.want("done", "error", "no_write_access")
	for edit, code := range map[string]string{
		`{"op":"remove","id":"9:9"}`:                  "node_gone",
		`{"op":"remove","id":"0:3"}`:                  "node_gone",
		`{"op":"remove","id":"first"}`:                "invalid_op",
		`{"op":"remove","id":"0:0"}`:                  "top_level",
		`{"op":"spin","id":"0:1"}`:                    "invalid_op",
		`{"op":"set","id":"0:1","name":"a b"}`:        "invalid_name",
		`{"op":"after","id":"0:1","sibling":"0:0"}`:   "node_gone",
		`{"op":"before","id":"0:1","sibling":"none"}`: "invalid_op",
	} {
		writer.send(`{"type":"edit","edits":[{"op":"set","id":"0:1","name":"never","value":"x"},` + edit + `]}`)
		writer.want("done", "error", code)
	}

	writer.send(`{"type":"edit","edits":[{"op":"set","id":"0:1","name":"fill","value":""}]}`)
	writer.want("saved", "saved", "false")
	writer.want("saved", "saved", "true")
	reader.want("changes", "changes", `[{"op":"attr","id":"0:1","name":"fill","value":""}]`) // and nothing of the failed edits
	writer.send(`{"type":"undo"}`)
	reader.want("changes", "changes", `[{"op":"attr","id":"0:1","name":"fill"}]`)

	reader.send(`{"type":"presence","state":{"user":{"name":"Wren"}}}`)
	writer.want("presence", "state", "Wren")
	reader.ws.CloseRead(site.ctx) // answers the host's close
	reader.send(`not JSON`)
	writer.want("presence", "state", "null") // its connection has ended
}

func TestPageLimit(t *testing.T) {
	site := newPageSite(t, host.Limits{Pages: 1})
	first := site.open(session.Write)
	first.want("ready", "writable", "true")
	site.open(session.Write).want("refused", "error", "limit of 1 open pages")
	site.ok(first.ws.Close(websocket.StatusNormalClosure, ""))
	for ; ; time.Sleep(10 * time.Millisecond) { // until the host has noticed
		var m struct{ Type string }
		site.ok(wsjson.Read(site.ctx, site.open(session.Write).ws, &m))
		if m.Type == "changes" {
			return
		}
	}
}

func TestPageFiles(t *testing.T) {
	site := newPageSite(t, host.Limits{})
	for _, c := range []struct {
		name, contentType, policy string
		status                    int
	}{
		{"", "text/html", "script-src 'self'", http.StatusOK},
		{"main.js", "javascript", "default-src 'none'", http.StatusOK},
		{"canvas.html", "text/html", "sandbox allow-same-origin", http.StatusOK},
		{"absent.js", "text/plain", "", http.StatusNotFound},
	} {
		response, err := http.Get(site.base + c.name)
		site.ok(err)
		site.ok(response.Body.Close())
		if h := response.Header; response.StatusCode != c.status || !strings.Contains(h.Get("Content-Type"), c.contentType) || !strings.Contains(h.Get("Content-Security-Policy"), c.policy) {
			t.Errorf("%q gave %s, %v", c.name, response.Status, h)
		}
	}
}
