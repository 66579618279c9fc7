package host_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

func TestNothingIsAcknowledgedOrRelayedBeforeItIsDurable(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	writer, reader := joinRaw(t, url), joinRaw(t, url)
	release := holdWrites(t, h, func() { writer.set(wire.Edit, 1, "x", "1") })
	writer.send(wire.Message{Type: wire.Echo, Data: []byte{7}})
	if heard := append(writer.sync(), reader.sync()...); len(heard) > 0 || attr(reader.doc, "x") != "" {
		t.Fatalf("before the write: messages %v, x=%q", heard, attr(reader.doc, "x"))
	}
	release()
	if ack, echo := writer.next(wire.Ack), writer.next(wire.Echo); ack.ID != 1 || echo.Data[0] != 7 {
		t.Errorf("got %v and %v", ack, echo)
	}
	reader.next(wire.Update)
	if attr(reader.doc, "x") != "1" {
		t.Error("the relayed update lacks the edit")
	}
}

func TestEditsThatQueueShareOneCommitAndOneMessage(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	writer, reader := joinRaw(t, url), joinRaw(t, url)
	release := holdWrites(t, h, func() { writer.set(wire.Update, 0, "x", "0") })
	for i := range 100 {
		writer.set(wire.Update, 0, fmt.Sprint("a", i), "1")
	}
	writer.sync()
	release()
	messages := 0
	for ; attr(reader.doc, "a99") == ""; messages++ {
		reader.next(wire.Update)
	}
	if commits := metric(t, h, "xtxp_commit_seconds_count"); commits > 2 || messages > 2 {
		t.Errorf("101 edits took %v commits and %d messages", commits, messages)
	}
}

func TestABusyHostStillReturnsAnEditToItsAuthor(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.SeemBusy()
	url := h.TokenURL(owner, session.Write)
	writer, reader := joinRaw(t, url), joinRaw(t, url)
	writer.set(wire.Update, 0, "x", "1")
	relayed := reader.next(wire.Update)
	if own := writer.next(wire.Update); !bytes.Equal(own.Data, relayed.Data) || attr(reader.doc, "x") != "1" {
		t.Errorf("the author got %x, and the other %x", own.Data, relayed.Data)
	}
}

// A Yjs client that has just reconnected sends a new edit before its step 2.
func TestEditThatOvertakesItsBasisWaitsQuietly(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Write))
	setAttr(t, c.doc, "offline", "1")
	c.set(wire.Update, 0, "online", "1")
	c.send(wire.Message{Type: wire.Echo, Data: []byte{1}})
	eventually(t, "the edit is held", func() bool { return metric(t, h, `xtxp_edits_total{outcome="held"}`) == 1 })
	c.send(wire.Message{Type: wire.Step2, Data: c.doc.State()})
	c.send(wire.Message{Type: wire.Echo, Data: []byte{2}})
	if echo := c.next(wire.Echo); echo.Data[0] != 2 || attr(joinRaw(t, h.TokenURL(owner, session.Read)).doc, "online") != "1" {
		t.Errorf("got echo %v", echo.Data)
	}
}

func TestFailedWriteIsReportedAndNeverAcknowledged(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	ours, stock, reader := joinRaw(t, url), joinRaw(t, url), joinRaw(t, url)
	p := h.Peer(url, peer.Options{})
	h.BeforeAppend(func() error { return errors.New("disk full") })

	ours.set(wire.Edit, 1, "x", "1")
	if heard := ours.closed(1013, errcode.StoreFailed); !slices.Equal(heard, []wire.Type{wire.Refusal}) {
		t.Errorf("the sender heard %v, want a refusal alone", heard)
	}
	stock.set(wire.Update, 0, "y", "1")
	stock.send(wire.Message{Type: wire.Echo})
	if heard := stock.closed(1013, errcode.StoreFailed); len(heard) > 0 {
		t.Errorf("the stock sender heard %v", heard)
	}
	setAttr(t, p.Doc(), "z", "1")
	eventually(t, "the peer is told", func() bool { return errors.Is(p.Status().Err, errcode.StoreFailed) })
	if heard := reader.sync(); len(heard) > 0 || p.Status().Work != peer.Pending || !strings.Contains(h.Logs(), "disk full") {
		t.Errorf("the reader heard %v, the peer is %v, and the log has:\n%s", heard, p.Status().Work, h.Logs())
	}

	h.BeforeAppend(nil)
	must(t, p.Sync(hosttest.Context(t)))
	reader.sync()
	if attr(reader.doc, "z") != "1" || attr(reader.doc, "x") != "" {
		t.Error("only the edit that was sent again should have arrived")
	}
}

