package xmlwrite

import (
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

var (
	markAttr   = parseName(xmlname.Join(xmlname.XTXP, "mark"), true)
	embedTag   = parseName(xmlname.Join(xmlname.XTXP, "embed"), false)
	embedValue = parseName("value", true)
	embedClass = parseName("class", true)
	ownPrefix  = []xmlname.Binding{{Prefix: "xtxp", URI: xmlname.XTXP}}
)

// isRich reports whether a text node has a mark or an embed.
func (w *writer) isRich(b yrs.Branch) bool {
	s := w.t.Store()
	if w.t.IsInline(b) {
		return s.Holds(w.t.Parent(b))&(yrs.HoldsMarks|yrs.HoldsValues|yrs.HoldsTypes) != 0 || strings.Contains(string(w.t.AppendText(nil, b, "\xff")), "\xff")
	}
	for r := s.First(b); r != 0; r = s.Right(r) {
		if !s.Deleted(r) && s.Kind(r) != yrs.KindString {
			return true
		}
	}
	return false
}

// textNode writes an XmlText that is a child of an element or of the root
// fragment. It always stands inside an element, so its marks can be tags.
func (w *writer) textNode(b yrs.Branch) {
	if !w.isRich(b) {
		w.out.text(w.textOf(b))
		return
	}
	var open []openMark
	for run := range w.t.Store().Runs(w.t.Stretch(b)) {
		open = w.setMarks(open, run.Marks)
		switch class := w.t.Store().Class(run.Embed); {
		case run.Text != "":
			w.out.text(RepairChars(run.Text, w.is11()))
			continue
		case class != "":
			w.start(embedTag, []attr{{embedClass, []byte(class)}}, nil, ownPrefix)
		default:
			w.start(embedTag, []attr{{embedValue, yrs.AppendJSON(nil, run.Embed)}}, nil, ownPrefix)
		}
		w.end()
	}
	w.setMarks(open, nil)
}

type openMark struct{ key, value string }

// setMarks closes and opens elements until exactly the wanted marks are open.
func (w *writer) setMarks(open []openMark, want yrs.Marks) []openMark {
	missing, keep := maps.Clone(want), 0
	for ; keep < len(open) && want[open[keep].key] == open[keep].value; keep++ {
		delete(missing, open[keep].key)
	}
	for ; len(open) > keep; open = open[:len(open)-1] {
		w.end()
	}
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		tag := name{local: key, expanded: key} // in no namespace, whatever the key looks like
		if !xmlname.IsNCName(key) {
			tag.local, tag.repaired = repairName(key), true
		}
		w.start(&tag, []attr{{markAttr, []byte(want[key])}}, nil, ownPrefix)
		open = append(open, openMark{key, want[key]})
	}
	return open
}

// noteRich follows a reserved element whose text has marks or embeds, which
// XML has no room for there, with a comment that lists its runs.
func (w *writer) noteRich(b yrs.Branch) {
	if w.t.Kind(b) < xmltree.Comment {
		return
	}
	for text := w.t.FirstChild(b); text != 0; text = w.t.NextSibling(text) {
		if !w.isRich(text) {
			continue
		}
		var delta []any
		for run := range w.t.Store().Runs(w.t.Stretch(text)) {
			op := map[string]any{"marks": run.Marks.Values(), "text": run.Text}
			if run.Text == "" {
				op = map[string]any{"marks": op["marks"], "embed": run.Embed, "class": w.t.Store().Class(run.Embed)}
			}
			delta = append(delta, op)
		}
		w.out.comment(repairComment(w.literal("xtxp:runs " + string(yrs.AppendJSON(nil, delta)))))
	}
}
