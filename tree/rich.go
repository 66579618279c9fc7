package tree

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// AttrValue returns an attribute as what it was stored as: nil, bool, float64,
// string, []any or map[string]any, as in encoding/json; int64 for a BigInt; or []byte.
func (v *View) AttrValue(h Handle, name string) (any, bool) {
	return v.tree().Store().GetValue(v.find(h), attrKey(name))
}

// attrKey expands a name. One that XML cannot hold may still be another program's key.
func attrKey(name string) string {
	if expanded, err := xmlname.Expand(name); err == nil {
		return expanded
	}
	return name
}

// Marks is the formatting of rich text: a JSON value for each name, which Yjs
// calls attributes. Quill writes {"bold": true}, and ProseMirror {"strong": {}}.
type Marks map[string]any

// A Run is a stretch of text, or one embed, with its marks.
type Run struct {
	// Text is U+FFFC for an embed, so the runs add up to [View.Text].
	Text string
	// Embed is nil for text, and else a JSON value or an [Opaque].
	Embed any
	// Marks is nil if there are none.
	Marks Marks
}

// An Opaque stands for an embed that has no JSON value, such as a shared type.
// It is the name of its class in Yjs, as in "Map". Its content is kept and relayed.
type Opaque string

// Runs returns a text in the longest runs that have equal marks.
func (v *View) Runs(t Text) []Run {
	var runs []Run
	for piece := range v.tree().Store().Runs(v.find(t)) {
		run := Run{Text: piece.Text}
		if piece.Class != "" {
			run = Run{Text: xmltree.EmbedRune, Embed: Opaque(piece.Class)}
		} else if piece.Text == "" {
			run = (Run{Text: xmltree.EmbedRune, Embed: yrs.JSONValue(piece.Embed)})
			if run.Embed == nil {
				run.Embed = Opaque("ContentEmbed")
			}
		}
		if len(piece.Marks) > 0 {
			run.Marks = make(Marks, len(piece.Marks))
		}
		for name, value := range piece.Marks {
			run.Marks[name] = yrs.JSONValue(value)
		}
		runs = append(runs, run)
	}
	return runs
}

// A Unit is a way of counting offsets in [View.Text].
type Unit uint8

// The units. Every other function takes and returns UTF16.
const (
	UTF16 = Unit(yrs.UTF16)
	Runes = Unit(yrs.Runes)
	Bytes = Unit(yrs.Bytes)
)

// Offset converts an offset of a text from one unit to another, in logarithmic
// time. An offset inside a character moves to its end.
func (v *View) Offset(t Text, offset int, from, to Unit) (int, error) {
	if _, err := xmltree.Borrow(v); err != nil {
		return 0, err
	}
	if max(from, to) > Bytes {
		return 0, errcode.OutOfRange.Errorf("there is no unit %d", max(from, to))
	}
	if offset >= 0 {
		if n, ok := v.tree().Store().Convert(v.find(t), offset, yrs.Unit(from), yrs.Unit(to)); ok {
			return n, nil
		}
	}
	return 0, errcode.OutOfRange.Errorf("offset %d is outside %v", offset, t)
}
