package peer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/faultproxy"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

var (
	owner, ben = hosttest.Owner, hosttest.Key("ben")
	must       = hosttest.Must
	setAttr    = hosttest.Set
	attr       = hosttest.Get
	eventually = hosttest.Eventually
)

func wantCode(t *testing.T, err error, want errcode.Code) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %s", err, want)
	}
}

// wantWork syncs, and checks the verdict.
func wantWork(t *testing.T, p *peer.Peer, work peer.Work, code errcode.Code) {
	t.Helper()
	err := p.Sync(hosttest.Context(t))
	if s := p.Status(); s.Work != work || errcode.Of(err) != code || errcode.Of(s.Err) != code {
		t.Fatalf("Sync: %v; status %+v; want %v %s", err, s, work, code)
	}
}

// onHost returns the document as a newcomer finds it.
func onHost(h *hosttest.Host) *doc.Doc { return h.Peer(h.URL, peer.Options{Key: owner}).Doc() }

func proxied(t *testing.T, h *hosttest.Host, faults faultproxy.Faults) (*faultproxy.Proxy, string) {
	proxy := faultproxy.New("ws://"+h.Name, faults)
	t.Cleanup(proxy.Close)
	return proxy, proxy.URL + "/" + hosttest.Path
}

func TestANewReplicaOpensConnected(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	for range 50 {
		p, err := peer.Open(hosttest.Context(t), h.URL, peer.Options{Key: owner})
		must(t, err)
		s := p.Status()
		must(t, p.Close())
		if !s.Connected {
			t.Fatalf("just after Open: %+v", s)
		}
	}
}

func TestOfflineEditsSurviveRestarts(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	for name, url := range map[string]string{"key": h.URL, "token": h.TokenURL(owner, session.Write)} {
		o := peer.Options{Key: owner, Dir: t.TempDir()}
		p := h.Peer(url, o)
		setAttr(t, p.Doc(), name+"0", "sent")
		wantWork(t, p, peer.Durable, "")
		p.SetOffline(true)
		setAttr(t, p.Doc(), name+"1", "a")
		must(t, p.Close())

		o.Offline = true
		p = h.Peer(url, o)
		setAttr(t, p.Doc(), name+"2", attr(p.Doc(), name+"1")+"b")
		wantCode(t, p.Sync(t.Context()), errcode.Unavailable)
		if s := p.Status(); s.Work != peer.Pending || s.Unadmitted != 2 || attr(onHost(h), name+"1") != "" {
			t.Fatalf("offline: %+v", s)
		}
		must(t, p.Close())

		o.Offline = false
		p = h.Peer(url, o)
		wantWork(t, p, peer.Durable, "")
		if got := attr(onHost(h), name+"2"); got != "ab" {
			t.Errorf("with a %s, the host has %q", name, got)
		}
	}
}

func TestFolderIsCompactedWithItsUnsentEdits(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	o := peer.Options{Key: owner, Dir: t.TempDir()}
	p := h.Peer(h.URL, o)
	for i := range 24 { // 3 MiB, and so several compactions and several messages
		if i == 8 {
			wantWork(t, p, peer.Durable, "")
			p.SetOffline(true)
		}
		setAttr(t, p.Doc(), fmt.Sprint("a", i), strings.Repeat("x", 128<<10))
		must(t, p.Save())
	}
	want := p.Doc().Snapshot()
	must(t, p.Close())
	o.Offline = true
	p = h.Peer(h.URL, o)
	if p.Status().Unadmitted != 16 || p.Doc().Snapshot() != want {
		t.Fatalf("reopened: %+v", p.Status())
	}
	p.SetOffline(false)
	wantWork(t, p, peer.Durable, "")
	if onHost(h).Snapshot() != want {
		t.Error("the host lacks edits")
	}
}

func TestReconnectsUnderAFreshClientID(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	p := h.Peer(h.URL, peer.Options{Key: owner})
	setAttr(t, p.Doc(), "x", "1")
	wantWork(t, p, peer.Durable, "")
	client, own := p.Doc().Client(), p.Status().Session
	h.Stop()
	setAttr(t, p.Doc(), "y", "1")
	h.Restart()
	wantWork(t, p, peer.Durable, "")
	if p.Doc().Client() == client || p.Status().Session == own || attr(onHost(h), "y") != "1" {
		t.Errorf("client %d and session %s before; now %d and %+v", client, own, p.Doc().Client(), p.Status())
	}
}

