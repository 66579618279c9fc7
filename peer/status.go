package peer

import (
	"context"
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// Work is how a peer's edits stand with the host.
type Work uint8

const (
	// Durable means that the host has stored and admitted every edit.
	Durable Work = iota
	// Delivered takes Durable's place with a stock host, which has received
	// every edit but promises nothing.
	Delivered
	// Pending means that the host has not answered for some edits.
	Pending
	// Held means that the host has stored the edits in the connection's own
	// session, where they wait for work that they build on.
	Held
	// Refused means that the host has stored the edits in the connection's own
	// session, but its key may not write. A grant or a merge admits them.
	Refused
	// Rejected means that the host has not kept some edits. The peer sends them
	// again when it reconnects, or when its access changes.
	Rejected
)

// String returns the constant's name in lower case.
func (w Work) String() string {
	if w > Rejected {
		return fmt.Sprintf("Work(%d)", w)
	}
	return [...]string{"durable", "delivered", "pending", "held", "refused", "rejected"}[w]
}

// Status is a peer's state at one moment.
type Status struct {
	Connected bool
	// Stopped says that the host turned the peer away, so that it no longer
	// tries to connect. [Peer.SetOffline] with false starts it again.
	Stopped bool

	Work       Work
	Unadmitted int // how many edits

	// Session is the name of the connection's own session, by which someone can
	// review and merge edits that are held or refused.
	Session string

	// Progress is how the large messages stand that are on their way.
	Progress Progress

	// Err says why the peer is not connected, or else why its work is held,
	// refused or rejected.
	Err error
}

// Status returns the peer's state.
func (p *Peer) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status()
}

func (p *Peer) status() Status {
	s := Status{Connected: p.conn != nil, Stopped: p.stopped, Unadmitted: len(p.edits), Progress: p.progress, Err: p.lastErr}
	switch {
	case p.conn != nil && p.conn.lost != nil:
		s.Work = Rejected
	case len(p.edits) > 0:
		s.Work = max(p.verdict, Pending)
	case p.options.Stock:
		s.Work = Delivered
	}
	if s.Connected {
		s.Session, s.Err = p.conn.Welcome.Own, p.cause
	}
	return s
}

// Sync waits until the host has answered for every edit made before the call,
// and then until the replica has all that the session had by then. It waits
// through reconnections.
//
// It returns nil if the edits are durable, and otherwise the reason why they
// are held, refused or rejected: [Peer.Status] tells which.
func (p *Peer) Sync(ctx context.Context) error {
	select {
	case <-p.doc.Delivered():
	case <-ctx.Done():
		return ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.lastEdit()
	for failed := (*connection)(nil); ; {
		err := p.await(ctx, func() bool {
			c := p.conn
			return p.stopped || p.offline || c != nil && c != failed && (max(c.answered, p.admitted) >= last || c.stuck)
		})
		switch {
		case err != nil:
			return err
		case p.stopped:
			return p.lastErr
		case p.offline:
			return errcode.Unavailable.Errorf("the peer is offline")
		}
		c := p.conn
		p.mu.Unlock()
		err = c.catchUp(ctx)
		p.mu.Lock()
		switch {
		case err == nil && c.lost != nil:
			return c.lost
		case err == nil && p.admitted >= last:
			return nil
		case err == nil && p.cause != nil:
			return p.cause
		case err != nil && (wire.Final(err) && c.Err() == nil || errors.Is(err, ctx.Err())):
			return err
		case err != nil: // ask again on a new connection
			failed = c
			c.hangUp()
		}
	}
}

// report calls the callbacks, from a goroutine that holds up nothing else.
func (p *Peer) report() {
	var told *Status
	var version uint64
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.await(p.life, func() bool { return told == nil || p.status() != *told || p.version != version }) == nil {
		status, moved := p.status(), p.version != version
		version = p.version
		p.mu.Unlock()
		if p.options.OnStatus != nil && (told == nil || status != *told) {
			p.options.OnStatus(status)
		}
		if p.options.OnPresence != nil && moved {
			p.options.OnPresence(p.Presence())
		}
		told = &status
		p.mu.Lock()
	}
}
