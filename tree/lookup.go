package tree

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Roots returns the sorted names of the roots that have been written to, but for the format's own two.
func (v *View) Roots() []string {
	s := v.tree().Store()
	return slices.DeleteFunc(s.Roots(), func(name string) bool { return s.Private(s.FindRoot(name)) })
}

// ValueAt returns the value at the end of a path, in the forms of [View.Get].
//
// The path starts at a root, given by its name, or at a [Handle]. Each step is a string, for
// a key or an attribute, or an int, for an index, a child or the offset of an embed. Steps also lead
// into plain values. A whole path may also be one []any. A root that nobody has written to is empty, and its first edit creates it.
//
// A missing key is [errcode.NoKey], and a missing index [errcode.OutOfRange].
func (v *View) ValueAt(from any, steps ...any) (any, error) {
	n, plain, err := v.follow(from, steps)
	if err != nil || n.IsZero() {
		return plain, err
	}
	return v.Typed(n), nil
}

// MapAt returns the map at the end of a path; see [View.ValueAt]. Like the three
// below, it fails with [errcode.WrongKind] if something else is there, and says what.
func (v *View) MapAt(from any, steps ...any) (Map, error) {
	n, err := v.typeAt(from, steps, yrs.TypeMap)
	return Map{n}, err
}

// ArrayAt returns the array at the end of a path.
func (v *View) ArrayAt(from any, steps ...any) (Array, error) {
	n, err := v.typeAt(from, steps, yrs.TypeArray)
	return Array{n}, err
}

// TextAt returns the text at the end of a path.
func (v *View) TextAt(from any, steps ...any) (Text, error) {
	n, err := v.typeAt(from, steps, yrs.TypeText)
	return Text{n}, err
}

// ElementAt returns the XML fragment or element at the end of a path.
func (v *View) ElementAt(from any, steps ...any) (Element, error) {
	n, err := v.typeAt(from, steps, yrs.TypeXMLFragment)
	return Element{n}, err
}

func (v *View) typeAt(from any, steps []any, as yrs.Type) (Node, error) {
	n, plain, err := v.follow(from, steps)
	switch {
	case err != nil:
	case n.IsZero():
		err = errcode.WrongKind.Errorf("the path leads to %s, not to %s that is shared", describePlain(plain), xmltree.Describe(as))
	case n.Kind() == KindElement && as == yrs.TypeXMLFragment || n.Kind() == KindText && as == yrs.TypeText:
	default:
		err = v.tree().CheckShape(v.branch(n), as)
	}
	if err != nil {
		return Node{}, err
	}
	return n, nil
}

// follow returns the shared type at the end of a path, or else the plain value.
func (v *View) follow(from any, steps []any) (n Node, plain any, err error) {
	if path, isPath := from.([]any); isPath && len(path) > 0 {
		from, steps = path[0], slices.Concat(path[1:], steps)
	}
	n, err = v.start(from)
	for i := 0; i < len(steps) && err == nil; i++ {
		if n.IsZero() {
			plain, err = stepPlain(plain, steps[i])
		} else {
			n, plain, err = v.step(n, steps[i])
		}
	}
	if err != nil {
		return Node{}, nil, err
	}
	return n, plain, nil
}

func (v *View) start(from any) (Node, error) {
	t, err := xmltree.Borrow(v)
	if err != nil {
		return Node{}, err
	}
	switch from := from.(type) {
	case string:
		if from == xmltree.RemovedRoot || from == xmltree.MetaRoot {
			return Node{}, errcode.ReservedName.Errorf("the format keeps the root %q for itself", from)
		}
		return Node(t.RootHandle(from)), yrs.CheckUTF8(from)
	case Handle:
		if !v.Contains(from) {
			return Node{}, errcode.NodeGone.Errorf("%v is not in the document", NodeOf(from))
		}
		return NodeOf(from), nil
	}
	return Node{}, errcode.InvalidValue.Errorf("a path starts with the name of a root or a handle, not with a value of type %T", from)
}

func (v *View) step(n Node, step any) (_ Node, plain any, err error) {
	t := v.tree()
	s, b := t.Store(), v.branch(n)
	var r yrs.Ref
	var offset uint32
	switch step := step.(type) {
	case string:
		r = s.Get(b, step)
		if s.Defined(r) {
			offset = s.Len(r) - 1
			break
		}
		if b != 0 && s.Shape(b) == yrs.TypeArray {
			return Node{}, nil, t.CheckShape(b, yrs.TypeMap)
		}
		return Node{}, nil, errcode.NoKey.Errorf("%v has no key %q", n, step)
	case int:
		if v.hasInlineText(b) && (n.Kind() == KindElement || !s.Suits(b, yrs.TypeText)) {
			if child := v.Child(n, step); !child.IsZero() {
				return child, nil, nil
			}
			return Node{}, nil, errcode.OutOfRange.Errorf("no child %d in %v, which has %d", step, n, v.NumChildren(n))
		}
		st := t.Stretch(v.find(n))
		if step >= 0 && step < int(st.To-st.From) {
			r, offset = s.Seek(st.List, st.From+uint32(step))
			break
		}
		if s.Shape(b) == yrs.TypeMap {
			return Node{}, nil, t.CheckShape(b, yrs.TypeArray)
		}
		return Node{}, nil, errcode.OutOfRange.Errorf("index %d in %v, which has length %d", step, n, st.To-st.From)
	default:
		return Node{}, nil, errStep(step)
	}
	if nested := s.TypeAt(r); nested != 0 {
		return v.node(nested), nil, nil
	}
	plain, _ = s.ValueAt(r, offset)
	return Node{}, v.public(plain), nil
}

func stepPlain(value, step any) (any, error) {
	object, isObject := value.(map[string]any)
	array, isArray := value.([]any)
	switch step := step.(type) {
	case string:
		if member, ok := object[step]; ok {
			return member, nil
		}
		if isObject {
			return nil, errcode.NoKey.Errorf("a plain object has no key %q", step)
		}
	case int:
		if step >= 0 && step < len(array) {
			return array[step], nil
		}
		if isArray {
			return nil, errcode.OutOfRange.Errorf("index %d in a plain array of length %d", step, len(array))
		}
	default:
		return nil, errStep(step)
	}
	return nil, errcode.WrongKind.Errorf("the step %#v cannot lead into %s", step, describePlain(value))
}

func errStep(step any) error {
	return errcode.InvalidValue.Errorf("a step of a path is a string or an int, not of type %T", step)
}

func describePlain(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a plain object"
	case []any:
		return "a plain array"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []byte:
		return "bytes"
	case Subdoc:
		return "a subdocument"
	}
	return "a number"
}
