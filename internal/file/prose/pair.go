// Package prose follows running text through changes of its markup.
//
// A tree holds a sentence as several nodes, and cuts it elsewhere as soon as a
// word is wrapped in an element or unwrapped. Comparing node with node then
// finds removals and insertions where a reader sees that the words have stayed.
package prose

import (
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// Pair pairs the running text of want afresh, and cuts it so that each old text
// node has one new node that continues it. A replica cannot take characters
// from one node to another, so of a text that is split only one part stays.
// With moves, that part may have another parent.
func Pair(want *xmlfile.Node, m *treediff.Matching, moves bool) {
	p := pairer{m, moves, map[*xmlfile.Node]bool{}}
	for n := range want.All() {
		old := m.Old[n]
		switch {
		case old == nil, p.inStep(old, n), p.done[n]:
		case hasText(old), hasText(n):
			p.children(old, n)
		default:
			p.blocks(old, n)
		}
	}
}

// hasText reports whether more than white space stands directly in an element.
func hasText(n *xmlfile.Node) bool {
	for c := n.First; c != nil && n.Kind == tree.KindElement; c = c.Next {
		if c.Kind == tree.KindText && !c.Blank() {
			return true
		}
	}
	return false
}

type pairer struct {
	*treediff.Matching
	moves bool
	done  map[*xmlfile.Node]bool // elements whose text was paired with that of their siblings
}

// inStep reports whether two elements have the same children, of which at most one has other text.
func (p pairer) inStep(old, n *xmlfile.Node) bool {
	a, b, changed := old.First, n.First, 0
	for ; a != nil && b != nil && p.Old[b] == a; a, b = a.Next, b.Next {
		if a.Text != b.Text {
			changed++
		}
	}
	return a == nil && b == nil && changed <= 1
}

// children pairs the text between each two children that stay.
func (p pairer) children(old, n *xmlfile.Node) {
	for c := range n.Children() {
		if c.Kind == tree.KindText {
			p.Unpair(c)
		} else if mate := p.Old[c]; mate != nil && mate.Parent == old && passedOn(mate, c) {
			p.Unpair(c.First)
			p.Unpair(c)
		}
	}
	reordered := p.Reordered(n, nil)
	a, b := old.First, n.First
	for c := n.First; c != nil; c = c.Next {
		if p.Stays(c, reordered) {
			p.stretch(texts(a, p.Old[c], p.New), texts(b, c, p.Old))
			a, b = p.Old[c].Next, c.Next
		}
	}
	p.stretch(texts(a, nil, p.New), texts(b, nil, p.Old))
}

// passedOn reports whether two inline elements only look like one: they hold
// other text, and stand between other words.
func passedOn(old, n *xmlfile.Node) bool {
	onlyText := func(n *xmlfile.Node) bool { return n.First == n.Last && n.First.Is(tree.KindText) }
	if !onlyText(old) || !onlyText(n) || old.First.Text == n.First.Text || old.IDAttr() != "" {
		return false
	}
	around := func(n *xmlfile.Node) (before, after string) {
		if n.Prev.Is(tree.KindText) {
			before = strings.TrimSpace(n.Prev.Text)
			before = before[strings.LastIndexAny(before, " \t\n")+1:]
		}
		if n.Next.Is(tree.KindText) {
			after, _, _ = strings.Cut(strings.TrimSpace(n.Next.Text), " ")
		}
		return before, after
	}
	oldBefore, oldAfter := around(old)
	before, after := around(n)
	return before != oldBefore && after != oldAfter
}

// texts returns the text nodes among the siblings from first up to end, and in
// those elements among them that have no mate.
func texts(first, end *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) (list []*xmlfile.Node) {
	for top := first; top != end; top = top.Next {
		for n := top; n != nil; {
			if n.Kind == tree.KindText {
				list = append(list, n)
			}
			if mates[n] == nil {
				n = n.Following(top)
			} else {
				n = n.Skip(top)
			}
		}
	}
	return list
}

// A part is the bytes of a new text node that come from one old node.
type part struct {
	old        *xmlfile.Node
	in         int // the new node's index
	start, end int
}

// headStart is how many bytes longer than the first words of a split text a later
// part must be to stay in their place.
const headStart = 200

// stretch pairs two lists of text nodes as two texts.
func (p pairer) stretch(olds, news []*xmlfile.Node) {
	for _, old := range olds {
		if mate := p.New[old]; mate != nil {
			p.Unpair(mate)
		}
	}
	for _, n := range news {
		p.Unpair(n)
	}
	if len(olds) == 0 || len(news) == 0 {
		return
	}
	follow := follower{old: xmlfile.JoinText(olds)}
	follow.hunks = treediff.Words(follow.old, xmlfile.JoinText(news))
	kept := make([][]part, len(news))
	in, base, at, oldEnd := 0, 0, 0, 0 // news[in] starts at base, and at bytes are dealt out
	for _, old := range olds {
		oldEnd += len(old.Text)
		best, most, bonus := part{}, 0, headStart
		for end := follow.to(oldEnd); at < end; {
			n := news[in]
			candidate := part{old, in, at - base, min(end-base, len(n.Text))}
			text := n.Text[candidate.start:candidate.end]
			inPlace := old.Parent == p.Old[n.Parent]
			score := len(text)
			if inPlace && treediff.HasWord(text) {
				score, bonus = score+bonus, 0
			}
			if score > most && (inPlace || p.moves) {
				best, most = candidate, score
			}
			at += len(text)
			if candidate.end == len(n.Text) {
				in, base = in+1, at
			}
		}
		if best.old != nil {
			kept[best.in] = append(kept[best.in], best)
		}
	}
	for i, n := range news {
		p.cut(n, kept[i])
	}
}

// A follower tells where places in an old text are in the new one, in order.
// New text at a place belongs to what stands before it.
type follower struct {
	old   string
	hunks []treediff.Hunk
	shift int
}

func (f *follower) to(offset int) int {
	for ; len(f.hunks) > 0; f.hunks = f.hunks[1:] {
		h := &f.hunks[0]
		if h.Start < offset && offset < h.End { // it may be two words that only markup kept apart
			*h = h.Trimmed(f.old)
		}
		switch {
		case h.End <= offset:
			f.shift += len(h.Text) - (h.End - h.Start)
		case h.Start < offset:
			return h.Start + f.shift + len(h.Text)
		default:
			return offset + f.shift
		}
	}
	return offset + f.shift
}

// cut replaces a text node with its parts, which it pairs, and what lies between them.
func (p pairer) cut(n *xmlfile.Node, parts []part) {
	if len(parts) == 0 {
		return
	}
	if parts[0].end-parts[0].start == len(n.Text) {
		p.Add(parts[0].old, n)
		return
	}
	done := 0
	upTo := func(end int) {
		if end > done {
			n.Parent.InsertAfter(n.Prev, &xmlfile.Node{Kind: tree.KindText, Text: n.Text[done:end]})
		}
		done = end
	}
	for _, part := range parts {
		upTo(part.start)
		upTo(part.end)
		p.Add(part.old, n.Prev)
	}
	upTo(len(n.Text))
	n.Remove()
}
