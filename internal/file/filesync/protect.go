package filesync

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// unknown is a value that no document can have.
const unknown = "\x00"

// A guard changes the base of a save without a marker, wherever the save would
// take back the work of others, so that the merge keeps what the session has.
type guard struct {
	*others
	base, current, save *xmlfile.Node
	session, saved      *treediff.Matching // from the base

	positions xmlfile.Positions
	conflicts []string // those that the merge will not see
}

// protect guards a merge, and returns the conflicts that it has settled.
func (g *guard) protect() []string {
	for b := range g.base.All() {
		if current := g.session.New[b]; current != nil && current.HasID && g.has(touched, current.ID) {
			g.blur(b, current, g.saved.New[b])
		}
	}
	g.keepPlaces()
	g.keepRemovals()
	g.findTwins()
	return g.conflicts
}

func (g *guard) conflict(n *xmlfile.Node, what string) {
	g.conflicts = append(g.conflicts, fmt.Sprintf("%s: %s", g.positions.Describe(n), what))
}

// blur makes a node of the base differ from both sides where the save lacks the
// work of others. The merge then reports a conflict.
func (g *guard) blur(b, current, s *xmlfile.Node) {
	if s == nil {
		b.Text = unknown
		return
	}
	inCurrent := current.AttrLookup()
	var missing []xmlfile.Attr
	for was, is := range xmlfile.ChangedAttrs(b, s) {
		name := cmp.Or(was, is).Name
		if !g.has(gave, current.ID, name, valueOf(inCurrent(name))) || is != nil && !g.has(replaced, current.ID, name, is.Value) {
			continue
		}
		if was != nil {
			was.SetValue(unknown)
		} else {
			missing = append(missing, xmlfile.Attr{Name: name, Value: unknown})
		}
	}
	b.Attrs = append(b.Attrs, missing...)
	did := func(d deed) func(string) bool { return func(words string) bool { return g.has(d, current.ID, words) } }
	if slices.ContainsFunc(surplus(strings.Fields(b.Text), strings.Fields(s.Text)), did(typed)) ||
		slices.ContainsFunc(surplus(wordPairs(s.Text), wordPairs(b.Text)), did(erased)) {
		b.Text = unknown
	}
}

// inSession returns the session's version of a node of the save, or nil.
func (g *guard) inSession(s *xmlfile.Node) *xmlfile.Node { return g.session.New[g.saved.Old[s]] }

