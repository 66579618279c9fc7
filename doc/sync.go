package doc

import (
	"sync"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// smallUpdate is the size up to which a Doc keeps the space for decoding an update.
const smallUpdate = 4 << 10

var largeUpdates = sync.Pool{New: func() any { return new(yrs.Update) }}

// Apply merges an update in Yjs's format v1, or what [Doc.Save] returned. They may come in any order and
// more than once; what depends on a missing one waits (see [Doc.Pending]).
// An update is refused whole if it is malformed, or gives other content to an
// ID that the replica knows. Apply does not keep the slice.
func (d *Doc) Apply(update []byte) error { return d.ApplyFrom(nil, update) }

// ApplyFrom is [Doc.Apply] with an origin, which subscribers are told.
func (d *Doc) ApplyFrom(origin any, update []byte) error {
	if yrs.IsSaved(update) {
		return d.applySaved(origin, update)
	}
	return d.apply(origin, update, (*yrs.Update).Decode, nil)
}

// apply decodes and merges an update, unless check, which may be nil, refuses its plan.
func (d *Doc) apply(origin any, data []byte, decode func(*yrs.Update, []byte) error, check func(*yrs.Update, *yrs.Plan) error) error {
	u := &d.decoded
	if len(data) > smallUpdate {
		u = largeUpdates.Get().(*yrs.Update)
		defer largeUpdates.Put(u)
	}
	d.mu.Lock()
	defer d.unlock()
	defer u.Release()
	if err := decode(u, data); err != nil {
		return err
	}
	plan, err := d.store.Plan(u)
	if err == nil && check != nil {
		err = check(u, plan)
	}
	if err != nil {
		return err
	}
	d.record(false)
	d.store.Commit(plan)
	if d.watched() {
		d.publish(origin, false, nil)
	}
	return nil
}

// State returns the whole replica as one update, with its history and all that is pending.
func (d *Doc) State() []byte { return d.Diff(nil) }

// Diff returns, as one update, what a replica with a state vector lacks. As
// in Yjs, it repeats all deletions, since a state vector says nothing of them.
func (d *Doc) Diff(sv StateVector) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.store.Diff(sv)
}

// MergeUpdates returns one update that has the effect of all of them. They
// need not be complete or in order.
func MergeUpdates(updates ...[]byte) ([]byte, error) { return yrs.Merge(updates, yrs.Compact) }

// A StateVector holds, for each client, the number of its clock ticks that a replica has.
type StateVector = tree.StateVector

// StateVector returns what the replica has, not counting what is pending.
func (d *Doc) StateVector() StateVector {
	d.mu.Lock()
	defer d.mu.Unlock()
	return yrs.Clocks(d.store.StateVector())
}

// ParseStateVector reads a state vector as Yjs encodes it.
func ParseStateVector(data []byte) (StateVector, error) {
	ids, err := yrs.DecodeStateVector(data)
	if err != nil {
		return nil, err
	}
	return yrs.Clocks(ids), nil
}

// A Span is the clocks from Start up to, but not including, End of one client.
type Span struct {
	Client     uint64
	Start, End uint32
}

// Pending is what a replica has received but cannot show yet. It is part of
// [Doc.State] and [Doc.Diff], but of no state vector or snapshot.
type Pending struct {
	// Items are the edits that wait, and Deletes the deletions of clocks that have not arrived.
	Items, Deletes []Span
	// Missing has the first missing clock of each client that they wait for.
	Missing []tree.ID
	// Bytes is the memory that they take.
	Bytes int
}

// IsZero reports whether nothing is pending.
func (p Pending) IsZero() bool { return len(p.Items) == 0 && len(p.Deletes) == 0 }

// Pending returns what waits for updates that have not arrived.
func (d *Doc) Pending() Pending {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pending()
}

func (d *Doc) pending() Pending {
	p := d.store.Pending()
	out := Pending{Items: publicSpans(p.Items), Deletes: publicSpans(p.Deletes), Bytes: p.Bytes}
	for _, id := range p.Missing {
		out.Missing = append(out.Missing, tree.ID(id))
	}
	return out
}

func publicSpans(spans []yrs.Span) (out []Span) {
	for _, sp := range spans {
		out = append(out, Span(sp))
	}
	return out
}
