package filesync

import (
	"cmp"
	"iter"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// others remembers what has come into the document other than by a save. A
// save without a marker may be older than any of it, whatever the saves before
// it showed, so it must not take any of it back.
type others struct {
	memory
	seen *xmlfile.Node // the document when last looked at
}

// valueOf returns an attribute's value, or one that no attribute has if there is none.
func valueOf(a *xmlfile.Attr) string {
	if a == nil {
		return unknown
	}
	return a.Value
}

// surplus returns the strings that a has more often than b.
func surplus(a, b []string) (list []string) {
	count := map[string]int{}
	for _, s := range b {
		count[s]++
	}
	for _, s := range a {
		count[s]--
		if count[s] == -1 {
			list = append(list, s)
		}
	}
	return list
}

// wordPairs returns each word of a text with the one before it.
func wordPairs(text string) (pairs []string) {
	before := ""
	for word := range strings.FieldsSeq(text) {
		pairs, before = append(pairs, before+" "+word), word
	}
	return pairs
}

// neighbours yields each child of a parent with the one that follows it, among
// those that are not white space and whose mates are children of mate.
func neighbours(parent, mate *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) iter.Seq2[*xmlfile.Node, *xmlfile.Node] {
	return func(yield func(a, b *xmlfile.Node) bool) {
		var before *xmlfile.Node
		for c := range parent.Children() {
			if c.Blank() || mates[c] == nil || mates[c].Parent != mate {
				continue
			}
			if before != nil && !yield(before, c) {
				return
			}
			before = c
		}
	}
}

// follows reports whether a node is after a sibling, in a tree that no longer changes.
func follows(order *xmlfile.Table[int], a, b *xmlfile.Node) bool {
	if order.Get(a) == 0 {
		count := 0
		for c := range a.Parent.Children() {
			count++
			order.Set(c, count)
		}
	}
	return order.Get(a) > order.Get(b)
}

// observe puts down to others whatever has changed since the last look.
func (o *others) observe(top *xmlfile.Node, match matcher) {
	seen := o.seen
	o.seen = top
	if xmlfile.Equal(seen, top, func(a, b *xmlfile.Node) bool { return a.ID == b.ID && xmlfile.SameContent(a, b) }) {
		return
	}
	m := match(seen, top)
	for n := range top.All() {
		if n.HasID && !n.Blank() {
			o.observeNode(m.Old[n], n, m)
		}
	}
	before, after := treediff.Hashes(seen), treediff.Hashes(top)
	var order xmlfile.Table[int]
	for old := range seen.All() {
		n := m.New[old]
		if old != seen && !old.Blank() && (n == nil || after.Get(n) != before.Get(old)) {
			o.add(factOf(ended, cmp.Or(m.New[old.Parent], old.Parent).ID, hashKey(before.Get(old))), cmp.Or(n, old).ID)
		}
		if n == nil {
			if id := old.IDAttr(); id != "" {
				o.note(removed, tree.ID{}, id)
			}
			continue
		}
		for a, b := range neighbours(old, n, m.New) {
			if follows(&order, m.New[a], m.New[b]) {
				o.note(passed, m.New[a].ID, idKey(m.New[b].ID))
			}
		}
	}
}

// observeNode notes what became of old, which is nil if n is new.
func (o *others) observeNode(old, n *xmlfile.Node, m *treediff.Matching) {
	if old == nil {
		o.note(touched, n.ID)
		return
	}
	if from := m.New[old.Parent]; from != n.Parent {
		o.note(touched, n.ID)
		o.note(tookFrom, n.ID, idKey(cmp.Or(from, old.Parent).ID))
	}
	if xmlfile.SameContent(old, n) {
		return
	}
	o.note(touched, n.ID)
	for was, is := range xmlfile.ChangedAttrs(old, n) {
		if a := cmp.Or(was, is); !a.IsDeclaration() {
			o.note(gave, n.ID, a.Name, valueOf(is))
			o.note(replaced, n.ID, a.Name, valueOf(was))
		}
	}
	for _, word := range surplus(strings.Fields(n.Text), strings.Fields(old.Text)) {
		o.note(typed, n.ID, word)
	}
	if deleted := surplus(strings.Fields(old.Text), strings.Fields(n.Text)); len(deleted) > 0 {
		for _, pair := range surplus(wordPairs(old.Text), wordPairs(n.Text)) {
			o.note(erased, n.ID, pair)
		}
	}
}
