package prose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A token is a word, another character, a tag, or a node such as a comment.
type token struct {
	key  string        // equal for tokens that are the same
	node *xmlfile.Node // nil for text, which is the key
}

// The keys of markup start with bytes that no text has.
const (
	openKey  = "\xfd"
	closeKey = "\xfe"
	leafKey  = "\xff"
)

func (t token) opens() bool  { return strings.HasPrefix(t.key, openKey) }
func (t token) closes() bool { return strings.HasPrefix(t.key, closeKey) }

// tokensOf lists an element's content. A node that has a mate in the base gets
// that one's key, so that a changed attribute is no change to the text.
func tokensOf(top *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) (list []token) {
	identity := func(n *xmlfile.Node) string {
		n = cmp.Or(mates[n], n)
		parts := []string{n.Kind.String(), n.Name, n.Text}
		for _, a := range n.Attrs {
			if !a.IsDeclaration() {
				parts = append(parts, a.Name+"="+a.Value)
			}
		}
		slices.Sort(parts[3:])
		return strings.Join(parts, "\x00")
	}
	var text strings.Builder
	for n := top.First; n != nil; n = n.Following(top) {
		switch n.Kind {
		case tree.KindElement:
			list = append(list, token{openKey + identity(n), n})
		case tree.KindText:
			text.WriteString(n.Text)
		default:
			list = append(list, token{leafKey + identity(n), n})
		}
		if n.Kind == tree.KindText && !n.Next.Is(tree.KindText) {
			for _, word := range treediff.Tokens(text.String()) {
				list = append(list, token{key: word})
			}
			text.Reset()
		}
		for ended := n; n.First == nil && ended != top; ended = ended.Parent {
			if ended.Kind == tree.KindElement {
				list = append(list, token{closeKey + identity(ended), ended})
			}
			if ended.Next != nil {
				break
			}
		}
	}
	return list
}

// balanced reports whether each end tag closes its own element.
func balanced(tokens []token) bool {
	var open []string
	for _, t := range tokens {
		switch {
		case t.opens():
			open = append(open, t.key[1:])
		case !t.closes():
		case len(open) == 0 || open[len(open)-1] != t.key[1:]:
			return false
		default:
			open = open[:len(open)-1]
		}
	}
	return len(open) == 0
}

// An edit replaces the base's tokens from start to end.
type edit struct {
	start, end int
	with       []token
}

func keys(tokens []token) []string {
	list := make([]string, len(tokens))
	for i, t := range tokens {
		list[i] = t.key
	}
	return list
}

func editsOf(base, changed []token) (edits []edit) {
	from, to := 0, 0
	upTo := func(i, j int) {
		if i > from || j > to {
			edits = append(edits, edit{from, i, changed[to:j]})
		}
		from, to = i+1, j+1
	}
	for i, j := range treediff.Common(keys(base), keys(changed)) {
		upTo(i, j)
	}
	upTo(len(base), len(changed))
	return edits
}

func isMarkup(t token) bool { return t.node != nil }

func (e edit) hasMarkup(base []token) bool {
	return slices.ContainsFunc(e.with, isMarkup) || slices.ContainsFunc(base[e.start:e.end], isMarkup)
}

// rank orders insertions at one place, so that new words stay out of a new element.
func (e edit) rank() int {
	switch {
	case !slices.ContainsFunc(e.with, func(t token) bool { return !t.closes() }):
		return -1
	case !slices.ContainsFunc(e.with, func(t token) bool { return !t.opens() }):
		return 1
	}
	return 0
}

func (e edit) compare(f edit) int {
	return cmp.Or(e.start-f.start, e.end-f.end, e.rank()-f.rank())
}

// clashes reports whether two edits are about the same words, or would join theirs into one.
func (e edit) clashes(f edit) bool {
	if e.compare(f) > 0 {
		e, f = f, e
	}
	if e.compare(f) == 0 || f.start < e.end {
		return true
	}
	isWord := func(t token) bool { return t.node == nil && treediff.HasWord(t.key) }
	return e.end == f.start && len(e.with) > 0 && len(f.with) > 0 && isWord(e.with[len(e.with)-1]) && isWord(f.with[0])
}

// compatibleEdits parts the second side's edits into those that go with the
// first side's and those that clash. What both did alike is in neither.
func compatibleEdits(edits [2][]edit) (agreed, clashes []edit) {
	first := edits[0]
	for _, e := range edits[1] {
		for len(first) > 0 && first[0].end < e.start {
			first = first[1:]
		}
		near := 0
		for near < len(first) && first[near].start <= e.end {
			near++
		}
		alike := func(f edit) bool { return e.compare(f) == 0 && slices.Equal(keys(e.with), keys(f.with)) }
		switch {
		case slices.ContainsFunc(first[:near], alike):
		case slices.ContainsFunc(first[:near], e.clashes):
			clashes = append(clashes, e)
		default:
			agreed = append(agreed, e)
		}
	}
	return agreed, clashes
}

func applyEdits(base []token, first, second []edit) (merged []token) {
	edits := slices.Concat(first, second)
	slices.SortFunc(edits, edit.compare)
	done := 0
	for _, e := range edits {
		merged = append(append(merged, base[done:e.start]...), e.with...)
		done = e.end
	}
	return append(merged, base[done:]...)
}
