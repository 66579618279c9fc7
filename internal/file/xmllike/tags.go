package xmllike

import (
	"cmp"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A habit is how an author lays out attributes.
type habit struct {
	first, rest string // the white space before the first, and before the others
	opening     string // from the name to the quote
	indent      string // of the tag that showed it
}

// tags lays out what is new in start tags.
type tags struct {
	mates map[*xmlfile.Node]*xmlfile.Node
	// For each parent with something new among its children, the habit nearest to the current child.
	habits map[*xmlfile.Node]habit
	usual  habit // of the first tag that has one
	// How the last empty element ended, and its indentation.
	emptyEnd, emptyIndent string
}

func newTags(model *xmlfile.Node, mates map[*xmlfile.Node]*xmlfile.Node) tags {
	t := tags{mates: mates, habits: map[*xmlfile.Node]habit{}}
	for n := range model.All() {
		if t.usual == (habit{}) {
			t.usual = habitOf(n)
		}
		if t.emptyEnd == "" {
			t.noteEnd(n)
		}
	}
	t.usual = cmp.Or(t.usual, habit{first: " ", rest: " ", opening: `="`})
	return t
}

func (t *tags) noteEnd(old *xmlfile.Node) {
	if end := old.TagEnd(); old.Kind == tree.KindElement && strings.HasSuffix(end, "/>") && len(end) <= maxSpace {
		t.emptyEnd, t.emptyIndent = end, indentOf(old)
	}
}

// maxSpace bounds the white space that is copied, so that the output is in proportion to the input.
const maxSpace = 256

// habitOf returns what a model's element shows, or the zero habit.
func habitOf(old *xmlfile.Node) (h habit) {
	if old == nil {
		return h
	}
	oneALine := true
	for i := range old.Attrs {
		lead, opening := old.Attrs[i].Spacing()
		if opening == "" || len(lead) > maxSpace || len(opening) > maxSpace {
			continue
		}
		oneALine = oneALine && (h.first == "" || strings.Contains(lead, "\n"))
		h.first, h.rest, h.opening = cmp.Or(h.first, lead), lead, opening
	}
	if h.first == "" {
		return h
	}
	if !oneALine || !strings.Contains(h.rest, "\n") {
		h.rest = " "
	}
	if !strings.Contains(h.first, "\n") {
		h.first = " "
	}
	h.indent = indentOf(old)
	return h
}

// indentOf returns the white space between the start of a node's line and the
// node, or else that before the sibling on whose line it stands.
func indentOf(n *xmlfile.Node) string {
	const lookBack = 8
	for i := 0; i < lookBack && n.Prev != nil; i++ {
		n = n.Prev
		if at := strings.LastIndexByte(n.Text, '\n'); n.Kind == tree.KindText && at >= 0 {
			line := n.Text[at+1:]
			return line[:min(len(line)-len(strings.TrimLeft(line, " \t")), maxSpace)]
		}
	}
	return ""
}

// shifted returns white space from a tag at one indentation for a tag at another.
func shifted(space, from, to string) string {
	at := strings.LastIndexByte(space, '\n')
	if at < 0 {
		return space
	}
	rest, ok := strings.CutPrefix(space[at+1:], from)
	if !ok {
		return space
	}
	return "\n" + to + rest
}

// neighbours returns the habit of the siblings before n, or else after it, or
// else of its parent's neighbourhood.
func (t *tags) neighbours(n *xmlfile.Node) habit {
	h, known := t.habits[n.Parent]
	if known {
		return h
	}
	for c := n.Prev; c != nil && h == (habit{}); c = c.Prev {
		h = habitOf(t.mates[c])
	}
	for c := n.Next; c != nil && h == (habit{}); c = c.Next {
		h = habitOf(t.mates[c])
	}
	if h == (habit{}) {
		h = cmp.Or(habitOf(t.mates[n.Parent]), t.habits[n.Parent.Parent], t.usual)
	}
	t.habits[n.Parent] = h
	return h
}

// layOut lays out an element's attributes from an index on, and the end of its tag if it is new.
func (t *tags) layOut(n *xmlfile.Node, from int) {
	old := t.mates[n]
	if old != nil {
		t.noteEnd(old)
	} else {
		n.SetTagEnd(shifted(t.emptyEnd, t.emptyIndent, indentOf(n)))
	}
	_, tracked := t.habits[n.Parent]
	if old != nil && from == len(n.Attrs) && !tracked {
		return
	}
	h := habitOf(old)
	if h == (habit{}) {
		h = t.neighbours(n)
		indent := indentOf(n)
		h.first, h.rest = shifted(h.first, h.indent, indent), shifted(h.rest, h.indent, indent)
	} else if tracked {
		t.habits[n.Parent] = h
	}
	for i := from; i < len(n.Attrs); i++ {
		lead := h.rest
		if i == 0 {
			lead = h.first
		}
		n.Attrs[i].SetSpacing(lead, h.opening)
	}
}
