package doc

import (
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/history"
)

// A notifier delivers what happened to subscribers, in order and with the
// document unlocked. Its fields are guarded by Doc.mu.
type notifier struct {
	subscribers []*subscriber
	queue       []notice
	delivering  bool
}

// A subscriber has one of the three functions.
type subscriber struct {
	onEvent   func(Event)
	onEdits   func(ChangeSet)
	onUpdate  func([]byte, any)
	cancelled bool
}

type notice struct {
	to     *subscriber
	event  Event
	edits  []Edit
	update []byte
}

// Subscribe calls fn after each transaction or update that changes the visible
// XML tree, until cancel is called.
//
// Calls come one at a time and in order, with the document unlocked, so fn may
// read and edit it; it may then see later changes than the event's. They run
// in the goroutine that made the change, unless another is already delivering.
// Subscribers share an event's Changes, and must not modify them.
func (d *Doc) Subscribe(fn func(Event)) (cancel func()) { return d.subscribe(&subscriber{onEvent: fn}) }

// OnUpdate calls fn, as [Doc.Subscribe] does, with each update that the replica
// makes, and with what is new in each that it applies, once that is no longer
// pending. This is what to store, or to send to peers. fn must not modify the bytes.
func (d *Doc) OnUpdate(fn func(update []byte, origin any)) (cancel func()) {
	return d.subscribe(&subscriber{onUpdate: fn})
}

// Follow is [Doc.Subscribe] with a first event that inserts all that the
// document already holds. A mirror that starts empty misses nothing, even while others edit.
func (d *Doc) Follow(fn func(Event)) (cancel func()) {
	d.mu.Lock()
	defer d.unlock()
	s := &subscriber{onEvent: fn}
	if changes := d.everything(); len(changes) > 0 {
		d.queue = append(d.queue, notice{to: s, event: Event{Changes: changes}})
	}
	return d.add(s)
}

// Observe is [Doc.Subscribe] for all roots and every kind of shared type. With
// fromStart, a first change set inserts all that the document already holds.
func (d *Doc) Observe(fromStart bool, fn func(ChangeSet)) (cancel func()) {
	d.mu.Lock()
	defer d.unlock()
	s := &subscriber{onEdits: fn}
	if fromStart {
		if edits := d.allEdits(); len(edits) > 0 {
			d.queue = append(d.queue, notice{to: s, edits: edits})
		}
	}
	return d.add(s)
}

func (d *Doc) subscribe(s *subscriber) func() {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.add(s)
}

func (d *Doc) add(s *subscriber) (cancel func()) {
	d.subscribers = append(d.subscribers, s)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		s.cancelled = true
		d.subscribers = slices.DeleteFunc(d.subscribers, func(other *subscriber) bool { return other == s })
	}
}

func (d *Doc) watched() bool { return len(d.subscribers) > 0 }

// record makes the coming change keep the records that its watchers need.
func (d *Doc) record(local bool) {
	d.logging = local && len(d.undos) > 0 || slices.ContainsFunc(d.subscribers, func(s *subscriber) bool { return s.onUpdate == nil })
	if d.logging {
		d.tree.Resolve()
		d.log.Reset(d.store)
	}
	d.tree.Record(d.logged())
	d.store.Recording = d.logging || d.watched()
}

// logged returns the log of the current change, or nil if nobody needs one.
func (d *Doc) logged() *history.Log {
	if d.logging {
		return &d.log
	}
	return nil
}

// publish queues the latest change for each subscriber, in the form that it takes. A nil update is encoded on demand.
func (d *Doc) publish(origin any, local bool, update []byte) {
	if d.store.Changes().Empty() {
		return
	}
	n := notice{event: Event{Origin: origin, Local: local}, update: update}
	var compared, observed bool
	for _, s := range d.subscribers {
		switch {
		case s.onUpdate != nil && n.update == nil:
			n.update = d.store.EncodeChanges()
		case s.onEvent != nil && !compared:
			n.event.Changes, compared = d.changes(), true
		case s.onEdits != nil && !observed:
			n.edits, observed = d.edits(), true
		}
		if s.onUpdate != nil || s.onEvent != nil && len(n.event.Changes) > 0 || s.onEdits != nil && len(n.edits) > 0 {
			n.to = s
			d.queue = append(d.queue, n)
		}
	}
}

// unlock releases the document, and delivers what is queued unless someone else is at it.
func (d *Doc) unlock() {
	if len(d.queue) == 0 || d.delivering {
		d.mu.Unlock()
		return
	}
	d.delivering = true
	done := 0
	defer func() { // also if a subscriber panics: the next change delivers the rest
		d.queue, d.delivering = slices.Delete(d.queue, 0, done), false
		d.mu.Unlock()
	}()
	for done < len(d.queue) {
		n := d.queue[done]
		d.queue[done] = notice{}
		done++
		if done > 1024 && done > len(d.queue)/2 {
			d.queue, done = slices.Delete(d.queue, 0, done), 0
		}
		if !n.to.cancelled {
			d.deliver(n)
		}
	}
}

func (d *Doc) deliver(n notice) {
	d.mu.Unlock()
	defer d.mu.Lock()
	switch {
	case n.to.onEvent != nil:
		n.to.onEvent(n.event)
	case n.to.onEdits != nil:
		n.to.onEdits(ChangeSet{n.event.Origin, n.event.Local, n.edits})
	default:
		n.to.onUpdate(n.update, n.event.Origin)
	}
}
