package xmllike

import (
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// pair tells which node of the model each node of a document takes its layout
// from. A wrong guess costs only bytes, so it guesses where a merge must not.
func pair(model, top *xmlfile.Node) *treediff.Matching {
	if xmlfile.Equal(model, top, xmlfile.SameContent) {
		m := treediff.NewMatching(0)
		for old, n := model, top; n != nil; old, n = old.Following(model), n.Following(top) {
			m.Add(old, n)
		}
		return m
	}
	m := treediff.Match(model, top)
	for n := range top.All() {
		old := m.Old[n]
		if old == nil || n.First == nil {
			continue
		}
		reordered := m.Reordered(n, nil)
		a, b := old.First, n.First
		for c := range n.Children() {
			if c.Kind != tree.KindText && m.Stays(c, reordered) {
				pairByName(m, a, m.Old[c], b, c)
				a, b = m.Old[c].Next, c.Next
			}
		}
		pairByName(m, a, nil, b, nil)
	}
	return m
}

// pairByName pairs in order the free nodes of one name in two ranges of siblings.
func pairByName(m *treediff.Matching, old, oldEnd, n, end *xmlfile.Node) {
	type key struct {
		kind tree.Kind
		name string
	}
	var free map[key][]*xmlfile.Node
	for ; old != oldEnd; old = old.Next {
		if m.New[old] != nil {
			continue
		}
		if free == nil {
			free = map[key][]*xmlfile.Node{}
		}
		k := key{old.Kind, old.Name}
		free[k] = append(free[k], old)
	}
	for ; n != end && free != nil; n = n.Next {
		if k := (key{n.Kind, n.Name}); m.Old[n] == nil && len(free[k]) > 0 {
			m.Add(free[k][0], n)
			free[k] = free[k][1:]
		}
	}
}
