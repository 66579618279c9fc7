package yrs

// A clockOrder holds one client's items in the order of their clocks.
//
// Most items are one clock long and were made one after another, so that their
// Refs count up with their clocks. Such a stretch takes one entry, which keeps
// the order of even a large document in the processor's cache. Any other item
// has an entry of its own.
type clockOrder struct {
	clockMap
	count    uint32 // of items that were added, not split off
	follower Ref    // the item that would continue the last stretch
}

// stretch is set in the value of an entry that stands for a stretch. No Ref has this bit.
const stretch = maxItems

// ref returns the item that holds one of an entry's clocks.
func (e entry) ref(clock uint32) Ref {
	if e.val&stretch != 0 {
		return Ref(e.val - stretch + clock - e.clock)
	}
	return Ref(e.val)
}

// holding returns the item that holds an integrated clock, or zero if that is packed.
func (c *client) holding(clock uint32) Ref {
	return c.items.at(c.items.seek(clock)).ref(clock)
}

// add enters the client's newest item.
func (o *clockOrder) add(r Ref, it *item) {
	o.count++
	if it.length > 1 || it.kind() == KindString { // typing extends a string
		o.push(entry{it.clock, uint32(r)})
		o.follower = 0
		return
	}
	if r != o.follower {
		o.push(entry{it.clock, uint32(r) | stretch})
	}
	o.follower = r + 1
}

// drop takes back the latest add or split.
func (o *clockOrder) drop(it *item) {
	if at := o.seek(it.clock); o.at(at).clock == it.clock {
		o.remove(at)
	}
	o.follower = 0
}

// A clockWalk goes through a client's items, and is at item zero in a gap. A split invalidates it.
type clockWalk struct {
	ref   Ref
	order *clockOrder
	next  cursor // the entry after that of ref
	until uint32 // and its clock
}

// start goes to the item that holds an integrated clock.
func (w *clockWalk) start(c *client, clock uint32) {
	w.order, w.next = &c.items, c.items.seek(clock)
	w.enter(clock)
}

// step moves on from an item that ends at an integrated clock.
func (w *clockWalk) step(end uint32) {
	w.ref++
	if end == w.until {
		w.enter(end)
	}
}

func (w *clockWalk) enter(clock uint32) {
	o := w.order
	w.ref, w.until = o.at(w.next).ref(clock), MaxClock
	w.next = o.next(w.next)
	if o.valid(w.next) {
		w.until = o.at(w.next).clock
	}
}
