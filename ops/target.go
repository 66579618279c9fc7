package ops

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A Target names what an operation edits, by one of its two fields.
type Target struct {
	// Steps are the name of a root, then a string for each key and an int for each index or child.
	Steps []any
	// Select is an XPath 1.0 expression over the XML document. It must match one node.
	Select string
}

// one returns the node that t names, or the one at path if t is zero.
func (t Target) one(v *tree.View, path []int) (tree.Node, error) {
	switch {
	case t.Select == "" && len(t.Steps) == 0:
		return v.At(path...)
	case t.Select == "":
		return follow(v, t.Steps)
	}
	nodes, err := t.all(v)
	switch {
	case err != nil:
		return tree.Node{}, err
	case len(nodes) != 1:
		return tree.Node{}, errcode.UnlocatedNode.Errorf("%.80q matches %d nodes, not one", t.Select, len(nodes))
	}
	return nodes[0], nil
}

// all returns the nodes that t selects, in document order.
func (t Target) all(v *tree.View) ([]tree.Node, error) {
	if t.Select == "" || len(t.Steps) > 0 {
		return nil, errcode.InvalidOp.Errorf("only a selector, with no steps beside it, has matches")
	}
	matches, err := v.Select(nil, t.Select)
	if err != nil {
		return nil, err
	}
	nodes := make([]tree.Node, len(matches))
	for i, m := range matches {
		if m.Attr != (tree.Name{}) {
			return nil, errcode.WrongKind.Errorf("%.80q matches an attribute: select its element, and use set_attr or remove_attr", t.Select)
		}
		nodes[i] = m.Node
	}
	return nodes, nil
}

// follow returns the shared type or XML node at the end of steps. In XML an index
// counts children, so text that stands directly in an element takes one.
func follow(v *tree.View, steps []any) (tree.Node, error) {
	value, err := v.ValueAt(steps[0])
	for i := 1; err == nil; i++ {
		h, shared := value.(tree.Handle)
		switch {
		case !shared:
			return tree.Node{}, errcode.WrongKind.Errorf("the value at %.80s is plain, and can only be replaced whole", fmt.Sprint(steps[:i]))
		case i == len(steps):
			return tree.NodeOf(h), nil
		}
		index, isIndex := steps[i].(int)
		if _, isXML := h.(tree.Element); !isXML || !isIndex {
			value, err = v.ValueAt(h, steps[i])
			continue
		}
		child := v.Child(h, index)
		if child.IsZero() {
			return child, errcode.OutOfRange.Errorf("no child %d at %.80s, which has %d", index, fmt.Sprint(steps[:i]), v.NumChildren(h))
		}
		value = v.Typed(child)
	}
	return tree.Node{}, err
}

// A place is a field of JSON that holds a path or a [Target].
type place struct {
	path   *[]int
	target *Target
}

func (p *place) MarshalJSON() ([]byte, error) {
	switch {
	case p.target.Select != "":
		return json.Marshal(p.target.Select)
	case len(p.target.Steps) > 0:
		return json.Marshal(p.target.Steps)
	}
	return json.Marshal(*p.path)
}

var errPlace = errors.New("neither a path nor a selector")

func (p *place) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &p.target.Select) == nil && p.target.Select != "" {
		return nil
	}
	var steps []jsontext.Value
	if err := json.Unmarshal(data, &steps); err != nil {
		return err
	}
	named := len(steps) > 0 && steps[0].Kind() == '"'
	if !named {
		*p.path = make([]int, 0, len(steps))
	}
	for _, step := range steps {
		var key string
		var index int
		switch {
		case named && step.Kind() == '"' && json.Unmarshal(step, &key) == nil:
			p.target.Steps = append(p.target.Steps, key)
		case step.Kind() != '0' || json.Unmarshal(step, &index) != nil:
			return errPlace
		case named:
			p.target.Steps = append(p.target.Steps, index)
		default:
			*p.path = append(*p.path, index)
		}
	}
	return nil
}
