package treemerge

import (
	"slices"
	"sync"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Files matches two trees with their base, which may be nil, and merges them.
func Files(base, first, second *xmlfile.Node) *Result {
	if base == nil {
		return unrelated(first, second)
	}
	var toSecond *treediff.Matching
	var matched sync.WaitGroup
	matched.Go(func() { toSecond = treediff.Match(base, second) })
	toFirst := treediff.Match(base, first)
	matched.Wait()
	return Merge(base, Side{first, toFirst}, Side{second, toSecond})
}

// unrelated merges two trees that have no base, taking for one what they agree
// on. Nothing tells an addition from a removal, so the result has what either
// has, and any difference is a conflict of kind [Creation] as well.
func unrelated(first, second *xmlfile.Node) *Result {
	match := treediff.Match(first, second)
	sides := [2]Side{{first, treediff.NewMatching(0)}, {second, treediff.NewMatching(0)}}
	share := func(n *xmlfile.Node) *xmlfile.Node {
		old := match.Old[n]
		base := agreed(old, n)
		sides[0].Matching.Add(base, old)
		sides[1].Matching.Add(base, n)
		return base
	}
	top := share(second)
	for parent := range second.All() {
		base := sides[1].Matching.Old[parent]
		if base == nil {
			continue
		}
		reordered := match.Reordered(parent, nil)
		for c := range parent.Children() {
			if match.Stays(c, reordered) {
				base.Append(share(c))
			}
		}
	}
	result := Merge(top, sides[0], sides[1])
	if !xmlfile.Equal(first, second, xmlfile.SameContent) {
		result.Conflicts = slices.Insert(result.Conflicts, 0, Conflict{Kind: Creation, Path: "/", Node: result.Tree})
	}
	return result
}

// agreed returns a node with only what a and b both have.
func agreed(a, b *xmlfile.Node) *xmlfile.Node {
	n, inB := a.Shell(), b.AttrLookup()
	n.Attrs = slices.DeleteFunc(n.Attrs, func(x xmlfile.Attr) bool {
		y := inB(x.Name)
		return y == nil || y.Value != x.Value
	})
	if a.Text != b.Text {
		n.Text = ""
	}
	if a.Kind == tree.KindElement && a.Name != b.Name {
		n.Name = ""
	}
	return n
}
