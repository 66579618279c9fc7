package treemerge

import (
	"slices"
	"sync"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A FileResult is the result of [Files].
type FileResult struct {
	*Result
	m *merger
}

// Files matches two documents with their base, which may be nil, and merges
// them. It takes the markers of settled conflicts out of its inputs.
//
// With no base, nothing tells an addition from a removal. The result then has
// what either has, and any difference is a conflict of kind [Creation] as well.
func Files(base, first, second *xmlfile.Node) *FileResult {
	var disputes []dispute
	versions := []*xmlfile.Node{first, second}
	if base != nil {
		disputes = takeSettled(base, first, second)
		versions = []*xmlfile.Node{base, first, second}
	}
	var putBack []func()
	for _, top := range versions {
		putBack = append(putBack, takeSpace(top))
	}
	schema := treediff.NewSchema(versions...)
	var m *merger
	if base == nil {
		m = mergeUnrelated(first, second, schema)
	} else {
		var toSecond *treediff.Matching
		var matched sync.WaitGroup
		matched.Go(func() { toSecond = schema.Match(base, second) })
		toFirst := schema.Match(base, first)
		matched.Wait()
		m = merge(base, Side{first, toFirst}, Side{second, toSecond}, schema)
	}
	m.findDuplicates()
	m.findTangles()
	m.findConverged()
	m.findCommented()
	m.findRenumbered()
	m.findDisplacedSentences()
	m.noteEdits()
	m.findGuesses()
	m.findSharedMarks()
	m.findRagged()
	for _, restore := range putBack {
		restore()
	}
	m.findUnresolved(disputes)
	m.layOut()
	if base != nil {
		m.mergeProse()
	} else if !xmlfile.Equal(first, second, xmlfile.SameContent) {
		m.conflict(m.all[0], Conflict{Kind: Creation, firm: true})
	}
	m.findDuplicateIDs()
	m.report()
	return &FileResult{&m.Result, m}
}

// mergeUnrelated merges two trees, taking for their base what they agree on.
func mergeUnrelated(first, second *xmlfile.Node, schema *treediff.Schema) *merger {
	match := schema.Match(first, second)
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
	return merge(top, sides[0], sides[1], schema)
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
