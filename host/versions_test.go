package host_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func TestAVersionOutlastsACollectionAndARestart(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Write)
	p := h.Peer(h.URL, peer.Options{Key: owner})
	start := time.Now().Truncate(time.Second)
	var want string
	paste(t, p, func() {
		want = canonicalOf(t, p.Doc())
		must(t, h.Client(h.URL, ben).MakeVersion(ctx, "v1"))
	})
	removeFirst(t, p.Doc())
	syncPeer(t, p)
	must(t, h.Collect(ctx, hosttest.Path, 0))
	h.Restart()

	c := h.Client(h.URL, owner)
	list, err := c.Versions(ctx)
	must(t, err)
	if len(list) != 1 || list[0].Name != "v1" || list[0].Author != session.KeyOf(ben) || list[0].Time.Before(start) || list[0].Time.After(time.Now()) {
		t.Fatalf("the versions are %+v", list)
	}
	then, err := c.ReadVersion(ctx, "v1")
	must(t, err)
	must(t, c.RestoreVersion(ctx, "v1"))
	syncPeer(t, p)
	if read, restored := canonicalOf(t, then), canonicalOf(t, p.Doc()); read != want || restored != want {
		t.Errorf("read %s\nrestored %s\nwant %s", read, restored, want)
	}
	must(t, c.DropVersion(ctx, "v1"))
	_, err = c.ReadVersion(ctx, "v1")
	wantCode(t, err, errcode.NoVersion)
}

func TestRequestsAboutVersionsAreChecked(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	admin, reader := h.Client(h.URL, owner), h.Client(h.URL, ben)
	must(t, admin.MakeVersion(ctx, "v1"))
	wantCode(t, admin.MakeVersion(ctx, "v1"), errcode.NameTaken)
	wantCode(t, admin.MakeVersion(ctx, "two words"), errcode.InvalidAddress)
	wantCode(t, admin.RestoreVersion(ctx, "v2"), errcode.NoVersion)
	wantCode(t, admin.DropVersion(ctx, "v2"), errcode.NoVersion)
	wantCode(t, reader.MakeVersion(ctx, "v2"), errcode.NoWriteAccess)
	wantCode(t, reader.RestoreVersion(ctx, "v1"), errcode.NoWriteAccess)
	wantCode(t, reader.DropVersion(ctx, "v1"), errcode.NoWriteAccess)
	token := "&token=" + h.Token(hosttest.Path, owner, session.Write, time.Hour)
	for path, status := range map[string]int{"?version=v2": http.StatusNotFound, "?version=": http.StatusNotFound, "@~AAA?version=v1": http.StatusBadRequest} {
		if got := fetch(t, h, hosttest.Path+path+token); got.status != status {
			t.Errorf("GET %s: %d %s", path, got.status, got.body)
		}
	}
}

func TestADiscardedForkClosesItsConnections(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(nil, session.Read)
	twin, forker := h.Twin(), h.Client(h.URL, ben)
	for name, discarder := range map[string]func() *peer.Client{
		"by-the-owner": func() *peer.Client { return h.Client(h.URL, owner) },
		"from-within":  func() *peer.Client { return h.Client(h.URL+"@from-within", ben) },
	} {
		must(t, forker.Fork(ctx, name, nil))
		stock := joinRaw(t, twin.URL+"@"+name+"?token="+h.Token(hosttest.Path+"@"+name, ben, session.Write, time.Hour))
		wantCode(t, h.Client(h.URL, hosttest.Key("cy")).Discard(ctx, name), errcode.NotOwner)
		c := discarder()
		must(t, c.Discard(ctx, name))
		stock.closed(4404, errcode.NoSession)
		wantCode(t, forker.Fork(ctx, name, nil), errcode.NameTaken)
		if _, err := c.Sessions(ctx); (err == nil) != (c.Address().Name == session.Main) {
			t.Errorf("afterwards the connection to %v gives %v", c.Address(), err)
		}
	}
	wantCode(t, h.Client(h.URL, owner).Discard(ctx, session.Main), errcode.InvalidRequest)
}
