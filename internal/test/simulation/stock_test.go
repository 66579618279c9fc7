package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// The times of y-websocket.
const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2500 * time.Millisecond
	watchdog     = 30 * time.Second
)

// A stockClient does what y-websocket's provider does. It keeps one client ID for life, has
// no acknowledgements, ignores denials, and stops at a close from 4400 to 4499.
type stockClient struct {
	d     *doc.Doc
	http  *http.Client
	end   context.CancelFunc
	tasks sync.WaitGroup

	mu     sync.Mutex
	ws     *websocket.Conn // nil unless open
	synced bool
	final  error
	self   wire.Presence
	others map[uint64]wire.Presence
}

func newStockClient(id uint64, client *http.Client) *stockClient {
	c := &stockClient{
		d: doc.New(doc.WithClient(id)), http: client,
		self: wire.Presence{Client: id, State: json.RawMessage("{}")}, others: map[uint64]wire.Presence{},
	}
	c.d.OnUpdate(func(update []byte, origin any) {
		if origin != c {
			c.send(wire.Message{Type: wire.Update, Data: update})
		}
	})
	return c
}

func (c *stockClient) replica() *doc.Doc { return c.d }

func (c *stockClient) status() status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return status{synced: c.synced, stopped: c.final != nil, told: c.final}
}

func (c *stockClient) start(to credentials) {
	ctx, end := context.WithCancel(context.Background())
	c.end = end
	c.tasks.Go(func() { c.run(ctx, to.url) })
	c.tasks.Go(func() {
		for sleep(ctx, wire.PresenceRenewal) == nil {
			c.announce()
		}
	})
}

func (c *stockClient) stop() error {
	c.end()
	c.tasks.Wait()
	c.final = nil
	return nil
}

func (c *stockClient) run(ctx context.Context, url string) {
	for wait := firstBackoff; ; {
		ws, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: c.http}) //nolint:bodyclose // Dial closes it
		wait = min(2*wait, maxBackoff)
		if err == nil {
			wait = firstBackoff
			err = c.converse(ctx, ws)
		}
		code := websocket.CloseStatus(err)
		final := code >= 4400 && code < 4500
		c.mu.Lock()
		c.ws, c.synced = nil, false
		if final {
			c.final = finalClose(err)
		}
		c.mu.Unlock()
		if final || sleep(ctx, wait) != nil {
			return
		}
	}
}

// finalClose returns the error that a close frame names.
func finalClose(err error) error {
	frame, _ := errors.AsType[websocket.CloseError](err)
	return errcode.Code(frame.Reason).Errorf("closed with status %d", frame.Code)
}

func (c *stockClient) converse(ctx context.Context, ws *websocket.Conn) error {
	hangUp := func() { _ = ws.CloseNow() }
	defer hangUp()
	stop := context.AfterFunc(ctx, hangUp)
	defer stop()
	silence := time.AfterFunc(watchdog, hangUp)
	defer silence.Stop()
	ws.SetReadLimit(-1)
	write(ws, wire.Message{Type: wire.Step1, Data: c.d.StateVector().Bytes()})
	c.mu.Lock()
	c.ws = ws
	write(ws, wire.AwarenessMessage(c.self))
	c.mu.Unlock()
	for {
		_, frame, err := ws.Read(context.Background())
		if err != nil {
			return err
		}
		silence.Reset(watchdog)
		m, err := wire.Parse(frame)
		if err == nil {
			err = c.handle(m)
		}
		if err != nil {
			return err
		}
	}
}

func (c *stockClient) handle(m wire.Message) error {
	switch m.Type {
	case wire.Step1:
		sv, err := doc.ParseStateVector(m.Data)
		c.send(wire.Message{Type: wire.Step2, Data: c.d.Diff(sv)})
		return err
	case wire.Step2, wire.Update:
		err := c.d.ApplyFrom(c, m.Data)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.synced = c.synced || m.Type == wire.Step2
		return err
	case wire.Awareness:
		return c.hear(m)
	case wire.Denial:
		return nil
	}
	return errors.New("a message that y-websocket does not know")
}

// hear sends back the entries that were news, as y-websocket does.
func (c *stockClient) hear(m wire.Message) error {
	entries, err := wire.ParseAwareness(m.Data)
	var news []wire.Presence
	c.mu.Lock()
	for _, p := range entries {
		switch {
		case p.Client != c.self.Client && p.Supersedes(c.others[p.Client]):
			c.others[p.Client], news = p, append(news, p)
		case p.Client == c.self.Client && p.State == nil && p.Supersedes(c.self): // it has not left
			c.self.Clock = p.Clock + 1
			news = append(news, c.self)
		}
	}
	c.mu.Unlock()
	if len(news) > 0 {
		c.send(wire.AwarenessMessage(news...))
	}
	return err
}

func (c *stockClient) announce() {
	c.mu.Lock()
	c.self.Clock++
	m := wire.AwarenessMessage(c.self)
	c.mu.Unlock()
	c.send(m)
}

func (c *stockClient) send(m wire.Message) {
	c.mu.Lock()
	ws := c.ws
	c.mu.Unlock()
	if ws != nil {
		write(ws, m)
	}
}

// write reports no failure, since the reader meets it too.
func write(ws *websocket.Conn, m wire.Message) {
	_ = ws.Write(context.Background(), websocket.MessageBinary, m.Bytes())
}
