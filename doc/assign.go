package doc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/render"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Assign makes a map, an array or a text equal to a Go value: a string-keyed map or a struct,
// a slice, or a string. It is the inverse of [tree.View.Decode], and writes only what differs,
// so that concurrent edits of the rest all hold. Keys that the value lacks are deleted.
//
// Where the document has a shared type, the edit goes on inside it. What is new is
// plain, unless it is a [Shared]: Assign(m, Share(v)) shares all of it.
func (tx *Tx) Assign(h tree.Handle, value any) error {
	want, err := draftLevel(value)
	if err != nil {
		return err
	}
	b, err := tx.locateFor(h, want.typ)
	if err != nil {
		return err
	}
	tx.d.assign(b, want)
	tx.d.tree.Resolve()
	return tx.check(tx.d.store.Err())
}

// draftLevel checks a value, of which at least the outermost level is to be shared.
func draftLevel(value any) (*draftType, error) {
	var draft any
	var err error
	if _, isShared := value.(Shared); isShared {
		draft, err = draftOf(value, false, 0)
	} else {
		draft, err = membersOf(value)
	}
	if err != nil {
		return nil, err
	}
	switch draft := draft.(type) {
	case *draftType:
		return draft, nil
	case map[string]any:
		return draftMap(draft, false, 0)
	case []any:
		return draftArray(draft, false, 0)
	case string:
		return &draftType{typ: yrs.TypeText, text: draft}, nil
	}
	return nil, errcode.InvalidValue.Errorf("a %T cannot be the content of a map, an array or a text", value)
}

// locateFor returns a type that is to get content of a shape.
func (tx *Tx) locateFor(h tree.Handle, shape yrs.Type) (yrs.Branch, error) {
	b, err := tx.locate(tree.NodeOf(h))
	if err != nil {
		return 0, err
	}
	as := shape
	switch m := h.(type) {
	case tree.Map:
		if shape == yrs.TypeMap { // it may be another type's attributes
			return tx.locateKeys(m)
		}
		as = yrs.TypeMap
	case tree.Array:
		as = yrs.TypeArray
	case tree.Text:
		as = yrs.TypeText
	}
	switch {
	case tx.d.tree.IsChild(b) || shape != yrs.TypeMap && shape != yrs.TypeArray && shape != yrs.TypeText:
		return 0, errcode.WrongKind.Errorf("XML cannot be assigned")
	case as != shape:
		return 0, errcode.InvalidValue.Errorf("%s cannot hold %s", xmltree.Describe(as), xmltree.Describe(shape))
	}
	return b, tx.d.tree.CheckShape(b, shape)
}

func (d *Doc) assign(b yrs.Branch, want *draftType) {
	switch want.typ {
	case yrs.TypeMap:
		d.assignKeys(b, want.entries)
	case yrs.TypeArray:
		d.assignValues(b, want.values)
	default:
		d.assignText(b, want.text)
	}
}

// assignInside makes a stored value equal to a draft without replacing it, if that can be done.
func (d *Doc) assignInside(stored, draft any) bool {
	if b, ok := stored.(yrs.Branch); ok {
		want, isType := draft.(*draftType)
		if !isType {
			want, _ = draftLevel(draft)
		}
		if want != nil && want.typ <= yrs.TypeText && d.store.Shape(b) == want.typ {
			d.assign(b, want)
			return true
		}
	}
	return d.equal(stored, draft)
}

func (d *Doc) assignKeys(b yrs.Branch, entries []draftEntry) {
	s := d.store
	for i, r := range s.Entries(b) {
		_, wanted := slices.BinarySearchFunc(entries, s.KeyName(s.EntryKeys(b)[i]), func(e draftEntry, key []byte) int {
			return strings.Compare(e.key, string(key))
		})
		if !wanted {
			s.Delete(r)
		}
	}
	for _, e := range entries {
		if stored, ok := s.EntryValue(s.Get(b, e.key)); !ok || !d.assignInside(stored, e.value) {
			d.writeEntry(b, e.key, e.value)
		}
	}
}

// assignValues keeps the ends that are equal. Between them it edits in place if as many values stay, and else replaces.
func (d *Doc) assignValues(b yrs.Branch, want []any) {
	s := d.store
	var stored []any
	for r := range s.Marked(s.Whole(b)) {
		stored = slices.AppendSeq(stored, s.Values(r))
	}
	from, tail := commonEnds(stored, want, d.equal)
	stored, want = stored[from:len(stored)-tail], want[from:len(want)-tail]
	replace := func(at, n int, drafts []any) {
		s.DeleteRange(b, uint32(at), uint32(at+n))
		d.writeValues(b, s.Gap(b, uint32(at)), drafts)
	}
	if len(stored) != len(want) {
		replace(from, len(stored), want)
		return
	}
	for i := 0; i < len(want) && s.Err() == nil; i++ {
		if !d.assignInside(stored[i], want[i]) {
			replace(from+i, 1, want[i:i+1])
		}
	}
}

func (d *Doc) assignText(b yrs.Branch, text string) {
	if string(d.tree.AppendText(nil, b, "")) == text { // JSON shows no embeds
		return
	}
	old, want := []rune(string(d.tree.AppendText(nil, b, xmltree.EmbedRune))), []rune(text)
	from, tail := commonEnds(old, want, func(a, b rune) bool { return a == b })
	units := func(chars []rune) uint32 { return uint32(yrs.UTF16Len([]byte(string(chars)))) }
	d.store.DeleteText(b, units(old[:from]), units(old[:len(old)-tail]))
	if inserted := want[from : len(want)-tail]; len(inserted) > 0 {
		d.store.InsertText(b, units(old[:from]), string(inserted))
	}
}

// commonEnds returns how many elements two lists share at the start, and how many of the rest at the end.
func commonEnds[T any](a, b []T, equal func(T, T) bool) (head, tail int) {
	for head < min(len(a), len(b)) && equal(a[head], b[head]) {
		head++
	}
	for head+tail < min(len(a), len(b)) && equal(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return head, tail
}

// equal reports whether a stored value and a draft are the same to [tree.View.Decode].
func (d *Doc) equal(stored, draft any) bool {
	switch value := stored.(type) {
	case yrs.Branch:
		text, err := render.JSON(d.store, value, yrs.TypeRoot, render.Go)
		if err != nil {
			return false
		}
		stored, _ = yrs.ValueOf(json.RawMessage(text), false) // it was written here
	case yrs.Subdoc:
		stored = tree.Subdoc(value)
	}
	a, b := normalJSON(stored), normalJSON(draft)
	return a != nil && bytes.Equal(a, b)
}

// normalJSON returns a draft as JSON with sorted keys, or nil if it has no such form.
func normalJSON(draft any) []byte {
	text, _ := json.Marshal(draft) // only a number can fail
	return text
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
