package host_test

import (
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

// joinAs connects a client that writes under a given ID.
func joinAs(t *testing.T, url string, client uint64) *rawClient {
	t.Helper()
	c := joinRaw(t, url)
	must(t, c.doc.SetClient(client))
	return c
}

// write makes an edit, and waits until it is admitted.
func (c *rawClient) write(name, value string) {
	c.t.Helper()
	c.set(wire.Update, 0, name, value)
	c.send(wire.Message{Type: wire.Echo, Data: []byte{1}})
	c.next(wire.Echo)
}

func TestWriterCannotTakeAnIDThatAnotherShows(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Write)
	first := joinAs(t, h.TokenURL(owner, session.Write), 7)
	first.announce(7, 1, `"here"`)
	first.hears(7, 1, `"here"`)

	other := joinAs(t, h.TokenURL(ben, session.Write), 7)
	other.set(wire.Update, 0, "k", "other")
	wantCode(t, other.next(wire.Denial).Err(), errcode.ForeignClient)

	signer := h.Peer(h.URL, peer.Options{Key: ben, Client: 7})
	hosttest.Set(t, signer.Doc(), "k", "signed")
	wantCode(t, signer.Sync(hosttest.Context(t)), errcode.ClientInUse)
	first.write("k", "first")
}

func TestAnonymousWritersKeepTheirIDsWhileConnected(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(nil, session.Write)
	first := joinAs(t, h.URL, 7)
	first.write("k", "1")

	other := joinAs(t, h.URL, 7)
	other.set(wire.Update, 0, "k", "other")
	other.closed(1013, errcode.Unavailable)
	first.write("k", "2")

	_ = first.ws.CloseNow()
	hosttest.Eventually(t, "the connection ends", func() bool { return metric(t, h, "xtxp_connections") == 0 })
	joinAs(t, h.URL, 7).write("k", "3")
}

func TestPeerBindsItsIDBeforeItShowsIt(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	reader := joinAs(t, h.TokenURL(ben, session.Write), 7)
	writer := h.Peer(h.URL, peer.Options{Key: owner, Client: 7})
	must(t, writer.SetPresence("here"))
	reader.next(wire.Awareness)
	must(t, writer.Close())
	hosttest.Eventually(t, "the connection ends", func() bool { return metric(t, h, "xtxp_connections") == 1 })

	reader.set(wire.Update, 0, "k", "reader")
	wantCode(t, reader.next(wire.Denial).Err(), errcode.ForeignClient)
}
