package doc

import (
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// A draftEdit is a checked delta.
type draftEdit []draftOp

type draftOp struct {
	retain, remove uint32
	text           string
	embed          any // a draft
	// value tells an embed that is stored as in an array, which is how Yjs 14 stores all.
	value bool
	marks yrs.Marks
}

var errEmbed = errcode.InvalidValue.Errorf("an embed cannot be null or a string")

// draftDelta checks a delta that starts at an offset of a text.
func draftDelta(delta tree.Delta, r textRange, offset int) (draftEdit, error) {
	edit, length := make(draftEdit, 0, len(delta)), int(r.To-r.From)
	for i, op := range delta {
		n := max(op.Retain, op.Delete)
		switch {
		case op.Insert != nil && n != 0 || op.Retain != 0 && op.Delete != 0:
			return nil, errcode.InvalidValue.Errorf("operation %d of the delta has more than one of insert, retain and delete", i+1)
		case min(op.Retain, op.Delete) < 0 || n > length-offset:
			return nil, errcode.OutOfRange.Errorf("offset %d and length %d in a text of length %d", offset, op.Retain+op.Delete, length)
		}
		offset += n
		marks, err := yrs.MarksOf(op.Attributes)
		if err == nil {
			edit, err = edit.add(op, marks, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return edit, nil
}

func (e draftEdit) add(op tree.Op, marks yrs.Marks, r textRange) (draftEdit, error) {
	switch insert := op.Insert.(type) {
	case nil:
		return append(e, draftOp{retain: uint32(op.Retain), remove: uint32(op.Delete), marks: marks}), nil
	case string:
		return append(e, draftOp{text: insert, marks: marks}), r.check(insert)
	case tree.Values:
		drafts, err := appendDrafts(nil, insert, false, 0)
		for _, draft := range drafts {
			e = append(e, draftOp{embed: draft, value: true, marks: marks})
		}
		return e, err
	case Shared, tree.Subdoc:
		draft, err := draftOf(insert, false, 0)
		return append(e, draftOp{embed: draft, value: true, marks: marks}), err
	}
	embed, err := yrs.ValueOf(op.Insert, true)
	if _, isText := embed.(string); err == nil && (isText || embed == nil) {
		err = errEmbed
	}
	return append(e, draftOp{embed: embed, marks: marks}), err
}

// rich reports whether the edit writes marks or embeds.
func (e draftEdit) rich() bool {
	return slices.ContainsFunc(e, func(op draftOp) bool { return len(op.marks) > 0 || op.isEmbed() })
}

func (op draftOp) isEmbed() bool { return op.embed != nil || op.value }

func (d *Doc) writeDelta(b yrs.Branch, offset uint32, edit draftEdit) {
	s := d.store
	cursor := s.CursorAt(b, offset)
	for _, op := range edit {
		switch {
		case s.Err() != nil:
			return
		case op.text != "":
			cursor.Put(yrs.KindString, []byte(op.text), op.marks, nil)
		case op.value || op.embed != nil && s.Type(b) == yrs.TypeXMLElement:
			if s.Untyped(b) {
				s.Hold(b, yrs.HoldsText)
			}
			kind, content := d.encode(op.embed)
			cursor.Put(kind, content, op.marks, func(nested yrs.Branch) { d.fill(nested, op.embed) })
		case op.embed != nil:
			cursor.Put(yrs.KindEmbed, yrs.AppendPrefixed(nil, yrs.AppendJSON(nil, op.embed)), op.marks, nil)
		case op.remove > 0:
			cursor.Remove(op.remove)
		default:
			cursor.Retain(op.retain, op.marks)
		}
	}
}
