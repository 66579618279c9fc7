package filesync

import (
	"cmp"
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

// beside returns the nearest siblings of a node that count, or nil. White space never does.
func beside(n *xmlfile.Node, counts func(*xmlfile.Node) bool) (prev, next *xmlfile.Node) {
	for prev = n.Prev; prev != nil && (prev.Blank() || !counts(prev)); {
		prev = prev.Prev
	}
	for next = n.Next; next != nil && (next.Blank() || !counts(next)); {
		next = next.Next
	}
	return prev, next
}

func all(*xmlfile.Node) bool { return true }

// observe puts down to others whatever has changed since the last look.
func (o *others) observe(top *xmlfile.Node, match matcher) {
	seen := o.seen
	o.seen = top
	if xmlfile.Equal(seen, top, func(a, b *xmlfile.Node) bool { return a.ID == b.ID && xmlfile.SameContent(a, b) }) {
		return
	}
	m := match(seen, top)
	for n := range top.All() {
		if !n.HasID || n.Blank() {
			continue
		}
		old := m.Old[n]
		if old != nil && old.HasID && old.ID != n.ID {
			o.add(factOf(copied, n.ID.String()), o.origin(old.ID))
		}
		o.observeContent(old, n)
	}
	before, after := treediff.Hashes(seen), treediff.Hashes(top)
	for old := seen.First; old != nil; old = old.Following(seen) {
		if old.Blank() {
			continue
		}
		n := m.New[old]
		if n == nil {
			o.observeContent(old, nil)
		}
		displaced := o.observePlace(old, m.New)
		if displaced || after.Get(n) != before.Get(old) {
			o.add(factOf(ended, o.keyOf(cmp.Or(m.New[old.Parent], old.Parent)), hashKey(before.Get(old))), cmp.Or(n, old).ID)
		}
	}
}

// pairCopies adds to a matching the nodes that others have copied, and changed since.
func (o *others) pairCopies(m *treediff.Matching, base, current *xmlfile.Node) {
	free := map[tree.ID]*xmlfile.Node{}
	for b := range base.All() {
		if b.HasID && m.New[b] == nil {
			free[o.origin(b.ID)] = b
		}
	}
	for n := current; n != nil && len(free) > 0; n = n.Following(current) {
		if !n.HasID || m.Old[n] != nil {
			continue
		}
		if b := free[o.origin(n.ID)]; b.Is(n.Kind) && m.New[b] == nil {
			m.Add(b, n)
		}
	}
}

// observePlace notes the parent and the neighbours that a node has lost, and reports whether there are any.
func (o *others) observePlace(old *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) (lost bool) {
	key := func(n *xmlfile.Node) string { return o.keyOf(cmp.Or(mates[n], n)) }
	n := mates[old]
	left := n == nil || n.Parent != mates[old.Parent]
	var prev, next *xmlfile.Node
	if left {
		o.note(touched, key(old))
		o.note(tookFrom, key(old), key(old.Parent))
	} else {
		prev, next = beside(n, all)
	}
	oldPrev, oldNext := beside(old, all)
	if left || key(oldPrev) != o.keyOf(prev) {
		o.note(parted, key(old.Parent), key(oldPrev), key(old))
		lost = true
	}
	if left || key(oldNext) != o.keyOf(next) {
		o.note(parted, key(old.Parent), key(old), key(oldNext))
		lost = true
	}
	return lost
}

// observeContent notes what became of a node's values. old is nil if it is new, and n if it is gone.
func (o *others) observeContent(old, n *xmlfile.Node) {
	key := o.keyOf(cmp.Or(n, old))
	switch {
	case old == nil:
		o.note(touched, key)
		return
	case n == nil:
		o.note(removed, key)
		n = &xmlfile.Node{}
	case xmlfile.SameContent(old, n):
		return
	}
	o.note(touched, key)
	for was, is := range xmlfile.ChangedAttrs(old, n) {
		if a := cmp.Or(was, is); !a.IsDeclaration() {
			o.note(gave, key, a.Name, valueOf(is))
			o.note(replaced, key, a.Name, valueOf(was))
		}
	}
	if old.Text == n.Text {
		return
	}
	o.note(gave, key, "", n.Text)
	o.note(replaced, key, "", old.Text)
	for _, word := range surplus(strings.Fields(n.Text), strings.Fields(old.Text)) {
		o.note(typed, key, word)
	}
	if n.HasID && len(surplus(strings.Fields(old.Text), strings.Fields(n.Text))) > 0 {
		for _, pair := range surplus(wordPairs(old.Text), wordPairs(n.Text)) {
			o.note(erased, key, pair)
		}
	}
}
