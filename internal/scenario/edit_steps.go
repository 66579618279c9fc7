package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// nodePattern names a node by its id, by its path, by a path from the name of a root, or by a selector.
const nodePattern = `(the root|(?:the text of )?#\w+|\[[-\d, ]*\]|\["[^\]]*\]|the match of /\S*)`

// An op is a JSON operation whose paths are nodePatterns.
type op map[string]any

func (s *story) editSteps(sc group) {
	const who = `^(?:in the same (edit|undo step) )?` + peerPattern
	sc.Step(who+` inserts `+quoted+` into `+nodePattern+` at (-?\d+)$`, func(same, peer, xml, parent string, index int) error {
		return s.edit(same, peer, op{"op": "insert", "parent": parent, "index": index, "xml": visible(xml)})
	})
	sc.Step(who+` moves `+nodePattern+` into `+nodePattern+` at (-?\d+)$`, func(same, peer, node, parent string, index int) error {
		return s.edit(same, peer, op{"op": "move", "path": node, "new_parent": parent, "index": index})
	})
	sc.Step(who+` removes `+nodePattern+`$`, func(same, peer, node string) error {
		return s.edit(same, peer, op{"op": "remove", "path": node})
	})
	sc.Step(who+` sets (\S+) to `+quoted+` on `+nodePattern+`$`, func(same, peer, name, value, node string) error {
		return s.edit(same, peer, op{"op": "set_attr", "path": node, "name": name, "value": visible(value)})
	})
	sc.Step(who+` clears (\S+) on `+nodePattern+`$`, func(same, peer, name, node string) error {
		return s.edit(same, peer, op{"op": "remove_attr", "path": node, "name": name})
	})
	sc.Step(who+` types `+quoted+` at (\d+) in `+nodePattern+`$`, func(same, peer, text string, offset int, node string) error {
		return s.edit(same, peer, op{"op": "insert_text", "path": node, "offset": offset, "text": visible(text)})
	})
	sc.Step(who+` deletes (\d+) units? at (\d+) in `+nodePattern+`$`, func(same, peer string, n, offset int, node string) error {
		return s.edit(same, peer, op{"op": "delete_text", "path": node, "offset": offset, "len": n})
	})
	sc.Step(`^`+peerPattern+` runs the operations `+quoted+`$`, func(peer, text string) {
		s.add(harness.Step{Do: "edit", Peer: peer, Ops: harness.Ops(text)})
	})
}

func (s *story) profiles() []string {
	if s.profile() != "" {
		return []string{s.profile()}
	}
	return []string{"plain", "linked"}
}

// edit adds an operation: as a new transaction, or to the latest edit or undo step.
func (s *story) edit(same, peer string, o op) error {
	s.join(peer)
	if same == "" {
		s.edits = map[string][][]ops.Op{}
	} else if s.edits == nil || s.script.Steps[s.latest].Peer != peer {
		return errNeeds("an edit of " + peer)
	}
	var steps []harness.Step
	for _, profile := range s.profiles() {
		resolved, err := s.resolve(profile, peer, o)
		if err != nil {
			return err
		}
		edits := s.edits[profile]
		if same != "edit" {
			edits = append(edits, nil)
		}
		edits[len(edits)-1] = append(edits[len(edits)-1], resolved)
		s.edits[profile] = edits

		step := harness.Step{Do: "group", Profile: profile, Peer: peer}
		for _, batch := range edits {
			text, err := json.Marshal(batch)
			if err != nil {
				return err
			}
			step.Edits = append(step.Edits, text)
		}
		if len(edits) == 1 {
			step.Do, step.Ops, step.Edits = "edit", step.Edits[0], nil
		}
		steps = append(steps, step)
	}
	if len(steps) == 1 || reflect.DeepEqual(s.edits["plain"], s.edits["linked"]) {
		steps = steps[:1]
		steps[0].Profile = ""
	}
	if same != "" {
		s.script.Steps = s.script.Steps[:s.latest]
	}
	edits := s.edits
	s.add(steps...)
	s.edits = edits
	return nil
}

func (s *story) resolve(profile, peer string, o op) (resolved ops.Op, err error) {
	fields := op{}
	for field, value := range o {
		if slices.Contains([]string{"path", "parent", "new_parent"}, field) {
			value, err = s.place(profile, peer, value.(string))
			if err != nil {
				return resolved, err
			}
		}
		fields[field] = value
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return resolved, err
	}
	err = json.Unmarshal(text, &resolved)
	return resolved, err
}

// place returns a node as an operation names it.
func (s *story) place(profile, peer, node string) (any, error) {
	if selector, ok := strings.CutPrefix(node, "the match of "); ok {
		return selector, nil
	}
	if strings.HasPrefix(node, `["`) {
		return jsontext.Value(node), nil
	}
	return s.path(profile, peer, node)
}

// path finds where the peer sees a node, by playing the script so far.
func (s *story) path(profile, peer, node string) ([]int, error) {
	path := []int{}
	prefix, id, byID := strings.Cut(node, "#")
	if node == "the root" {
		return path, nil
	}
	if !byID {
		err := json.Unmarshal([]byte(node), &path)
		return path, err
	}
	docs, err := s.script.Play(map[string]doc.Profile{"plain": doc.Plain, "linked": doc.Linked}[profile])
	if err != nil {
		return nil, s.Explain(fmt.Errorf("%s profile: %w", profile, err))
	}
	err = docs[peer].View(func(v *tree.View) error {
		e, ok := v.ByID(id)
		if !ok {
			return fmt.Errorf("in the %s profile %s sees no #%s", profile, peer, id)
		}
		found, _ := v.Path(e)
		path = append(path, found...)
		return nil
	})
	if prefix != "" {
		path = append(path, 0)
	}
	return path, err
}
