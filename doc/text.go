package doc

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A textRange is the text that an edit names.
type textRange struct {
	yrs.Stretch
	// inXML tells a node of an XML tree, whose characters must be those of XML.
	inXML bool
}

func (r textRange) at(offset int) uint32 { return r.From + uint32(offset) }

func (r textRange) check(text string) error {
	if r.inXML {
		return xmlname.CheckText(text)
	}
	if !utf8.ValidString(text) {
		return errcode.InvalidText.Errorf("the text %.40q is not UTF-8", text)
	}
	return nil
}

// InsertText inserts into a text. An offset inside a surrogate pair moves to the pair's end.
// In rich text, the new text has the marks of what stands before it.
func (tx *Tx) InsertText(t tree.Text, offset int, text string) error {
	r, err := tx.locateRange(t, offset, 0)
	if err != nil {
		return err
	}
	if err := r.check(text); err != nil || text == "" {
		return err
	}
	tx.d.store.InsertText(r.List, r.at(offset), text)
	return tx.check(tx.d.store.Err())
}

// DeleteText deletes n code units of a text. Either end moves to the end of a surrogate pair that it is inside.
func (tx *Tx) DeleteText(t tree.Text, offset, n int) error {
	r, err := tx.locateRange(t, offset, n)
	if err == nil && n > 0 {
		tx.d.store.DeleteText(r.List, r.at(offset), r.at(offset+n))
		tx.d.tree.Resolve()
	}
	return err
}

// InsertMarked is [Tx.InsertText] for text that has exactly the given marks,
// whatever surrounds it. With none, the text is plain.
func (tx *Tx) InsertMarked(t tree.Text, offset int, text string, marks tree.Marks) error {
	return tx.editRich(t, offset, tree.Delta{{Insert: text, Attributes: marks}})
}

// InsertEmbed inserts a value that takes one offset of a text, and has exactly the given
// marks. It is a [Shared], or any JSON value but null or a string; most are objects.
func (tx *Tx) InsertEmbed(t tree.Text, offset int, embed any, marks tree.Marks) error {
	if _, isText := embed.(string); isText || embed == nil {
		return errEmbed
	}
	return tx.editRich(t, offset, tree.Delta{{Insert: embed, Attributes: marks}})
}

// Format sets marks on n code units of a text, and removes those whose value
// is nil. Other marks stay. Either end moves to the end of a surrogate pair that it is inside.
func (tx *Tx) Format(t tree.Text, offset, n int, marks tree.Marks) error {
	return tx.editRich(t, offset, tree.Delta{{Retain: n, Attributes: marks}})
}

// ApplyDelta edits a text by a Quill delta, as Yjs's applyDelta does. What is inserted has exactly
// its operation's attributes. A delta that reaches past the end fails with [errcode.OutOfRange].
func (tx *Tx) ApplyDelta(t tree.Text, delta tree.Delta) error { return tx.editRich(t, 0, delta) }

func (tx *Tx) editRich(t tree.Text, offset int, delta tree.Delta) error {
	r, err := tx.locateRange(t, offset, 0)
	if err != nil {
		return err
	}
	edit, err := draftDelta(delta, r, offset)
	if err != nil {
		return err
	}
	if tr := tx.d.tree; tr.Kind(tr.Parent(r.List)) >= xmltree.Comment && edit.rich() {
		return errcode.WrongKind.Errorf("the text of %v cannot have marks or embeds", tx.Parent(t))
	}
	if tx.d.store.Restricted(r.List) && slices.ContainsFunc(edit, draftOp.isEmbed) {
		return errcode.WrongKind.Errorf("text that stands directly in an element of the root %q cannot have embeds", xmltree.MainRoot)
	}
	tx.d.writeDelta(r.List, r.at(offset), edit)
	tx.d.tree.Resolve()
	return tx.check(tx.d.store.Err())
}

func (tx *Tx) locateRange(t tree.Text, offset, n int) (r textRange, err error) {
	b, err := tx.locateAs(t.Node, tree.KindText, yrs.TypeText)
	switch {
	case err == nil:
		r = textRange{tx.d.tree.Stretch(b), tx.d.tree.IsChild(b)}
	case errors.Is(err, errcode.NodeGone): // text that stands directly in an element can be typed in while it is empty
		list, at := tx.d.tree.Spot(xmltree.Handle(t.Node))
		if !tx.d.tree.Live(list) {
			return r, err
		}
		r = textRange{yrs.Stretch{List: list, From: at, To: at}, true}
	default:
		return r, err
	}
	if length := int(r.To - r.From); offset < 0 || n < 0 || n > length-offset {
		return r, errcode.OutOfRange.Errorf("offset %d and length %d in a text of length %d", offset, n, length)
	}
	return r, nil
}
