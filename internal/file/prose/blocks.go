package prose

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// minTokens is how long a text must be for an equal one not to be chance: three words.
const minTokens = 5

// blocks follows text through paragraphs that are joined, split or renamed. An
// element's neighbour may hold anything, so it does so only where all the words stay.
func (p pairer) blocks(old, n *xmlfile.Node) {
	reordered := p.Reordered(n, nil)
	a, b := old.First, n.First
	for c := range n.Children() {
		if c.Kind != tree.KindText && p.Stays(c, reordered) && sameOwnText(p.Old[c], c) {
			p.regrouped(a, p.Old[c], b, c, reordered)
			a, b = p.Old[c].Next, c.Next
		}
	}
	p.regrouped(a, nil, b, nil, reordered)
}

func sameOwnText(old, n *xmlfile.Node) bool {
	own := func(n *xmlfile.Node) (text string) {
		if n.First == n.Last && n.First.Is(tree.KindText) {
			return n.First.Text
		}
		return xmlfile.JoinText(slices.DeleteFunc(slices.Collect(n.Children()), func(c *xmlfile.Node) bool { return c.Kind != tree.KindText }))
	}
	return !hasText(old) && !hasText(n) || own(old) == own(n)
}

// regrouped pairs the text in two ranges of siblings, if only its markup differs.
func (p pairer) regrouped(old, oldEnd, first, end *xmlfile.Node, reordered map[*xmlfile.Node]bool) {
	olds, oldBlocks := blockTexts(old, oldEnd, p.New, func(c *xmlfile.Node) bool { return p.Stays(p.New[c], reordered) })
	news, blocks := blockTexts(first, end, p.Old, func(c *xmlfile.Node) bool { return p.Stays(c, reordered) })
	isFree := func(c *xmlfile.Node) bool { return p.Old[c] == nil && p.New[c] == nil }
	if !slices.ContainsFunc(oldBlocks, isFree) && !slices.ContainsFunc(blocks, isFree) || len(olds) == 0 || len(news) == 0 {
		return
	}
	solid := func(text string) string { return strings.Join(strings.Fields(text), "") }
	isSentence := func(n *xmlfile.Node) bool { return len(treediff.Tokens(strings.TrimSpace(n.Text))) >= minTokens }
	if solid(xmlfile.JoinText(olds)) != solid(xmlfile.JoinText(news)) || !slices.ContainsFunc(olds, isSentence) {
		return
	}
	p.stretch(olds, news)
	for _, c := range blocks {
		p.done[c] = true
	}
}

// blockTexts returns the elements from first up to end that have no mate or stay, and their text.
func blockTexts(first, end *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node, stays func(*xmlfile.Node) bool) (list, blocks []*xmlfile.Node) {
	for c := first; c != end; c = c.Next {
		if c.Kind == tree.KindElement && (mates[c] == nil || stays(c)) {
			list, blocks = append(list, texts(c.First, nil, mates)...), append(blocks, c)
		}
	}
	return list, blocks
}
