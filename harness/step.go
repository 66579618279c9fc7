package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/errcode"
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
	"edit":        {shapes: []string{"ops peer"}, edit: (*stage).edit},
	"undo":        {shapes: []string{"peer"}, edit: (*stage).edit},
	"redo":        {shapes: []string{"peer"}, edit: (*stage).edit},
	"set_held":    {shapes: []string{"name node peer value"}, edit: (*stage).edit},
	"restore":     {shapes: []string{"peer snapshot"}, edit: (*stage).restore},
	"collect":     {shapes: []string{"peer", "peer snapshot"}, edit: (*stage).collect},
	"group":       {shapes: []string{"edits peer"}, run: (*stage).group},
	"begin_group": {shapes: []string{"peer"}, run: (*stage).bound},
	"end_group":   {shapes: []string{"peer"}, run: (*stage).bound},
	"hold":        {shapes: []string{"as path peer"}, run: (*stage).hold},
	"snapshot":    {shapes: []string{"as peer", "as hex"}, run: (*stage).snapshot},
	"fork":        {shapes: []string{"expect peer snapshot", "peer snapshot"}, run: (*stage).fork},
	"sync":        {shapes: []string{"", "from peer"}, run: (*stage).sync},
	"deliver":     {shapes: []string{"peer update"}, run: (*stage).deliver},
	"apply":       {shapes: []string{"hex peer"}, run: (*stage).apply},
	"reload":      {shapes: []string{"peer"}, run: (*stage).reload},
	"save":        {shapes: []string{"peer"}, run: (*stage).save},
	"open_saved":  {shapes: []string{"hex peer"}, run: (*stage).openSaved},
	"holds":       {shapes: []string{"peer same value"}, run: (*stage).holds},
	"set_client":  {shapes: []string{"client peer"}, run: (*stage).setClient},
	"expect":      {shapes: []string{"expect", "expect peer"}, run: (*stage).expectStep},
	"compare":     {shapes: []string{"peer same snapshot"}, run: (*stage).compare},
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
	if err := requireError(st.impl, s.Error); err != nil {
		return err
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
	before, err := traceOf(a)
	if err != nil {
		return err
	}
	if err := wantCode(st.act(a, s), s.Error); err != nil {
		return err
	}
	return before.check(a)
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
