package host_test

import (
	"testing"
	"time"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func (c *rawClient) announce(client, clock uint64, state string) {
	c.send(wire.AwarenessMessage(wire.Presence{Client: client, Clock: clock, State: []byte(state)}))
}

// hears checks the next awareness message, which has one entry.
func (c *rawClient) hears(client, clock uint64, state string) {
	c.t.Helper()
	entries, err := wire.ParseAwareness(c.next(wire.Awareness).Data)
	if err != nil || len(entries) != 1 || entries[0].Client != client || entries[0].Clock != clock || string(entries[0].State) != state {
		c.t.Fatalf("heard %v, %v; want %d at %d with %q", entries, err, client, clock, state)
	}
}

func TestPresenceIsTiedToItsConnection(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	h.Grant(ben, session.Read)
	h.BeforeAppend(func() error { t.Error("presence was stored"); return nil })
	first := joinRaw(t, h.TokenURL(owner, session.Write))
	first.announce(7, 1, `"here"`)
	first.hears(7, 1, `"here"`) // y-websocket needs the echo

	other := dialRaw(t, h.TokenURL(ben, session.Read))
	other.hears(7, 1, `"here"`)
	other.announce(7, 1, `"here"`) // as y-websocket repeats what it hears
	other.announce(7, 9, `"forged"`)
	other.announce(7, 9, `null`)
	other.send(wire.Message{Type: wire.Query})
	other.hears(7, 1, `"here"`)

	_ = first.ws.CloseNow()
	other.hears(7, 1, "")

	// A client that comes back with its old clock is told that it had left.
	back := joinRaw(t, h.TokenURL(owner, session.Write))
	back.announce(7, 1, `"here"`)
	back.hears(7, 1, "")
	back.announce(7, 2, `"back"`)
	other.hears(7, 2, `"back"`)
}

func TestPresencesOfOneConnectionAreLimited(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Read))
	for client := range uint64(40) {
		c.announce(client, 1, "{}")
	}
	c.sync()
	entries, err := wire.ParseAwareness(dialRaw(t, h.TokenURL(owner, session.Read)).next(wire.Awareness).Data)
	if err != nil || len(entries) != 16 {
		t.Errorf("%d presences, %v", len(entries), err)
	}
}

func TestPresenceThatIsNotRenewedEnds(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	c := joinRaw(t, h.TokenURL(owner, session.Read))
	start := time.Now()
	c.announce(7, 1, "{}")
	c.hears(7, 1, "{}")
	h.ExpirePresence(hosttest.Path, start.Add(29*time.Second))
	c.send(wire.Message{Type: wire.Query})
	c.hears(7, 1, "{}")
	h.ExpirePresence(hosttest.Path, time.Now().Add(30*time.Second))
	c.hears(7, 1, "")
}
