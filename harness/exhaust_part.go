package harness

import (
	"context"
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// A part of the exhaustive search is all histories with one tree, one profile and one past.
// Edit i is by client i+1.
type part struct {
	xml     string
	profile doc.Profile
	past    past
}

// A choice is one edit that a client can make.
type choice struct {
	op     ops.Op
	update []byte
}

// A walk goes through the histories of a part, depth first.
type walk struct {
	part
	ctx      context.Context
	options  Options
	report   *Report
	sequence []int
	orders   []Order
	log      delivery   // the genesis, and then the update of each edit
	chosen   []ops.Op   // by edit
	unseeing [][]choice // the choices of each edit that has seen no other
}

func (p part) search(ctx context.Context, o Options, r *Report) error {
	n := len(p.past)
	w := walk{
		part: p, ctx: ctx, options: o, report: r, sequence: p.past.sequence(), orders: everyOrder(n),
		log:    delivery{impl: new(native), updates: make([][]byte, 1+n)},
		chosen: make([]ops.Op, n), unseeing: make([][]choice, n),
	}
	var err error
	w.log.updates[0], err = genesisOf(w.log.impl, p.xml, p.profile)
	if err != nil {
		return err
	}
	return w.choose(0)
}

// choose tries each choice for the edit at this depth of the sequence.
func (w *walk) choose(depth int) error {
	if depth == len(w.sequence) {
		return w.check()
	}
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	edit := w.sequence[depth]
	choices, err := w.choices(depth)
	if err != nil {
		return err
	}
	for _, c := range choices {
		w.chosen[edit], w.log.updates[1+edit] = c.op, c.update
		if err := w.choose(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) choices(depth int) (choices []choice, err error) {
	edit := w.sequence[depth]
	if w.unseeing[edit] != nil {
		return w.unseeing[edit], nil
	}
	edits, err := w.validEdits(edit)
	if err != nil {
		return nil, w.failure(depth, err)
	}
	for _, op := range edits {
		w.chosen[edit] = op
		update, err := w.make(edit, op)
		if err != nil {
			return nil, w.failure(depth+1, err)
		}
		choices = append(choices, choice{op, update})
	}
	if w.past[edit] == 0 {
		w.unseeing[edit] = choices
	}
	return choices, nil
}

// author returns the replica in which an edit is made.
func (w *walk) author(edit int) (*doc.Doc, error) {
	d, err := doc.Load(w.log.updates[0], doc.WithClient(uint64(1+edit)))
	for _, other := range w.sequence {
		if err == nil && w.past.sees(edit, other) {
			err = d.Apply(w.log.updates[1+other])
		}
	}
	return d, err
}

func (w *walk) validEdits(edit int) (edits []ops.Op, err error) {
	defer catch(&err)
	d, err := w.author(edit)
	if err != nil {
		return nil, err
	}
	err = d.View(func(v *tree.View) error {
		edits = structuralEdits(v, fmt.Sprintf("<x%d/>", 1+edit))
		return nil
	})
	return edits, err
}

func (w *walk) make(edit int, op ops.Op) (update []byte, err error) {
	defer catch(&err)
	d, err := w.author(edit)
	if err != nil {
		return nil, err
	}
	update, err = ops.Apply(d, op)
	if err != nil {
		return nil, fmt.Errorf("a valid edit is refused: %w", err)
	}
	if err := w.log.tree.check(d); err != nil {
		return nil, &Violation{Invariant: IsTree, Detail: "after a local edit: " + err.Error()}
	}
	return update, nil
}

// check delivers the history that has been chosen.
func (w *walk) check() error {
	if w.options.Adaptor != nil {
		return w.checkOnAdaptor()
	}
	for i, order := range w.orders {
		if _, err := w.log.try(order, i == 0, w.report); err != nil {
			return w.failure(len(w.sequence), inOrder(err, order, w.options.Seed))
		}
	}
	if w.log.want.pending {
		return w.failure(len(w.sequence), errIncomplete())
	}
	w.report.Histories++
	return nil
}

func (w *walk) checkOnAdaptor() error {
	var report Report
	script := w.script(len(w.sequence))
	if err := judge(script, w.options, &report); err != nil {
		return &Failure{Err: err, Vector: &Vector{Body: script}}
	}
	w.report.Add(report)
	if report.LeftOut != "" {
		w.report.LeftOut = report.LeftOut
	} else {
		w.report.Histories++
	}
	return nil
}

func (w *walk) failure(edits int, err error) error {
	return &Failure{Err: err, Vector: &Vector{Body: w.script(edits)}}
}

// script returns the first edits of the sequence as a vector.
func (w *walk) script(edits int) *Script {
	s := &Script{Profile: w.profile.String(), Seed: &w.xml, Peers: map[string]uint64{}, Expect: Expect{Pending: new(false)}}
	name := func(edit int) string { return fmt.Sprint("p", 1+edit) }
	for _, edit := range w.sequence {
		s.Peers[name(edit)] = uint64(1 + edit)
	}
	for _, edit := range w.sequence[:edits] {
		for _, other := range w.sequence {
			if w.past.sees(edit, other) {
				s.Steps = append(s.Steps, Step{Do: "deliver", Peer: name(edit), Update: name(other)})
			}
		}
		s.Steps = append(s.Steps, Step{Do: "edit", Peer: name(edit), Ops: encodeOps(w.chosen[edit : edit+1]), As: name(edit)})
	}
	return s
}
