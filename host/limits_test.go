package host_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func TestSlowReaderIsClosedAndHoldsNobodyUp(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{QueueBytes: 1 << 20}})
	url := h.TokenURL(owner, session.Write)
	slow, writer := joinRaw(t, url), joinRaw(t, url)
	const edits = 64 // 16 MiB, which is more than the kernel buffers
	for i := range uint64(edits) {
		writer.set(wire.Edit, i+1, "x", strings.Repeat("x", 256<<10))
		writer.next(wire.Ack)
	}
	for {
		if _, err := slow.read(); err != nil {
			break
		}
	}
	if !slow.doc.Pending().IsZero() || slow.doc.Snapshot() == writer.doc.Snapshot() {
		t.Error("the slow reader should have had a part of the updates, with no gap")
	}
	eventually(t, "it is counted", func() bool { return metric(t, h, `xtxp_closes_total{code="too_slow"}`) == 1 })
	again := dialRaw(t, url)
	again.doc = slow.doc
	again.sync()
	if again.doc.Snapshot() != writer.doc.Snapshot() {
		t.Error("reconnecting did not bring the rest")
	}
}

func TestMessageSize(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessageBytes: 100 << 10}})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	c.set(wire.Edit, 1, "x", strings.Repeat("x", 99<<10))
	c.next(wire.Ack)
	c.set(wire.Edit, 2, "x", strings.Repeat("x", 101<<10))
	c.closed(4400, errcode.LimitExceeded)

	eventually(t, "it is logged", func() bool { return strings.Contains(h.Logs(), "a message of more than 102400 bytes") })

	stranger := dialRaw(t, h.URL)
	stranger.send(wire.Message{Type: wire.Hello, Data: make([]byte, 65<<10)})
	stranger.closed(4400, errcode.LimitExceeded)
}

func TestFastSenderWaitsAndLosesNothing(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessagesPerSecond: 100}})
	start := time.Now()
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	for i := range uint64(130) {
		c.set(wire.Edit, i+1, "x", "1")
	}
	for range 130 {
		c.next(wire.Ack)
	}
	if took := time.Since(start); took < 300*time.Millisecond {
		t.Errorf("30 messages past the burst took only %v", took)
	}
}

func TestConnectionLimit(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{Connections: 1}})
	url := h.TokenURL(owner, session.Read)
	first := joinRaw(t, url)
	if _, response, _ := websocket.Dial(t.Context(), url, nil); response.StatusCode != http.StatusServiceUnavailable { //nolint:bodyclose // Dial closes it
		t.Errorf("status %d past the limit", response.StatusCode)
	}
	_ = first.ws.CloseNow()
	eventually(t, "its place is free", func() bool { return metric(t, h, "xtxp_connections") == 0 })
	joinRaw(t, url)
}

func TestUnauthenticatedTime(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{AuthTimeout: 200 * time.Millisecond}})
	known := joinRaw(t, h.TokenURL(owner, session.Read))
	silent, unproved := dialRaw(t, h.URL), dialRaw(t, h.URL)
	unproved.send(wire.JSON(wire.Hello, 0, wire.HelloBody{}))
	silent.closed(1013, errcode.AuthTimeout)
	unproved.closed(1013, errcode.AuthTimeout)
	known.sync()
}

func TestBadMessagesEndOnlyTheirConnection(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	bystander := joinRaw(t, url)
	life := time.Hour
	for code, frames := range map[errcode.Code][][]byte{
		errcode.MalformedMessage: {
			{}, {0, 9}, wire.Message{Type: wire.Hello, Data: []byte("{")}.Bytes(),
			wire.Message{Type: wire.Edit, ID: 0}.Bytes(), wire.Message{Type: wire.Edit, ID: 1 << 20}.Bytes(),
			wire.AwarenessMessage(wire.Presence{State: []byte("{")}).Bytes(),
		},
		errcode.MalformedUpdate:   {wire.Message{Type: wire.Update, Data: []byte{5}}.Bytes()},
		errcode.MalformedSnapshot: {wire.Message{Type: wire.Step1, Data: []byte{5}}.Bytes()},
		errcode.UnknownVersion:    {wire.JSON(wire.Hello, 0, wire.HelloBody{Version: 9}).Bytes()},
		errcode.GenesisMismatch:   {wire.JSON(wire.Hello, 0, wire.HelloBody{Genesis: "00"}).Bytes()},
	} {
		for _, frame := range frames {
			life += time.Minute // one client that kept failing would be made to wait
			c := joinRaw(t, h.URL+"?token="+h.Token(hosttest.Path, owner, session.Write, life))
			must(t, c.ws.Write(c.ctx, websocket.MessageBinary, frame))
			if code == errcode.GenesisMismatch {
				c.closed(4409, code)
			} else {
				c.closed(4400, code)
			}
		}
	}
	must(t, bystander.ws.Write(bystander.ctx, websocket.MessageBinary, []byte{42, 1})) // of an unknown type
	if heard := bystander.sync(); len(heard) > 0 {
		t.Errorf("the bystander heard %v", heard)
	}
}

func TestRepeatedRequestIsCarriedOutOnce(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	for _, id := range []uint64{2, 2, 1, 2, 1, 3} {
		c.send(wire.Message{Type: wire.CatchUp, ID: id, Data: []byte{0}})
	}
	if got := fmt.Sprint(c.next(wire.Ack).ID, c.next(wire.Ack).ID, c.next(wire.Ack).ID); got != "2 1 3" {
		t.Errorf("answered %s", got)
	}
}

// The figure includes the clients' ends, which are in this process too.
func TestThousandConnectionsCostUnder100KBEach(t *testing.T) {
	const connections = 1000
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	inUse := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapInuse + m.StackInuse)
	}
	writer := joinRaw(t, url)
	before := inUse()
	var clients []*rawClient
	for range connections {
		clients = append(clients, joinRaw(t, url))
	}
	writer.set(wire.Update, 0, "x", "1")
	for _, c := range clients {
		c.next(wire.Update)
		c.doc = nil
	}
	each := (inUse() - before) / connections
	t.Logf("%d bytes each", each)
	if each >= 100_000 {
		t.Fail()
	}
}
