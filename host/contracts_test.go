package host_test

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// addPlain creates a document that any Yjs client can edit, and returns its URL with a token.
func addPlain(h *hosttest.Host) string {
	return h.Add("plain.svg", hosttest.Drawing, doc.Plain) + "?token=" + h.Token("plain.svg", owner, session.Write, time.Hour)
}

func TestSeveralMessagesInAFrame(t *testing.T) {
	c := joinRaw(t, addPlain(hosttest.Start(t, host.Options{})))
	must(t, c.ws.Write(c.ctx, websocket.MessageBinary, slices.Concat(
		wire.Message{Type: wire.Step1, Data: []byte{0}}.Bytes(),
		wire.Message{Type: wire.Query}.Bytes(),
		wire.Message{Type: wire.Update, Data: setAttr(t, c.doc, "x", "1")}.Bytes(),
		wire.Message{Type: wire.Echo}.Bytes(),
	)))
	for _, kind := range []wire.Type{wire.Step2, wire.Awareness, wire.Update, wire.Echo} {
		c.next(kind)
	}
}

func TestStockPeerTakesSeveralMessagesInAFrame(t *testing.T) {
	d, err := doc.Import(strings.NewReader(`<svg x="1"/>`), doc.WithProfile(doc.Plain))
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = ws.CloseNow() }()
		frame := slices.Concat(wire.Message{Type: wire.Step1, Data: []byte{0}}.Bytes(), wire.AwarenessMessage().Bytes(), wire.Message{Type: wire.Step2, Data: d.State()}.Bytes())
		for err == nil {
			_, _, err = ws.Read(t.Context())
			_ = ws.Write(t.Context(), websocket.MessageBinary, frame)
		}
	}))
	defer server.Close()
	p, err := peer.Open(hosttest.Context(t), server.URL+"/room", peer.Options{Stock: true})
	must(t, err)
	defer p.Close()
	if attr(p.Doc(), "x") != "1" {
		t.Error("the last message of the frame was lost")
	}
}

func TestAnonymousClientMayStartWithALargeStateVector(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.Add("plain.svg", hosttest.Drawing, doc.Plain)
	sv := doc.StateVector{}
	for client := range uint64(12_000) {
		sv[1<<28+client] = 1
	}
	step1 := wire.Message{Type: wire.Step1, Data: sv.Bytes()}
	stranger := dialRaw(t, url)
	stranger.send(step1)
	stranger.closed(4403, errcode.NoReadAccess)

	must(t, h.Client(url, owner).Grant(hosttest.Context(t), session.Anyone, session.Read))
	reader := dialRaw(t, url)
	reader.send(step1)
	reader.next(wire.Step2)
}

// overheard returns all that someone is told about an address, by every way in.
func overheard(t *testing.T, h *hosttest.Host, address, token string, key ed25519.PrivateKey) string {
	base := strings.TrimSuffix(h.URL, hosttest.Path)
	got := fetch(t, h, address+"?token="+token)
	heard := fmt.Sprintln(got.status, got.body)
	for _, url := range []string{base + address + "?token=" + token, base + "_page/socket?doc=" + address + "&token=" + token} {
		c := dialRaw(t, url)
		if !strings.Contains(url, "_page") {
			c.send(wire.Message{Type: wire.Step1, Data: []byte{0}})
		} else if token == "" {
			continue // a page without a token is sent a challenge, and times out
		}
		for err := error(nil); err == nil; {
			var frame []byte
			_, frame, err = c.ws.Read(c.ctx)
			heard += fmt.Sprintln(string(frame), err)
		}
	}
	_, err := peer.Open(hosttest.Context(t), base+address+"?token="+token, peer.Options{Key: key})
	return heard + fmt.Sprintf("%v %+v", err, errcode.Of(err))
}

