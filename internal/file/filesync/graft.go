package filesync

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// keepRemovals grafts onto the base what the save seems to add, although the
// session has or had it: an element by its id and values, any node by its content.
func (g *guard) keepRemovals() {
	hashes, inSession := treediff.Hashes(g.save), treediff.Hashes(g.current)
	byOrigin, free := map[tree.ID]*xmlfile.Node{}, map[string]*xmlfile.Node{}
	for n := g.current.First; n != nil; n = n.Following(g.current) {
		byOrigin[g.origin(n.ID)] = n
		if n.IDAttr() != "" && g.session.Old[n] == nil {
			free[g.keyOf(n)] = n
		}
	}
	added := map[uint64]bool{}
	for s := range g.save.All() {
		if g.saved.Old[s] == nil {
			added[hashes.Get(s)] = true
		}
	}
	for s := range g.save.All() {
		parent := g.saved.Old[s.Parent]
		if g.saved.Old[s] != nil || s.Blank() || parent == nil {
			continue
		}
		e, wasThere := g.Facts[factOf(ended, g.key(parent), hashKey(hashes.Get(s)))]
		current := byOrigin[g.origin(e.Node)]
		if s.IDAttr() != "" {
			current = free[g.keyOf(s)]
		}
		switch {
		case s.IDAttr() != "" && g.hasHadValues(s, current):
			g.graft(s, current)
		case s.IDAttr() != "" && current == nil && g.has(removed, g.keyOf(s)):
			g.conflict(s, ": removal: the session removed an element with this id, the save has changed or replaced it")
		case s.IDAttr() != "", !wasThere:
		case g.session.Old[current] != nil && g.saved.New[g.session.Old[current]] == nil:
			g.rematch(g.session.Old[current], s)
		case current != nil && g.session.Old[current] != nil: // the save has that node too
		case current == nil, !added[inSession.Get(current)], hashes.Get(s) == inSession.Get(current) && g.hasFollowed(s, current):
			g.graft(s, current)
			g.saved.Old[s].ID, g.saved.Old[s].HasID = e.Node, true
		}
	}
}

// hasFollowed reports whether a node of the session stands, or stood, after what s follows in the save.
func (g *guard) hasFollowed(s, current *xmlfile.Node) bool {
	prev, _ := beside(s, all)
	now, _ := beside(current, all)
	key := g.key(g.saved.Old[prev])
	return key == g.keyOf(now) && current.Parent == g.session.New[g.saved.Old[s.Parent]] ||
		g.has(parted, g.key(g.saved.Old[s.Parent]), key, g.keyOf(current))
}

// rematch pairs a node of the base with one of the save that matching has missed.
func (g *guard) rematch(b, s *xmlfile.Node) {
	for n, mate := range matchApart(b, s) {
		if mate != nil && g.saved.Old[n] == nil && g.saved.New[mate] == nil {
			g.saved.Add(mate, n)
		}
	}
}

// hasHadValues reports whether others have added or removed an element that had
// each of the attributes of s at some time. current is that element, unless it is gone.
func (g *guard) hasHadValues(s, current *xmlfile.Node) bool {
	key, inCurrent := g.keyOf(s), current.AttrLookup()
	if current == nil && !g.has(removed, key) || current != nil && current.Name != s.Name {
		return false
	}
	return !slices.ContainsFunc(s.Attrs, func(a xmlfile.Attr) bool {
		return !a.IsDeclaration() && a.Value != valueOf(inCurrent(a.Name)) && !g.has(replaced, key, a.Name, a.Value)
	})
}

// graft gives the base a copy of a node of the save, and of the white space before
// it and at its end. current is the session's version, or nil.
func (g *guard) graft(top, current *xmlfile.Node) {
	nodes := []*xmlfile.Node{top}
	whole := current != nil && top.IDAttr() == "" // it was known by all its content
	if whole {
		nodes = slices.Collect(top.All())
	} else if top.Last.Blank() {
		nodes = append(nodes, top.Last)
	}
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
	if current == nil {
		if g.session.New[g.saved.Old[top.Parent]] != nil {
			g.conflict(top, ": removal: the session removed it, the save has it")
		}
		return
	}
	g.pair(g.saved.Old[top], current)
	if top.Prev.Blank() && current.Prev.Blank() {
		g.pair(g.saved.Old[top.Prev], current.Prev)
	}
	if top.Last.Blank() && current.Last.Blank() {
		g.pair(g.saved.Old[top.Last], current.Last)
	}
	if whole && top.Kind == tree.KindElement {
		for b, mate := range matchApart(current, g.saved.Old[top]) {
			g.pair(b, mate)
		}
	}
}

// pair pairs a node of the base with one of the session, if both are free.
func (g *guard) pair(b, current *xmlfile.Node) {
	if b != nil && current != nil && b.Kind == current.Kind && g.session.New[b] == nil && g.session.Old[current] == nil {
		b.ID, b.HasID = current.ID, true
		g.session.Add(b, current)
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
			g.conflict(s, ": the session added a similar element, which the save may have changed; both are kept")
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
