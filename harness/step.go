package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// Ops is a JSON array of operations. It stays undecoded so that a vector can hold a bad one.
type Ops = jsontext.Value

// A Step is one line of a [Script]. Do says which of the other fields apply.
type Step struct {
	Do       string       `json:"do"`
	Profile  string       `json:"profile,omitzero"`
	Peer     string       `json:"peer,omitzero"`
	From     string       `json:"from,omitzero"`
	Ops      Ops          `json:"ops,omitzero"`
	Edits    []Ops        `json:"edits,omitzero"`
	Path     []int        `json:"path,omitzero"`
	Node     string       `json:"node,omitzero"`
	Name     string       `json:"name,omitzero"`
	Value    *string      `json:"value,omitzero"`
	Snapshot string       `json:"snapshot,omitzero"`
	Update   string       `json:"update,omitzero"`
	Hex      Hex          `json:"hex,omitzero"`
	Client   *uint64      `json:"client,omitzero"`
	As       string       `json:"as,omitzero"`
	Same     *bool        `json:"same,omitzero"`
	Bytes    Hex          `json:"bytes,omitzero"`
	MaxBytes int          `json:"max_bytes,omitzero"`
	Expect   Expect       `json:"expect,omitzero"`
	Error    errcode.Code `json:"error,omitzero"`
}

// An action is what one value of Do means.
type action struct {
	// shapes lists the sets of fields that the step may have, each sorted.
	shapes []string
	// Exactly one of these is set. An edit makes an update, so its step may
	// also have "as", "bytes" and "max_bytes".
	edit func(*stage, *actor, Step) ([]byte, error)
	run  func(*stage, *actor, Step) error
}

var actions = map[string]action{
	"edit":       {shapes: []string{"ops peer"}, edit: func(_ *stage, a *actor, s Step) ([]byte, error) { return a.edit(s.Ops) }},
	"undo":       {shapes: []string{"peer"}, edit: func(_ *stage, a *actor, _ Step) ([]byte, error) { return a.undo.Undo() }},
	"redo":       {shapes: []string{"peer"}, edit: func(_ *stage, a *actor, _ Step) ([]byte, error) { return a.undo.Redo() }},
	"restore":    {shapes: []string{"peer snapshot"}, edit: (*stage).restore},
	"set_held":   {shapes: []string{"name node peer value"}, edit: (*stage).setHeld},
	"group":      {shapes: []string{"edits peer"}, run: (*stage).group},
	"hold":       {shapes: []string{"as path peer"}, run: (*stage).hold},
	"snapshot":   {shapes: []string{"as peer", "as hex"}, run: (*stage).snapshot},
	"fork":       {shapes: []string{"expect peer snapshot", "peer snapshot"}, run: (*stage).fork},
	"sync":       {shapes: []string{"", "from peer"}, run: (*stage).sync},
	"deliver":    {shapes: []string{"peer update"}, run: func(st *stage, a *actor, s Step) error { return a.doc.Apply(st.updates[s.Update]) }},
	"apply":      {shapes: []string{"hex peer"}, run: (*stage).apply},
	"reload":     {shapes: []string{"peer"}, run: func(st *stage, a *actor, _ Step) error { return st.load(a, a.doc.Client(), a.doc.State()) }},
	"set_client": {shapes: []string{"client peer"}, run: func(_ *stage, a *actor, s Step) error { return a.doc.SetClient(*s.Client) }},
	"expect":     {shapes: []string{"expect", "expect peer"}, run: (*stage).expectStep},
	"compare":    {shapes: []string{"peer same snapshot"}, run: (*stage).compare},
}

// validate refuses a step that lacks a field, or has one that its action would ignore.
func (s Step) validate() error {
	act, ok := actions[s.Do]
	if !ok {
		return fmt.Errorf("unknown step %q: want one of %q", s.Do, slices.Sorted(maps.Keys(actions)))
	}
	if err := checkProfile(s.Profile); err != nil {
		return err
	}
	s.Profile, s.Error = "", ""
	if act.edit != nil {
		s.As, s.Bytes, s.MaxBytes = "", nil, 0
	}
	object, err := json.Marshal(s)
	if err != nil {
		return err
	}
	fields := slices.DeleteFunc(fieldNames(object), func(name string) bool { return name == "do" })
	if shape := strings.Join(fields, " "); !slices.Contains(act.shapes, shape) {
		return fmt.Errorf("%q has the fields %q, want one of %q", s.Do, shape, act.shapes)
	}
	return nil
}

func (s Step) expects() bool {
	return s.Error != "" || !s.Expect.isZero() || s.Same != nil || s.Bytes != nil || s.MaxBytes != 0
}

