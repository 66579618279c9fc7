package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// addTypes appends the revisions of what is no part of the XML document. A new type is shown whole, where it was put.
func (r *redliner) addTypes(author Key, before, after *tree.View) {
	for _, e := range r.edits {
		if e.New && e.Node.Kind() != tree.KindRoot || r.inXML(e) {
			continue
		}
		rev := Revision{Author: author, Node: e.Node.ID(), At: e.Path.String(), Name: "#" + e.Node.Kind().String()}
		for _, change := range e.Keys {
			rev := rev
			rev.Kind, rev.Attr = "key_removed", change.Key
			if !change.Added {
				rev.Old = jsonOf(shown{before, change.Old})
			}
			if !change.Deleted {
				rev.Kind, rev.New = "key_set", jsonOf(shown{after, change.Value})
			}
			r.revisions = append(r.revisions, rev)
		}
		if len(e.Delta) == 0 {
			continue
		}
		delta := slices.Clone(e.Delta)
		for i, op := range delta {
			if op.Insert != nil {
				delta[i].Insert = shown{after, op.Insert}
			}
		}
		rev.Kind, rev.New = "delta", jsonOf(delta)
		r.revisions = append(r.revisions, rev)
	}
}

// inXML reports whether an edit is of the root fragment, or of an XML node that is reached from it by indexes alone.
func (r *redliner) inXML(e doc.Edit) bool {
	steps := e.Path.Steps()
	keyed := slices.ContainsFunc(steps[1:], func(step any) bool {
		_, isKey := step.(string)
		return isKey
	})
	return steps[0] == r.root && !keyed && e.Node.Kind() != tree.KindMap && e.Node.Kind() != tree.KindArray
}

// shown is a value whose JSON has the content of its shared types.
type shown struct {
	view  *tree.View
	value any
}

func (s shown) MarshalJSON() ([]byte, error) {
	switch value := s.value.(type) {
	case tree.Handle:
		return s.view.JSON(value)
	case tree.Values:
		values := make([]shown, len(value))
		for i := range value {
			values[i] = shown{s.view, value[i]}
		}
		return json.Marshal(values)
	}
	return json.Marshal(s.value)
}

// jsonOf gives null for what JSON cannot hold, such as NaN, so that the change is still listed.
func jsonOf(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return "null"
	}
	return string(text)
}

func (r Revision) describeType() string {
	if r.Kind == "delta" {
		return fmt.Sprintf("delta %s %s", r.At, r.New)
	}
	return fmt.Sprintf("%s %s %q %s -> %s", r.Kind, r.At, r.Attr, cmp.Or(r.Old, "nothing"), cmp.Or(r.New, "nothing"))
}
