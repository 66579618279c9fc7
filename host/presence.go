package host

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// Changes of presence are announced together, after a wait that grows with the
// audience: everyone's to everyone would otherwise cost its square in writes.
const (
	announcePerConnection = 250 * time.Microsecond
	maxAnnounceWait       = 250 * time.Millisecond
)

var errManyPresences = errcode.LimitExceeded.Errorf("awareness is passed on for %d clients of a connection, and no more", maxPresences)

// A presence is one awareness client. After it has left it stays for a while
// with no state, so that a late copy of its last state does not bring it back.
type presence struct {
	wire.Presence
	key   session.Key
	owner *conn // nil if it has left, or is on another host
	seen  time.Time
}

// A rumour is what hosts tell each other of presence, or a stateless message.
type rumour struct {
	Session   string      `json:"session,omitempty"`
	Key       session.Key `json:"key"`
	Awareness []byte      `json:"awareness,omitempty"`
	Ask       bool        `json:"ask,omitempty"` // for everyone's, by a host that has just loaded the document
	Stateless *string     `json:"stateless,omitempty"`
}

func (c *conn) hear(entries ...wire.Presence) {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if len(entries) == 1 {
		c.show(entries[0].Client)
	}
	ignored := c.room.hear(c.audience, c, c.key, entries)
	if ignored != nil {
		c.ignorePresence(ignored)
	}
}

// ignorePresence answers an entry that is past a limit. No edit is at stake, so
// the connection stays. y-websocket would drop it if nothing came back.
func (c *conn) ignorePresence(cause error) {
	c.send(wire.AwarenessMessage())
	if c.warned {
		return
	}
	c.warned = true
	c.h.log.Warn("awareness ignored", "connection", c.own, "session", c.address.String(), "error", cause)
	if !c.greeted.Load() {
		c.client.deny(cause)
	}
}

// hear takes awareness entries from a connection, or from another host if from
// is nil. Yjs clients repeat what they hear of others, so most are no news.
// It returns the limit that it has ignored an entry for, if any.
func (r *room) hear(a *audience, from *conn, key session.Key, entries []wire.Presence) (ignored error) {
	for _, entry := range entries {
		old := a.presences[entry.Client]
		live := old != nil && old.State != nil
		switch {
		case old != nil && !entry.Supersedes(old.Presence):
			if !live && entry.State != nil && from != nil {
				// A client that has reconnected raises its clock when told that it left.
				from.send(wire.AwarenessMessage(old.Presence))
			}
		case entry.State == nil && (!live || old.owner != from): // only its owner ends a presence
		case live && old.key != key: // nobody speaks for another key
		case len(entry.State) > wire.MaxPresence:
			ignored = errcode.LimitExceeded.Errorf("an awareness state of %d bytes, more than %d, is not passed on", len(entry.State), wire.MaxPresence)
		case from != nil && (old == nil || old.owner != from) && !from.adopt(a, entry.Client):
			ignored = errManyPresences
		default:
			entry.State = bytes.Clone(entry.State)
			r.setPresence(a, &presence{Presence: entry, key: key, owner: from})
		}
	}
	return ignored
}

// adopt counts one more awareness client for c, if it has room for it.
func (c *conn) adopt(a *audience, client uint64) bool {
	for known := range c.presences {
		if p := a.presences[known]; p == nil || p.owner != c && p.State != nil {
			delete(c.presences, known)
		}
	}
	if _, known := c.presences[client]; !known && len(c.presences) >= maxPresences {
		return false
	}
	c.presences[client] = struct{}{}
	return true
}

func (r *room) setPresence(a *audience, p *presence) {
	if p.owner != nil {
		r.spread(a, p)
	}
	p.seen = time.Now()
	if p.State == nil {
		p.owner = nil
	}
	a.presences[p.Client] = p
	if a.changed == nil {
		a.changed = map[uint64]struct{}{}
		time.AfterFunc(min(time.Duration(len(a.conns))*announcePerConnection, maxAnnounceWait), func() { r.announce(a) })
	}
	a.changed[p.Client] = struct{}{}
}

func (r *room) endPresence(a *audience, p *presence) {
	r.setPresence(a, &presence{Presence: wire.Presence{Client: p.Client, Clock: p.Clock}, key: p.key, owner: p.owner})
}

// announce also tells the senders: y-websocket takes 30 s of silence for a
// dead connection.
func (r *room) announce(a *audience) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := make([]wire.Presence, 0, len(a.changed))
	for client := range a.changed {
		if p := a.presences[client]; p != nil {
			entries = append(entries, p.Presence)
		}
	}
	a.changed = nil
	a.send(wire.AwarenessMessage(entries...))
}

// present returns everyone who is there.
func (a *audience) present() (entries []wire.Presence) {
	for _, p := range a.presences {
		if p.State != nil {
			entries = append(entries, p.Presence)
		}
	}
	return entries
}

func (r *room) spread(a *audience, p *presence) {
	r.broadcast(rumour{Session: a.name, Key: p.key, Awareness: wire.AwarenessMessage(p.Presence).Data})
}

func (r *room) broadcast(news rumour) {
	message, _ := json.Marshal(news) // its fields cannot fail
	r.log.Broadcast(message)
}

// gossip exchanges presence with other hosts, and forgets what is not renewed.
func (r *room) gossip() {
	r.broadcast(rumour{Ask: true})
	ticks := time.Tick(wire.PresenceLifetime / 10)
	for {
		select {
		case message := <-r.log.Broadcasts():
			var news rumour
			if err := json.Unmarshal(message, &news); err == nil {
				r.hearRumour(news)
			}
		case now := <-ticks:
			r.expire(now)
		case <-r.life.Done():
			return
		}
	}
}

func (r *room) hearRumour(news rumour) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if news.Ask {
		for _, a := range r.audiences {
			for _, p := range a.presences {
				if p.owner != nil {
					r.spread(a, p)
				}
			}
		}
	} else if news.Stateless != nil {
		r.sendStateless(news.Session, *news.Stateless)
	} else if entries, err := wire.ParseAwareness(news.Awareness); err == nil {
		_ = r.hear(r.audience(news.Session), nil, news.Key, entries) // the other host has the same limits
	}
}

func (r *room) expire(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, a := range r.audiences {
		for client, p := range a.presences {
			switch {
			case now.Sub(p.seen) < wire.PresenceLifetime:
			case p.State != nil:
				r.endPresence(a, p)
			default:
				delete(a.presences, client)
			}
		}
		if len(a.conns) == 0 && len(a.presences) == 0 {
			delete(r.audiences, name)
		}
	}
}
