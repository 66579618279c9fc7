package harness

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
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
func (v *Rich) run(o Options, _ *Report) error {
	if !slices.ContainsFunc(v.Steps, RichStep.expects) {
		return errNoExpectation
	}
	peers, err := v.peers(o.impl)
	if err != nil {
		return err
	}
	for i, s := range v.Steps {
		if err := s.play(peers); err != nil {
			return &StepError{i, err, s.Do}
		}
	}
	return nil
}

func (v *Rich) peers(impl implementation) (peers [2]replica, err error) {
	if err := impl.require(doc.Linked.String()); err != nil {
		return peers, err
	}
	var genesis []byte
	if v.Seed != "" {
		genesis, err = genesisOf(impl, v.Seed, doc.Linked)
		if err != nil {
			return peers, err
		}
	}
	for i := range peers {
		peers[i], err = openWith(impl, request{Client: new(uint64(i + 1)), Root: v.Root}, genesis)
		if err != nil {
			return peers, err
		}
	}
	return peers, nil
}

var richChecks = map[string]func(RichStep, replica) error{
	"runs": RichStep.checkValue, "value": RichStep.checkValue, "position": RichStep.checkPosition, "locate": RichStep.checkLocation,
}

func (s RichStep) expects() bool {
	return richChecks[s.Do] != nil || s.Bytes != nil || s.Error != "" || !s.Expect.isZero()
}

// play runs a step on its client's replica, or on each if it names none.
func (s RichStep) play(peers [2]replica) error {
	if err := requireError(peers[0].owner(), s.Error); err != nil {
		return err
	}
	if s.Client > uint64(len(peers)) {
		return fmt.Errorf("there is no client %d", s.Client)
	}
	for i, a := range peers {
		if s.Client != 0 && s.Client != uint64(i+1) {
			continue
		}
		made, err := s.act(a, peers[1-i])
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

func (s RichStep) act(r, other replica) ([]byte, error) {
	switch s.Do {
	case "edit", "undo", "redo", "state_v2":
		return updateOf(r, request{Do: s.Do, Ops: s.Ops})
	case "insert", "embed", "format", "delete", "set":
		s.Client, s.Bytes, s.Error, s.Path = 0, nil, "", present(s.Path)
		return updateOf(r, request{Do: "edit_rich", Step: &s})
	case "apply", "apply_v2":
		return nil, tell(r, request{Do: s.Do, Update: present(s.Hex)})
	case "sync":
		state, err := stateOf(other)
		if err != nil {
			return nil, err
		}
		return nil, r.apply(state)
	case "state":
		return stateOf(r)
	case "expect":
		return nil, s.Expect.check(r)
	}
	if check := richChecks[s.Do]; check != nil {
		return nil, check(s, r)
	}
	return nil, fmt.Errorf("unknown step %q", s.Do)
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

// checkValue checks the runs of a text, or the value of an attribute.
func (s RichStep) checkValue(r replica) error {
	a, err := r.ask(request{Do: s.Do, Path: present(s.Path), Name: s.Name})
	if err != nil {
		return err
	}
	if a.Value == nil {
		return fmt.Errorf("there is no attribute %q", s.Name)
	}
	var got, want any
	if err := cmp.Or(json.Unmarshal(a.Value, &got), json.Unmarshal(s.Value, &want)); err != nil || reflect.DeepEqual(got, want) {
		return err
	}
	return fmt.Errorf("got %s, want %s", a.Value, s.Value)
}

func (s RichStep) checkPosition(r replica) error {
	a, err := r.ask(request{Do: "position", Path: present(s.Path), Offset: &s.Offset, Left: s.Left})
	return cmp.Or(err, hexDifference("position", a.Bytes, s.Hex))
}

func (s RichStep) checkLocation(r replica) error {
	place := func(path []int, offset int) string {
		if path == nil {
			return "nowhere"
		}
		return fmt.Sprint(path, offset)
	}
	a, err := r.ask(request{Do: "locate", Bytes: present(s.Hex)})
	return cmp.Or(err, difference("place", place(a.Path, a.Offset), place(s.Path, s.Offset)))
}
