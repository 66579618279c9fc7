package treemerge

import (
	"cmp"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// build makes the result's nodes.
func (m *merger) build() {
	top := m.all[0]
	top.out = m.content(top)
	m.Tree = top.out
	m.entities.Set(top.out, top)
	m.splicer = xmlfile.NewSplicer(m.Tree)
	for stack := []*entity{top}; len(stack) > 0; {
		parent := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		m.built = append(m.built, parent)
		m.children(parent, func(e *entity) {
			if e.alive && e.parent == parent {
				e.out = m.content(e)
				m.entities.Set(e.out, e)
				parent.out.Append(e.out)
				if e.out.Kind == tree.KindElement {
					stack = append(stack, e)
				}
			}
		})
	}
}

// content merges all of an entity but its children.
func (m *merger) content(e *entity) *xmlfile.Node {
	s, _ := e.present()
	if e.side[1-s] == nil {
		out := m.slab.SharingShell(e.side[s])
		out.HasID = out.HasID && s == 0
		return out
	}
	// The layout is the first side's, unless only the second touched the node.
	if e.base != nil && xmlfile.SameSource(e.base, e.side[0]) {
		s = 1
	}
	out := m.slab.SharingShell(e.side[s])
	out.ID, out.HasID = e.side[0].ID, e.side[0].HasID
	if e.base != nil && xmlfile.SameSource(e.base, e.side[1-s]) && !dropsPrefix(e.base, e.side[s]) {
		return out
	}
	base := cmp.Or(e.base, &xmlfile.Node{})
	first, second := e.side[0], e.side[1]
	if name, ok := pick(base.Name, first.Name, second.Name); !ok {
		m.conflict(e, Conflict{Kind: Name, Values: [2]string{first.Name, second.Name}, firm: true})
	} else if name != first.Name {
		out.Name, out.Prefix = name, second.Prefix
	}
	if out.Kind == tree.KindElement && e.base != nil {
		out.Source = xmlfile.MergeSources(base.Source, first.Source, second.Source)
	}
	m.text(e, base, out)
	out.Attrs = m.attributes(e)
	return out
}

// text merges the text of a node that is not an element.
func (m *merger) text(e *entity, base, out *xmlfile.Node) {
	first, second := e.side[0], e.side[1]
	from, firm := first, e.base == nil
	text, ok := pick(base.Text, first.Text, second.Text)
	switch {
	case ok && text == out.Text:
		return
	case ok && text == second.Text:
		from = second
	case out.Kind == tree.KindPI && out.Name == VersionMarker:
		ok = true
	case e.base == nil && out.Kind == tree.KindComment: // they differ in layout alone
		ok = true
	case ok, e.base == nil, e.blank(), out.Kind == tree.KindDoctype, out.Kind == tree.KindDecl:
	case m.schema == nil:
		from = &xmlfile.Node{}
		from.Text, ok = mergeWords(base.Text, first.Text, second.Text)
	default:
		excerpts, outcome := m.mergeSentences(base.Text, [2]string{first.Text, second.Text})
		var parts []xmlfile.Excerpt
		for _, x := range excerpts {
			parts = append(parts, xmlfile.Excerpt{Node: e.side[x.side], From: x.from, To: x.to})
		}
		from, ok, firm = m.splicer.Splice(out.Kind, parts), outcome == merged, outcome == rewritten && out.Kind != tree.KindComment
	}
	if !ok || !canHold(out.Kind, from.Text) {
		from = first
		if !e.blank() {
			m.conflict(e, Conflict{Kind: Text, Values: [2]string{first.Text, second.Text}, firm: firm})
		}
	}
	out.Text, out.Source = from.Text, from.Source
}

// canHold reports whether a text would not end the node that it is in.
func canHold(kind tree.Kind, text string) bool {
	switch kind {
	case tree.KindComment:
		return !strings.Contains(text+"-", "--")
	case tree.KindPI:
		return !strings.Contains(text, "?>")
	case tree.KindCDATA:
		return !strings.Contains(text, "]]>")
	}
	return true
}

// pick merges one value. In a conflict it returns first and false.
func pick[T comparable](base, first, second T) (T, bool) {
	if first == base {
		return second, true
	}
	return first, second == base || second == first
}
