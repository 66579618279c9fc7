package treediff

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A Witness says whether a side's element is still an old one, by the values
// that told that from its like siblings. It is not safe for concurrent use.
type Witness struct {
	Schema *Schema
	counts map[siblings]map[uint64]int32 // of each column and cell
	lists  [4][]value                    // for reuse
}

type siblings struct {
	parent *xmlfile.Node
	name   string
}

// A Verdict is how sure it is that an element is an old one.
type Verdict int

// The verdicts.
const (
	Same     Verdict = iota
	Doubtful         // it may be the old one under another name, or a look-alike
	Another          // it has another name, and nothing else that was special to the old one
)

// Judge compares an element of the base with the one that a side has in its
// place. What the other side has changed in the same way is no evidence.
func (w *Witness) Judge(old, n, other *xmlfile.Node) Verdict {
	s := w.Schema
	c := s.familyOf(old)
	if c == nil || c.isInline() || IsDrawn(old) || old.IDAttr() != "" && old.IDAttr() == n.IDAttr() {
		return Same
	}
	r := s.ruleOf(c)
	named := r.names || old.IDAttr() != ""
	was, is := hashOf(old, r.fields), hashOf(n, r.fields)
	switch {
	case !named && c.most == 1:
		return w.judgeSole(old, n, other)
	case was != 0 && was == is && !s.hasNamesake(old):
		return Same
	case !named && was != 0 && was != is && is != hashOf(other, r.fields) && (old.First != nil || isWordy(r.fields[0].of(old))):
		return Doubtful
	}
	changed, kept, leads := w.weigh(old, n, other)
	switch {
	case named && changed > 1 && kept == 0:
		return Another
	case kept < changed, leads && kept < 2*changed:
		return Doubtful
	}
	return Same
}

// judgeSole is [Witness.Judge] for an element with no like sibling, where nothing shows
// which value is its subject. Its name is, or else any value that could lead a small record.
func (w *Witness) judgeSole(old, n, other *xmlfile.Node) Verdict {
	const small = 16
	name := ownName(n)
	if old.Parent.Kind == tree.KindTop || name != "" && (name == ownName(old) || name == ownName(other)) {
		return Same
	}
	if ownName(old) != "" {
		return Doubtful
	}
	w.read(old, n, other)
	before := w.lists[0]
	if len(before) > small {
		return Same
	}
	_, lists := w.Schema.company(old)
	isEntry := len(before) > 0 && (lists > 0 || w.Schema.listed[old.Name] || before[0].own && old.First != nil)
	if isEntry && !slices.ContainsFunc(before, value.hasLines) && w.replaced(before[0]) || w.hasNewLead(old, n, other) {
		return Doubtful
	}
	return Same
}

// hasNewLead reports whether n alone has something else for the first field of old, if that could be its subject.
func (w *Witness) hasNewLead(old, n, other *xmlfile.Node) bool {
	lead, ok := w.Schema.firstField(old)
	if !ok {
		return false
	}
	was := value{text: lead.of(old)}
	if lead.of(n) == was.text || lead.of(other) != was.text {
		return false
	}
	if heir, ok := w.Schema.firstField(n); lead.of(n) == "" && (!ok || heir.of(old) != "") { // it is merely gone
		return false
	}
	codes := 0
	for _, v := range w.lists[0] {
		if v.isCode() {
			codes++
		}
	}
	return was.isWord() && !was.hasVersion() || was.isCode() && codes == 1
}

// read lists the values of an element's three versions.
func (w *Witness) read(old, n, other *xmlfile.Node) {
	for i, version := range [...]*xmlfile.Node{old, n, other} {
		w.lists[i] = w.Schema.values(w.lists[i][:0], version)
	}
}

// replaced reports whether the side that was read has a new value for an old word, and the other side has not.
func (w *Witness) replaced(v value) bool {
	before, now, theirs := w.lists[0], w.lists[1], w.lists[2]
	i := slices.IndexFunc(now, func(x value) bool { return x.column == v.column })
	return v.isWord() && i >= 0 && !has(now, v.text) && !has(before, now[i].text) && !slices.Contains(theirs, now[i])
}

func has(list []value, text string) bool {
	return slices.ContainsFunc(list, func(v value) bool { return v.text == text })
}

// weigh counts the words that only old had among its like siblings and that n has replaced, and
// such words and numbers that n has kept. leads says that the first word, or the mark, is replaced.
func (w *Witness) weigh(old, n, other *xmlfile.Node) (changed, kept int, leads bool) {
	w.read(old, n, other)
	before, now := w.lists[0], w.lists[1]
	if !slices.ContainsFunc(before, w.replaced) {
		return 0, 0, false
	}
	counts, first := w.count(old), true
	mark, marked := w.Schema.markColumn(old)
	for _, v := range before {
		switch {
		case counts[v.cell()] > 1:
			continue
		case w.replaced(v) && (v.own || counts[v.column] > 1):
			changed++
			leads = leads || first || marked && v.column == mark
		case has(now, v.text):
			kept++
		}
		first = first && !v.isWord() && !v.own
	}
	return changed, kept, leads
}

// count returns how many of n and its like siblings have each column and each cell.
func (w *Witness) count(n *xmlfile.Node) map[uint64]int32 {
	like := siblings{n.Parent, n.Name}
	if counts := w.counts[like]; counts != nil {
		return counts
	}
	counts := map[uint64]int32{}
	for c := range n.Parent.Children() {
		if c.Name != n.Name {
			continue
		}
		w.lists[3] = w.Schema.values(w.lists[3][:0], c)
		for _, v := range w.lists[3] {
			counts[v.column]++
			counts[v.cell()]++
		}
	}
	if w.counts == nil {
		w.counts = map[siblings]map[uint64]int32{}
	}
	w.counts[like] = counts
	return counts
}
