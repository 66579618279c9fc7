package tree

import (
	"iter"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A Subdoc is a reference to another document, which is stored and synced apart from this one.
type Subdoc struct {
	GUID string `json:"guid"`
	// Options are Yjs's "gc", "autoLoad" and "meta"; nil if there are none.
	Options map[string]any `json:"options,omitempty"`
}

// Typed returns a handle as the [Map], [Array], [Text] or [Element] that it is. A root or a fragment
// is what its content says. A comment or the like, a link and a root with nothing to tell by stay a [Node].
func (v *View) Typed(h Handle) Handle {
	n := NodeOf(h)
	kind := n.Kind()
	if kind == KindRoot || kind == KindFragment {
		kind = shapeKinds[v.tree().Store().Shape(v.find(n))]
		if v.find(n) == 0 {
			kind = KindRoot
		}
	}
	switch kind {
	case KindMap:
		return Map{n}
	case KindArray:
		return Array{n}
	case KindText:
		return Text{n}
	case KindElement, KindTop:
		return Element{n}
	}
	return n
}

var shapeKinds = [...]Kind{yrs.TypeMap: KindMap, yrs.TypeArray: KindArray, yrs.TypeText: KindText, yrs.TypeXMLFragment: KindElement, yrs.TypeRoot: KindRoot}

// public turns a value of the store into one of this package.
func (v *View) public(value any) any {
	switch value := value.(type) {
	case yrs.Branch:
		return v.Typed(v.node(value))
	case yrs.Subdoc:
		return Subdoc(value)
	}
	return value
}

// Get returns the value under a key. That is a copy of a plain value: nil, bool, float64,
// string, []any or map[string]any, as in encoding/json; int64 for a BigInt; or []byte. Or it
// is a [Subdoc], or the handle of a shared type as [View.Typed] gives it.
func (v *View) Get(m Map, key string) (any, bool) {
	s := v.tree().Store()
	value, ok := s.EntryValue(s.Get(v.branch(m), key))
	return v.public(value), ok
}

// Entries yields a map's keys and values, in the order in which the keys reached this replica.
// The loop body may edit the map; keys that it adds are left out.
func (v *View) Entries(m Map) iter.Seq2[string, any] {
	b := v.branch(m)
	return func(yield func(string, any) bool) {
		for i := range len(v.tree().Store().Entries(b)) {
			s := v.tree().Store()
			r := s.Entries(b)[i]
			if s.Deleted(r) {
				continue
			}
			if value, ok := s.EntryValue(r); ok && !yield(string(s.KeyName(s.EntryKeys(b)[i])), v.public(value)) {
				return
			}
		}
	}
}

// Value returns the value at an index of an array, in the forms of [View.Get]. It takes logarithmic time.
func (v *View) Value(a Array, index int) (any, bool) {
	s, b := v.tree().Store(), v.branch(a)
	if index < 0 || index >= int(s.Count(b)) {
		return nil, false
	}
	value, _ := s.ValueAt(s.Seek(b, uint32(index)))
	return v.public(value), true
}

// Values returns all of an array's values, in the forms of [View.Get].
func (v *View) Values(a Array) []any {
	s, b := v.tree().Store(), v.branch(a)
	values := make([]any, 0, s.Count(b))
	for r := range s.Marked(s.Whole(b)) {
		for value := range s.Values(r) {
			values = append(values, v.public(value))
		}
	}
	return values
}
