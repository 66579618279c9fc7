package host_test

import (
	"encoding/binary"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/hosttest"
)

// These tests write Hocuspocus's bytes by hand, from the specification. Those in interop/net run its providers.

// How bodies start.
const (
	hpStep1     = "\x00\x00"
	hpStep2     = "\x00\x01"
	hpUpdate    = "\x00\x02"
	hpAwareness = "\x01"
	hpToken     = "\x02\x00"
	hpDenied    = "\x02\x01"
	hpGranted   = "\x02\x02"
	hpQuery     = "\x03"
	hpStateless = "\x05"
	hpClose     = "\x07"
	hpSaved     = "\x08\x01"
	hpNotSaved  = "\x08\x00"
)

func sized[T string | []byte](data T) string {
	return string(binary.AppendUvarint(nil, uint64(len(data)))) + string(data)
}

func unsized(data string) (first, rest string) {
	size, n := binary.Uvarint([]byte(data))
	return data[n:][:size], data[n:][size:]
}

// A providerSocket sorts the host's frames by route.
type providerSocket struct {
	*rawClient
	unread map[string][]string
}

func dialProviders(t *testing.T, h *hosttest.Host, header ...string) *providerSocket {
	t.Helper()
	options := &websocket.DialOptions{HTTPHeader: http.Header{}}
	if header != nil {
		options.HTTPHeader.Set(header[0], header[1])
	}
	ctx := hosttest.Context(t)
	ws, _, err := websocket.Dial(ctx, strings.TrimSuffix(h.URL, "/"+hosttest.Path)+"?tree=linked/1", options) //nolint:bodyclose // Dial closes it
	must(t, err)
	ws.SetReadLimit(-1)
	t.Cleanup(func() { _ = ws.CloseNow() })
	return &providerSocket{&rawClient{t: t, ctx: ctx, ws: ws}, map[string][]string{}}
}

// ends reads to the end, and checks how the host closed the socket.
func (s *providerSocket) ends(status websocket.StatusCode, code errcode.Code) {
	s.t.Helper()
	var err error
	for err == nil {
		err = s.readOne()
	}
	var got websocket.CloseError
	if !errors.As(err, &got) || got.Code != status || got.Reason != string(code) {
		s.t.Fatalf("the socket ended with %v, want %d %s", err, status, code)
	}
}

func (s *providerSocket) readOne() error {
	_, frame, err := s.ws.Read(s.ctx)
	if err == nil {
		route, body := unsized(string(frame))
		s.unread[route] = append(s.unread[route], body)
	}
	return err
}

// A provider is one route of a socket.
type provider struct {
	*providerSocket
	route    string
	doc      *doc.Doc
	receipts int // that it has read
}

func (s *providerSocket) provider(route string) *provider {
	return &provider{providerSocket: s, route: route, doc: doc.New()}
}

func (p *provider) say(body string) {
	p.t.Helper()
	must(p.t, p.ws.Write(p.ctx, websocket.MessageBinary, []byte(sized(p.route)+body)))
}

// knock sends what a provider does when its socket opens.
func (p *provider) knock(token string) *provider {
	p.t.Helper()
	p.say(hpToken + sized(token))
	p.say(hpStep1 + sized(p.doc.StateVector().Bytes()))
	return p
}

// await skips to a body that starts so, and returns its text or data. It takes updates and counts receipts.
func (p *provider) await(start string) string {
	p.t.Helper()
	for {
		for len(p.unread[p.route]) == 0 {
			must(p.t, p.readOne())
		}
		body := p.unread[p.route][0]
		p.unread[p.route] = p.unread[p.route][1:]
		switch {
		case body == hpSaved:
			p.receipts++
		case strings.HasPrefix(body, hpStep2) || strings.HasPrefix(body, hpUpdate):
			update, _ := unsized(body[2:])
			must(p.t, p.doc.Apply([]byte(update)))
		case strings.HasPrefix(body, hpDenied) && start != hpDenied:
			p.t.Fatalf("waiting for %q: %s", start, body)
		}
		if body == start {
			return ""
		} else if rest, ok := strings.CutPrefix(body, start); ok {
			data, _ := unsized(rest)
			return data
		}
	}
}

func (p *provider) wants(start, prefix string) {
	p.t.Helper()
	if got := p.await(start); !strings.HasPrefix(got, prefix) {
		p.t.Fatalf("%q has %.80q, want %.80q", start, got, prefix)
	}
}

// answerStep1 waits for the host's sync step 1.
func (p *provider) answerStep1() {
	p.t.Helper()
	sv, err := doc.ParseStateVector([]byte(p.await(hpStep1)))
	must(p.t, err)
	p.say(hpStep2 + sized(p.doc.Diff(sv)))
}

// synced finishes the handshake, and forgets its receipt.
func (p *provider) synced(scope string) *provider {
	p.t.Helper()
	p.wants(hpGranted, scope)
	p.answerStep1()
	p.await(hpSaved)
	p.receipts = 0
	return p
}

func (p *provider) set(name, value string) {
	p.t.Helper()
	p.say(hpUpdate + sized(setAttr(p.t, p.doc, name, value)))
}

// hasReceipts checks their number, once the host has handled all that was sent.
func (p *provider) hasReceipts(want int) {
	p.t.Helper()
	p.say(hpQuery)
	p.await(hpAwareness)
	if p.receipts != want {
		p.t.Fatalf("%d receipts have come, want %d", p.receipts, want)
	}
}

func (p *provider) isClosed(code errcode.Code) {
	p.t.Helper()
	p.wants(hpDenied, string(code)+": ")
	p.wants(hpClose, string(code))
}
