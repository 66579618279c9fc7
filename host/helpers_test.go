package host_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
)

var (
	owner, ben = hosttest.Owner, hosttest.Key("ben")
	must       = hosttest.Must
	setAttr    = hosttest.Set
	attr       = hosttest.Get
	eventually = hosttest.Eventually
	quiet      = slog.New(slog.DiscardHandler)
)

func wantCode(t *testing.T, err error, want errcode.Code) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %s", err, want)
	}
}

// A rawClient speaks the wire by hand, as a stock Yjs client does.
type rawClient struct {
	t   testing.TB
	ctx context.Context
	ws  *websocket.Conn
	doc *doc.Doc // has every update that was read
}

// dialRaw connects a client that says it can show linked documents.
func dialRaw(t testing.TB, url string) *rawClient {
	t.Helper()
	if strings.Contains(url, "?") {
		return dialStock(t, url+"&tree=linked/1")
	}
	return dialStock(t, url+"?tree=linked/1")
}

func dialStock(t testing.TB, url string) *rawClient {
	t.Helper()
	c := &rawClient{t: t, ctx: hosttest.Context(t), doc: doc.New()}
	var err error
	c.ws, _, err = websocket.Dial(c.ctx, url, nil) //nolint:bodyclose // Dial closes it
	must(t, err)
	c.ws.SetReadLimit(-1)
	t.Cleanup(func() { _ = c.ws.CloseNow() })
	return c
}

// joinRaw connects and syncs.
func joinRaw(t testing.TB, url string) *rawClient {
	t.Helper()
	c := dialRaw(t, url)
	c.sync()
	return c
}

// sync returns the types of the messages that came before the answer.
func (c *rawClient) sync() (before []wire.Type) {
	c.t.Helper()
	c.send(wire.Message{Type: wire.Step1, Data: c.doc.StateVector().Bytes()})
	for {
		m, err := c.read()
		must(c.t, err)
		if m.Type == wire.Step2 {
			return before
		}
		before = append(before, m.Type)
	}
}

func (c *rawClient) send(m wire.Message) {
	c.t.Helper()
	must(c.t, c.ws.Write(c.ctx, websocket.MessageBinary, m.Bytes()))
}

// set edits, and sends the update as a message of that type.
func (c *rawClient) set(kind wire.Type, id uint64, name, value string) {
	c.t.Helper()
	c.send(wire.Message{Type: kind, ID: id, Data: setAttr(c.t, c.doc, name, value)})
}

func (c *rawClient) read() (wire.Message, error) {
	_, frame, err := c.ws.Read(c.ctx)
	if err != nil {
		return wire.Message{}, err
	}
	m, err := wire.Parse(frame)
	if m.Type == wire.Update || m.Type == wire.Step2 {
		err = c.doc.Apply(m.Data)
	}
	return m, err
}

// next skips to a message of that type.
func (c *rawClient) next(kind wire.Type) wire.Message {
	c.t.Helper()
	for {
		m, err := c.read()
		must(c.t, err)
		if m.Type == kind {
			return m
		}
		if m.Type == wire.Refusal || m.Type == wire.Denial {
			c.t.Fatalf("waiting for a message of type %d: %s", kind, m.Data)
		}
	}
}

// closed reads to the end, and checks how the host closed the connection.
func (c *rawClient) closed(status websocket.StatusCode, code errcode.Code) (before []wire.Type) {
	c.t.Helper()
	for {
		m, err := c.read()
		if err == nil {
			before = append(before, m.Type)
			continue
		}
		var got websocket.CloseError
		if !errors.As(err, &got) || got.Code != status || code != "" && got.Reason != string(code) {
			c.t.Fatalf("the connection ended with %v, want %d %s", err, status, code)
		}
		return before
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// fetch asks h for a path, with pairs of header names and values.
func fetch(t testing.TB, h *hosttest.Host, path string, headers ...string) reply {
	t.Helper()
	url := "http" + strings.TrimPrefix(strings.TrimSuffix(h.URL, hosttest.Path), "ws") + path
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// metric returns a metric's value, which is 0 until it has one.
func metric(t testing.TB, h *hosttest.Host, name string) float64 {
	t.Helper()
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.+)$`).FindStringSubmatch(fetch(t, h, "metrics").body)
	if found == nil {
		return 0
	}
	value, err := strconv.ParseFloat(found[1], 64)
	must(t, err)
	return value
}

// holdWrites makes h's next write wait until release is called. It returns once
// start has caused that write.
func holdWrites(t *testing.T, h *hosttest.Host, start func()) (release func()) {
	t.Helper()
	waiting := make(chan struct{})
	gate, release := context.WithCancel(t.Context())
	h.BeforeAppend(func() error {
		h.BeforeAppend(nil)
		close(waiting)
		<-gate.Done()
		return nil
	})
	start()
	select {
	case <-waiting:
	case <-hosttest.Context(t).Done():
		t.Error("nothing was written")
	}
	return release
}
