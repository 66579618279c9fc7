//go:build interop

package interop

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// This file makes random edits of every shared type. A value is first a spec: JSON in which
// an object with one key such as "$map" stands for what JSON lacks, as in apps/twin.js.

var twinRoots = []struct {
	name string
	open func(v *tree.View, name string) (tree.Handle, error)
}{
	{"array", func(v *tree.View, name string) (tree.Handle, error) { return v.ArrayAt(name) }},
	{"map", func(v *tree.View, name string) (tree.Handle, error) { return v.MapAt(name) }},
	{"text", func(v *tree.View, name string) (tree.Handle, error) { return v.TextAt(name) }},
	{"xml", func(v *tree.View, name string) (tree.Handle, error) { return v.ElementAt(name) }},
}

var (
	twinKeys  = []string{"a", "a", "b", "B", "é🌍", "", "\"\n", "type"}
	twinTexts = []string{"x", "x", "some words ", "é🌍", "\n", "<&\"\u2028"}
	twinTags  = []string{"p", "p", "Item", "É"}
	// oddValues are plain values that JSON lacks. Yjs takes a BigInt in an array only inside another value.
	oddValues = []string{
		`{"$bytes":""}`, `{"$bytes":"00ff07"}`, `[{"$bytes":"0102"}]`, `{"$float":"NaN"}`, `{"$float":"-Infinity"}`,
		`[{"$bigint":"9007199254740993"}]`, `{"n":{"$bigint":"-9223372036854775808"}}`,
		`{"$doc":{"guid":"one"}}`, `{"$doc":{"guid":"two","options":{"autoLoad":true,"meta":{"a":1}}}}`,
		`{"$doc":{"guid":"three","options":{"gc":false}}}`,
	}
)

// valueOf returns the Go value that a spec stands for.
func valueOf(spec any) any {
	if values, ok := spec.([]any); ok {
		return mapSlice(values, valueOf)
	}
	entries, ok := spec.(map[string]any)
	if !ok {
		return spec
	}
	for key, content := range entries {
		if value := madeOf(key, content); value != nil {
			return value
		}
	}
	return mapValues(entries, valueOf)
}

func madeOf(key string, content any) (value any) {
	text, _ := content.(string)
	switch key {
	case "$bytes":
		value, _ = hex.DecodeString(text)
	case "$bigint":
		value, _ = strconv.ParseInt(text, 10, 64)
	case "$float":
		value, _ = strconv.ParseFloat(text, 64)
	case "$doc":
		fields := content.(map[string]any)
		options, _ := fields["options"].(map[string]any)
		value = tree.Subdoc{GUID: fields["guid"].(string), Options: options}
	case "$map":
		value = doc.NewMap(valueOf(content))
	case "$array":
		value = doc.NewArray(valueOf(content).([]any)...)
	case "$text":
		value = doc.NewText(text)
	case "$xmltext":
		value = doc.NewXMLText(text)
	case "$element":
		value = doc.NewElement(text)
	case "$fragment":
		value = doc.NewFragment()
	}
	return value
}

// An editor makes random edits in a transaction, and returns each as the step that a twin takes.
type editor struct {
	*doc.Tx
	t      *testing.T
	random *rand.Rand
}

func (e editor) parsed(from []string) (spec any) {
	check(e.t, json.Unmarshal([]byte(pick(e.random, from)), &spec))
	return spec
}

func (e editor) spec(depth int) any {
	switch n := e.random.IntN(6 + 2*depth); {
	case n < 3:
		return e.typeSpec(depth)
	case n == 3:
		return e.parsed(oddValues)
	}
	return e.parsed(typedValues)
}

func (e editor) specs(n, depth int) []any {
	return mapSlice(make([]any, n), func(any) any { return e.spec(depth) })
}

func (e editor) typeSpec(depth int) map[string]any {
	switch kind := pick(e.random, []string{"$map", "$array", "$text", "$xmltext", "$xmltext", "$element", "$fragment"}); kind {
	case "$map":
		entries := map[string]any{}
		for range e.random.IntN(4) {
			entries[pick(e.random, twinKeys)] = e.spec(depth + 1)
		}
		return map[string]any{kind: entries}
	case "$array":
		return map[string]any{kind: e.specs(e.random.IntN(4), depth+1)}
	case "$element":
		return map[string]any{kind: pick(e.random, twinTags)}
	default:
		return map[string]any{kind: pick(e.random, []string{"", "A 🌍 to format"})}
	}
}

func (e editor) embedSpec() any {
	if e.random.IntN(2) == 0 {
		return e.typeSpec(1)
	}
	return e.parsed(embeds[:3]) // Yjs leaves an embedded number out of its events
}

// step edits one of the types, which it reaches by its path.
func (e editor) step(p place) (step args) {
	if _, isMap := p.handle.(tree.Map); isMap || hasAttributes(p) && e.random.IntN(5) == 0 {
		step = e.editKeys(p)
	} else {
		step = e.editList(p)
	}
	step["path"] = p.path
	return step
}

func hasAttributes(p place) bool {
	_, isText := p.handle.(tree.Text)
	return isText || tree.NodeOf(p.handle).Kind() == tree.KindElement
}

