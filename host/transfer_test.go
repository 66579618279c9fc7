package host_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/faultproxy"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

const (
	farURL  = "ws://far.example/" + hosttest.Path
	twoMbit = 250_000 // bytes a second
)

// A farHost is a host in a bubble, which clients reach over lines.
type farHost struct {
	*host.Host
	t   *testing.T
	ctx context.Context
}

func inBubble(t *testing.T, limits host.Limits, test func(*testing.T, farHost)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		s, err := bolt.Open(t.TempDir())
		must(t, err)
		h, err := host.New(s, host.Options{Name: "far.example", Logger: quiet, Limits: limits})
		must(t, err)
		t.Cleanup(func() {
			must(t, h.Shutdown(context.Background()))
			must(t, s.Close())
		})
		d, err := doc.Import(strings.NewReader(hosttest.Drawing), doc.WithProfile(doc.Plain))
		must(t, err)
		must(t, h.Create(ctx, hosttest.Path, session.Config{Owner: session.KeyOf(owner), Genesis: d.State()}))
		test(t, farHost{h, t, ctx})
	})
}

func (h farHost) over(line *faultproxy.Line, o peer.Options) peer.Options {
	line.Serve(h)
	h.t.Cleanup(func() { _ = line.Close() })
	o.HTTPClient = line.Client()
	return o
}

func (h farHost) peer(line *faultproxy.Line, url string, o peer.Options) *peer.Peer {
	h.t.Helper()
	p, err := peer.Open(h.ctx, url, h.over(line, o))
	must(h.t, err)
	h.t.Cleanup(func() { must(h.t, p.Close()) })
	return p
}

func (h farHost) client(key ed25519.PrivateKey) *peer.Client {
	c, err := peer.Dial(h.ctx, farURL, h.over(&faultproxy.Line{}, peer.Options{Key: key}))
	must(h.t, err)
	h.t.Cleanup(c.Close)
	return c
}

func (h farHost) raw(line *faultproxy.Line, url string) *rawClient {
	h.t.Helper()
	ws, _, err := websocket.Dial(h.ctx, url, &websocket.DialOptions{HTTPClient: h.over(line, peer.Options{}).HTTPClient}) //nolint:bodyclose // Dial closes it
	must(h.t, err)
	ws.SetReadLimit(-1)
	h.t.Cleanup(func() { _ = ws.CloseNow() })
	return &rawClient{t: h.t, ctx: h.ctx, ws: ws, doc: doc.New()}
}

// put makes an edit over a perfect line.
func (h farHost) put(name, value string) *peer.Peer {
	p := h.peer(&faultproxy.Line{}, farURL, peer.Options{Key: owner})
	setAttr(h.t, p.Doc(), name, value)
	must(h.t, p.Sync(h.ctx))
	return p
}

func farToken(t *testing.T) string {
	address, err := session.ParseAddress("far.example/" + hosttest.Path)
	must(t, err)
	return farURL + "?token=" + session.Token{Session: address, Level: session.Write, Expires: time.Now().Add(24 * time.Hour)}.Sign(owner)
}