// play runs one valid step, and checks its outcome.
func (st *stage) play(s Step) error {
	if !allows(s.Profile, st.profile) {
		return nil
	}
	if s.Peer == "" {
		return wantCode(actions[s.Do].run(st, nil, s), s.Error)
	}
	a, err := st.peer(s.Peer)
	if err != nil {
		return err
	}
	if s.Error == "" {
		if err := st.act(a, s); err != nil {
			return err
		}
		return st.checkTree(a)
	}
	var before, after outcome
	state := a.doc.State()
	before.read(a.doc)
	if err := wantCode(st.act(a, s), s.Error); err != nil {
		return err
	}
	after.read(a.doc)
	if v := after.differs(&before); v != nil {
		v.Invariant = NoTrace
		return v
	}
	if err := hexDifference("full state", a.doc.State(), state); err != nil {
		return &Violation{Invariant: NoTrace, Detail: err.Error()}
	}
	return nil
}

// act runs a step of one peer. Actions can rely on the labels that the step names.
func (st *stage) act(a *actor, s Step) error {
	if err := cmp.Or(labelled("snapshot", st.snapshots, s.Snapshot), labelled("node", st.nodes, s.Node), labelled("update", st.updates, s.Update)); err != nil {
		return err
	}
	act := actions[s.Do]
	if act.edit == nil {
		return act.run(st, a, s)
	}
	update, err := act.edit(st, a, s)
	if err != nil {
		return err
	}
	st.record(a.stream, update)
	if s.As != "" {
		st.updates[s.As] = update
	}
	if s.MaxBytes != 0 && len(update) > s.MaxBytes {
		return fmt.Errorf("the update has %d bytes, want at most %d", len(update), s.MaxBytes)
	}
	if s.Bytes != nil {
		return hexDifference("update", update, s.Bytes)
	}
	return nil
}

// labelled checks that a label, unless it is empty, is one of labels.
func labelled[T any](what string, labels map[string]T, label string) error {
	if _, ok := labels[label]; !ok && label != "" {
		return fmt.Errorf("no %s is labelled %q", what, label)
	}
	return nil
}

func (st *stage) group(a *actor, s Step) error {
	return a.undo.Group(func() error {
		for _, batch := range s.Edits {
			update, err := a.edit(batch)
			if err != nil {
				return err
			}
			st.record(a.stream, update)
		}
		return nil
	})
}

func (st *stage) hold(a *actor, s Step) error {
	return a.doc.View(func(v *tree.View) (err error) {
		st.nodes[s.As], err = v.At(s.Path...)
		return err
	})
}

func (st *stage) setHeld(a *actor, s Step) ([]byte, error) {
	return a.doc.Update(func(tx *doc.Tx) error { return tx.SetAttr(tree.Element{Node: st.nodes[s.Node]}, s.Name, *s.Value) })
}

func (st *stage) snapshot(a *actor, s Step) (err error) {
	var m moment
	if a == nil {
		m.Snapshot, err = doc.ParseSnapshot(s.Hex)
	} else {
		m.Snapshot = a.doc.Snapshot()
		if shown, err := canonicalOf(a.doc); err == nil {
			m.shown = &shown
		}
	}
	st.snapshots[s.As] = m
	return err
}

// A moment is a snapshot and, if a peer took it, the canonical form that the peer showed.
type moment struct {
	doc.Snapshot
	shown *string
}

func (m moment) check(d *doc.Doc) error {
	if err := (Expect{Canonical: m.shown}).checkCanonical(d); err != nil {
		return &Violation{Invariant: History, Detail: err.Error()}
	}
	return nil
}

func (st *stage) fork(a *actor, s Step) error {
	snap := st.snapshots[s.Snapshot]
	d, err := a.doc.At(snap.Snapshot)
	if err != nil {
		return err
	}
	return errors.Join(st.log.tree.check(d), snap.check(d), s.Expect.Check(d))
}

func (st *stage) restore(a *actor, s Step) ([]byte, error) {
	snap := st.snapshots[s.Snapshot]
	update, err := a.doc.Restore(snap.Snapshot)
	if err != nil {
		return nil, err
	}
	return update, snap.check(a.doc)
}

func (st *stage) compare(a *actor, s Step) error {
	snap := st.snapshots[s.Snapshot]
	if now := a.doc.Snapshot().Hash(); (now == snap.Hash()) != *s.Same {
		return fmt.Errorf("the snapshot hash is %s and that of %q is %s; want them the same: %t", now, s.Snapshot, snap.Hash(), *s.Same)
	}
	return nil
}

func (st *stage) sync(a *actor, s Step) error {
	if a == nil {
		return st.syncAll()
	}
	from, err := st.peer(s.From)
	if err != nil {
		return err
	}
	return st.receive(a, from.doc.Diff(a.doc.StateVector()))
}

func (st *stage) apply(a *actor, s Step) error {
	if err := a.doc.Apply(s.Hex); err != nil {
		return err
	}
	st.record(0, s.Hex)
	return nil
}

func (st *stage) expectStep(a *actor, s Step) error {
	if a == nil {
		return st.expectOfAll(s.Expect)
	}
	return s.Expect.Check(a.doc)
}
