package filesync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// unknown is a value that no document can have.
const unknown = "\x00"

// A guard changes the base of a save without a marker. Where the save differs
// from it by a state that others have since ended, the base is given that state.
// Only the session then seems to have changed the place, and the merge keeps that.
type guard struct {
	*others
	base, current, save *xmlfile.Node
	session, saved      *treediff.Matching // from the base

	positions xmlfile.Positions
	conflicts []string // those that the merge will not see
}

// protect guards a merge, and returns the conflicts that it has settled.
func (g *guard) protect() []string {
	g.keepRemovals()
	g.findTwins()
	for b := range g.base.All() {
		if !b.Blank() && g.has(touched, g.key(b)) {
			g.keepContent(b)
		}
	}
	g.keepPlaces()
	return g.conflicts
}

// key returns what a node of the base is remembered by.
func (g *guard) key(b *xmlfile.Node) string { return g.keyOf(cmp.Or(g.session.New[b], b)) }

func (g *guard) conflict(n *xmlfile.Node, what string) {
	g.conflicts = append(g.conflicts, g.positions.Describe(n)+what)
}

// keepContent guards a node's attributes and text. Where the merge itself keeps
// the session's in a conflict, the base is made to differ from both sides.
func (g *guard) keepContent(b *xmlfile.Node) {
	s := g.saved.New[b]
	if s == nil {
		b.Text = unknown
		return
	}
	g.keepAttrs(b, s, g.session.New[b])
	g.keepText(b, s, g.session.New[b])
}

func (g *guard) keepAttrs(b, s, current *xmlfile.Node) {
	key, inCurrent := g.key(b), current.AttrLookup()
	var given []xmlfile.Attr
	taken := map[string]bool{}
	for was, is := range xmlfile.ChangedAttrs(b, s) {
		a := cmp.Or(is, was)
		theirs := current == nil || g.has(gave, key, a.Name, valueOf(inCurrent(a.Name)))
		switch {
		case !theirs, is != nil && !g.has(replaced, key, a.Name, is.Value):
		case current != nil && inCurrent(a.Name) != nil:
			taken[a.Name], given = true, append(given, xmlfile.Attr{Name: a.Name, Value: unknown})
		case current != nil && is != nil:
			g.conflict(s, fmt.Sprintf("/@%s: attribute: the session removed it, the save has %q", xmlfile.Qualified(a.Name, a.Prefix), a.Value))
			fallthrough
		case is != nil:
			taken[a.Name], given = true, append(given, *is)
		default:
			taken[a.Name] = true
		}
	}
	b.Attrs = append(slices.DeleteFunc(b.Attrs, func(a xmlfile.Attr) bool { return taken[a.Name] }), given...)
}

func (g *guard) keepText(b, s, current *xmlfile.Node) {
	key := g.key(b)
	did := func(d deed) func(string) bool { return func(words string) bool { return g.has(d, key, words) } }
	former := b.Text != s.Text && g.has(replaced, key, "", s.Text)
	switch {
	case current == nil && former:
		b.Text = s.Text
	case current == nil, b.Text == s.Text:
	case former && g.has(gave, key, "", current.Text),
		slices.ContainsFunc(surplus(strings.Fields(b.Text), strings.Fields(s.Text)), did(typed)),
		slices.ContainsFunc(surplus(wordPairs(s.Text), wordPairs(b.Text)), did(erased)):
		b.Text = unknown
	}
}

// keepPlaces guards the places of the nodes that the save seems to move.
func (g *guard) keepPlaces() {
	var back []*xmlfile.Node
	for parent := range g.save.All() {
		if g.saved.Old[parent] == nil {
			continue
		}
		reordered := g.saved.Reordered(parent, nil)
		for s := range parent.Children() {
			if g.saved.Old[s] != nil && !s.Blank() && !g.saved.Stays(s, reordered) && g.hasStood(s) {
				back = append(back, s)
			}
		}
	}
	for _, s := range back {
		if s.Prev.Blank() && g.saved.Old[s.Prev] != nil {
			g.place(g.saved.Old[s.Prev], s.Prev)
		}
		g.place(g.saved.Old[s], s)
	}
}

// hasStood reports whether the session has had a node where the save has it. If it
// now has it elsewhere, that is a conflict.
func (g *guard) hasStood(s *xmlfile.Node) bool {
	key := func(s *xmlfile.Node) string { return g.key(g.saved.Old[s]) }
	b, parent := g.saved.Old[s], key(s.Parent)
	current := g.session.New[b]
	prev, next := beside(s, func(c *xmlfile.Node) bool { return g.saved.Old[c] != nil })
	sameParent := current != nil && current.Parent == g.session.New[g.saved.Old[s.Parent]]
	samePrev, sameNext := false, false
	if sameParent {
		currentPrev, currentNext := beside(current, all)
		samePrev, sameNext = g.keyOf(currentPrev) == key(prev), g.keyOf(currentNext) == key(next)
	}
	stood := (samePrev || g.has(parted, parent, key(prev), key(s))) && (sameNext || g.has(parted, parent, key(s), key(next)))
	if b.Parent != g.saved.Old[s.Parent] {
		stood = stood || !sameParent && g.has(tookFrom, key(s), parent)
	}
	if stood && current != nil && (!samePrev || !sameNext) {
		g.conflict(s, ": move: the session moved it, the save has it where it was")
	}
	return stood
}

// place puts a node in the base where s is in the save, unless that is inside it.
func (g *guard) place(b, s *xmlfile.Node) {
	parent := g.saved.Old[s.Parent]
	for p := parent; p != nil && b.Parent != nil && b.Parent != parent; p = p.Parent {
		if p == b {
			return
		}
	}
	if b.Parent != nil {
		b.Remove()
	}
	prev := s.Prev
	for prev != nil && (g.saved.Old[prev] == nil || g.saved.Old[prev].Parent != parent) {
		prev = prev.Prev
	}
	parent.InsertAfter(g.saved.Old[prev], b)
}