// image returns text in which no part repeats.
func image(size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func wantAtMost(t *testing.T, what string, got *atomic.Int64, most int64) {
	t.Helper()
	t.Logf("%s: %d", what, got.Load())
	if got.Load() > most {
		t.Errorf("%s: %d, want at most %d", what, got.Load(), most)
	}
}

func TestLargeEditCrossesASlowLineOnOneConnection(t *testing.T) {
	for name, stock := range map[string]bool{"in parts": false, "in one frame": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
				up, down := &faultproxy.Line{Rate: twoMbit, Buffer: 4 << 20}, &faultproxy.Line{Rate: twoMbit, Buffer: 4 << 20}
				value := image(12_000_000)
				var sending, receiving atomic.Int64
				writer := h.peer(up, farToken(t), peer.Options{Stock: stock, OnStatus: func(s peer.Status) {
					if p := s.Progress; p.Sent > 0 && p.Sent < p.ToSend {
						sending.Add(1)
					}
				}})
				setAttr(t, writer.Doc(), "image", value)
				must(t, writer.Sync(h.ctx))
				reader := h.peer(down, farToken(t), peer.Options{Stock: stock, OnProgress: func(p peer.Progress) {
					if p.Received > 0 {
						receiving.Add(1)
					}
				}})
				if attr(reader.Doc(), "image") != value {
					t.Error("the image did not arrive")
				}
				if sending.Load() < 30 || receiving.Load() < 30 || writer.Status().Progress != (peer.Progress{}) || reader.Status().Progress != (peer.Progress{}) {
					t.Errorf("%d and %d reports of progress, ending in %v and %v", sending.Load(), receiving.Load(), writer.Status(), reader.Status())
				}
				wantAtMost(t, "connections up", &up.Connections, 1)
				wantAtMost(t, "connections down", &down.Connections, 1)
				if !stock {
					wantAtMost(t, "bytes of the edit that came back to its author", &up.Down, 200_000)
				}
			})
		})
	}
}

func TestLargeEditCrossesALineThatKeepsBreaking(t *testing.T) {
	for name, silent := range map[string]bool{"with a reset": false, "in silence": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, host.Limits{MessageBytes: 50_000}, func(t *testing.T, h farHost) {
				const size = 5_000_000
				line := func() *faultproxy.Line {
					return &faultproxy.Line{Rate: twoMbit, Buffer: 256 << 10, Cut: 700_000, Silent: silent}
				}
				up, down, value := line(), line(), image(size)
				writer := h.peer(up, farURL, peer.Options{Key: owner})
				setAttr(t, writer.Doc(), "image", value)
				for writer.Status().Connected {
					time.Sleep(10 * time.Millisecond)
				}
				setAttr(t, writer.Doc(), "later", "1")
				must(t, writer.Sync(h.ctx))
				wantAtMost(t, "bytes up", &up.Up, size*12/10)

				// The document changes between attempts, so no two offer the same bytes.
				other := h.put("n", "")
				editing, stop := context.WithCancel(h.ctx)
				stopped := make(chan struct{})
				go func() {
					defer close(stopped)
					for n := 0; editing.Err() == nil; n++ {
						setAttr(t, other.Doc(), "n", fmt.Sprint(n))
						time.Sleep(time.Second)
					}
				}()
				reader := h.peer(down, farURL, peer.Options{Key: owner})
				stop()
				<-stopped
				if attr(reader.Doc(), "image") != value || attr(reader.Doc(), "later") != "1" {
					t.Error("the edits did not arrive")
				}
				wantAtMost(t, "bytes down", &down.Down, size*14/10)
				if up.Connections.Load() < 7 || down.Connections.Load() < 7 {
					t.Error("the lines broke too seldom")
				}
			})
		})
	}
}

func TestLargeEditsCrossEachOther(t *testing.T) {
	inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
		line := &faultproxy.Line{Rate: twoMbit} // with no buffer, so two readers that wrote would block
		slow, value := h.peer(line, farURL, peer.Options{Key: owner}), image(4_000_000)
		setAttr(t, slow.Doc(), "mine", value[:2_000_000])
		h.put("theirs", value[2_000_000:])
		must(t, slow.Sync(h.ctx))
		if attr(slow.Doc(), "theirs") != value[2_000_000:] {
			t.Error("the other edit did not arrive")
		}
		wantAtMost(t, "connections", &line.Connections, 1)
	})
}

func TestPartsMayBeRepeatedAndOutOfOrder(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	proxy := faultproxy.New(strings.TrimSuffix(h.URL, "/"+hosttest.Path), faultproxy.Faults{Seed: 1, Delay: 2 * time.Millisecond, Reorder: true, Duplicate: 0.2, Cut: 0.01})
	t.Cleanup(proxy.Close)
	url, value := proxy.URL+"/"+hosttest.Path, image(4_000_000)
	writer := h.Peer(url, peer.Options{Key: owner})
	setAttr(t, writer.Doc(), "image", value)
	must(t, writer.Sync(hosttest.Context(t)))
	if attr(h.Peer(url, peer.Options{Key: owner}).Doc(), "image") != value {
		t.Error("the image did not arrive")
	}
}

