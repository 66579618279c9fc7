package host_test

import (
	"errors"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func writeToken(h *hosttest.Host, address string) string {
	return h.Token(address, owner, session.Write, time.Hour)
}

func joinProvider(t *testing.T, h *hosttest.Host) *provider {
	t.Helper()
	return dialProviders(t, h).provider(hosttest.Path).knock(writeToken(h, hosttest.Path)).synced("read-write")
}

// returning is a provider that has the document and a client ID of its own, on a new socket.
func returning(t *testing.T, h *hosttest.Host) *provider {
	t.Helper()
	first := joinProvider(t, h)
	first.set("mine", "1")
	first.await(hpSaved)
	must(t, first.ws.CloseNow())
	p := dialProviders(t, h).provider(hosttest.Path)
	p.doc = first.doc
	return p
}

func TestReceiptsWaitForTheStore(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	p := joinProvider(t, h)
	release := holdWrites(t, h, func() { p.set("a", "1") })
	p.set("b", "2")
	p.hasReceipts(0)
	release()
	p.await(hpSaved)
	p.await(hpSaved)
	p.hasReceipts(2)

	// forceSync sets the provider's count to 1, which then stands for all three edits.
	release = holdWrites(t, h, func() { p.set("c", "3") })
	p.set("d", "4")
	p.set("e", "5")
	p.say(hpStep1 + sized(p.doc.StateVector().Bytes()))
	p.answerStep1()
	p.hasReceipts(2)
	release()
	p.await(hpSaved)
	p.hasReceipts(3)
}

func TestEditsFromBeforeTheSyncEarnNoReceipt(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	p := returning(t, h)
	early, queued, batched := setAttr(t, p.doc, "a", "1"), setAttr(t, p.doc, "b", "2"), setAttr(t, p.doc, "c", "3")
	p.say(hpUpdate + sized(early))
	p.knock(writeToken(h, hosttest.Path))
	p.set("counted", "4") // held, since it builds on the others
	p.say(hpUpdate + sized(queued))
	p.hasReceipts(0)
	p.say(hpStep2 + sized(p.doc.State()))
	p.say(hpUpdate + sized(batched))
	p.await(hpSaved)
	p.await(hpSaved)
	p.say(hpStep2 + sized(p.doc.State())) // as if for a repeated step 1 of the host's
	p.hasReceipts(2)
	if got := attr(joinProvider(t, h).doc, "counted"); got != "4" {
		t.Errorf("the host has %q", got)
	}
}

// A delete has no clock that would say whether the provider has counted it.
func TestADeleteDuringTheSyncGetsItsReceiptLast(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t, host.Options{})
	p := returning(t, h).knock(writeToken(h, hosttest.Path))
	removal, err := p.doc.Update(func(tx *doc.Tx) error { return tx.RemoveAttr(tx.Root(), "mine") })
	must(t, err)
	p.say(hpUpdate + sized(removal))
	p.await(hpUpdate)
	release := holdWrites(t, h, func() { p.set("a", "1") })
	p.say(hpStep2 + sized(p.doc.State()))
	p.hasReceipts(0)
	h.EndQuiet(hosttest.Path)
	p.hasReceipts(0)
	release()
	for p.receipts < 3 {
		p.await(hpSaved)
	}
	p.hasReceipts(3)
}

func TestAReadersReceiptsComeWithAGrant(t *testing.T) {
	for name, level := range map[string]session.Level{"kept for review": session.Write, "rejected": session.Read} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Start(t, host.Options{})
			h.Grant(ben, session.Read)
			p := dialProviders(t, h).provider(hosttest.Path).knock(h.Token(hosttest.Path, ben, level, time.Hour)).synced("readonly")
			p.set("a", "1")
			p.await(hpNotSaved)
			p.set("b", "2")
			p.await(hpNotSaved)
			p.hasReceipts(0)
			h.Grant(ben, session.Write)
			p.say(hpToken + sized(h.Token(hosttest.Path, ben, session.Write, time.Hour)))
			p.wants(hpGranted, "read-write")
			p.answerStep1()
			for p.receipts < 2 {
				p.await(hpSaved)
			}
			p.hasReceipts(2)
			if got := attr(joinProvider(t, h).doc, "b"); got != "2" {
				t.Errorf("the host has %q", got)
			}

			h.Grant(ben, session.Read)
			p.wants(hpGranted, "readonly")
			p.set("c", "3")
			p.await(hpNotSaved)
			p.hasReceipts(2)
		})
	}
}

func TestAFailedWriteEarnsNoReceipt(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	p := joinProvider(t, h)
	h.BeforeAppend(func() error { return errors.New("the disk is full") })
	p.set("a", "1")
	p.ends(websocket.StatusTryAgainLater, errcode.StoreFailed)
	if rest := p.unread[p.route]; len(rest) > 0 {
		t.Errorf("the provider was sent %q", rest)
	}
}
