package treemerge

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A seam is the word on either side of the break between two paragraphs.
type seam [2]string

// JudgeRecut judges another merge once the paragraphs that a side split or joined are joined in all
// four documents, since to the tree merge those are removed and new. It spoils the trees.
func JudgeRecut(base, first, second, other *xmlfile.Node) (sound, sure bool) {
	recut := map[seam]bool{}
	for _, side := range [...]*xmlfile.Node{first, second} {
		findRecut(base, side, recut)
		findRecut(side, base, recut)
	}
	if len(recut) == 0 {
		return false, false
	}
	for _, top := range [...]*xmlfile.Node{base, first, second, other} {
		joinAt(top, recut)
	}
	joined := Files(base, first, second)
	sound = joined.Conflicts == nil && joined.Accepts(other)
	return sound, sound || joined.Firm()
}

// seamBefore returns the seam between an element and a like one before it, which is else nil.
func seamBefore(n *xmlfile.Node) (s seam, before *xmlfile.Node) {
	if !n.Is(tree.KindElement) || !n.First.Is(tree.KindText) {
		return s, nil
	}
	before = neighbour(n, false)
	if !before.Is(tree.KindElement) || before.Name != n.Name || !before.Last.Is(tree.KindText) || len(n.Attrs) > 0 && !xmlfile.SameAttrs(before, n) {
		return s, nil
	}
	end, start := strings.Fields(before.Last.Text), strings.Fields(n.First.Text)
	if len(end) == 0 || len(start) == 0 {
		return s, nil
	}
	return seam{end[len(end)-1], start[0]}, before
}

// findRecut adds the seams that one version has, and the other has as running text instead.
func findRecut(cut, whole *xmlfile.Node, recut map[seam]bool) {
	seams := map[seam]bool{}
	for n := range cut.All() {
		if s, before := seamBefore(n); before != nil {
			seams[s] = true
		}
	}
	for n := range whole.All() {
		s, _ := seamBefore(n)
		delete(seams, s)
	}
	stayed := countRunning(cut, seams) // two words may follow each other anywhere by chance
	for s, count := range countRunning(whole, seams) {
		if count > stayed[s] {
			recut[s] = true
		}
	}
}

// countRunning returns how often each of some seams is in running text.
func countRunning(top *xmlfile.Node, seams map[seam]bool) map[seam]int {
	counts := map[seam]int{}
	for n := range top.All() {
		var s seam
		for word := range strings.FieldsSeq(n.Text) {
			s = seam{s[1], word}
			if seams[s] {
				counts[s]++
			}
		}
	}
	return counts
}

// joinAt joins the paragraphs at some seams. It leaves one space between any two words, since a seam has none of its own.
func joinAt(top *xmlfile.Node, seams map[seam]bool) {
	for _, n := range slices.Collect(top.All()) {
		if s, before := seamBefore(n); seams[s] {
			absorb(before, n)
		}
	}
	for n := range top.All() {
		if n.Kind == tree.KindText && !n.Blank() {
			n.Text = strings.Join(strings.Fields(n.Text), " ")
		}
	}
}

func absorb(before, n *xmlfile.Node) {
	before.Last.Text += " " + n.First.Text
	n.First.Remove()
	for c := range n.Children() {
		c.Remove()
		before.Append(c)
	}
	for before.Next != n {
		before.Next.Remove()
	}
	n.Remove()
}
