package host

import (
	"errors"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// edits is how a connection's work stands. The room's lock guards it.
type edits struct {
	inFlight         int    // bytes of the edits and echoes that wait for the store
	queued, answered uint64 // how many edits have gone to the store, and come back
	echoes           []echo

	waiting  session.Outcome // why its session's edits wait; Err is nil if none do
	lastKept uint64          // the ID of the latest Edit that waits
	lost     bool            // an edit was rejected, and no sync step 2 has made up for it
	told     errcode.Code    // in the last denial
}

// An echo goes back once so many edits have been answered.
type echo struct {
	after uint64
	frame []byte
}

// edit submits the update of an Edit, Update or Step2 message. It returns when
// the connection may be read again.
func (c *conn) edit(m wire.Message) error {
	r := c.room
	kind, id, size := m.Type, m.ID, len(m.Data)+frameOverhead // the answer must not keep m's data alive
	r.mu.Lock()
	defer r.mu.Unlock()
	reserve := c.writeAs
	if kind == wire.Step2 {
		reserve = c.checkReserved
	}
	queued := false
	queued = r.submit(session.Edit{
		Session: c.own, Parent: c.address.Name, By: c.key, Update: m.Data,
		Claim: !c.proved, ReadOnly: c.most < session.Write, Reserve: reserve,
	}, func(out session.Outcome) {
		if out.Err == nil && c.stillWaiting() {
			out = c.waiting // this edit had no news, but an acknowledgement speaks for the earlier ones too
		}
		c.edited(kind, id, out)
		if queued {
			c.inFlight -= size
			c.answered++
			c.sendEchoes()
		}
	})
	if queued {
		c.inFlight += size
		c.queued++
	}
	return c.awaitStore()
}

func (c *conn) stillWaiting() bool {
	if c.waiting.Err == nil {
		return false
	}
	info, err := c.room.m.Info(c.own)
	return err == nil && info.Waiting > 0
}

func (c *conn) awaitStore() error {
	return c.room.await(c.life, func() bool { return c.inFlight <= inFlightBytes })
}

// edited tells the sender of an edit what became of it.
func (c *conn) edited(kind wire.Type, id uint64, out session.Outcome) {
	if out.Status == session.Accepted {
		c.h.metrics.admitted.Inc()
		c.lost = c.lost && kind != wire.Step2
	} else {
		c.h.metrics.edits.WithLabelValues(out.Status.String()).Inc()
	}
	if out.Status == session.Rejected {
		c.lost = true
	} else {
		c.waiting = session.Outcome{Status: out.Status, Err: out.Err}
		c.lastKept = max(c.lastKept, id)
	}
	switch {
	case errors.Is(out.Err, errStopping): // the connection closes once the others are answered
	case kind == wire.Edit:
		c.answer(id, out, nil)
	case errors.Is(out.Err, errcode.MalformedUpdate):
		c.close(out.Err)
	case errors.Is(out.Err, errcode.MissingDependency): // it overtook the sync step 2 that brings the rest
	case out.Err != nil && wire.Final(out.Err) && errcode.Of(out.Err) != c.told:
		c.told = errcode.Of(out.Err)
		c.send(wire.Deny(out.Err))
	}
	// Only a new connection makes a Yjs client send an edit again.
	if errors.Is(out.Err, errcode.StoreFailed) || errors.Is(out.Err, errcode.Unavailable) && !errors.Is(out.Err, errStopping) {
		c.close(out.Err)
	}
}

// waitingChanged reports that another record admitted the connection's session,
// or changed why it waits.
func (c *conn) waitingChanged(change session.Change) {
	c.waiting = session.Outcome{Status: change.Status, Err: change.Err}
	c.lost = c.lost || change.Status == session.Rejected
	if c.lastKept > 0 {
		c.answer(c.lastKept, c.waiting, nil)
	}
}

// echo returns m to a stock client once its edits so far are durable and
// admitted, and never if they are not.
func (c *conn) echo(m wire.Message) error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	frame := m.Bytes()
	c.inFlight += len(frame) + frameOverhead
	c.echoes = append(c.echoes, echo{after: c.queued, frame: frame})
	c.sendEchoes()
	return c.awaitStore()
}

func (c *conn) sendEchoes() {
	for len(c.echoes) > 0 && c.echoes[0].after <= c.answered {
		frame := c.echoes[0].frame
		c.echoes = c.echoes[1:]
		c.inFlight -= len(frame) + frameOverhead
		if !c.lost && c.waiting.Err == nil {
			c.out.put(frame)
		}
	}
}
