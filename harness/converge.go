package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// Converge delivers the updates to new replicas in many orders and checks the
// invariants on each. It returns one of the replicas, or a [*Violation].
// It adds what it did to r, which may be nil.
func Converge(updates [][]byte, o Options, r *Report) (*doc.Doc, error) {
	return (&delivery{updates: updates}).converge(o, cmp.Or(r, new(Report)))
}

// A delivery is a list of updates and what is known about their order.
type delivery struct {
	updates [][]byte
	streams [][]int // a partition of the indexes, or nil
	given   [][]int // orders to try besides the scheduler's
	// unmerged leaves out the orders that merge updates.
	unmerged bool
	// refusal, if set, is the code with which each order must refuse an update.
	// The replicas may then differ, but afterRefusal must hold for each.
	refusal      errcode.Code
	afterRefusal Expect
	// passed, if set, is told of each order that met the invariants.
	passed func(Order)

	tree             treeCheck
	want, got, again outcome
}

// replicaClient is the client ID of replicas that never edit. Fixing it keeps runs reproducible.
const replicaClient = 1<<53 - 2

func (dl *delivery) converge(o Options, r *Report) (*doc.Doc, error) {
	var first *doc.Doc
	for order := range newScheduler(len(dl.updates), dl.streams, o.Seed).all(o.orders(), dl.given) {
		if dl.unmerged {
			order = order.unmerged()
		}
		d := doc.New(doc.WithClient(replicaClient))
		if err := dl.run(d, order, first == nil, r); err != nil {
			if v, ok := errors.AsType[*Violation](err); ok {
				order.Indexes = slices.Clone(order.Indexes)
				v.Order, v.Seed = order, o.Seed
			}
			return nil, err
		}
		if first == nil {
			first = d
		}
		if dl.passed != nil {
			dl.passed(order)
		}
	}
	return first, nil
}

// run delivers one order to d. The first order sets the outcome that the others must reach.
func (dl *delivery) run(d *doc.Doc, order Order, first bool, r *Report) (err error) {
	defer catch(&err)
	r.Orders++
	if dl.refusal != "" {
		return dl.runRefusing(d, order, r)
	}
	for indexes := range slices.Chunk(order.Indexes, max(order.Batch, 1)) {
		if err := dl.apply(d, indexes); err != nil {
			return &Violation{Invariant: Accepted, Detail: fmt.Sprintf("update %v: %v", indexes, err)}
		}
		r.Deliveries++
		if err := dl.tree.check(d); err != nil {
			return &Violation{Invariant: IsTree, Detail: fmt.Sprintf("after update %v: %v", indexes, err)}
		}
	}
	dl.got.read(d)
	if first {
		dl.want.read(d)
	}
	if v := dl.got.differs(&dl.want); v != nil {
		return v
	}
	for i, u := range dl.updates {
		if err := d.Apply(u); err != nil {
			return &Violation{Invariant: Idempotent, Detail: fmt.Sprintf("update %d, delivered again: %v", i, err)}
		}
		r.Redeliveries++
	}
	dl.again.read(d)
	if v := dl.again.differs(&dl.got); v != nil {
		v.Invariant = Idempotent
		return v
	}
	return nil
}

// runRefusing delivers an order in which some update must be refused, and leave no trace.
func (dl *delivery) runRefusing(d *doc.Doc, order Order, r *Report) error {
	refused := false
	for indexes := range slices.Chunk(order.Indexes, max(order.Batch, 1)) {
		before := d.State()
		err := dl.apply(d, indexes)
		r.Deliveries++
		if err != nil {
			refused = true
			if err := wantCode(err, dl.refusal); err != nil {
				return &Violation{Invariant: OneRefusal, Detail: fmt.Sprintf("update %v: %v", indexes, err)}
			}
			if err := hexDifference("full state", d.State(), before); err != nil {
				return &Violation{Invariant: NoTrace, Detail: fmt.Sprintf("update %v: %v", indexes, err)}
			}
		}
		if err := dl.tree.check(d); err != nil {
			return &Violation{Invariant: IsTree, Detail: fmt.Sprintf("after update %v: %v", indexes, err)}
		}
	}
	if !refused {
		return &Violation{Invariant: OneRefusal, Detail: "no update was refused, want " + string(dl.refusal)}
	}
	if err := dl.afterRefusal.Check(d); err != nil {
		return fmt.Errorf("order %v: %w", order, err)
	}
	return nil
}

func (dl *delivery) apply(d *doc.Doc, indexes []int) error {
	if len(indexes) == 1 {
		return d.Apply(dl.updates[indexes[0]])
	}
	var batch [][]byte
	for _, i := range indexes {
		batch = append(batch, dl.updates[i])
	}
	merged, err := doc.MergeUpdates(batch...)
	if err != nil {
		return err
	}
	return d.Apply(merged)
}

// An outcome is all that replicas with the same updates must agree on. It holds
// the bytes that the two hashes are taken of, so that a difference can be shown.
type outcome struct {
	canonical  bytes.Buffer
	unreadable errcode.Code
	snapshot   doc.Snapshot
	pending    bool
}

func (o *outcome) read(d *doc.Doc) {
	o.canonical.Reset()
	o.unreadable = errcode.Of(d.WriteCanonical(&o.canonical))
	o.snapshot = d.Snapshot()
	o.pending = !d.Pending().IsZero()
}

func (o *outcome) differs(want *outcome) *Violation {
	switch {
	case o.unreadable != want.unreadable:
		return &Violation{Invariant: OneHash, Detail: fmt.Sprintf("reading gives error %q, want %q", o.unreadable, want.unreadable)}
	case !bytes.Equal(o.canonical.Bytes(), want.canonical.Bytes()):
		return &Violation{Invariant: OneHash, Detail: difference("canonical form", o.canonical.String(), want.canonical.String()).Error()}
	case o.snapshot != want.snapshot:
		return &Violation{Invariant: OneVersion, Detail: hexDifference("snapshot", o.snapshot.Bytes(), want.snapshot.Bytes()).Error()}
	case o.pending != want.pending:
		return &Violation{Invariant: OneVersion, Detail: fmt.Sprintf("pending data: %t, want %t", o.pending, want.pending)}
	}
	return nil
}
