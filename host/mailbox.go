package host

import (
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
)

const (
	frameOverhead = 64                     // what a queued message costs beside its bytes
	patience      = 250 * time.Millisecond // of an unhurried item
)

// A mailbox holds what waits for one goroutine, such as a socket's writer. Putting
// never blocks, so a slow connection holds nobody up.
type mailbox[T any] struct {
	limit   int
	ready   chan struct{} // has a value when there may be something to take
	onClose func()        // runs once, with the mailbox locked

	mu      sync.Mutex
	items   []T
	size    int
	largest int
	closed  bool
	cause   error
	late    *time.Timer // for an unhurried first item
}

func newMailbox[T any](limit int, onClose func()) *mailbox[T] {
	return &mailbox[T]{limit: limit, ready: make(chan struct{}, 1), onClose: onClose}
}

// put queues an item of so many bytes and returns true, unless the mailbox is closed. Past
// its limit it closes. The largest item does not count, or a large document could never be sent.
func (b *mailbox[T]) put(item T, size int) bool { return b.add(item, size, false) }

// add is put. An unhurried item that finds the mailbox empty waits for the next, as long as its patience lasts.
func (b *mailbox[T]) add(item T, size int, unhurried bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return false
	}
	b.size += size + frameOverhead
	b.largest = max(b.largest, size)
	if b.size-b.largest > b.limit {
		b.items = nil // nothing may follow the items that are dropped here
		b.closeLocked(errcode.TooSlow.Errorf("more than %d bytes wait to be sent", b.limit))
		return false
	}
	b.items = append(b.items, item)
	switch {
	case !unhurried || len(b.items) > 1:
		notify(b.ready)
	case b.late == nil:
		b.late = time.AfterFunc(patience, func() { notify(b.ready) })
	default:
		b.late.Reset(patience)
	}
	return true
}

// close makes the items queued so far the last. Only the first cause is kept.
func (b *mailbox[T]) close(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.closeLocked(cause)
	}
}

func (b *mailbox[T]) closeLocked(cause error) {
	b.closed, b.cause = true, cause
	notify(b.ready)
	b.onClose()
}

// take waits for items or for close. It keeps spare for the next items.
func (b *mailbox[T]) take(spare []T) (items []T, closed bool, cause error) {
	clear(spare)
	<-b.ready
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.late != nil {
		b.late.Stop()
	}
	items, b.items = b.items, spare[:0]
	b.size, b.largest = 0, 0
	return items, b.closed, b.cause
}
