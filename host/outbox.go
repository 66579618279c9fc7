package host

import (
	"sync"

	"github.com/xtxp/xtxp/errcode"
)

// frameOverhead is what a queued frame costs beside its bytes.
const frameOverhead = 64

// An outbox holds the frames that wait for one connection's writer. Putting a
// frame never blocks, so a slow connection holds nobody up. Frames are shared
// between outboxes and never changed.
type outbox struct {
	limit   int
	ready   chan struct{} // has a value when there may be something to take
	onClose func()        // runs once, with the outbox locked

	mu      sync.Mutex
	frames  [][]byte
	size    int
	largest int
	closed  bool
	cause   error
}

func newOutbox(limit int, onClose func()) *outbox {
	return &outbox{limit: limit, ready: make(chan struct{}, 1), onClose: onClose}
}

// put queues frame, or closes the outbox if it is past its limit.
// The largest frame does not count, or a large document could never be sent.
func (o *outbox) put(frame []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.size += len(frame) + frameOverhead
	o.largest = max(o.largest, len(frame))
	if o.size-o.largest > o.limit {
		o.frames = nil // nothing may follow the frames that are dropped here
		o.closeLocked(errcode.TooSlow.Errorf("more than %d bytes wait to be sent", o.limit))
		return
	}
	o.frames = append(o.frames, frame)
	notify(o.ready)
}

// close makes the frames queued so far the last. Only the first cause is kept.
func (o *outbox) close(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closeLocked(cause)
	}
}

func (o *outbox) closeLocked(cause error) {
	o.closed, o.cause = true, cause
	notify(o.ready)
	o.onClose()
}

// take waits for frames or for close. It keeps spare for the next frames.
func (o *outbox) take(spare [][]byte) (frames [][]byte, closed bool, cause error) {
	clear(spare)
	<-o.ready
	o.mu.Lock()
	defer o.mu.Unlock()
	frames, o.frames = o.frames, spare[:0]
	o.size, o.largest = 0, 0
	return frames, o.closed, o.cause
}
