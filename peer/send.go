package peer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// batchBytes is the size up to which edits are sent as one.
const batchBytes = 1 << 20

// sendEdits sends all edits that have queued as one update, and the next ones
// when the host has answered. So none can overtake another, and the slower the
// host, the fewer messages it gets.
func (c *connection) sendEdits(ctx context.Context) error {
	for {
		updates, last, err := c.nextBatch(ctx)
		if err != nil {
			return err
		}
		update := updates[0]
		if len(updates) > 1 {
			update, err = doc.MergeUpdates(updates...)
			if err != nil {
				return err
			}
		}
		if c.p.options.Stock {
			err = c.deliver(ctx, update, last)
		} else {
			err = c.submit(ctx, update, last)
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) nextBatch(ctx context.Context) (updates [][]byte, last uint64, err error) {
	p := c.p
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.await(ctx, func() bool { return p.conn == c && !c.stuck && c.answered >= c.sent && p.lastEdit() > c.sent }); err != nil {
		return nil, 0, err
	}
	size := 0
	for _, e := range p.edits[c.sent-p.admitted:] {
		size += len(e.update)
		if size > batchBytes && len(updates) > 0 {
			break
		}
		updates = append(updates, e.update)
		c.sent = e.n
	}
	return updates, c.sent, nil
}

// deliver sends to a stock host, which acknowledges nothing but answers in order.
func (c *connection) deliver(ctx context.Context, update []byte, last uint64) error {
	c.Send(wire.Message{Type: wire.Update, Data: update})
	if err := c.exchange(ctx); err != nil {
		return err
	}
	if err := c.repeatDeletes(ctx, update); err != nil {
		return err
	}
	c.p.mu.Lock()
	defer c.p.mu.Unlock()
	if !c.stuck {
		c.admit(last)
	}
	return nil
}

// repeatDeletes sends again those deletes of update that the host's step 2 lacks.
// y-sweet ignores the whole of a range that starts in content which it has
// collected. A range that it lacks never starts there.
func (c *connection) repeatDeletes(ctx context.Context, update []byte) error {
	c.p.mu.Lock()
	step2 := c.step2
	c.p.mu.Unlock()
	var sent, has yrs.Update
	if err := errors.Join(sent.Decode(update), has.Decode(step2)); err != nil {
		return err
	}
	lost := yrs.Subtract(sent.Deletes, has.Deletes)
	if len(lost) == 0 {
		return nil
	}
	c.Send(wire.Message{Type: wire.Update, Data: new(yrs.Store).AppendUpdate(nil, nil, lost)})
	return c.exchange(ctx)
}

func (c *connection) submit(ctx context.Context, update []byte, last uint64) error {
	err := c.bind(ctx, update)
	if _, refused := errors.AsType[*wire.RefusalBody](err); refused && wire.Final(err) && c.Err() == nil {
		c.p.mu.Lock()
		defer c.p.mu.Unlock()
		c.reject(err)
		return nil
	} else if err != nil {
		return err
	}
	id := c.NextID()
	c.p.mu.Lock()
	c.requests[id] = last
	c.p.mu.Unlock()
	c.Send(wire.Message{Type: wire.Edit, ID: id, Data: update})
	return nil
}

// bind signs for the client IDs in update, which may be those of earlier
// connections. A peer that only reads binds none.
func (c *connection) bind(ctx context.Context, update []byte) error {
	if !c.Proved {
		return nil // the host lets the edit claim them
	}
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return err
	}
	for _, section := range u.Sections {
		if c.bound[section.Client] {
			continue
		}
		err := c.bindClient(ctx, section.Client)
		// The ID may be this key's already, or the update may only repeat another's items.
		if used, ok := errors.AsType[*session.Error](err); ok && used.Code == errcode.ClientInUse &&
			(used.Key == c.Welcome.Key || section.Client != c.p.doc.Client()) {
			err = nil
		}
		if err != nil {
			return err
		}
		c.bound[section.Client] = true
	}
	return nil
}

func (c *connection) bindClient(ctx context.Context, client uint64) error {
	binding := session.Binding{Client: client, Session: c.Session}.Sign(c.p.options.Key)
	_, err := c.Call(ctx, wire.JSON(wire.Bind, 0, binding))
	return err
}

// judged takes what the host says of the peer's edits and access. Messages may
// be repeated and out of order; an admission is final.
func (c *connection) judged(m wire.Message) error {
	p := c.p
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.changed.Broadcast()
	last, open := c.requests[m.ID]
	switch {
	case m.Type == wire.Denial:
		c.reject(m.Err())
	case m.Type == wire.Welcome:
		if m.ID > c.welcomes && (c.ahead || c.lost != nil) {
			c.hangUp() // the next connection tries again
		} else if m.ID > c.welcomes && c.stuck {
			c.stuck = false
			c.rewind()
		}
		c.welcomes = max(c.welcomes, m.ID)
	case !open:
	case m.Type == wire.Ack:
		c.admit(last)
	default:
		err := m.Err()
		refusal, ok := errors.AsType[*wire.RefusalBody](err)
		if !ok || refusal.Status == session.Rejected && !wire.Final(err) {
			return err
		}
		if refusal.Status == session.Rejected {
			// An edit that was on its way may yet be acknowledged, but not for this one too.
			maps.DeleteFunc(c.requests, func(id, _ uint64) bool { return id >= m.ID })
			c.reject(err)
			if errors.Is(err, errcode.ForeignClient) {
				c.retryLater()
			}
			break
		}
		c.answered = max(c.answered, last)
		if c.stuck {
			break
		}
		p.verdict, p.cause = Refused, err
		if refusal.Status == session.Held {
			p.verdict = Held
		}
		c.supersede()
	}
	return nil
}

// retryLater sends the rejected edits again, after twice as long each time. Their ID may be
// reserved by this peer's own connection under an earlier key, which has yet to time out.
func (c *connection) retryLater() {
	p := c.p
	c.retryAfter = max(2*c.retryAfter, time.Second)
	time.AfterFunc(c.retryAfter, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.conn == c && c.stuck {
			c.stuck, c.sent, c.answered = false, p.admitted, p.admitted // the verdict stands meanwhile
			p.changed.Broadcast()
		}
	})
}

