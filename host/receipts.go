package host

import (
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// A provider keeps one number, unsyncedChanges. It sets that to 1 with each sync step 1, adds 1 for each
// update that it makes, and takes 1 off for each receipt. So one receipt too many shows an edit as saved
// that is not, and one too few shows "saving" for ever. The catch is that updates which it made while
// offline come after the step 1 that has wiped out their count.

// quietTime is how long a provider must have sent no edit before it gets the receipts that may be too many.
const quietTime = time.Second

// receipts is what a host owes a provider.
type receipts struct {
	// Written by the channel's goroutine, which may also read them unlocked.
	counting bool            // a sync step 1 has come
	syncing  bool            // and no step 2 since, whose receipt it shares
	older    doc.StateVector // that step 1's, while updates from before it may still come

	pending []uint64 // each is due once so many edits have been answered
	due     int
	barrier uint64 // none goes out until so many have been: up to the last step 2
	unsure  int    // for updates that may or may not have been counted
	quiet   *time.Timer
	quietAt uint64 // how many edits had come when it was set
}

// A worth says whether the provider has counted an update.
type worth uint8

const (
	uncounted worth = iota
	counted
	perhapsCounted
)

// restart answers a sync step 1, and asks for the step 2 that earns its receipt.
func (ch *channel) restart(m wire.Message) error {
	c := ch.c
	sv, err := doc.ParseStateVector(m.Data)
	if err == nil {
		err = c.answerStep1(m)
	}
	if err != nil {
		return err
	}
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if ch.syncing { // it may be from forceSync while offline, and then has reset nothing
		ch.unsure += ch.due + len(ch.pending)
	} else {
		ch.older, ch.unsure = sv, 0
	}
	ch.counting, ch.syncing, ch.pending, ch.due = true, true, nil, 0
	if c.asked > 0 {
		return nil
	}
	return c.askForEdits()
}

// worthOf tells an update's age by its clocks. One that only deletes has none.
func (ch *channel) worthOf(update []byte) worth {
	older := ch.older
	if !ch.syncing {
		ch.older = nil // only a batch (flushDelay) is as late as this
	}
	var u yrs.Update
	switch {
	case !ch.counting:
		return uncounted
	case older == nil || u.Decode(update) != nil:
		return counted
	}
	spans := u.Spans()
	for _, span := range spans {
		if span.Start < older[span.Client] {
			return uncounted
		}
	}
	if len(spans) == 0 && ch.syncing {
		return perhapsCounted
	}
	return counted
}

// owe notes an update that has just been submitted.
func (ch *channel) owe(w worth) {
	switch w {
	case counted:
		ch.pending = append(ch.pending, ch.c.queued)
	case perhapsCounted:
		ch.unsure++
	}
}

// oweForSync notes a sync step 2, which has all earlier edits too. One that the host alone has asked for earns nothing.
func (ch *channel) oweForSync() {
	ch.barrier = ch.c.queued
	if ch.syncing {
		ch.syncing = false
		ch.due++
	}
}

// progressed sends the receipts that have been earned. Those for edits that are not
// admitted are kept, since a grant or a later step 2 may yet let them in.
func (ch *channel) progressed() {
	c := ch.c
	for len(ch.pending) > 0 && ch.pending[0] <= c.answered {
		ch.pending = ch.pending[1:]
		ch.due++
	}
	if !ch.inGoodStanding() {
		return
	}
	for ch.due > 0 && ch.post(hocuspocus.Saved) {
		ch.due--
	}
	if ch.unsure == 0 || ch.syncing {
		return
	}
	ch.quietAt = c.arrived
	if ch.quiet == nil {
		ch.quiet = time.AfterFunc(quietTime, ch.payUnsure)
	} else {
		ch.quiet.Reset(quietTime)
	}
}

func (ch *channel) inGoodStanding() bool {
	c := ch.c
	return c.allAdmitted() && c.doubted == nil && !c.submitting && c.answered >= ch.barrier
}

// payUnsure sends receipts that do no harm while all is saved, since the provider's number stops at 0.
func (ch *channel) payUnsure() {
	c := ch.c
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	if !ch.inGoodStanding() || ch.syncing || c.arrived != ch.quietAt || c.answered < c.queued {
		return // the next answer sets the timer again
	}
	for ch.unsure > 0 && ch.post(hocuspocus.Saved) {
		ch.unsure--
	}
}
