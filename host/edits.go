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

// edit submits the update of an Edit, Recover, Update or Step2 message. It returns when
// the connection may be read again.
func (c *conn) edit(m wire.Message) error {
	r := c.room
	kind, id, size := m.Type, m.ID, len(m.Data)+frameOverhead // the answer must not keep m's data alive
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := c.meet(); err != nil {
		return err
	}
	if kind == wire.Step2 {
		c.asked = max(c.asked-1, 0)
	}
	doubted := c.doubted != nil
	if doubted {
		if settled, err := c.settleDoubt(m); !settled {
			return err
		}
	}
	reserve := c.checkLive
	if kind == wire.Step2 || kind == wire.Recover {
		reserve = c.checkCopy
	}
	if kind == wire.Step2 {
		c.supersede()
	}
	shown := c.shown
	if kind == wire.Recover && shown == 0 {
		shown = session.NoClient // it has others' edits, which it must not claim as its own
	}
	news, err := c.enrol(m.Data)
	if err != nil {
		return err
	}
	submit := r.submit
	if !news {
		submit = acceptAtOnce
	}
	queued := false
	queued = submit(session.Edit{
		Session: c.own, Parent: c.address.Name, By: c.key, Update: m.Data,
		Claim: !c.proved || kind == wire.Recover, ReadOnly: c.readOnly(), Blind: !c.whole,
		Client: shown, Recover: true, Reserve: reserve,
	}, func(out session.Outcome) {
		if out.Err == nil && c.stillWaiting() {
			out = c.waiting // this edit had no news, but an acknowledgement speaks for the earlier ones too
		}
		c.edited(kind, id, out)
		if queued {
			c.inFlight -= size
			c.answered++
		}
		c.sendEchoes()
	})
	if queued {
		c.inFlight += size
		c.queued++
	}
	for i := 0; doubted && i < len(c.echoes); i++ {
		c.echoes[i].after = c.queued // the edits that were dropped before them are in this one
	}
	return c.awaitStore()
}

// acceptAtOnce is [room.submit] for a request that is known to change nothing.
func acceptAtOnce(_ session.Request, answer func(session.Outcome)) (queued bool) {
	answer(session.Outcome{Status: session.Accepted})
	return false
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
		c.tries = 0
	} else {
		c.h.metrics.edits.WithLabelValues(out.Status.String()).Inc()
	}
	if out.Status == session.Rejected {
		c.lost = true
	} else {
		c.waiting = session.Outcome{Status: out.Status, Err: out.Err}
		c.lastKept = max(c.lastKept, id)
	}
	if errors.Is(out.Err, errcode.ClientClash) {
		c.h.log.Warn("edits clash", "connection", c.own, "session", c.address.String(), "key", c.key.String(), "error", out.Err)
	}
	switch {
	case errors.Is(out.Err, errStopping): // the connection closes once the others are answered
	case kind == wire.Edit || kind == wire.Recover:
		c.answer(id, out, nil)
		if errors.Is(out.Err, errcode.StoreFailed) { // or a later edit would overtake it
			c.close(out.Err)
		}
	case out.Err != nil:
		c.tell(out.Err)
	}
}

// waitingChanged reports that another record admitted the connection's session,
// or changed why it waits.
func (c *conn) waitingChanged(change session.Change) {
	cause, discarded := errors.AsType[*session.Error](change.Err)
	if discarded && cause.Code == errcode.Discarded && cause.Key == c.key && c.welcomes == 0 {
		return // by supersede
	}
	c.waiting = session.Outcome{Status: change.Status, Err: change.Err}
	c.lost = c.lost || change.Status == session.Rejected
	if c.lastKept > 0 {
		c.answer(c.lastKept, c.waiting, nil)
	} else if change.Err != nil && c.welcomes == 0 {
		c.tell(change.Err)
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
	for c.doubted == nil && len(c.echoes) > 0 && c.echoes[0].after <= c.answered {
		frame := c.echoes[0].frame
		c.echoes = c.echoes[1:]
		c.inFlight -= len(frame) + frameOverhead
		if !c.lost && c.waiting.Err == nil {
			c.out.put(frame)
		}
	}
}