func TestBacksOffAndKeepsTheTokenOutOfErrors(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	proxy, url := proxied(t, h, faultproxy.Faults{Cut: 1})
	open := func(patience time.Duration) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		_, err := peer.Open(ctx, url+"?token=secret", peer.Options{})
		if !errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
	// The shortest waits are 50, 100, 200 and 400 ms.
	open(700 * time.Millisecond)
	if proxy.Counts().Connections > 5 {
		t.Errorf("%+v", proxy.Counts())
	}
	proxy.SetDown(true)
	open(100 * time.Millisecond)
}

func TestRefusedWorkWaitsForAGrant(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	var told atomic.Value
	p := h.Peer(h.URL, peer.Options{Key: ben, OnStatus: func(s peer.Status) { told.Store(s.Work) }})
	setAttr(t, p.Doc(), "x", "1")
	wantWork(t, p, peer.Refused, errcode.NoWriteAccess)
	eventually(t, "the caller is told", func() bool { return told.Load() == peer.Refused })

	// A reconnection moves the work to the new connection's session.
	p.SetOffline(true)
	setAttr(t, p.Doc(), "y", "1")
	p.SetOffline(false)
	wantWork(t, p, peer.Refused, errcode.NoWriteAccess)
	admin := h.Client(h.URL, owner)
	eventually(t, "one session waits", func() bool {
		list, err := admin.Sessions(t.Context())
		must(t, err)
		var waiting []string
		for _, info := range list {
			if info.Waiting > 0 {
				waiting = append(waiting, info.Name)
			}
		}
		return len(waiting) == 1 && waiting[0] == p.Status().Session
	})
	if attr(onHost(h), "x") != "" {
		t.Fatal("refused work was admitted")
	}
	h.Grant(ben, session.Write)
	eventually(t, "the caller is told", func() bool { return told.Load() == peer.Durable })
	if d := onHost(h); attr(d, "x")+attr(d, "y") != "11" {
		t.Error("the work is not on the host")
	}
}

func TestRefusedWorkIsReviewedAndMerged(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	ctx, cy := hosttest.Context(t), hosttest.Key("cy")
	h.Grant(nil, session.Read)
	p := h.Peer(h.URL, peer.Options{Key: ben})
	setAttr(t, p.Doc(), "x", "ben's")
	wantWork(t, p, peer.Refused, errcode.NoWriteAccess)

	admin, source := h.Client(h.URL, owner), p.Status().Session
	_, err := h.Client(h.URL, cy).Preview(ctx, source)
	wantCode(t, err, errcode.NoReadAccess)
	preview, err := admin.Preview(ctx, source)
	if err != nil || attr(preview, "x") != "ben's" {
		t.Fatalf("the preview lacks the edit: %v", err)
	}
	revisions, err := admin.Redline(ctx, source)
	if err != nil || len(revisions) != 1 || revisions[0].Author != session.KeyOf(ben) || revisions[0].New != "ben's" {
		t.Fatalf("redline: %v, %v", revisions, err)
	}
	_, err = admin.Merge(ctx, source, 0)
	must(t, err)
	eventually(t, "the work is admitted", func() bool { return p.Status().Work == peer.Durable })

	setAttr(t, p.Doc(), "x", "unwanted")
	wantWork(t, p, peer.Refused, errcode.NoWriteAccess)
	must(t, admin.Discard(ctx, source))
	eventually(t, "the peer is told", func() bool { return errors.Is(p.Status().Err, errcode.Discarded) })
	if got := attr(onHost(h), "x"); got != "ben's" {
		t.Errorf("x=%q", got)
	}
}

func TestRejectedWorkIsSentAgainWhenAccessChanges(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(nil, session.Read)
	p := h.Peer(h.URL, peer.Options{})
	setAttr(t, p.Doc(), "x", "1")
	wantWork(t, p, peer.Rejected, errcode.NoWriteAccess)
	setAttr(t, p.Doc(), "y", "1")
	wantWork(t, p, peer.Rejected, errcode.NoWriteAccess)
	h.Grant(nil, session.Write)
	eventually(t, "the work is admitted", func() bool { return p.Status().Work == peer.Durable })
}

