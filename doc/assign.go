package doc

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// Assign makes a map, an array or a text equal to a Go value: a string-keyed map or a struct,
// a slice, or a string. It is the inverse of [tree.View.Decode], and writes only what differs.
// Keys that the value lacks are deleted.
//
// Where the document has a shared type, the edit goes on inside it, and concurrent edits there
// hold. In an array, a value is found again by its content, or a record by its "id" or "key" or
// by half its fields. One that changed its order is copied, and loses concurrent edits. A new
// value takes the shape of the array's first; elsewhere it is plain unless it is a [Shared].
//
// Nested XML can only stay as it is. If it differs, the error is [errcode.WrongKind] and the transaction fails.
func (tx *Tx) Assign(h tree.Handle, value any) error {
	want, err := draftLevel(value)
	if err != nil {
		return err
	}
	if _, isMap := h.(tree.Map); !isMap && tree.NodeOf(h).Kind() == tree.KindText && want.typ == yrs.TypeText {
		r, err := tx.locateRange(tree.Text{Node: tree.NodeOf(h)}, 0, 0)
		if err := cmp.Or(err, r.check(want.text)); err != nil {
			return err
		}
		tx.assignText(r.Stretch, want.text)
	} else {
		b, err := tx.locateFor(h, want.typ)
		if err != nil {
			return err
		}
		tx.assign(b, want)
	}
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
		return 0, errcode.WrongKind.Errorf("only a map, an array or a text can be assigned")
	case as != shape:
		return 0, errcode.InvalidValue.Errorf("%s cannot hold %s", xmltree.Describe(as), xmltree.Describe(shape))
	}
	return b, tx.d.tree.CheckShape(b, shape)
}

func (tx *Tx) assign(b yrs.Branch, want *draftType) {
	switch want.typ {
	case yrs.TypeMap:
		tx.assignKeys(b, want.entries)
	case yrs.TypeArray:
		tx.assignValues(b, want.values)
	default:
		tx.assignText(tx.d.store.Whole(b), want.text)
	}
}

// assignInside makes a stored value equal to a draft without replacing it, or else returns what is to replace it.
func (tx *Tx) assignInside(stored, draft any) (replacement any, done bool) {
	b, isType := stored.(yrs.Branch)
	if !isType {
		return keepForms(stored, draft)
	}
	want, explicit := draft.(*draftType)
	if !explicit {
		want, _ = draftLevel(draft)
	}
	shape := tx.d.store.Shape(b)
	switch {
	case want != nil && want.typ <= yrs.TypeText && tx.d.store.Suits(b, want.typ) && (shape == want.typ || tx.d.store.Holds(b)&^yrs.HoldsText == 0):
		tx.assign(b, want)
	case tx.d.asDecoded(stored) != "" && tx.d.asDecoded(stored) == tx.d.asDecoded(draft):
	case !explicit && want != nil && want.typ == yrs.TypeText && shape > yrs.TypeText:
		_ = tx.check(errcode.WrongKind.Errorf("%v is XML, which a string cannot replace", tx.d.node(b))) // Assign returns it
	default:
		return draft, false
	}
	return nil, true
}

func (tx *Tx) assignKeys(b yrs.Branch, entries []draftEntry) {
	s := tx.d.store
	for i, r := range s.Entries(b) {
		_, wanted := slices.BinarySearchFunc(entries, s.KeyName(s.EntryKeys(b)[i]), func(e draftEntry, key []byte) int {
			return strings.Compare(e.key, string(key))
		})
		if !wanted {
			s.Delete(r)
		}
	}
	for _, e := range entries {
		value, done := e.value, false
		if stored, ok := s.EntryValue(s.Get(b, e.key)); ok {
			value, done = tx.assignInside(stored, value)
		}
		if !done {
			tx.d.writeEntry(b, e.key, value)
		}
	}
}

// assignText keeps the equal ends of a text, and every embed that the new text does not spell as U+FFFC.
func (tx *Tx) assignText(st yrs.Stretch, text string) {
	s, spelled := tx.d.store, strings.Contains(text, xmltree.EmbedRune)
	var old []rune
	var offsets []uint32
	at := st.From
	for run := range s.Runs(st) {
		for _, char := range cmp.Or(run.Text, xmltree.EmbedRune) {
			if run.Text != "" || spelled {
				old, offsets = append(old, char), append(offsets, at)
			}
			at += uint32(utf16.RuneLen(char))
		}
	}
	want := []rune(text)
	head, tail := 0, 0
	for head < min(len(old), len(want)) && old[head] == want[head] {
		head++
	}
	for head+tail < min(len(old), len(want)) && old[len(old)-1-tail] == want[len(want)-1-tail] {
		tail++
	}
	end := func(i int) uint32 { return offsets[i] + uint32(utf16.RuneLen(old[i])) }
	for last := len(old) - tail - 1; last >= head; {
		first := last
		for first > head && end(first-1) == offsets[first] {
			first--
		}
		s.DeleteText(st.List, offsets[first], end(last))
		last = first - 1
	}
	if head < len(old) {
		at = offsets[head]
	}
	if inserted := want[head : len(want)-tail]; len(inserted) > 0 {
		s.InsertText(st.List, at, string(inserted))
	}
}
