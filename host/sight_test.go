package host_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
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

const secret = "hunter2-Zq81x"

func wantSecret(t *testing.T, where string, data []byte, want bool) {
	t.Helper()
	if got := bytes.Contains(data, []byte(secret)); got != want {
		t.Errorf("%s has the secret: %v, want %v", where, got, want)
	}
}

func syncPeer(t *testing.T, p *peer.Peer) {
	t.Helper()
	must(t, p.Sync(hosttest.Context(t)))
}

// paste writes the secret, calls meanwhile, and overwrites it. It returns the version that showed it.
func paste(t *testing.T, p *peer.Peer, meanwhile func()) doc.Snapshot {
	t.Helper()
	setAttr(t, p.Doc(), "note", secret)
	syncPeer(t, p)
	shown := p.Doc().Snapshot()
	meanwhile()
	setAttr(t, p.Doc(), "note", "nothing")
	syncPeer(t, p)
	return shown
}

func TestAFirstSyncHasDeletedContentOnlyForWritersOfMain(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	cy := hosttest.Key("cy")
	h.Grant(nil, session.Read)
	h.Grant(cy, session.Write)
	paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() {})
	must(t, h.Client(h.URL, ben).Fork(ctx, "bens", nil))
	must(t, h.Client(h.URL, owner).Fork(ctx, "draft", nil))
	forkToken := "@draft?token=" + h.Token(hosttest.Path+"@draft", owner, session.Write, time.Hour)

	// Writers and readers take turns, since the last answer is kept.
	for _, c := range []struct {
		who, url string
		key      []byte
		want     bool
	}{
		{"the owner", h.URL, owner, true},
		{"a reader", h.URL, ben, false},
		{"a writer's write token", h.TokenURL(cy, session.Write), nil, true},
		{"the owner's read token", h.TokenURL(owner, session.Read), nil, false},
		{"a reader's write token", h.TokenURL(ben, session.Write), nil, false},
		{"anyone", h.URL, nil, false},
		{"a reader in their own fork", h.URL + "@bens", ben, false},
		{"the owner in a fork", h.URL + "@draft", owner, true},
		{"the owner's token for a fork", h.URL + forkToken, nil, false},
	} {
		d := h.Peer(c.url, peer.Options{Key: c.key}).Doc()
		wantSecret(t, "the peer of "+c.who, d.State(), c.want)
		if attr(d, "note") != "nothing" {
			t.Errorf("%s sees %q", c.who, attr(d, "note"))
		}
		if c.key != nil {
			continue
		}
		stock := joinRaw(t, c.url)
		wantSecret(t, "the stock client of "+c.who, stock.doc.State(), c.want)
		stock.send(wire.Message{Type: wire.CatchUp, ID: 1, Data: []byte{0}})
		wantSecret(t, "the catch-up of "+c.who, stock.next(wire.Ack).Data, c.want)
	}
}

func TestARelayFollowsTheLevelOfTheMoment(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	author, listener := joinRaw(t, h.TokenURL(owner, session.Write)), joinRaw(t, h.TokenURL(ben, session.Write))
	for i, level := range []session.Level{session.Read, session.Write, session.Read} {
		h.Grant(ben, level)
		both, err := doc.MergeUpdates(setAttr(t, author.doc, "note", secret), setAttr(t, author.doc, "note", fmt.Sprint(i)))
		must(t, err)
		author.send(wire.Message{Type: wire.Update, Data: both})
		wantSecret(t, "the author's relay", author.next(wire.Update).Data, true)
		wantSecret(t, fmt.Sprint("a relay at level ", level), listener.next(wire.Update).Data, level == session.Write)
		if listener.doc.Snapshot() != author.doc.Snapshot() || attr(listener.doc, "note") != fmt.Sprint(i) {
			t.Errorf("at level %v the listener sees %q", level, attr(listener.doc, "note"))
		}
	}
}

func TestNoRequestShowsAReaderWhatWasDeleted(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	admin, reader := h.Client(h.URL, owner), h.Client(h.URL, ben)
	shown := paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() { must(t, admin.MakeVersion(ctx, "then")) })
	must(t, admin.MakeVersion(ctx, "now"))
	must(t, admin.Fork(ctx, "draft", nil))
	must(t, h.Client(h.URL+"@draft", owner).Grant(ctx, session.KeyOf(ben), session.Read))
	paste(t, h.Peer(h.URL+"@draft", peer.Options{Key: owner}), func() {})

	for c, writes := range map[*peer.Client]bool{admin: true, reader: false} {
		preview, err := c.Preview(ctx, "draft")
		must(t, err)
		wantSecret(t, "a preview", preview.State(), writes)
		now, err := c.ReadVersion(ctx, "now")
		must(t, err)
		wantSecret(t, "a later version", now.State(), writes)
	}
	revisions, err := reader.Redline(ctx, "draft")
	must(t, err)
	wantSecret(t, "a redline", fmt.Appendf(nil, "%#v", revisions), false)
	_, err = reader.ReadVersion(ctx, "then")
	wantCode(t, err, errcode.ContentCollected)
	wantCode(t, reader.Fork(ctx, "past", &shown), errcode.ContentCollected)
	must(t, reader.Fork(ctx, "bens", nil))
	wantCode(t, h.Client(h.URL+"@bens", ben).Fork(ctx, "past", &shown), errcode.ContentCollected)

	for _, path := range []string{"@~" + base64.RawURLEncoding.EncodeToString(shown.Bytes()) + "?", "?version=then&", "?format=json&version=then&"} {
		for level, status := range map[session.Level]int{session.Write: http.StatusOK, session.Read: http.StatusGone} {
			got := fetch(t, h, hosttest.Path+path+"token="+h.Token(hosttest.Path, owner, level, time.Hour))
			wantSecret(t, "GET "+path, []byte(got.body), level == session.Write)
			if got.status != status {
				t.Errorf("GET %s at level %v: %d %s", path, level, got.status, got.body)
			}
		}
	}
	got := fetch(t, h, hosttest.Path+"?version=now&token="+h.Token(hosttest.Path, ben, session.Read, time.Hour))
	if !strings.Contains(got.body, `note="nothing"`) {
		t.Errorf("a reader's GET of a version with nothing deleted since: %d %s", got.status, got.body)
	}
}

