//go:build interop

package interop

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// This file has the one form in which both engines tell of content and of changes.

// A typeChange is what happened to one shared type.
type typeChange struct {
	Name  string
	Path  []any
	Keys  map[string]keyChange
	Delta []listOp
}

type keyChange struct {
	Added, Deleted bool
	Old, Value     any
}

type listOp struct {
	Retain, Delete int
	Text           string
	Values         []any
	Attributes     tree.Marks
}

// A typeContent is what one shared type holds.
type typeContent struct {
	Keys  map[string]any
	Delta []listOp
}

// A unit is what one index of a list holds.
type unit struct {
	Char  string `json:",omitempty"`
	Value any    `json:",omitempty"`
	Marks tree.Marks
	Was   int `json:",omitempty"` // its index before a change, from 1; zero if it is new
}

// nameOf returns the ID of a type, or the name of a root.
func nameOf(v *tree.View, n tree.Node) string {
	if n.Kind() != tree.KindRoot {
		return n.ID().String()
	}
	for _, root := range twinRoots {
		if value, _ := v.ValueAt(root.name); tree.NodeOf(value.(tree.Handle)) == n {
			return root.name
		}
	}
	return n.String()
}

// describe returns a value as JSON can hold it, with a shared type as only its name.
func describe(value any) any {
	switch value := value.(type) {
	case tree.Handle:
		return map[string]any{"$type": tree.NodeOf(value).ID().String()}
	case tree.Subdoc:
		return map[string]any{"$doc": value.GUID}
	case []byte:
		return map[string]any{"$bytes": hex.EncodeToString(value)}
	case int64:
		return map[string]any{"$bigint": strconv.FormatInt(value, 10)}
	case float64:
		if math.IsNaN(value) {
			return map[string]any{"$float": "NaN"}
		}
		if math.IsInf(value, -1) {
			return map[string]any{"$float": "-Infinity"}
		}
	case []any:
		return mapSlice(value, describe)
	case map[string]any:
		return mapValues(value, describe)
	}
	return value
}

