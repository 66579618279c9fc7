package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// presence is the awareness of a peer and of the others. The peer's lock guards it.
type presence struct {
	self    wire.Presence
	others  map[uint64]sighting // with no state for those who have left
	version uint64              // counts the changes to others
}

type sighting struct {
	wire.Presence
	at time.Time
}

// SetPresence shows state, as JSON of at most 16 KiB, to the others in the
// session for as long as the peer is connected: a name and a cursor, say. It is
// Yjs's awareness, and is never stored. nil withdraws it.
func (p *Peer) SetPresence(state any) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if len(data) > wire.MaxPresence {
		return errcode.LimitExceeded.Errorf("a presence of %d bytes, more than %d", len(data), wire.MaxPresence)
	}
	if string(data) == "null" {
		data = nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.self.State = data
	p.self.Clock++
	p.changed.Broadcast()
	return nil
}

// Presence returns the states of the others who are there, by client ID.
func (p *Peer) Presence() map[uint64]json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	states := map[uint64]json.RawMessage{}
	for client, other := range p.others {
		if other.State != nil {
			states[client] = bytes.Clone(other.State)
		}
	}
	return states
}

func (p *Peer) hear(m wire.Message) error {
	entries, err := wire.ParseAwareness(m.Data)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range entries {
		switch old, known := p.others[entry.Client]; {
		case entry.Client == p.self.Client:
			if entry.Supersedes(p.self) { // the host takes this peer for gone
				p.self.Clock = entry.Clock + 1
			}
		case !known || entry.Supersedes(old.Presence):
			if !bytes.Equal(entry.State, old.State) {
				p.version++
			}
			entry.State = bytes.Clone(entry.State)
			p.others[entry.Client] = sighting{entry, time.Now()}
		}
	}
	p.changed.Broadcast()
	return err
}

func (p *Peer) forgetOthers() {
	if len(p.others) > 0 {
		clear(p.others)
		p.version++
	}
}

// announce sends the peer's presence when it changes, and renews it in time.
func (c *connection) announce(ctx context.Context) {
	p := c.p
	c.Send(wire.Message{Type: wire.Query})
	for sent, next := uint64(0), time.Now().Add(wire.PresenceRenewal); ctx.Err() == nil; {
		renewal, cancel := context.WithDeadline(ctx, next)
		p.mu.Lock()
		due := p.await(renewal, func() bool { return p.self.Clock != sent }) != nil
		if due {
			next = time.Now().Add(wire.PresenceRenewal)
			if p.self.State != nil {
				p.self.Clock++
			}
			p.expireOthers()
		}
		self := p.self
		p.mu.Unlock()
		cancel()
		if self.Clock != sent {
			if sent == 0 && c.Proved && c.Welcome.Level == session.Write {
				_ = c.bindClient(ctx, self.Client) // before others can see the ID; the first edit reports a failure
			}
			c.Send(wire.AwarenessMessage(self))
			sent = self.Clock
		}
		if due && p.options.Stock {
			_ = c.exchange(ctx) // y-sweet drops what a slow client cannot take; connect meets a failure too
		}
	}
}

func (p *Peer) expireOthers() {
	for client, other := range p.others {
		if time.Since(other.at) > wire.PresenceLifetime {
			delete(p.others, client)
			if other.State != nil {
				p.version++
				p.changed.Broadcast()
			}
		}
	}
}