func TestShutdownFlushes(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	url := h.TokenURL(owner, session.Write)
	writer := joinRaw(t, url)
	release := holdWrites(t, h, func() { writer.set(wire.Edit, 1, "x", "1") })
	writer.set(wire.Edit, 2, "y", "1")
	writer.sync()
	done := make(chan error)
	go func() { done <- h.Shutdown(hosttest.Context(t)) }()
	eventually(t, "the health check fails", func() bool { return fetch(t, h, "healthz").status == http.StatusServiceUnavailable })
	release()
	writer.next(wire.Ack)
	writer.next(wire.Ack)
	writer.closed(1013, errcode.Unavailable)
	must(t, <-done)
	h.Restart()
	if d := joinRaw(t, url).doc; attr(d, "x")+attr(d, "y") != "11" {
		t.Error("an acknowledged edit is gone")
	}
}

func TestCompactionKeepsHistoryForksAndGrants(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{CompactBytes: 1}})
	ctx := hosttest.Context(t)
	h.Grant(ben, session.Read)
	p := h.Peer(h.URL, peer.Options{Key: owner})
	setAttr(t, p.Doc(), "v", "first")
	must(t, p.Sync(ctx))
	first := p.Doc().Snapshot()
	must(t, h.Client(h.URL, ben).Fork(ctx, "draft", nil))
	const edits = 40
	for i := range edits {
		setAttr(t, p.Doc(), "v", fmt.Sprint(i, strings.Repeat("-", 200)))
		must(t, p.Sync(ctx))
	}
	h.Restart()

	log, err := h.Store.Open(ctx, hosttest.Path)
	must(t, err)
	all, err := store.Load(ctx, log)
	must(t, errors.Join(err, log.Close()))
	if len(all.Records) >= edits {
		t.Errorf("the log still has %d records", len(all.Records))
	}
	if got := attr(h.Peer(h.URL+"@draft", peer.Options{Key: ben}).Doc(), "v"); got != "first" {
		t.Errorf("the fork has v=%q", got)
	}
	now := h.Peer(h.URL, peer.Options{Key: owner}).Doc()
	past, err := now.At(first)
	must(t, err)
	if attr(past, "v") != "first" || now.Snapshot() != p.Doc().Snapshot() {
		t.Error("history was lost")
	}
}

// Every connection here races the unloading that the one before it set off.
func TestIdleDocumentsUnloadAndLoseNothing(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{IdleTimeout: time.Nanosecond, CompactBytes: 1}})
	url := h.TokenURL(owner, session.Write)
	var clients sync.WaitGroup
	for worker := range 2 {
		clients.Go(func() {
			for i := range 30 {
				c := joinRaw(t, url)
				c.set(wire.Edit, 1, fmt.Sprint("a", worker, "-", i), "1")
				c.next(wire.Ack)
				c.set(wire.Update, 0, "unanswered", "1")
				_ = c.ws.CloseNow()
				time.Sleep(time.Duration(i) * 100 * time.Microsecond)
			}
		})
	}
	clients.Wait()
	eventually(t, "the document unloads", func() bool { return metric(t, h, "xtxp_documents") == 0 })
	d := joinRaw(t, url).doc
	for n := range 60 {
		if name := fmt.Sprint("a", n/30, "-", n%30); attr(d, name) != "1" {
			t.Errorf("%s is gone", name)
		}
	}
}

func TestTwoHostsOnOneStore(t *testing.T) {
	a := hosttest.Start(t, host.Options{})
	b := a.Twin()
	ctx := hosttest.Context(t)
	onA := a.Peer(a.URL, peer.Options{Key: owner})
	must(t, onA.SetPresence("on a"))
	a.Grant(ben, session.Write)
	onB := b.Peer(b.URL, peer.Options{Key: ben})
	setAttr(t, onB.Doc(), "x", "1")
	must(t, errors.Join(onB.Sync(ctx), onA.Sync(ctx)))
	if attr(onA.Doc(), "x") != "1" {
		t.Error("the edit did not cross")
	}
	eventually(t, "presence crosses", func() bool { return string(onB.Presence()[onA.Doc().Client()]) == `"on a"` })
	a.Grant(ben, session.None)
	eventually(t, "the revocation crosses", func() bool { return errors.Is(onB.Status().Err, errcode.Revoked) })
}

func TestCreateChangesNothingThatExists(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	wantCode(t, h.Create(t.Context(), hosttest.Path, session.Config{Owner: session.KeyOf(ben)}), errcode.DocumentExists)
	wantCode(t, h.Authorize(t.Context(), hosttest.Path, session.KeyOf(ben), session.Read), errcode.NoReadAccess)
	wantCode(t, h.Create(t.Context(), "b", session.Config{Owner: session.KeyOf(ben), Genesis: []byte{9}}), errcode.MalformedUpdate)
}
