package doc

import (
	"cmp"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// Set writes a value under a key. Of concurrent writes to one key, one wins on every replica.
//
// The value is a [Shared], a [tree.Subdoc], or a plain one: nil, a boolean, a number, a string, a
// []byte, or a slice or string-keyed map of those. An integer beyond ±(2^53-1) becomes a BigInt.
// A struct, a pointer or a type that marshals itself is what encoding/json makes of it.
func (tx *Tx) Set(m tree.Map, key string, value any) error {
	b, err := tx.locateKeys(m)
	if err != nil {
		return err
	}
	draft, err := draftOf(value, false, 0)
	if err := cmp.Or(err, yrs.CheckUTF8(key)); err != nil {
		return err
	}
	tx.d.writeEntry(b, key, draft)
	return tx.check(tx.d.store.Err())
}

// Delete removes a key, if the map has it.
func (tx *Tx) Delete(m tree.Map, key string) error {
	b, err := tx.locateKeys(m)
	if err != nil {
		return err
	}
	if r := tx.d.store.Get(b, key); r != 0 {
		tx.d.store.Delete(r)
		tx.d.tree.Resolve()
	}
	return nil
}

// locateKeys returns a map, or a type with attributes.
func (tx *Tx) locateKeys(m tree.Map) (yrs.Branch, error) {
	b, err := tx.locate(m.Node)
	if err != nil {
		return 0, err
	}
	switch t := tx.d.tree; {
	case t.IsInline(b):
		err = errcode.WrongKind.Errorf("text that stands directly in an element has no attributes")
	case b == t.Main() || tx.d.store.Shape(b) == yrs.TypeArray:
		err = t.CheckShape(b, yrs.TypeMap)
	}
	return b, err
}

// SetAttrValue is [Tx.SetAttr] for a value that Yjs programs are to read as what it is: any
// that [Tx.Set] takes. Bytes, a [Shared] or a subdocument as the whole value are no part of
// the XML, and only [tree.View.AttrValue] reads them.
func (tx *Tx) SetAttrValue(e tree.Element, name string, value any) error {
	b, key, err := tx.locateAttr(e, name)
	if err == nil {
		value, err = draftOf(value, false, 0)
	}
	if s, ok := value.(string); ok && err == nil {
		err = xmlname.CheckText(s)
	}
	if err != nil {
		return err
	}
	tx.d.writeEntry(b, key, value)
	return tx.check(tx.d.store.Err())
}

// Insert inserts values at an index of an array. They are any that [Tx.Set] takes.
func (tx *Tx) Insert(a tree.Array, index int, values ...any) error {
	return tx.insertValues(a, index, values, func(b yrs.Branch) yrs.Ref { return tx.d.store.Gap(b, uint32(index)) })
}

// Append inserts values at the end of an array, as Yjs's push does.
func (tx *Tx) Append(a tree.Array, values ...any) error {
	return tx.insertValues(a, 0, values, func(b yrs.Branch) yrs.Ref { return tx.d.store.Last(b) })
}

func (tx *Tx) insertValues(a tree.Array, index int, values []any, left func(yrs.Branch) yrs.Ref) error {
	b, err := tx.locateValues(a, index, 0)
	if err != nil {
		return err
	}
	var few [4]any
	drafts, err := appendDrafts(few[:0], values, false, 0)
	if err != nil {
		return err
	}
	tx.d.writeValues(b, left(b), drafts)
	return tx.check(tx.d.store.Err())
}

// DeleteValues deletes n values of an array, from an index on.
func (tx *Tx) DeleteValues(a tree.Array, index, n int) error {
	b, err := tx.locateValues(a, index, n)
	if err == nil && n > 0 {
		tx.d.store.DeleteRange(b, uint32(index), uint32(index+n))
		tx.d.tree.Resolve()
	}
	return err
}

func (tx *Tx) locateValues(a tree.Array, index, n int) (yrs.Branch, error) {
	b, err := tx.locateAs(a.Node, tree.KindArray, yrs.TypeArray)
	if err != nil {
		return 0, err
	}
	if length := int(tx.d.store.Count(b)); index < 0 || n < 0 || n > length-index {
		return 0, errcode.OutOfRange.Errorf("index %d and length %d in an array of length %d", index, n, length)
	}
	return b, nil
}
