package host_test

import (
	"bytes"
	"errors"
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
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

func TestOnlyTheOwnerDeletes(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Write)
	writer := h.Client(h.URL, ben)
	wantCode(t, writer.Delete(ctx), errcode.NotOwner)
	for name, c := range map[string]*peer.Client{"bens": writer, "owners": h.Client(h.URL, owner)} {
		err := c.Fork(ctx, name, nil)
		must(t, err)
	}
	wantCode(t, h.Client(h.URL+"@bens", ben).Delete(ctx), errcode.NotOwner)
	wantCode(t, h.Client(h.URL+"@owners", owner).Delete(ctx), errcode.InvalidRequest)

	token := joinRaw(t, h.TokenURL(owner, session.Write))
	token.send(wire.JSON(wire.Delete, 1, struct{}{}))
	if m, err := token.read(); err != nil || !bytes.Contains(m.Data, []byte(errcode.Anonymous)) {
		t.Errorf("the owner's token got %s, %v", m.Data, err)
	}
	must(t, h.Peer(h.URL, peer.Options{Key: ben}).Sync(ctx))
	wantCode(t, h.Delete(ctx, "typo.svg"), errcode.NoDocument)
	h.Add("typo.svg", hosttest.Drawing, doc.Linked)
}

func TestADeletionClosesEveryConnectionForGood(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	twin, admin := h.Twin(), h.Client(h.URL, owner)
	err := admin.Fork(ctx, "draft", nil)
	must(t, err)
	token := "?token=" + h.Token(hosttest.Path, owner, session.Write, time.Hour)
	stock := joinRaw(t, twin.URL+token)
	fork := h.Peer(h.URL+"@draft", peer.Options{Key: owner})
	other := h.Peer(h.Add("other.svg", hosttest.Drawing, doc.Linked), peer.Options{Key: owner})

	release := holdWrites(t, twin, func() { stock.set(wire.Update, 0, "late", "x") })
	must(t, admin.Delete(ctx))
	release()
	if before := stock.closed(4410, errcode.DocumentDeleted); len(before) == 0 || before[len(before)-1] != wire.Denial {
		t.Errorf("the stock client got %v, and no denial last", before)
	}
	wantCode(t, fork.Sync(ctx), errcode.DocumentDeleted)
	setAttr(t, other.Doc(), "goes", "on")
	must(t, errors.Join(other.Sync(ctx), h.Delete(ctx, hosttest.Path)))
	if failures := metric(t, h, "xtxp_store_failures_total") + metric(t, twin, "xtxp_store_failures_total"); failures > 0 {
		t.Errorf("it counts as a failure:\n%s%s", h.Logs(), twin.Logs())
	}

	h.Restart()
	back := dialRaw(t, h.URL+token)
	_ = back.ws.Write(ctx, websocket.MessageBinary, wire.Message{Type: wire.Step2, Data: stock.doc.State()}.Bytes()) // the host may have hung up
	back.closed(4410, errcode.DocumentDeleted)
	err = h.Create(ctx, hosttest.Path, session.Config{Owner: session.KeyOf(owner)})
	wantCode(t, err, errcode.DocumentExists)
	wantCode(t, err, errcode.DocumentDeleted)
}

func TestOnlyThoseWhoCouldReadLearnOfADeletion(t *testing.T) {
	operator, guest, revoked := hosttest.Key("operator"), hosttest.Key("guest"), hosttest.Key("revoked")
	h, ctx := hosttest.Start(t, host.Options{Key: operator}), hosttest.Context(t)
	h.Grant(ben, session.Read)
	h.Grant(revoked, session.Write)
	h.Grant(revoked, session.None)
	err := h.Client(h.URL, owner).Fork(ctx, "draft", nil)
	must(t, errors.Join(err, h.Client(h.URL+"@draft", owner).Grant(ctx, session.KeyOf(guest), session.Read)))
	must(t, h.Delete(ctx, hosttest.Path))
	for _, c := range []struct {
		who, session string
		told         bool
	}{
		{"owner", "main", true}, {"operator", "main", true}, {"ben", "main", true}, {"ben", "draft", true}, {"guest", "draft", true},
		{"guest", "main", false}, {"revoked", "main", false}, {"stranger", "main", false},
	} {
		code, status := errcode.NoReadAccess, http.StatusForbidden
		if c.told {
			code, status = errcode.DocumentDeleted, http.StatusGone
		}
		key, address := hosttest.Key(c.who), hosttest.Path+"@"+c.session
		_, err := peer.Dial(ctx, h.URL+"@"+c.session, peer.Options{Key: key})
		got := fetch(t, h, address+"?token="+h.Token(address, key, session.Read, time.Hour))
		if errcode.Of(err) != code || got.status != status || strings.Contains(err.Error()+got.body, "deleted") != c.told {
			t.Errorf("%s asks for %s, and gets %v, and over HTTP %d %s", c.who, c.session, err, got.status, got.body)
		}
	}
}

func TestAHostThatTrustedADeletedDocumentKeepsWhatItMerged(t *testing.T) {
	source, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	target := hosttest.Start(t, host.Options{Key: owner, Remotes: map[string]string{source.Name: "ws://" + source.Name}})
	author, follower := source.Peer(source.URL, peer.Options{Key: owner}), target.Peer(target.URL, peer.Options{Key: owner})
	setAttr(t, author.Doc(), "merged", "x")
	must(t, target.Client(target.URL, owner).Trust(ctx, source.Client(source.URL, owner).Address(), session.Active))
	eventually(t, "the edit arrives", func() bool { return attr(follower.Doc(), "merged") == "x" })
	must(t, source.Delete(ctx, hosttest.Path))
	eventually(t, "the target is told", func() bool { return strings.Contains(target.Logs(), "document_deleted") })
	if got := attr(target.Peer(target.URL, peer.Options{Key: owner}).Doc(), "merged"); got != "x" {
		t.Errorf("the target has %q", got)
	}
}

func TestADamagedDocumentCanBeDeleted(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	must(t, h.Store.Create(ctx, "bad.svg", store.Batch{Checkpoint: []byte("no checkpoint")}))
	must(t, h.Delete(ctx, "bad.svg"))
	_, err := h.Store.Open(ctx, "bad.svg")
	wantCode(t, err, errcode.DocumentDeleted)
}

func TestAStoreThatCannotDeleteSaysSo(t *testing.T) {
	s, err := bolt.Open(t.TempDir())
	must(t, err)
	h, err := host.New(struct{ store.Store }{s}, host.Options{Name: "example.com", Logger: quiet})
	must(t, err)
	if err := h.Delete(t.Context(), hosttest.Path); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
	must(t, errors.Join(h.Shutdown(t.Context()), s.Close()))
}