// supersede drops the copy of the waiting edits that an earlier connection left
// on the host, once this one's session has them all. Otherwise each reconnection
// would add a session to review, and use up the cap on refused edits.
func (c *connection) supersede() {
	p, own := c.p, c.Welcome.Own
	if !c.Proved || p.kept == own || c.answered < p.lastEdit() {
		return
	}
	if p.kept != "" {
		request := wire.JSON(wire.Discard, c.NextID(), wire.SourceBody{Source: p.kept})
		go c.Send(request) // the peer is locked
	}
	p.kept = own
	p.journal.add(recordKept, 0, []byte(own))
}

// rewind makes the sender start again at the first edit that is not admitted.
func (c *connection) rewind() {
	c.sent, c.answered = c.p.admitted, c.p.admitted
	c.p.verdict, c.p.cause = Pending, nil
}

func (c *connection) reject(cause error) {
	c.stuck = true
	c.p.verdict, c.p.cause = Rejected, cause
	c.p.changed.Broadcast()
}

// admit forgets the edits up to last.
func (c *connection) admit(last uint64) {
	p := c.p
	p.edits = slices.Delete(p.edits, 0, int(last-p.admitted))
	p.admitted = last
	p.journal.add(recordAdmitted, last, nil)
	maps.DeleteFunc(c.requests, func(_, n uint64) bool { return n <= last })
	c.answered, c.sent = max(c.answered, last), max(c.sent, last)
	if !c.stuck && c.answered == last {
		p.verdict, p.cause = Pending, nil
	}
	p.changed.Broadcast()
}
