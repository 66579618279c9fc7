package ops

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A content is what [Op.JSON] and [Op.As] stand for. The operation's kind says which field is set.
type content struct {
	value  any
	values []any
	delta  tree.Delta
}

func (op *Op) content() (c content, err error) {
	switch op.Kind {
	case Set, Assign:
		err = json.Unmarshal([]byte(op.JSON), &c.value)
		if err == nil {
			c.value, err = valueAs(c.value, op.As)
		}
	case InsertValues, Append:
		c.values, err = parseValues(op.JSON, op.As)
	case ApplyDelta:
		c.delta, err = parseDelta(op.JSON)
	}
	if err != nil {
		return c, errcode.InvalidOp.Errorf("%w", err)
	}
	return c, nil
}

func parseValues(text string, as any) ([]any, error) {
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, err
	}
	values, ok := value.([]any)
	if !ok {
		return nil, fmt.Errorf(`the field "values" must be an array, not %.40s`, text)
	}
	for i := range values {
		shaped, err := valueAs(values[i], as)
		if err != nil {
			return nil, fmt.Errorf("value %d: %w", i+1, err)
		}
		values[i] = shaped
	}
	return values, nil
}

func parseDelta(text string) (tree.Delta, error) {
	var steps []struct {
		Op tree.Op `json:",embed"`
		As any     `json:"as"`
	}
	if json.Unmarshal([]byte(text), &steps, json.RejectUnknownMembers(true)) != nil || steps == nil {
		return nil, fmt.Errorf(`the field "delta" must be an array of objects with "insert", "retain" or "delete", and "attributes", not %.40s`, text)
	}
	delta := make(tree.Delta, len(steps))
	for i, step := range steps {
		insert, err := valueAs(step.Op.Insert, step.As)
		if err != nil {
			return nil, fmt.Errorf("step %d of the delta: %w", i+1, err)
		}
		delta[i] = step.Op
		delta[i].Insert = insert
	}
	return delta, nil
}

// valueAs makes of a JSON value what [Op.As] says.
func valueAs(value, as any) (any, error) {
	object, isObject := value.(map[string]any)
	array, isArray := value.([]any)
	text, isText := value.(string)
	keys, byKey := as.(map[string]any)
	name, _ := as.(string)
	switch {
	case as == nil:
		return value, nil
	case isObject && (byKey || name == "map"):
		return mapAs(object, keys)
	case isArray && name == "array":
		return doc.NewArray(array...), nil
	case isText && name == "text":
		return doc.NewText(text), nil
	case name == "shared":
		return doc.Share(value), nil
	case isText && name == "xml_text":
		return doc.NewXMLText(text), nil
	case isText && name == "xml_element":
		return doc.NewElement(text), nil
	case isArray && len(array) == 0 && name == "xml_fragment":
		return doc.NewFragment(), nil
	case isText && name == "bytes":
		return base64.StdEncoding.DecodeString(text)
	case isObject && name == "subdoc":
		return subdocOf(object)
	case byKey:
		name = "map"
	}
	if form, known := forms[name]; known {
		return nil, fmt.Errorf("a value that is written as %q must be %s", name, form)
	}
	return nil, fmt.Errorf(`"as" must be an object or one of %q`, slices.Sorted(maps.Keys(forms)))
}

// forms has the JSON that each [Op.As] takes.
var forms = map[string]string{
	"map": "an object", "array": "an array", "text": "a string", "shared": "JSON",
	"xml_text": "a string", "xml_element": "a string, its name", "xml_fragment": "[]",
	"bytes": "a string in base64", "subdoc": `an object with "guid"`,
}

func mapAs(object, as map[string]any) (any, error) {
	for _, key := range slices.Sorted(maps.Keys(as)) {
		member, ok := object[key]
		if !ok {
			return nil, fmt.Errorf(`"as" names the key %.40q, which the value lacks`, key)
		}
		member, err := valueAs(member, as[key])
		if err != nil {
			return nil, fmt.Errorf("key %.40q: %w", key, err)
		}
		object[key] = member
	}
	return doc.NewMap(object), nil
}

func subdocOf(object map[string]any) (sub tree.Subdoc, err error) {
	text, _ := json.Marshal(object) // it came from JSON
	if json.Unmarshal(text, &sub, json.RejectUnknownMembers(true)) != nil {
		return sub, fmt.Errorf(`a subdocument has a string "guid" and an object "options", not %.40s`, text)
	}
	return sub, nil
}
