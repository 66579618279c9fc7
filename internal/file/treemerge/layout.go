package treemerge

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// takeSpace takes the white space between nodes out of a tree, so that it has
// no part in matching or merging. It returns a function that puts it back.
func takeSpace(top *xmlfile.Node) (putBack func()) {
	var taken *xmlfile.Node // the last; each keeps its Parent and Prev, and has the one before as Next
	for n := top; n != nil; {
		next := n.Following(top)
		if parent, after := n.Parent, n.Prev; n.Blank() {
			n.Remove()
			n.Parent, n.Prev, n.Next, taken = parent, after, taken, n
		}
		n = next
	}
	return func() {
		for n := taken; n != nil; n = taken {
			taken = n.Next
			n.Parent.InsertAfter(n.Prev, n)
		}
	}
}

// spaceBefore returns the white space before n, or nil.
func spaceBefore(n *xmlfile.Node) *xmlfile.Node {
	if n != nil && n.Prev.Blank() {
		return n.Prev
	}
	return nil
}

// spaceAtEnd returns the white space before n's end tag, or nil.
func spaceAtEnd(n *xmlfile.Node) *xmlfile.Node {
	if n != nil && n.Last.Blank() {
		return n.Last
	}
	return nil
}

func textOf(n *xmlfile.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

// maxIndent bounds what is copied to other lines.
const maxIndent = 256

// indentOf returns the indentation of a node that starts a line.
func indentOf(n *xmlfile.Node) (indent string, ok bool) {
	if n.Parent.Is(tree.KindTop) {
		return "", true
	}
	space := textOf(spaceBefore(n))
	i := strings.LastIndexByte(space, '\n')
	return space[i+1:], i >= 0 && len(space)-i <= maxIndent
}

// stepOf returns by how much a document indents the root element's first child.
func stepOf(top *xmlfile.Node) string {
	first := top.Child(tree.KindElement).Child(tree.KindElement)
	if first == nil {
		return ""
	}
	indent, _ := indentOf(first)
	return indent
}

// layOut gives the result the white space that each node and end tag has on
// the side that put it there or changed it.
func (m *merger) layOut() {
	steps := [2]string{stepOf(m.sides[0].Tree), stepOf(m.sides[1].Tree)}
	step, _ := pick(stepOf(m.base), steps[0], steps[1])
	for _, parent := range m.built[1:] {
		for c := range parent.out.Children() {
			e := m.entities.Get(c)
			s := e.placedBy
			if s == unmoved {
				s = e.changer(spaceBefore)
			}
			space := m.shifted(spaceBefore(e.side[s]), spaceBefore(e.side[1-s]), parent.out, steps[s], step)
			if space != nil {
				parent.out.InsertAfter(c.Prev, space)
				e.shiftAttrs()
			}
		}
		m.checkSpace(parent)
		s := parent.changer(spaceAtEnd)
		if n := parent.side[s]; parent.out.First != nil && parent.side[1-s] != nil && (n.First == nil || n.First.Blank() && n.First == n.Last) {
			s = 1 - s // this side emptied the element, and the other did not
		}
		if space := m.shifted(spaceAtEnd(parent.side[s]), spaceAtEnd(parent.side[1-s]), parent.out, steps[s], step); space != nil {
			parent.out.Append(space)
		}
	}
}

// checkSpace reports an element whose value each side changed to other white space within a line.
func (m *merger) checkSpace(e *entity) {
	var values [3]string
	for i, n := range e.versions() {
		if e.out.First != nil || n == nil || n.First != n.Last || n.First != nil && n.First.Kind != tree.KindText {
			return
		}
		values[i] = textOf(n.First)
		if i > 0 && !xmlfile.IsBlank(values[i]) || strings.Contains(values[i], "\n") {
			return
		}
	}
	if _, ok := pick(values[0], values[1], values[2]); !ok {
		m.conflict(e, Conflict{Kind: Text, Values: [2]string(values[1:]), firm: true})
	}
}

// shiftAttrs indents the attributes that start a line, if they come from a side that has the element at another depth.
func (e *entity) shiftAttrs() {
	if len(e.out.Attrs) == 0 {
		return
	}
	indent, known := indentOf(e.out)
	var indents [2]string
	var in [2]func(string) *xmlfile.Attr
	for s, n := range e.side {
		indents[s] = indent
		if n != nil && known {
			indents[s], known = indentOf(n)
		}
	}
	if !known || indents == [2]string{indent, indent} {
		return
	}
	in[0], in[1] = e.side[0].AttrLookup(), e.side[1].AttrLookup()
	attrs := slices.Clone(e.out.Attrs)
	for i := range attrs {
		name, s := attrs[i].Name, 0
		if in[0](name) == nil || in[1](name) != nil && indents[1] == indent {
			s = 1
		}
		space := in[s](name).SpaceBefore()
		line := strings.LastIndexByte(space, '\n') + 1
		if within, ok := strings.CutPrefix(space[line:], indents[s]); ok && line > 0 {
			attrs[i] = attrs[i].WithSpaceBefore(space[:line] + indent + within)
		}
	}
	e.out.Attrs = attrs
}

// changer returns the side whose white space e gets: the first, unless that left it alone.
func (e *entity) changer(space func(*xmlfile.Node) *xmlfile.Node) int {
	if e.side[0] == nil || e.side[1] != nil && e.base != nil && textOf(space(e.side[0])) == textOf(space(e.base)) {
		return 1
	}
	return 0
}

// shifted copies a side's white space for a place in parent, and indents it to
// suit if the other side moved the parent or indents in other steps.
func (m *merger) shifted(space, other, parent *xmlfile.Node, oldStep, step string) *xmlfile.Node {
	if space == nil {
		return nil
	}
	out := m.slab.SharingShell(space)
	indent, known := indentOf(parent)
	was, wasKnown := indentOf(space.Parent)
	line := strings.LastIndexByte(space.Text, '\n') + 1
	within, ok := strings.CutPrefix(space.Text[line:], was)
	if !known || !wasKnown || line == 0 || !ok || was == indent && oldStep == step {
		return out
	}
	if textOf(other) == space.Text {
		if theirs, _ := indentOf(other.Parent); theirs == indent || was == indent {
			return out
		}
	}
	if within == oldStep && within != "" && step != "" {
		within = step
	}
	out.Text, out.Source = space.Text[:line]+indent+within, xmlfile.Source{}
	return out
}
