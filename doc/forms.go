package doc

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"

	"github.com/xtxp/xtxp/internal/crdt/render"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// A value that has been through [tree.View.Decode] has lost its forms: what was shared, bytes, a BigInt. These give them back.

// asDecoded returns a stored value or a draft as the JSON of what Decode makes of it, with sorted keys.
func (d *Doc) asDecoded(value any) string {
	var text []byte
	switch value := value.(type) {
	case yrs.Branch:
		text, _ = render.JSON(d.store, value, yrs.TypeRoot, render.Go)
	case yrs.Subdoc:
		text, _ = json.Marshal(tree.Subdoc(value))
	default:
		text, _ = json.Marshal(value)
	}
	var plain any
	if json.Unmarshal(text, &plain) != nil { // it is too deep, or holds NaN
		return ""
	}
	return string(yrs.AppendJSON(nil, plain))
}

// MarshalJSON gives the type as [tree.View.JSON] will.
func (t *draftType) MarshalJSON() ([]byte, error) {
	switch t.typ {
	case yrs.TypeMap:
		members := make(map[string]any, len(t.entries))
		for _, e := range t.entries {
			members[e.key] = e.value
		}
		return json.Marshal(members)
	case yrs.TypeArray:
		return json.Marshal(t.values)
	}
	return json.Marshal(t.text)
}

// keepForms returns a draft with the forms of the stored plain value that it replaces, and whether the two are equal.
func keepForms(stored, draft any) (_ any, same bool) {
	switch old := stored.(type) {
	case map[string]any:
		if object, ok := draft.(map[string]any); ok {
			same = len(object) == len(old)
			for key, member := range object {
				was, had := old[key]
				var kept bool
				object[key], kept = keepForms(was, member)
				same = same && had && kept
			}
			return object, same
		}
	case []any:
		if array, ok := draft.([]any); ok {
			same = len(array) == len(old)
			for i := range min(len(array), len(old)) {
				var kept bool
				array[i], kept = keepForms(old[i], array[i])
				same = same && kept
			}
			return array, same
		}
	case []byte:
		if text, ok := draft.(string); ok {
			if data, err := base64.StdEncoding.DecodeString(text); err == nil {
				draft = data
			}
		}
	case int64:
		if draft == float64(old) {
			draft = old
		}
	case float64:
		if now, _ := draft.(float64); draft == nil && (math.IsNaN(old) || math.IsInf(old, 0)) || math.IsNaN(old) && math.IsNaN(now) {
			return old, true
		}
	case yrs.Subdoc:
		object, _ := draft.(map[string]any)
		if guid, _ := object["guid"].(string); guid != "" {
			options, _ := object["options"].(map[string]any)
			draft = tree.Subdoc{GUID: guid, Options: options}
		}
		sub, _ := draft.(tree.Subdoc)
		return draft, sub.GUID == old.GUID
	}
	return draft, reflect.DeepEqual(stored, draft)
}

// shapedLike returns a plain draft with shared maps, arrays and texts where a stored value has them.
func (d *Doc) shapedLike(stored, draft any) any {
	s := d.store
	b, isType := stored.(yrs.Branch)
	if _, explicit := draft.(*draftType); !isType || explicit {
		return draft
	}
	shaped, _ := draftLevel(draft)
	if shaped == nil || shaped.typ != s.Shape(b) {
		return draft
	}
	for i, e := range shaped.entries {
		like, _ := s.EntryValue(s.Get(b, e.key))
		shaped.entries[i].value = d.shapedLike(like, e.value)
	}
	if s.Count(b) > 0 && shaped.typ == yrs.TypeArray {
		first, _ := s.ValueAt(s.Seek(b, 0))
		for i, value := range shaped.values {
			shaped.values[i] = d.shapedLike(first, value)
		}
	}
	return shaped
}
