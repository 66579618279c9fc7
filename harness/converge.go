package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// Converge delivers the updates to new replicas in many orders and checks the
// invariants on each. It returns one of the replicas, or a [*Violation].
// It adds what it did to r, which may be nil. o.Adaptor is ignored.
func Converge(updates [][]byte, o Options, r *Report) (*doc.Doc, error) {
	first, err := (&delivery{impl: new(native), updates: updates}).converge(o, cmp.Or(r, new(Report)))
	if err != nil {
		return nil, err
	}
	return docOf(first), nil
}

// A delivery is a list of updates and what is known about their order.
type delivery struct {
	impl    implementation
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

// converge tries the scheduler's orders, and returns the replica of the first.
func (dl *delivery) converge(o Options, r *Report) (first replica, err error) {
	for order := range newScheduler(len(dl.updates), dl.streams, o.Seed).all(o.orders(), dl.given) {
		if dl.unmerged || dl.impl.leavesOut("merge") {
			order = order.unmerged()
		}
		d, err := dl.try(order, first == nil, r)
		if err == nil && dl.refusal == "" {
			err = dl.redeliver(d, r)
		}
		if err != nil {
			return nil, inOrder(err, order, o.Seed)
		}
		if first == nil {
			first = d
		}
		if dl.passed != nil {
			dl.passed(order)
		}
		if dl.impl.leavesOut(partReordering) {
			break
		}
	}
	return first, nil
}

// inOrder names the order in which err arose.
func inOrder(err error, order Order, seed uint64) error {
	v, ok := errors.AsType[*Violation](err)
	if !ok {
		return fmt.Errorf("order %v: %w", order, err)
	}
	order.Indexes = slices.Clone(order.Indexes)
	v.Order, v.Seed = order, seed
	return err
}

// try delivers one order to a new replica. The first order sets the outcome that the others must reach.
func (dl *delivery) try(order Order, first bool, r *Report) (d replica, err error) {
	defer catch(&err)
	r.Orders++
	d, err = openWith(dl.impl, request{}, nil)
	if err != nil {
		return nil, err
	}
	refused := false
	for indexes := range slices.Chunk(order.Indexes, max(order.Batch, 1)) {
		accepted, err := dl.offer(d, indexes)
		if err != nil {
			return nil, err
		}
		refused = refused || !accepted
		r.Deliveries++
		if err := d.checkTree(&dl.tree); err != nil {
			return nil, violation(IsTree, fmt.Sprint("after update ", indexes), err)
		}
	}
	switch {
	case refused:
		return d, dl.afterRefusal.check(d)
	case dl.refusal != "":
		return nil, &Violation{Invariant: OneRefusal, Detail: "no update was refused, want " + string(dl.refusal)}
	}
	return d, dl.compare(d, first)
}

func (dl *delivery) compare(d replica, first bool) error {
	if err := d.read(&dl.got); err != nil {
		return err
	}
	if first {
		return d.read(&dl.want)
	}
	if v := dl.got.differs(&dl.want); v != nil {
		return v
	}
	return nil
}

// offer delivers updates as one. They may be refused only with dl.refusal, and without a trace.
func (dl *delivery) offer(d replica, indexes []int) (accepted bool, err error) {
	if dl.refusal == "" {
		if err := dl.apply(d, indexes); err != nil {
			return false, violation(Accepted, fmt.Sprint("update ", indexes), err)
		}
		return true, nil
	}
	before, err := traceOf(d)
	if err != nil {
		return false, err
	}
	refusal := dl.apply(d, indexes)
	if refusal == nil {
		return true, nil
	}
	if err := wantCode(refusal, dl.refusal); err != nil {
		return false, violation(OneRefusal, fmt.Sprint("update ", indexes), err)
	}
	return false, before.check(d)
}

func (dl *delivery) apply(d replica, indexes []int) error {
	if len(indexes) == 1 {
		return d.apply(dl.updates[indexes[0]])
	}
	var batch []Hex
	for _, i := range indexes {
		batch = append(batch, dl.updates[i])
	}
	merged, err := dl.impl.ask(request{Do: "merge", Updates: batch})
	if err != nil {
		return err
	}
	return d.apply(merged.Update)
}

// redeliver checks that d, which has just been tried, takes every update again and stays as it is.
func (dl *delivery) redeliver(d replica, r *Report) (err error) {
	defer catch(&err)
	for i, u := range dl.updates {
		if err := d.apply(u); err != nil {
			return &Violation{Invariant: Idempotent, Detail: fmt.Sprintf("update %d, delivered again: %v", i, err)}
		}
		r.Redeliveries++
	}
	if err := d.read(&dl.again); err != nil {
		return err
	}
	if v := dl.again.differs(&dl.got); v != nil {
		v.Invariant = Idempotent
		return v
	}
	return nil
}