// keepPlaces finds the nodes that the save puts where others took them from, and
// puts them there in the base too. Only the session then seems to have moved them.
func (g *guard) keepPlaces() {
	var inBase, inSession xmlfile.Table[int]
	var back []*xmlfile.Node
	for s := range g.save.All() {
		current, b := g.inSession(s), g.saved.Old[s]
		if current == nil {
			continue
		}
		to := g.inSession(s.Parent)
		if to != nil && to != current.Parent && b.Parent != g.saved.Old[s.Parent] && g.has(tookFrom, current.ID, idKey(to.ID)) {
			g.conflict(s, "move: the session moved it, the save has it where it was")
			back = append(back, s)
		}
		for first, second := range neighbours(s, b, g.saved.Old) {
			x, y := g.inSession(first), g.inSession(second)
			if x == nil || y == nil || x.Parent != y.Parent || !g.has(passed, x.ID, idKey(y.ID)) {
				continue
			}
			if follows(&inSession, x, y) && follows(&inBase, g.saved.Old[first], g.saved.Old[second]) {
				g.conflict(first, "move: the session moved it, the save has it where it was")
				back = slices.AppendSeq(back, g.staying(s))
				break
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

// staying yields the children of a node of the save that had the same parent in the base.
func (g *guard) staying(s *xmlfile.Node) iter.Seq[*xmlfile.Node] {
	return func(yield func(*xmlfile.Node) bool) {
		for c := range s.Children() {
			if b := g.saved.Old[c]; b != nil && b.Parent == g.saved.Old[s] && !yield(c) {
				return
			}
		}
	}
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

// keepRemovals finds what the save seems to add although the session has had it,
// and adds that to the base. Only the session then seems to have changed or removed it.
func (g *guard) keepRemovals() {
	hashes, inSession, byID := treediff.Hashes(g.save), treediff.Hashes(g.current), g.current.ByID()
	added := map[uint64]bool{}
	for s := range g.save.All() {
		if g.saved.Old[s] == nil {
			added[hashes.Get(s)] = true
		}
	}
	for s := range g.save.All() {
		parent := g.inSession(s.Parent)
		if g.saved.Old[s] != nil || s.Blank() || parent == nil {
			continue
		}
		e, known := g.Facts[factOf(ended, parent.ID, hashKey(hashes.Get(s)))]
		switch current := byID[e.Node]; {
		case known && current == nil:
			g.conflict(s, "removal: the session removed it, the save has it")
			g.graft(s)
		case known && g.session.Old[current] == nil && !added[inSession.Get(current)]:
			g.graft(s)
			g.pairLike(g.saved.Old[s], current)
		case s.IDAttr() != "" && g.has(removed, tree.ID{}, s.IDAttr()):
			g.conflict(s, "removal: the session removed an element with this id, the save has changed or replaced it")
		}
	}
}

// findTwins reports each element without an id that the save adds and that
// resembles one which others have added. The editor may have loaded and changed
// theirs, or never seen it, so both stay.
func (g *guard) findTwins() {
	isNew := func(n *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) bool {
		return n.Is(tree.KindElement) && mates[n] == nil && mates[n.Parent] != nil && n.IDAttr() == ""
	}
	anyNew := func(top *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) bool {
		return slices.ContainsFunc(slices.Collect(top.All()), func(n *xmlfile.Node) bool { return isNew(n, mates) })
	}
	if !anyNew(g.save, g.saved.Old) || !anyNew(g.current, g.session.Old) {
		return
	}
	twins := matchApart(g.current, g.save)
	for s := range g.save.All() {
		twin := twins[s]
		if isNew(s, g.saved.Old) && isNew(twin, g.session.Old) && !xmlfile.Equal(s, twin, xmlfile.SameContent) {
			g.conflict(s, "the session added a similar element, which the save may have changed; both are kept")
		}
	}
}

// matchApart returns the mates in old of the nodes of updated, and leaves its text uncut.
func matchApart(old, updated *xmlfile.Node) map[*xmlfile.Node]*xmlfile.Node {
	original := map[*xmlfile.Node]*xmlfile.Node{}
	document := func(top *xmlfile.Node) *xmlfile.Node {
		clone := top.Clone()
		for n, c := top, clone; n != nil; n, c = n.Following(top), c.Following(clone) {
			original[c] = n
		}
		if top.Kind == tree.KindTop {
			return clone
		}
		around := &xmlfile.Node{Kind: tree.KindTop}
		around.Append(clone)
		return around
	}
	mates := map[*xmlfile.Node]*xmlfile.Node{}
	for n, mate := range treediff.Match(document(old), document(updated)).Old {
		if original[n] != nil {
			mates[original[n]] = original[mate]
		}
	}
	return mates
}

// graft gives the base a copy of what is new in a subtree of the save, and of the white space before it.
func (g *guard) graft(top *xmlfile.Node) {
	nodes := slices.Collect(top.All())
	if top.Prev.Blank() {
		nodes = slices.Insert(nodes, 0, top.Prev)
	}
	for _, s := range nodes {
		if g.saved.Old[s] == nil {
			b := s.Shell()
			g.place(b, s)
			g.saved.Add(b, s)
		}
	}
}

// pairLike pairs a grafted subtree with the session's node that it once was.
func (g *guard) pairLike(b, current *xmlfile.Node) {
	add := func(b, current *xmlfile.Node) {
		if b != nil && current != nil && b.Kind == current.Kind && g.session.New[b] == nil && g.session.Old[current] == nil {
			b.ID, b.HasID = current.ID, true
			g.session.Add(b, current)
		}
	}
	if b.Prev.Blank() && current.Prev.Blank() {
		add(b.Prev, current.Prev)
	}
	add(b, current)
	if b.Kind != tree.KindElement {
		return
	}
	for n, mate := range matchApart(current, b) {
		add(n, mate)
	}
}
