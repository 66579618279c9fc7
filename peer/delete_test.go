package peer_test

import (
	"errors"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
)

func TestAPeerOfADeletedDocumentStopsAndKeepsItsCopy(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	o := peer.Options{Key: hosttest.Owner, Dir: t.TempDir()}
	p := h.Peer(h.URL, o)
	hosttest.Set(t, p.Doc(), "sent", "x")
	hosttest.Must(t, errors.Join(p.Sync(ctx), h.Client(h.URL, hosttest.Owner).Delete(ctx)))
	hosttest.Eventually(t, "the peer stops", func() bool { return p.Status().Stopped })
	hosttest.Set(t, p.Doc(), "unsent", "y")
	for range 2 {
		if err := p.Sync(ctx); !errors.Is(err, errcode.DocumentDeleted) || !p.Status().Stopped || p.Status().Unadmitted != 1 {
			t.Errorf("got %v and %+v", err, p.Status())
		}
		hosttest.Must(t, p.Close())
		p = h.Peer(h.URL, o)
		if got := hosttest.Get(p.Doc(), "sent") + hosttest.Get(p.Doc(), "unsent"); got != "xy" {
			t.Errorf("the folder has %q", got)
		}
	}
}