func (e editor) editKeys(p place) args {
	found, err := e.ValueAt(p.path[0], p.path[1:]...)
	check(e.t, err)
	m, key := tree.NodeOf(found.(tree.Handle)).Attributes(), pick(e.random, twinKeys)
	if e.random.IntN(4) == 0 {
		key = pick(e.random, append(slices.Sorted(maps.Keys(p.keys)), key))
		check(e.t, e.Delete(m, key))
		return args{"do": "unset", "key": key}
	}
	spec := e.spec(0)
	if e.random.IntN(20) == 0 {
		spec = map[string]any{"$bigint": "9223372036854775807"}
	}
	check(e.t, e.Set(m, key, valueOf(spec)))
	return args{"do": "set", "key": key, "value": spec}
}

func (e editor) editList(p place) args {
	switch p.handle.(type) {
	case tree.Array:
		a, err := e.ArrayAt(p.path[0], p.path[1:]...)
		check(e.t, err)
		return e.editArray(a)
	case tree.Text:
		text, err := e.TextAt(p.path[0], p.path[1:]...)
		check(e.t, err)
		return e.editText(text)
	}
	element, err := e.ElementAt(p.path[0], p.path[1:]...)
	check(e.t, err)
	return e.editChildren(element)
}

func (e editor) editArray(a tree.Array) args {
	index, specs := e.random.IntN(e.Len(a)+1), e.specs(1+e.random.IntN(3), 1)
	switch e.random.IntN(3) {
	case 0:
		length := min(1+e.random.IntN(3), e.Len(a)-index)
		check(e.t, e.DeleteValues(a, index, length))
		return args{"do": "delete", "index": index, "length": length}
	case 1:
		check(e.t, e.Append(a, mapSlice(specs, valueOf)...))
		return args{"do": "push", "values": specs}
	}
	check(e.t, e.Insert(a, index, mapSlice(specs, valueOf)...))
	return args{"do": "insert", "index": index, "values": specs}
}

func (e editor) editChildren(parent tree.Element) args {
	index := e.random.IntN(e.NumChildren(parent) + 1)
	switch n := e.random.IntN(3); {
	case n == 0 && index < e.NumChildren(parent):
		check(e.t, e.Remove(e.Child(parent, index)))
		return args{"do": "delete", "index": index, "length": 1}
	case n == 1:
		text := pick(e.random, twinTexts)
		_, err := e.InsertTextNode(parent, index, text)
		check(e.t, err)
		return args{"do": "insert", "index": index, "values": []args{{"$xmltext": text}}}
	}
	tag := pick(e.random, twinTags)
	_, err := e.InsertElement(parent, index, tag)
	check(e.t, err)
	return args{"do": "insert", "index": index, "values": []args{{"$element": tag}}}
}

// stride returns a random length from an offset of a text. It cuts no surrogate pair, which Yjs would do where we do not.
func (e editor) stride(text tree.Text, from int) int {
	end := min(from+e.random.IntN(pick(e.random, []int{3, 6, e.Len(text) + 1})), e.Len(text))
	end, err := e.Offset(text, end, tree.UTF16, tree.Runes)
	check(e.t, err)
	end, err = e.Offset(text, end, tree.Runes, tree.UTF16)
	check(e.t, err)
	return end - from
}

func (e editor) someMarks() tree.Marks {
	return pick(e.random, []tree.Marks{nil, randomMarks(e.random)})
}

func (e editor) editText(text tree.Text) args {
	index := e.stride(text, 0)
	length := e.stride(text, index)
	switch e.random.IntN(9) {
	case 0:
		check(e.t, e.DeleteText(text, index, length))
		return args{"do": "delete", "index": index, "length": length}
	case 1:
		words := pick(e.random, twinTexts)
		check(e.t, e.InsertText(text, index, words))
		return args{"do": "type", "index": index, "text": words}
	case 2:
		spec, marks := e.embedSpec(), e.someMarks()
		check(e.t, e.InsertEmbed(text, index, valueOf(spec), marks))
		return args{"do": "embed", "index": index, "value": spec, "marks": marks}
	case 3:
		marks := randomMarks(e.random)
		check(e.t, e.Format(text, index, length, marks))
		return args{"do": "format", "index": index, "length": length, "marks": marks}
	}
	specs := e.delta(text)
	delta := slices.Clone(specs)
	for i := range delta {
		delta[i].Insert = valueOf(delta[i].Insert)
	}
	check(e.t, e.ApplyDelta(text, delta))
	return args{"do": "delta", "delta": specs}
}

func (e editor) delta(text tree.Text) tree.Delta {
	delta, at := tree.Delta{}, 0
	for range 1 + e.random.IntN(5) {
		switch n, length := e.random.IntN(8), e.stride(text, at); {
		case n < 3 && length > 0:
			delta, at = append(delta, tree.Op{Retain: length, Attributes: e.someMarks()}), at+length
		case n < 5 && length > 0:
			delta, at = append(delta, tree.Op{Delete: length}), at+length
		case n == 5:
			delta = append(delta, tree.Op{Insert: e.embedSpec(), Attributes: e.someMarks()})
		default:
			delta = append(delta, tree.Op{Insert: pick(e.random, twinTexts), Attributes: e.someMarks()})
		}
	}
	return delta
}