func mapSlice(values []any, convert func(any) any) []any {
	converted := make([]any, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func mapValues(entries map[string]any, convert func(any) any) map[string]any {
	converted := map[string]any{}
	for key, value := range entries {
		converted[key] = convert(value)
	}
	return converted
}

func describeDelta(delta tree.Delta) (ops []listOp) {
	for _, op := range delta {
		described := listOp{Retain: op.Retain, Delete: op.Delete, Attributes: op.Attributes}
		switch insert := op.Insert.(type) {
		case nil:
		case string:
			described.Text = insert
		case tree.Values:
			described.Values = mapSlice(insert, describe)
		default:
			described.Values = []any{describe(insert)}
		}
		ops = append(ops, described)
	}
	return ops
}

func describeEdit(t *testing.T, v *tree.View, edit doc.Edit) typeChange {
	t.Helper()
	change := typeChange{Name: nameOf(v, edit.Node), Keys: map[string]keyChange{}, Delta: describeDelta(edit.Delta)}
	check(t, json.Unmarshal([]byte(edit.Path.String()), &change.Path))
	for _, key := range edit.Keys {
		change.Keys[key.Key] = keyChange{key.Added, key.Deleted, describe(key.Old), describe(key.Value)}
	}
	return change
}

// unitsAfter returns a list once a delta has changed it.
func unitsAfter(before []unit, delta []listOp) (after []unit) {
	at := 0
	keep := func(n int, marks tree.Marks) {
		for range n {
			u := before[at]
			at++
			u.Was, u.Marks = at, withMarks(u.Marks, marks)
			after = append(after, u)
		}
	}
	for _, op := range delta {
		keep(op.Retain, op.Attributes)
		at += op.Delete
		marks := withMarks(nil, op.Attributes)
		for _, char := range op.Text {
			after = append(after, unit{Char: string(char), Marks: marks})
			if char > 0xFFFF {
				after = append(after, unit{Char: lowHalf, Marks: marks})
			}
		}
		for _, value := range op.Values {
			after = append(after, unit{Value: value, Marks: marks})
		}
	}
	keep(len(before)-at, nil)
	return after
}

// lowHalf stands for the second unit of a surrogate pair.
const lowHalf = "low half"

func withMarks(marks, changes tree.Marks) tree.Marks {
	result := tree.Marks{}
	maps.Copy(result, marks)
	maps.Copy(result, changes)
	maps.DeleteFunc(result, func(_ string, value any) bool { return value == nil })
	return result
}

// A held is the content of a type, whatever operations told of it.
type held struct {
	Keys  map[string]any
	Units []unit
}

func heldIn(types map[string]typeContent) map[string]held {
	all := map[string]held{}
	for name, content := range types {
		all[name] = held{content.Keys, unitsAfter(nil, content.Delta)}
	}
	return all
}

// An effect is a change, whatever operations told of it.
type effect struct {
	Path  []any
	Keys  map[string]keyChange
	Units []unit
}

// effectsOf returns what changes do to the types that were there before, without those that do nothing.
func effectsOf(changes []typeChange, before map[string]held) map[string]effect {
	effects := map[string]effect{}
	for _, change := range changes {
		old := before[change.Name].Units
		e := effect{change.Path, maps.Clone(change.Keys), unitsAfter(old, change.Delta)}
		maps.DeleteFunc(e.Keys, func(_ string, key keyChange) bool {
			return !key.Added && !key.Deleted && reflect.DeepEqual(key.Old, key.Value)
		})
		if len(e.Keys) > 0 || !reflect.DeepEqual(e.Units, unitsAfter(old, nil)) {
			effects[change.Name] = e
		}
	}
	return effects
}

// A place is a shared type, the path to it, and its content.
type place struct {
	handle tree.Handle
	path   []any
	keys   map[string]any
	delta  tree.Delta
}

// placesOf returns every shared type under the roots of a twin.
func placesOf(t *testing.T, v *tree.View) (places []place) {
	t.Helper()
	for _, root := range twinRoots {
		handle, err := root.open(v, root.name)
		check(t, err)
		places = append(places, place{handle: handle, path: []any{root.name}})
	}
	for i := 0; i < len(places); i++ {
		places[i].read(v)
		p := places[i]
		visit := func(step, value any) {
			if handle, ok := value.(tree.Handle); ok {
				places = append(places, place{handle: handle, path: append(slices.Clone(p.path), step)})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(p.keys)) {
			visit(key, p.keys[key])
		}
		for index, value := range listOf(p.delta) {
			visit(index, value)
		}
	}
	return places
}

func (p *place) read(v *tree.View) {
	p.keys = maps.Collect(v.Entries(tree.NodeOf(p.handle).Attributes()))
	switch handle := p.handle.(type) {
	case tree.Text:
		p.delta = v.Delta(handle)
	case tree.Array:
		p.delta = tree.Delta{{Insert: tree.Values(v.Values(handle))}}
	case tree.Element:
		for child := range v.Children(handle) {
			p.delta = append(p.delta, tree.Op{Insert: v.Typed(child)})
		}
	}
}

// listOf returns what each index of a delta's inserts holds, with nil for a character.
func listOf(delta tree.Delta) (list []any) {
	for _, op := range delta {
		switch insert := op.Insert.(type) {
		case string:
			list = append(list, make([]any, len(unitsAfter(nil, []listOp{{Text: insert}})))...)
		case tree.Values:
			list = append(list, insert...)
		default:
			list = append(list, insert)
		}
	}
	return list
}

// sameByName fails at the first name under which the two differ.
func sameByName[T any](t *testing.T, what string, ours, theirs map[string]T) {
	t.Helper()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(theirs))) {
		if !reflect.DeepEqual(ours[name], theirs[name]) {
			t.Fatalf("%s of %s differs:\n Go %s\nYjs %s", what, name, jsonOf(t, ours[name]), jsonOf(t, theirs[name]))
		}
	}
}

func jsonOf(t *testing.T, value any) []byte {
	t.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(t, encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}

// sortedJSON sorts the keys of objects, whose order depends on that of arrival, and keeps the spelling of numbers.
func sortedJSON(t *testing.T, text []byte) string {
	t.Helper()
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	check(t, decoder.Decode(&value))
	return string(jsonOf(t, value))
}