func TestTheLivePageIsSentNoDeletedContent(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() {})
	ws, _, err := websocket.Dial(ctx, "ws://"+h.Name+"/_page/socket?doc="+hosttest.Path+"&token="+h.Token(hosttest.Path, owner, session.Read, time.Hour), nil) //nolint:bodyclose // Dial closes it
	must(t, err)
	defer func() { _ = ws.CloseNow() }()
	var all []byte
	for !bytes.Contains(all, []byte(`"ready"`)) {
		_, message, err := ws.Read(ctx)
		must(t, err)
		all = append(all, message...)
	}
	wantSecret(t, "the page", all, false)
	if !bytes.Contains(all, []byte("nothing")) {
		t.Errorf("the page got %s", all)
	}
}

func TestAFeedHasDeletedContentOnlyIfBothKeysWrite(t *testing.T) {
	for _, c := range []struct {
		host, owner session.Level
		want        bool
	}{{session.Write, session.Write, true}, {session.Read, session.Write, false}, {session.Write, session.Read, false}} {
		source, ctx, hostKey := hosttest.Start(t, host.Options{}), hosttest.Context(t), hosttest.Key("host")
		source.Grant(hostKey, c.host)
		source.Grant(ben, c.owner)
		author := source.Peer(source.URL, peer.Options{Key: owner})
		paste(t, author, func() {})

		follower := hosttest.Start(t, host.Options{Key: hostKey, Remotes: map[string]string{source.Name: "ws://" + source.Name}})
		follower.Grant(ben, session.Write)
		must(t, follower.Client(follower.URL, ben).Fork(ctx, "bens", nil))
		must(t, follower.Client(follower.URL+"@bens", ben).Trust(ctx, source.Client(source.URL, owner).Address(), session.Active))
		mirror := follower.Peer(follower.URL+"@bens", peer.Options{Key: ben}).Doc()
		eventually(t, "the feed arrives", func() bool { return attr(mirror, "note") == "nothing" })
		wantSecret(t, fmt.Sprintf("the feed of %+v", c), mirror.State(), c.want)

		// The trust outlasts a collection of its source.
		removeFirst(t, author.Doc())
		syncPeer(t, author)
		must(t, source.Collect(ctx, hosttest.Path, 0))
		setAttr(t, author.Doc(), "note", "later")
		eventually(t, "the feed goes on", func() bool { return attr(mirror, "note") == "later" })
		wantSame(t, mirror, author.Doc())
	}
}

func TestAReaderWhoIsPromotedWritesAndLearnsThePastOnlyByAsking(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	author := h.Peer(h.URL, peer.Options{Key: owner})
	shown := paste(t, author, func() { must(t, h.Client(h.URL, owner).MakeVersion(ctx, "then")) })
	p := h.Peer(h.URL, peer.Options{Key: ben})
	h.Grant(ben, session.Write)
	setAttr(t, p.Doc(), "note", "ben's")
	syncPeer(t, p)
	syncPeer(t, author)
	wantSame(t, p.Doc(), author.Doc())
	_, err := p.Doc().At(shown)
	wantCode(t, err, errcode.ContentCollected)
	wantSecret(t, "a new replica", h.Peer(h.URL, peer.Options{Key: ben}).Doc().State(), true)

	must(t, h.Client(h.URL, ben).RestoreVersion(ctx, "then"))
	eventually(t, "the restored value arrives", func() bool { return attr(p.Doc(), "note") == secret })
}

func TestASavedFormIsNotAcceptedFromAClient(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	for _, kind := range []wire.Type{wire.Update, wire.Step2, wire.Edit, wire.Recover} {
		c := joinRaw(t, h.TokenURL(owner, session.Write))
		setAttr(t, c.doc, "x", "1")
		c.send(wire.Message{Type: kind, ID: 1, Data: c.doc.Save()})
		if !kind.IsRequest() {
			c.closed(4400, errcode.MalformedUpdate)
			continue
		}
		m, err := c.read()
		must(t, err)
		wantCode(t, m.Err(), errcode.MalformedUpdate)
	}
}

// A clash with deleted content would say that a guess is wrong.
func TestDeletedContentCannotBeGuessed(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	author := h.Peer(h.URL, peer.Options{Key: owner})
	pasted := setAttr(t, author.Doc(), "note", secret)
	setAttr(t, author.Doc(), "note", "nothing")
	syncPeer(t, author)
	must(t, h.Client(h.URL, owner).Fork(ctx, "draft", nil))
	wrong := bytes.Replace(pasted, []byte("hunter2"), []byte("hunter3"), 1)
	for url, want := range map[string]wire.Type{
		h.TokenURL(owner, session.Write): wire.Refusal,
		h.TokenURL(owner, session.Read):  wire.Ack,
		h.URL + "@draft?token=" + h.Token(hosttest.Path+"@draft", owner, session.Write, time.Hour): wire.Ack,
	} {
		c := joinRaw(t, url)
		c.send(wire.Message{Type: wire.Edit, ID: 1, Data: wrong})
		if m, err := c.read(); err != nil || m.Type != want {
			t.Errorf("%.60s: a message of type %d, want %d: %s %v", url, m.Type, want, m.Data, err)
		}
	}
}
