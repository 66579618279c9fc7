package ops

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

// Parse reads a JSON array of operations, in UTF-8 or, after a byte order
// mark, UTF-16. Any fault but its size is an [errcode.InvalidOp].
func Parse(data []byte) ([]Op, error) {
	if len(data) > xmllimit.MaxBytes {
		return nil, xmllimit.TooLarge()
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errcode.InvalidOp.Errorf("%w", err)
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	if t, err := dec.ReadToken(); err != nil || t.Kind() != '[' {
		return nil, errcode.InvalidOp.Errorf("operations are written as a JSON array")
	}
	var ops []Op
	for dec.PeekKind() != ']' {
		value, err := dec.ReadValue()
		if err != nil {
			return nil, fmt.Errorf("operation %d: %w", len(ops)+1, errcode.InvalidOp.Errorf("%w", err))
		}
		var op Op
		if err := op.UnmarshalJSON(value); err != nil {
			return nil, fmt.Errorf("operation %d: %w", len(ops)+1, err)
		}
		ops = append(ops, op)
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, errcode.InvalidOp.Errorf("%w", err)
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errcode.InvalidOp.Errorf("there is more after the array of operations")
	}
	return ops, nil
}

// A field is a JSON name and a pointer to its place in an Op.
type field struct {
	name string
	ptr  any
}

// optional reports whether the field may be missing, and unset whether it then is.
func (f field) optional() (optional, unset bool) {
	switch ptr := f.ptr.(type) {
	case *bool:
		return true, !*ptr
	case *any:
		return true, *ptr == nil
	}
	return false, false
}

// rawJSON is a field that keeps its JSON as text.
type rawJSON string

func (r *rawJSON) MarshalJSON() ([]byte, error) { return []byte(*r), nil }

func (r *rawJSON) UnmarshalJSON(data []byte) error {
	value := jsontext.Value(data).Clone()
	err := value.Format()
	*r = rawJSON(value)
	return err
}

// fields returns the fields of op's kind, or nil for an unknown kind.
func (op *Op) fields() []field {
	path, all := field{"path", &place{&op.Path, &op.At}}, field{"all", &op.All}
	index, offset, length := field{"index", &op.Index}, field{"offset", &op.Offset}, field{"len", &op.Len}
	name, key, as := field{"name", &op.Name}, field{"key", &op.Key}, field{"as", &op.As}
	data := (*rawJSON)(&op.JSON)
	switch op.Kind {
	case Insert:
		return []field{{"parent", &place{&op.Parent, &op.At}}, index, {"xml", &op.XML}, all}
	case Remove:
		return []field{path, all}
	case Move:
		return []field{path, {"new_parent", &place{&op.NewParent, &op.To}}, index, all}
	case SetAttr:
		return []field{path, name, {"value", &op.Value}, all}
	case RemoveAttr:
		return []field{path, name, all}
	case InsertText:
		return []field{path, offset, {"text", &op.Text}, all}
	case DeleteText:
		return []field{path, offset, length, all}
	case Wrap:
		return []field{path, offset, length, name, all}
	case Set:
		return []field{path, key, {"value", data}, as, all}
	case Delete:
		return []field{path, key, all}
	case InsertValues:
		return []field{path, index, {"values", data}, as}
	case Append:
		return []field{path, {"values", data}, as}
	case DeleteValues:
		return []field{path, index, length}
	case ApplyDelta:
		return []field{path, {"delta", data}, all}
	case Assign:
		return []field{path, {"value", data}, as}
	}
	return nil
}

// MarshalJSON writes "op" and the fields of the operation's kind.
func (op Op) MarshalJSON() ([]byte, error) {
	fields := op.fields()
	if fields == nil {
		return nil, errUnknown(op.Kind)
	}
	out := fmt.Appendf(nil, `{"op":%q`, op.Kind)
	for _, f := range fields {
		if _, unset := f.optional(); unset {
			continue
		}
		value, err := json.Marshal(f.ptr, json.Deterministic(true))
		if err != nil {
			return nil, errcode.InvalidText.Errorf("field %q: %w", f.name, err)
		}
		out = fmt.Appendf(out, ",%q:%s", f.name, value)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON reads one operation. A field that is unknown, missing,
// repeated, null or of the wrong type is an [errcode.InvalidOp].
func (op *Op) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '{' {
		return errcode.InvalidOp.Errorf("an operation is a JSON object, not %.40s", oneLine(data))
	}
	var object map[string]jsontext.Value
	if err := json.Unmarshal(data, &object); err != nil {
		return errcode.InvalidOp.Errorf("%w", err)
	}
	var read Op
	if err := take(object, field{"op", &read.Kind}); err != nil {
		return err
	}
	fields := read.fields()
	if fields == nil {
		return errUnknown(read.Kind)
	}
	for _, f := range fields {
		if err := take(object, f); err != nil {
			return err
		}
	}
	if len(object) > 0 {
		return errcode.InvalidOp.Errorf("%s has no field %.40q", read.Kind, slices.Min(slices.Collect(maps.Keys(object))))
	}
	if _, err := read.content(); err != nil {
		return err
	}
	*op = read
	return nil
}

// take moves one member of object into its field.
func take(object map[string]jsontext.Value, f field) error {
	value, ok := object[f.name]
	if optional, _ := f.optional(); !ok && optional {
		return nil
	}
	if !ok {
		return errcode.InvalidOp.Errorf("the field %q is missing", f.name)
	}
	delete(object, f.name)
	want := "a string"
	switch ptr := f.ptr.(type) {
	case *rawJSON:
		return ptr.UnmarshalJSON(value)
	case *int:
		want = "an integer"
	case *bool:
		want = "true or false"
	case *any:
		want = "a string or an object"
	case *place:
		want = "an array of integers, an array of a root's name with keys and indexes, or a selector"
	}
	// JSON's null would read as zero, which is a real index.
	if value.Kind() == 'n' || json.Unmarshal(value, f.ptr) != nil {
		return errcode.InvalidOp.Errorf("the field %q must be %s, not %.40s", f.name, want, oneLine(value))
	}
	return nil
}

func oneLine(value []byte) []byte { return bytes.Join(bytes.Fields(value), []byte(" ")) }