func TestStrangersLearnNoNames(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	ctx := hosttest.Context(t)
	must(t, h.Client(h.Add("a.svg", hosttest.Drawing, doc.Plain), owner).Fork(ctx, "x", nil))
	closed := h.Client(h.Add("c.svg", hosttest.Drawing, doc.Plain), owner)
	must(t, closed.Grant(ctx, session.Anyone, session.Read))
	must(t, closed.Grant(ctx, session.Anyone, session.None))
	for who, token := range map[string]func(address string) string{
		"no token":            func(string) string { return "" },
		"a bad token":         func(string) string { return "junk" },
		"an old token":        func(a string) string { return h.Token(a, ben, session.Read, time.Until(time.Unix(1e9, 5e8))) },
		"a token of no level": func(a string) string { return h.Token(a, ben, session.None, time.Hour) },
		"a stranger's token":  func(a string) string { return h.Token(a, ben, session.Read, time.Hour) },
	} {
		for there, absent := range map[string]string{"a.svg": "b.svg", "a.svg@x": "a.svg@y", "c.svg": "d.svg"} {
			want := overheard(t, h, absent, token(absent), ben)
			got := strings.NewReplacer(there, absent, "session x", "session y").Replace(overheard(t, h, there, token(there), ben))
			if got != want {
				t.Errorf("with %s, %s answers\n%s\nand %s\n%s", who, there, got, absent, want)
			}
		}
	}
}

func TestBadTokenLoadsNoDocument(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	for _, address := range []string{hosttest.Path, hosttest.Path + "@0123456789abcdef"} {
		overheard(t, h, address, "junk", nil)
	}
	if loaded := metric(t, h, "xtxp_documents"); loaded != 0 {
		t.Errorf("%v documents are in memory", loaded)
	}
}

func TestHostsOwnKeyIsToldOfAMissingDocument(t *testing.T) {
	h := hosttest.Start(t, host.Options{Key: owner})
	_, err := peer.Open(hosttest.Context(t), h.URL+"z", peer.Options{Key: owner})
	wantCode(t, err, errcode.NoDocument)
}

func TestFirstSubprotocolIsPicked(t *testing.T) {
	url := addPlain(hosttest.Start(t, host.Options{}))
	ws, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{Subprotocols: []string{"yjs", "other"}}) //nolint:bodyclose // Dial closes it
	must(t, err)
	defer func() { _ = ws.CloseNow() }()
	if got := ws.Subprotocol(); got != "yjs" {
		t.Errorf("the subprotocol is %q", got)
	}
}

func TestOriginOfTheHostsNameIsAllowedBehindAProxy(t *testing.T) {
	for name, origins := range map[string]map[string]bool{
		"example.com/docs": {"https://example.com": true, "https://example.com:8443": false, "https://other.example": false},
		"example.com:443":  {"https://example.com": true, "http://example.com": false},
		"[::1]:7070":       {"http://[::1]:7070": true, "http://1:7070": false},
	} {
		h := hosttest.Start(t, host.Options{Name: name}) // the header Host has the loopback address
		for origin, allowed := range origins {
			ws, _, err := websocket.Dial(t.Context(), h.URL, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // Dial closes it
			if err == nil {
				_ = ws.CloseNow()
			}
			if allowed != (err == nil) {
				t.Errorf("host %s, origin %s: %v", name, origin, err)
			}
		}
	}
}

func TestLargeAwarenessIsAnsweredAndLogged(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, addPlain(h))
	state := `"` + strings.Repeat("x", wire.MaxPresence) + `"`
	c.announce(7, 1, state)
	c.announce(7, 2, state)
	// Each renewal gets an answer, for y-websocket's watchdog. The first says why.
	if heard := c.sync(); !slices.Equal(heard, []wire.Type{wire.Awareness, wire.Denial, wire.Awareness}) {
		t.Errorf("heard %v", heard)
	}
	if n := strings.Count(h.Logs(), "awareness ignored"); n != 1 {
		t.Errorf("logged %d times", n)
	}
}
