// Package render writes what shared types hold: as the JSON of Yjs's toJSON, and as one hash.
package render

import (
	"encoding/base64"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// MaxDepth is how deeply shared types may nest in JSON.
const MaxDepth = 5000

// A Dialect says how to write what JSON has no form for.
type Dialect bool

const (
	// Yjs follows JSON.stringify: bytes are an object, and a subdocument an empty one.
	Yjs Dialect = false
	// Go suits encoding/json: bytes are base64, and a subdocument is its reference.
	Go Dialect = true
)

type jsonWriter struct {
	*yrs.Store
	dialect Dialect
	bytes   yrs.BytesWriter
	out     []byte
	text    []byte // scratch space
	depth   int
	tooDeep bool
}

func newWriter(s *yrs.Store, dialect Dialect, items int) *jsonWriter {
	w := &jsonWriter{Store: s, dialect: dialect, bytes: yrs.AppendUint8Array, out: make([]byte, 0, 64+16*items)}
	if dialect == Go {
		w.bytes = func(dst, value []byte) []byte {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"')
		}
	}
	return w
}

func (w *jsonWriter) finish() ([]byte, error) {
	if w.tooDeep {
		return nil, errcode.LimitExceeded.Errorf("shared types nest deeper than %d", MaxDepth)
	}
	return w.out, nil
}

// JSON returns a type as JSON. As a Map it gives any type's keys, and an untyped one
// that has nothing to tell its shape by is what it is asked for as.
func JSON(s *yrs.Store, b yrs.Branch, as yrs.Type, dialect Dialect) ([]byte, error) {
	w := newWriter(s, dialect, len(s.Entries(b)))
	shape := s.Shape(b)
	switch {
	case b == 0 || as == yrs.TypeMap || s.Untyped(b) && s.Holds(b) == 0 && shape != yrs.TypeMap:
		shape = as
	case as == yrs.TypeText && s.Untyped(b) && s.Holds(b)&yrs.HoldsText != 0: // a text with XML among its embeds
		shape = as
	}
	w.shaped(b, shape)
	return w.finish()
}

// Roots returns an object with the JSON of each root that holds content.
func Roots(s *yrs.Store, dialect Dialect) ([]byte, error) {
	w := newWriter(s, dialect, s.NumItems())
	w.put("{")
	start := len(w.out)
	for _, name := range s.Roots() {
		if b := s.FindRoot(name); !s.Private(b) {
			w.comma(start)
			w.out = append(yrs.AppendJSONString(w.out, name), ':')
			w.shaped(b, s.Shape(b))
		}
	}
	w.put("}")
	return w.finish()
}

func (w *jsonWriter) put(s string) { w.out = append(w.out, s...) }

func (w *jsonWriter) comma(start int) {
	if len(w.out) > start {
		w.out = append(w.out, ',')
	}
}

// reserve makes room for the rest of a long type when little is left, judging by the members written from start on.
func (w *jsonWriter) reserve(start, done, total int) {
	if done >= yrs.Batch && cap(w.out)-len(w.out) < 1<<10 {
		w.growFor((len(w.out)-start)/done+1, total-done)
	}
}

func (w *jsonWriter) growFor(each, members int) {
	w.out = slices.Grow(w.out, min((each+each/8)*members, 16*len(w.out)))
}

// descend reports whether there is room for one more level, which the caller must then leave.
func (w *jsonWriter) descend() bool {
	w.tooDeep = w.tooDeep || w.depth == MaxDepth
	if !w.tooDeep {
		w.depth++
	}
	return !w.tooDeep
}

func (w *jsonWriter) shaped(b yrs.Branch, shape yrs.Type) {
	if !w.descend() {
		return
	}
	switch shape {
	case yrs.TypeMap, yrs.TypeXMLHook:
		w.object(b)
	case yrs.TypeArray:
		w.array(b)
	case yrs.TypeWeakLink, yrs.TypeRoot:
		w.put("null")
	default:
		w.put(`"`)
		w.markup(b, shape)
		w.put(`"`)
	}
	w.depth--
}

func (w *jsonWriter) object(b yrs.Branch) {
	w.put("{")
	start, keys, entries := len(w.out), w.EntryKeys(b), w.Entries(b)
	for i, r := range entries {
		if i%yrs.Batch == 0 && len(entries)-i >= yrs.Batch {
			w.Preload(entries[i:])
		}
		w.reserve(start, i, len(entries))
		if w.Deleted(r) || !w.Defined(r) {
			continue
		}
		w.comma(start)
		w.out = append(yrs.AppendJSONString(w.out, w.KeyName(keys[i])), ':')
		switch w.Kind(r) {
		case yrs.KindAny:
			w.out = yrs.AppendAnysAsJSON(w.out, w.LastContent(r), w.bytes)
		case yrs.KindType:
			w.nested(w.BranchOf(r))
		default:
			value, _ := w.EntryValue(r)
			w.value(value)
		}
	}
	w.put("}")
}

func (w *jsonWriter) array(b yrs.Branch) {
	w.put("[")
	start, done, total := len(w.out), 0, int(w.Count(b))
	for r := range w.ShownItems(b) {
		w.reserve(start, done, total)
		done += int(w.Len(r))
		if w.Kind(r) == yrs.KindAny {
			w.comma(start)
			w.out = yrs.AppendAnysAsJSON(w.out, w.Content(r), w.bytes)
			continue
		}
		for value := range w.Values(r) {
			w.comma(start)
			w.value(value)
		}
	}
	w.put("]")
}

func (w *jsonWriter) nested(b yrs.Branch) { w.shaped(b, w.Shape(b)) }

func (w *jsonWriter) value(v any) {
	switch v := v.(type) {
	case yrs.Branch:
		w.nested(v)
	case []byte:
		w.out = w.bytes(w.out, v)
	case yrs.Subdoc:
		reference := map[string]any{}
		if w.dialect == Go {
			reference["guid"] = v.GUID
			if v.Options != nil {
				reference["options"] = v.Options
			}
		}
		w.out = yrs.AppendJSON(w.out, reference)
	default:
		w.out = yrs.AppendJSON(w.out, v)
	}
}
