package render

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// The JSON of a text or an XML type is a string, which Yjs's toString makes. That escapes nothing, and
// lowers the case of tags. Each function here writes into the JSON string that is open.

func (w *jsonWriter) chars(s string) { w.out = yrs.AppendJSONChars(w.out, s) }

func (w *jsonWriter) markup(b yrs.Branch, shape yrs.Type) {
	switch shape {
	case yrs.TypeText:
		w.text = w.AppendChars(w.text[:0], b)
		w.out = slices.Grow(w.out, len(w.text)+len(w.text)/16+1)
		w.out = yrs.AppendJSONChars(w.out, w.text)
	case yrs.TypeXMLElement:
		attrs := map[string]any{}
		for i, r := range w.Entries(b) {
			if value, ok := w.EntryValue(r); ok && !w.Deleted(r) {
				attrs[string(w.KeyName(w.EntryKeys(b)[i]))] = value
			}
		}
		tag := strings.ToLower(string(w.Name(b)))
		w.startTag(tag, attrs)
		w.content(b)
		w.chars("</" + tag + ">")
	case yrs.TypeXMLText, yrs.TypeXMLFragment:
		w.content(b)
	default:
		w.chars("[object Object]")
	}
}

// content writes a list, with each run inside a tag for each of its marks.
// As in Yjs, an embed is a run, and a Format item ends one even if it changes nothing.
func (w *jsonWriter) content(b yrs.Branch) {
	marks, inRun := yrs.Marks{}, false
	setRun := func(open bool) {
		if open != inRun && len(marks) > 0 {
			w.markTags(marks, open)
		}
		inRun = open
	}
	for r := w.First(b); r != 0; r = w.Right(r) {
		switch {
		case w.Kind(r) == yrs.KindFormat && !w.Deleted(r):
			setRun(false)
			marks.Apply(w.FormatOf(r))
		case !w.Shown(r):
		case w.Kind(r) == yrs.KindString:
			setRun(true)
			w.out = yrs.AppendJSONChars(w.out, w.Content(r))
		default:
			setRun(false)
			for embed := range w.Values(r) {
				setRun(true)
				w.coerce(embed)
				setRun(false)
			}
		}
	}
	setRun(false)
}

// markTags writes the start tags of marks, or their end tags.
func (w *jsonWriter) markTags(marks yrs.Marks, start bool) {
	names := sortedKeys(marks)
	if !start {
		slices.Reverse(names)
	}
	for _, name := range names {
		if start {
			w.startTag(name, members(yrs.JSONValue(marks[name])))
		} else {
			w.chars("</" + name + ">")
		}
	}
}

func (w *jsonWriter) startTag(name string, attrs map[string]any) {
	w.chars("<" + name)
	for _, key := range sortedKeys(attrs) {
		w.chars(" " + key + `="`)
		w.coerce(attrs[key])
		w.chars(`"`)
	}
	w.chars(">")
}

// sortedKeys sorts as JavaScript does.
func sortedKeys[V any](m map[string]V) []string {
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int {
		return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
	})
}

// members returns what JavaScript's for-in finds in a value.
func members(v any) map[string]any {
	found := map[string]any{}
	switch v := v.(type) {
	case map[string]any:
		return v
	case []any:
		for i, element := range v {
			found[strconv.Itoa(i)] = element
		}
	case string:
		for i, unit := range utf16.Encode([]rune(v)) {
			found[strconv.Itoa(i)] = string(rune(unit))
		}
	}
	return found
}

// coerce writes what JavaScript's String makes of a value.
func (w *jsonWriter) coerce(v any) {
	switch v := v.(type) {
	case string:
		w.chars(v)
	case yrs.Branch:
		if w.descend() {
			w.markup(v, w.Shape(v))
			w.depth--
		}
	case map[string]any, yrs.Subdoc:
		w.chars("[object Object]")
	case []any:
		for i, element := range v {
			if i > 0 {
				w.put(",")
			}
			if element != nil {
				w.coerce(element)
			}
		}
	case []byte:
		w.chars(strings.Trim(string(yrs.AppendJSON(nil, v)), "[]"))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			w.put(strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(v, 'g', -1, 64)))
		} else {
			w.out = yrs.AppendNumber(w.out, v)
		}
	default:
		w.out = yrs.AppendJSON(w.out, v)
	}
}
