package xmltree

import (
	"bytes"
	"iter"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// AttrText returns how the value in a map entry reads, whether it is deleted
// or not; ok is false if it makes no attribute. The text must not be modified or kept.
func (t *Tree) AttrText(r yrs.Ref) (text []byte, ok bool) {
	if text, ok := t.store.StringValue(r); ok {
		return text, true
	}
	switch v := t.store.Value(r).(type) {
	case yrs.Undefined:
		return nil, false
	case string:
		return []byte(v), true
	default:
		return yrs.AppendJSON(nil, v), true
	}
}

// Attr returns an attribute's text by its expanded name.
func (t *Tree) Attr(b yrs.Branch, name string) ([]byte, bool) {
	if r := t.store.Get(b, name); r != 0 {
		return t.AttrText(r)
	}
	return nil, false
}

// Attrs yields the key and text of each attribute, in an order that is the same
// on every replica: by the ID of its first write, the element's creator first.
// The loop body may edit attributes.
func (t *Tree) Attrs(b yrs.Branch) iter.Seq2[yrs.Key, []byte] {
	return func(yield func(yrs.Key, []byte) bool) {
		if t.IsInline(b) {
			return
		}
		s, order := t.store, t.store.EntryOrder(b)
		for i := range len(s.Entries(b)) {
			if order != nil {
				i = order[i]
			}
			r := s.Entries(b)[i]
			if s.Deleted(r) {
				continue
			}
			key, _ := s.Key(r)
			if text, ok := t.AttrText(r); ok && !yield(key, text) {
				return
			}
		}
	}
}

// SplitName returns the namespace and local part of a stored name.
func SplitName(name []byte) (space, local []byte) {
	if len(name) > 0 && name[0] == '{' {
		if i := bytes.LastIndexByte(name, '}'); i > 0 {
			return name[1:i], name[i+1:]
		}
	}
	return nil, name
}

// CompareNames is the canonical order of attributes.
func CompareNames(a, b []byte) int {
	aSpace, aLocal := SplitName(a)
	bSpace, bLocal := SplitName(b)
	if c := bytes.Compare(aSpace, bSpace); c != 0 {
		return c
	}
	if c := bytes.Compare(aLocal, bLocal); c != 0 {
		return c
	}
	return bytes.Compare(a, b) // "a" and a foreign "{}a"
}