func TestReadersLargeEditIsRejectedUnsentUntilAGrant(t *testing.T) {
	inBubble(t, host.Limits{MessageBytes: 200_000}, func(t *testing.T, h farHost) {
		admin := h.client(owner)
		must(t, admin.Grant(h.ctx, session.KeyOf(ben), session.Read))
		must(t, h.client(ben).Fork(h.ctx, "bens", nil))
		var reader *peer.Peer
		for _, url := range []string{farURL + "@bens", farURL} {
			line := &faultproxy.Line{}
			reader = h.peer(line, url, peer.Options{Key: ben})
			setAttr(t, reader.Doc(), "image", image(1_000_000))
			wantCode(t, reader.Sync(h.ctx), errcode.LimitExceeded)
			if s := reader.Status(); !s.Connected || s.Work != peer.Rejected {
				t.Errorf("%s: %+v", url, s)
			}
			wantAtMost(t, "bytes up", &line.Up, 10_000)
		}
		must(t, admin.Grant(h.ctx, session.KeyOf(ben), session.Write))
		synctest.Wait()
		must(t, reader.Sync(h.ctx))
	})
}

func TestClientThatTakesNoPartsIsClosed(t *testing.T) {
	inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
		h.put("image", image(2*transfer.Threshold))
		c := h.raw(&faultproxy.Line{}, farToken(t))
		c.next(wire.Step1)
		c.send(wire.JSON(wire.Hello, 0, wire.HelloBody{Parts: true}))
		c.next(wire.Welcome)
		c.send(wire.Message{Type: wire.Step1, Data: []byte{0}})
		c.next(wire.Offer)
		c.closed(1013, errcode.TooSlow)
	})
}

// Peers of the first release ping every 15 s, whatever is on its way to them.
func TestPingIsAnsweredInsideALargeFrame(t *testing.T) {
	inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
		h.put("image", image(12_000_000))
		c := h.raw(&faultproxy.Line{Rate: twoMbit, Buffer: 1 << 20}, farToken(t))
		answered := make(chan error)
		go func() {
			time.Sleep(15 * time.Second)
			ctx, cancel := context.WithTimeout(h.ctx, 10*time.Second)
			defer cancel()
			answered <- c.ws.Ping(ctx)
		}()
		c.sync()
		must(t, <-answered)
	})
}

func TestPeerNoticesADeadLineAndKeepsAnIdleOne(t *testing.T) {
	inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
		idle, dying := &faultproxy.Line{}, &faultproxy.Line{Cut: 20_000, Silent: true}
		h.peer(idle, farURL, peer.Options{Key: owner})
		p := h.peer(dying, farURL, peer.Options{Key: owner})
		setAttr(t, p.Doc(), "image", image(40_000))
		time.Sleep(50 * time.Second)
		if dying.Connections.Load() < 2 {
			t.Error("the peer still trusts a line that has been dead for 50 s")
		}
		time.Sleep(10 * time.Minute)
		wantAtMost(t, "connections of the idle peer", &idle.Connections, 1)
	})
}

func TestClientThatIgnoresAFinalCloseIsSlowedDown(t *testing.T) {
	inBubble(t, host.Limits{}, func(t *testing.T, h farHost) {
		attempts := 0
		for start := time.Now(); time.Since(start) < time.Minute; attempts++ {
			h.raw(&faultproxy.Line{}, farURL+"?token=junk").closed(4401, errcode.InvalidToken)
			time.Sleep(100 * time.Millisecond) // as y-websocket 3.0.0 does
		}
		if attempts > 30 {
			t.Errorf("%d attempts in a minute", attempts)
		}
		start := time.Now()
		h.raw(&faultproxy.Line{}, farToken(t)).sync()
		if waited := time.Since(start); waited > 0 {
			t.Errorf("a good token waited for %v", waited)
		}
	})
}
