package tree

import (
	"cmp"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
)

// AttrValue returns an attribute as what it was stored as; see [View.Get].
func (v *View) AttrValue(h Handle, name string) (any, bool) {
	return v.Get(Map{NodeOf(h)}, v.attrKey(v.branch(h), name))
}

// attrKey returns the key that an attribute's name stands for, or the name if it stands for none.
func (v *View) attrKey(b yrs.Branch, name string) string {
	if strings.IndexByte(name, ':') < 0 && !strings.HasPrefix(name, "{") {
		return name
	}
	if key, err := xmlwrite.AttrKey(v.tree(), b, name); err == nil {
		return key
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
// It is the name of its class in Yjs, as in "Map". [View.Delta] gives its handle.
type Opaque string

// Runs returns a text in the longest runs that have equal marks.
func (v *View) Runs(t Text) []Run {
	var runs []Run
	s := v.tree().Store()
	for piece := range s.Runs(v.stretch(t)) {
		run := Run{Text: cmp.Or(piece.Text, xmltree.EmbedRune), Embed: piece.Embed, Marks: piece.Marks.Values()}
		if class := s.Class(piece.Embed); class != "" {
			run.Embed = Opaque(class)
		} else if piece.Text == "" && piece.Embed == nil {
			run.Embed = Opaque("ContentEmbed")
		}
		runs = append(runs, run)
	}
	return runs
}

func (v *View) stretch(t Text) yrs.Stretch { return v.tree().Stretch(v.find(t)) }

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
	s, st := v.tree().Store(), v.stretch(t)
	in := func(unit Unit, units uint32) int {
		n, _ := s.Convert(st.List, int(units), yrs.UTF16, yrs.Unit(unit))
		return n
	}
	if st == s.Whole(st.List) && offset >= 0 {
		if n, ok := s.Convert(st.List, offset, yrs.Unit(from), yrs.Unit(to)); ok {
			return n, nil
		}
	} else if start := in(from, st.From); offset >= 0 && offset <= in(from, st.To)-start {
		n, _ := s.Convert(st.List, start+offset, yrs.Unit(from), yrs.Unit(to))
		return n - in(to, st.From), nil
	}
	return 0, errcode.OutOfRange.Errorf("offset %d is outside %v", offset, t)
}
