package treemerge

import (
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// findCommented reports an element that one side commented out and the other edited, if the first has a like
// one that would get the edit. It also reports one that a side uncommented while the other deleted the comment.
func (m *merger) findCommented() {
	type list struct {
		parent *entity
		side   int
		old    bool
	}
	var lists []list
	comments := map[list]string{}
	note := func(l list, comment *xmlfile.Node) {
		if comments[l] == "" {
			lists = append(lists, l)
		}
		if len(comments[l]) < maxComments {
			comments[l] += squeeze(comment.Text)
		}
	}
	for _, e := range m.all[1:] {
		switch s, present := e.present(); {
		case e.base == nil && present && e.side[1-s] == nil && holdsMarkup(e.side[s]):
			note(list{m.parentIn(e, s), s, false}, e.side[s])
		case !present && holdsMarkup(e.base):
			note(list{m.entities.Get(e.base.Parent), 0, true}, e.base)
			note(list{m.entities.Get(e.base.Parent), 1, true}, e.base)
		}
	}
	for _, l := range lists {
		if l.parent.base == nil || l.parent.side[l.side] == nil {
			continue
		}
		for c := range l.parent.side[l.side].Children() {
			m.checkCommented(m.entities.Get(c), l.side, l.old, comments[l])
		}
	}
}

func (m *merger) checkCommented(e *entity, s int, old bool, comments string) {
	edited := func(n *xmlfile.Node) bool { return n != nil && !xmlfile.Equal(e.base, n, xmlfile.SameContent) }
	inComments := func(n *xmlfile.Node) bool { return strings.Contains(comments, squeeze(fragment(n))) }
	c := Conflict{Kind: Removal, firm: true}
	switch {
	case e.side[s].Kind != tree.KindElement || m.found[e] != nil:
		return
	case old && e.base == nil && e.side[1-s] == nil && inComments(e.side[s]):
		c.nodes[s], c.Removed[1-s] = e.side[s], true
	case !old && e.base != nil && edited(e.side[s]) && edited(e.side[1-s]) && inComments(e.base):
		c.nodes[1-s], c.Removed[s] = e.side[1-s], true
	default:
		return
	}
	m.conflict(e, c)
}

// commentsOut reports whether a comment holds an element. It does not search a very long one.
func commentsOut(comment, n *xmlfile.Node) bool {
	return len(comment.Text) < maxComments && strings.Contains(squeeze(comment.Text), squeeze(fragment(n)))
}

// maxComments is how many bytes of comments are searched for an element.
const maxComments = 1 << 16

func holdsMarkup(n *xmlfile.Node) bool {
	return n.Is(tree.KindComment) && strings.Contains(n.Text, "<")
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
