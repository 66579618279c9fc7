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
	submitting       bool   // an edit that stands for earlier ones is not yet queued

	waiting  session.Outcome // why its session's edits wait; Err is nil if none do
	lastKept uint64          // the ID of the latest Edit that waits
	arrived  uint64          // how many edits have come
	lost     uint64          // which of them was rejected last, unless a later sync step 2 has made up for it
	told     errcode.Code    // in the last denial
}

// allAdmitted reports whether every edit that has been answered is in the session.
func (e *edits) allAdmitted() bool { return e.lost == 0 && e.waiting.Err == nil }

// edit submits the update of an Edit, Recover, Update or Step2 message, and returns when the
// connection may be read again. In between it calls taken, with the room locked, and says
// whether the edit stands for earlier ones, which may have been dropped.
func (c *conn) edit(m wire.Message, taken func(replaces bool)) error {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	replaces := m.Type == wire.Step2
	c.submitting = replaces
	if err := c.submitEdit(m); err != nil {
		return err
	}
	c.submitting = false
	taken(replaces)
	c.client.progressed()
	return c.awaitStore()
}

func (c *conn) submitEdit(m wire.Message) error {
	r := c.room
	c.arrived++
	kind, id, number, size := m.Type, m.ID, c.arrived, len(m.Data)+frameOverhead // the answer must not keep m's data alive
	if err := c.meet(); err != nil {
		return err
	}
	if kind == wire.Step2 {
		c.asked, c.resumes = max(c.asked-1, 0), false
	}
	if c.doubted != nil {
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
		Claim: !c.proved || kind == wire.Recover, ReadOnly: c.readOnly(), Review: c.forReview(), Blind: !c.whole,
		Client: shown, Recover: true, Reserve: reserve,
	}, func(out session.Outcome) {
		if out.Err == nil && c.stillWaiting() {
			out = c.waiting // this edit had no news, but an acknowledgement speaks for the earlier ones too
		}
		c.edited(kind, id, number, out)
		if queued {
			c.inFlight -= size
			c.answered++
		}
		c.client.progressed()
	})
	if queued {
		c.inFlight += size
		c.queued++
	}
	return nil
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
func (c *conn) edited(kind wire.Type, id, number uint64, out session.Outcome) {
	if out.Status == session.Accepted {
		c.h.metrics.admitted.Inc()
		if kind == wire.Step2 && number > c.lost {
			c.lost = 0
		}
		c.tries = 0
	} else {
		c.h.metrics.edits.WithLabelValues(out.Status.String()).Inc()
	}
	if out.Status == session.Rejected {
		c.lost = max(c.lost, number)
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
	if discarded && cause.Code == errcode.Discarded && cause.Key == c.key && !c.welcomed {
		return // by supersede
	}
	c.waiting = session.Outcome{Status: change.Status, Err: change.Err}
	if change.Status == session.Rejected {
		c.lost = c.arrived
	}
	if c.lastKept > 0 {
		c.answer(c.lastKept, c.waiting, nil)
	} else if change.Err != nil && !c.welcomed {
		c.tell(change.Err)
	}
	c.client.progressed()
}