func TestClientIDOfAnotherKeyIsRejected(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	first, second := h.Peer(h.URL, peer.Options{Key: owner, Client: 5}), h.Peer(h.URL, peer.Options{Key: ben, Client: 5})
	setAttr(t, first.Doc(), "x", "1")
	wantWork(t, first, peer.Durable, "")
	wantWork(t, second, peer.Durable, "")
	setAttr(t, second.Doc(), "y", "1")
	wantWork(t, second, peer.Rejected, errcode.ClientInUse)
}

func TestEditPastTheHostsLimitIsRejected(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{MessageBytes: 1024, TransferBytes: 4096}})
	p := h.Peer(h.URL, peer.Options{Key: owner})
	setAttr(t, p.Doc(), "x", strings.Repeat("x", 4000))
	must(t, p.Sync(hosttest.Context(t)))
	setAttr(t, p.Doc(), "x", strings.Repeat("x", 5000))
	wantCode(t, p.Sync(hosttest.Context(t)), errcode.LimitExceeded)
}

func TestOpenRefusesWhatCannotWork(t *testing.T) {
	h, other := hosttest.Start(t, host.Options{}), hosttest.Start(t, host.Options{})
	ctx, dir := hosttest.Context(t), t.TempDir()
	must(t, h.Peer(h.Add("b.xml", "<b/>", doc.Linked), peer.Options{Key: owner, Dir: dir}).Close())
	_, viaProxy := proxied(t, h, faultproxy.Faults{})
	for _, c := range []struct {
		url  string
		o    peer.Options
		want errcode.Code
	}{
		{"drawing.svg", peer.Options{}, errcode.InvalidAddress},
		{h.URL, peer.Options{Dir: dir}, errcode.InvalidAddress},
		{h.URL, peer.Options{Offline: true, Dir: t.TempDir()}, errcode.NoDocument},
		{h.URL, peer.Options{Client: 1 << 53}, errcode.InvalidClient},
		{h.URL, peer.Options{Key: owner[:5]}, errcode.InvalidRequest},
		{viaProxy, peer.Options{Key: owner}, errcode.WrongHost},
	} {
		_, err := peer.Open(ctx, c.url, c.o)
		wantCode(t, err, c.want)
	}
	// Both documents have the same state vector.
	p := other.Peer(other.Add("b.xml", "<c/>", doc.Linked), peer.Options{Key: owner, Dir: dir})
	wantCode(t, p.Sync(ctx), errcode.GenesisMismatch)
	must(t, p.Close())
	wantCode(t, p.Sync(ctx), errcode.PeerClosed)
}

func TestPresence(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	var seen atomic.Value
	sees := func(want string) {
		t.Helper()
		eventually(t, "presence "+want, func() bool { return seen.Load() == want })
	}
	proxy, url := proxied(t, h, faultproxy.Faults{})
	p := h.Peer(url, peer.Options{Key: owner})
	must(t, p.SetPresence(map[string]int{"cursor": 1}))
	h.Peer(h.URL, peer.Options{Key: owner, OnPresence: func(all map[uint64]json.RawMessage) {
		text := ""
		for _, state := range all {
			text += string(state)
		}
		seen.Store(text)
	}})
	sees(`{"cursor":1}`)
	must(t, p.SetPresence(map[string]int{"cursor": 2}))
	sees(`{"cursor":2}`)
	proxy.SetDown(true)
	sees("")
	proxy.SetDown(false)
	sees(`{"cursor":2}`)
	must(t, p.SetPresence(nil))
	sees("")
	wantCode(t, p.SetPresence(strings.Repeat("x", 16<<10)), errcode.LimitExceeded)
}

// A host with a token in the URL speaks Yjs's protocol alone, as a stock one does.
func TestStockHost(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	o := peer.Options{Stock: true}
	a, b := h.Peer(h.TokenURL(owner, session.Write), o), h.Peer(h.TokenURL(owner, session.Read), o)
	setAttr(t, a.Doc(), "x", "1")
	wantWork(t, a, peer.Delivered, "")
	eventually(t, "the edit arrives", func() bool { return attr(b.Doc(), "x") == "1" })
	setAttr(t, b.Doc(), "y", "1")
	wantWork(t, b, peer.Rejected, errcode.NoWriteAccess)
}
