package harness

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Rich is the body of a vector on what Yjs applications use: marks, embeds,
// typed attributes, relative positions, format v2 and other roots.
type Rich struct {
	Seed  string     `json:"seed,omitzero"`
	Root  string     `json:"root,omitzero"`
	Steps []RichStep `json:"steps"`
}

// A RichStep is one line of a [Rich] vector. Do says which of the other fields apply.
type RichStep struct {
	Do     string         `json:"do"`
	Client uint64         `json:"client,omitzero"`
	Path   []int          `json:"path,omitzero"`
	Offset int            `json:"offset,omitzero"`
	Len    int            `json:"len,omitzero"`
	Left   bool           `json:"left,omitzero"`
	Text   string         `json:"text,omitzero"`
	Name   string         `json:"name,omitzero"`
	Value  jsontext.Value `json:"value,omitzero"`
	Marks  tree.Marks     `json:"marks,omitzero"`
	Ops    Ops            `json:"ops,omitzero"`
	Hex    Hex            `json:"hex,omitzero"`
	Bytes  Hex            `json:"bytes,omitzero"`
	Expect Expect         `json:"expect,omitzero"`
	Error  errcode.Code   `json:"error,omitzero"`
}

// run plays the steps on the replicas of clients 1 and 2.
func (v *Rich) run(Options, *Report) error {
	if !slices.ContainsFunc(v.Steps, RichStep.expects) {
		return errNoExpectation
	}
	peers, err := v.peers()
	if err != nil {
		return err
	}
	for i, s := range v.Steps {
		if err := s.play(peers); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, s.Do, err)
		}
	}
	return nil
}

func (v *Rich) peers() (peers [2]*actor, err error) {
	seed := doc.New()
	if v.Seed != "" {
		seed, err = doc.Import(strings.NewReader(v.Seed))
		if err != nil {
			return peers, err
		}
	}
	root := doc.WithRoot(cmp.Or(v.Root, xmltree.MainRoot))
	for i := range peers {
		d, err := doc.Load(seed.State(), root, doc.WithClient(uint64(i+1)))
		if err != nil {
			return peers, err
		}
		peers[i] = &actor{doc: d, undo: d.NewUndo()}
	}
	return peers, nil
}

var richChecks = map[string]func(RichStep, *tree.View) error{
	"runs": RichStep.checkRuns, "value": RichStep.checkValue, "position": RichStep.checkPosition, "locate": RichStep.checkLocation,
}

func (s RichStep) expects() bool {
	return richChecks[s.Do] != nil || s.Bytes != nil || s.Error != "" || !s.Expect.isZero()
}

// play runs a step on its client's replica, or on each if it names none.
func (s RichStep) play(peers [2]*actor) error {
	if s.Client > uint64(len(peers)) {
		return fmt.Errorf("there is no client %d", s.Client)
	}
	for i, a := range peers {
		if s.Client != 0 && s.Client != uint64(i+1) {
			continue
		}
		made, err := s.act(a, peers[1-i].doc)
		if err := wantCode(err, s.Error); err != nil {
			return err
		}
		if s.Bytes != nil {
			if err := hexDifference("result", made, s.Bytes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s RichStep) act(a *actor, other *doc.Doc) ([]byte, error) {
	switch s.Do {
	case "edit":
		return a.edit(s.Ops)
	case "undo":
		return a.undo.Undo()
	case "redo":
		return a.undo.Redo()
	case "sync":
		return nil, a.doc.Apply(other.State())
	case "apply":
		return nil, a.doc.Apply(s.Hex)
	case "apply_v2":
		return nil, a.doc.ApplyV2(s.Hex)
	case "state":
		return a.doc.State(), nil
	case "state_v2":
		return doc.ToV2(a.doc.State())
	case "expect":
		return nil, s.Expect.Check(a.doc)
	}
	if check := richChecks[s.Do]; check != nil {
		return nil, a.doc.View(func(v *tree.View) error { return check(s, v) })
	}
	return a.doc.Update(s.Edit)
}

// Edit makes the edit of a step insert, embed, format, delete or set.
func (s RichStep) Edit(tx *doc.Tx) error {
	n, err := tx.At(s.Path...)
	var value any
	if err == nil && s.Value != nil {
		err = json.Unmarshal(s.Value, &value)
	}
	switch text := (tree.Text{Node: n}); {
	case err != nil:
		return err
	case s.Do == "insert" && s.Marks == nil:
		return tx.InsertText(text, s.Offset, s.Text)
	case s.Do == "insert":
		return tx.InsertMarked(text, s.Offset, s.Text, s.Marks)
	case s.Do == "embed":
		return tx.InsertEmbed(text, s.Offset, value, s.Marks)
	case s.Do == "format":
		return tx.Format(text, s.Offset, s.Len, s.Marks)
	case s.Do == "delete":
		return tx.DeleteText(text, s.Offset, s.Len)
	case s.Do == "set":
		return tx.SetAttrValue(tree.Element{Node: n}, s.Name, value)
	}
	return fmt.Errorf("unknown step %q", s.Do)
}

func (s RichStep) checkRuns(v *tree.View) error {
	n, err := v.At(s.Path...)
	delta := []any{}
	for _, run := range v.Runs(tree.Text{Node: n}) {
		op := map[string]any{"insert": run.Embed}
		if run.Embed == nil {
			op["insert"] = run.Text
		}
		if run.Marks != nil {
			op["attributes"] = map[string]any(run.Marks)
		}
		delta = append(delta, op)
	}
	return errors.Join(err, s.wantValue(delta))
}

func (s RichStep) checkValue(v *tree.View) error {
	n, err := v.At(s.Path...)
	value, ok := v.AttrValue(n, s.Name)
	if !ok {
		return errors.Join(err, fmt.Errorf("there is no attribute %q", s.Name))
	}
	return s.wantValue(value)
}

func (s RichStep) wantValue(got any) error {
	var want any
	if err := json.Unmarshal(s.Value, &want); err != nil || reflect.DeepEqual(got, want) {
		return err
	}
	text, err := json.Marshal(got, json.Deterministic(true))
	return errors.Join(err, fmt.Errorf("got %s, want %s", text, s.Value))
}

func (s RichStep) checkPosition(v *tree.View) error {
	n, err := v.At(s.Path...)
	if err != nil {
		return err
	}
	p, err := v.Position(n, s.Offset, tree.Side(s.Left))
	if err != nil {
		return err
	}
	return hexDifference("position", p.Bytes(), s.Hex)
}

func (s RichStep) checkLocation(v *tree.View) error {
	p, err := tree.ParsePosition(s.Hex)
	if err != nil {
		return err
	}
	got, want := "nowhere", "nowhere"
	if n, offset, ok := v.Locate(p); ok {
		path, _ := v.Path(n)
		got = fmt.Sprint(path, offset)
	}
	if s.Path != nil {
		want = fmt.Sprint(s.Path, s.Offset)
	}
	return difference("place", got, want)
}
