package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// SetAttrValue is [Tx.SetAttr] for a value that Yjs programs are to read as
// what it is: nil, a boolean, a number, a string, or a slice or string-keyed
// map of those. An integer beyond ±(2^53-1) becomes a BigInt.
//
// A []byte becomes a Uint8Array. As the whole value it is no part of the XML,
// and only [tree.View.AttrValue] reads it.
func (tx *Tx) SetAttrValue(e tree.Element, name string, value any) error {
	b, key, err := tx.locateAttr(e, name)
	if err == nil {
		value, err = yrs.ValueOf(value, false)
	}
	if s, ok := value.(string); ok && err == nil {
		err = xmlname.CheckText(s)
	}
	if err != nil {
		return err
	}
	tx.d.store.SetValue(b, key, value)
	return tx.check(tx.d.store.Err())
}

// InsertMarked is [Tx.InsertText] for text that has exactly the given marks,
// whatever surrounds it. With none, the text is plain.
func (tx *Tx) InsertMarked(t tree.Text, offset int, text string, marks tree.Marks) error {
	b, encoded, err := tx.locateRich(t, offset, 0, marks)
	if err == nil {
		err = xmlname.CheckText(text)
	}
	if err != nil || text == "" {
		return err
	}
	tx.d.store.InsertMarked(b, uint32(offset), yrs.KindString, []byte(text), encoded)
	return tx.check(tx.d.store.Err())
}

// InsertEmbed inserts a value that takes one offset of a text, and has exactly
// the given marks. It is any JSON value but null or a string; most are objects.
func (tx *Tx) InsertEmbed(t tree.Text, offset int, embed any, marks tree.Marks) error {
	b, encoded, err := tx.locateRich(t, offset, 0, marks)
	if err == nil {
		embed, err = yrs.ValueOf(embed, true)
	}
	if err != nil {
		return err
	}
	if _, isText := embed.(string); isText || embed == nil {
		return errcode.InvalidValue.Errorf("an embed cannot be null or a string")
	}
	tx.d.store.InsertMarked(b, uint32(offset), yrs.KindEmbed, yrs.AppendPrefixed(nil, yrs.AppendJSON(nil, embed)), encoded)
	return tx.check(tx.d.store.Err())
}

// Format sets marks on n code units of a text, and removes those whose value
// is nil. Other marks stay. Either end moves to the end of a surrogate pair that it is inside.
func (tx *Tx) Format(t tree.Text, offset, n int, marks tree.Marks) error {
	b, encoded, err := tx.locateRich(t, offset, n, marks)
	if err != nil || n == 0 || len(marks) == 0 {
		return err
	}
	tx.d.store.Format(b, uint32(offset), uint32(offset+n), encoded)
	return tx.check(tx.d.store.Err())
}

// locateRich is locateRange for a text that may have marks, which it encodes.
func (tx *Tx) locateRich(t tree.Text, offset, n int, marks tree.Marks) (yrs.Branch, yrs.Marks, error) {
	b, err := tx.locateRange(t, offset, n)
	if err != nil {
		return 0, nil, err
	}
	if tx.d.tree.Kind(tx.d.tree.Parent(b)) >= xmltree.Comment {
		return 0, nil, errcode.WrongKind.Errorf("the text of %v cannot have marks or embeds", tx.Parent(t))
	}
	encoded, err := yrs.MarksOf(marks)
	return b, encoded, err
}
