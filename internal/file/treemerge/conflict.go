package treemerge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// A Kind says what two sides disagree about.
type Kind string

// The kinds of conflict.
const (
	Attribute   Kind = "attribute"    // both changed one attribute
	Text        Kind = "text"         // both changed the same words
	Name        Kind = "name"         // both renamed the root element
	Move        Kind = "move"         // both moved one node, or moved two into each other
	Removal     Kind = "removal"      // one removed what the other changed
	Replacement Kind = "replacement"  // both replaced one node
	Identity    Kind = "identity"     // one changed an element that the other may have replaced
	Table       Kind = "table"        // together the changes leave rows of different lengths
	Duplicate   Kind = "duplicate"    // both added one thing, and not alike
	DuplicateID Kind = "duplicate id" // the result has an id more often than either side
	Creation    Kind = "creation"     // both created the document, and not alike
	Unresolved  Kind = "unresolved"   // a version holds the marker of an earlier conflict
)

// VersionMarker is the target of the instruction that the watcher puts into a file. It is no content, and never conflicts.
const VersionMarker = "xtxp-version"

// StillMarked describes a conflict of kind [Unresolved].
const StillMarked = "the markers of an earlier conflict are still in the file"

// A Conflict is one disagreement.
type Conflict struct {
	Kind    Kind
	Path    string        // where in the result
	Node    *xmlfile.Node // the result's node there
	Attr    string        // the attribute's expanded name, if it is about one
	Values  [2]string     // what each side has
	Removed [2]bool       // the side has nothing

	nodes  [2]*xmlfile.Node // what each side has, if that is a node
	quoted [2]string        // what each side has, in full and as XML
	firm   bool             // it does not rest on how nodes were matched
}

// Describe puts a conflict on one line, with a name for each side.
func (c Conflict) Describe(first, second string) string {
	if c.Kind == Creation {
		return fmt.Sprintf("%s: %s: %s and %s each created the file; the result has the nodes of both", c.Path, c.Kind, first, second)
	}
	if c.Kind == Unresolved && isMarker(c.Node) {
		return fmt.Sprintf("%s: %s: %s", c.Path, c.Kind, StillMarked)
	}
	var has [2]string
	for s, value := range c.Values {
		switch {
		case c.Removed[s]:
			has[s] = "removed it"
		case c.Kind == Move:
			has[s] = "put it " + value
		default:
			has[s] = "has " + strconv.Quote(value)
		}
	}
	return fmt.Sprintf("%s: %s: %s %s, %s %s", c.Path, c.Kind, first, has[0], second, has[1])
}

// conflict notes a conflict at e. Until [merger.report] knows e's place in the
// result, its Path holds only the step to an attribute.
func (m *merger) conflict(e *entity, c Conflict) { m.found[e] = append(m.found[e], c) }

// brief returns a node as XML without its layout. Of a large element it returns only the tag.
func brief(n *xmlfile.Node) string {
	const small = 24
	size := 0
	for c := n; c != nil && size <= small; c = c.Following(n) {
		size++
	}
	short := n.Shell()
	if size <= small {
		short = n.Clone()
	}
	if n.Kind == tree.KindElement {
		takeSpace(short)
	}
	for c := range short.All() {
		for i := range c.Attrs {
			c.Attrs[i].ForgetLead()
		}
		if c.Kind == tree.KindElement {
			c.Source = xmlfile.Source{}
		}
	}
	return fragment(short)
}

func (m *merger) conflictOfPlace(e *entity) {
	c := Conflict{Kind: Move, firm: e.base.IDAttr() != ""}
	for s, n := range e.side {
		c.Values[s] = "first in " + m.positions.Describe(n.Parent)
		if prev := neighbour(n, false); prev != nil {
			c.Values[s] = "after " + m.positions.Describe(prev)
		}
	}
	m.conflict(e, c)
}

// conflictOfRemoval reports that top stays because of what happened to witness.
func (m *merger) conflictOfRemoval(top, witness *entity) {
	by, _ := top.removedBy()
	c := Conflict{Kind: Removal}
	c.Removed[by] = true
	changed := witness.side[1-by]
	// An edit to a node that is gone without a trace has nowhere to land.
	c.firm = m.schema != nil && witness == top && !xmlfile.SameContent(top.base, changed) && m.successorOf(top, by).entity == nil && !hasTwin(top.base)
	if changed.Textual() && witness != top {
		changed = changed.Parent
	}
	c.firm = c.firm || m.schema != nil && (witness.base == nil || m.isRefilled(top, by)) && m.leftNothing(top, by)
	// A move into another old parent is a move indeed, unless a wrapper was taken off.
	c.firm = c.firm || m.schema != nil && top.reparented[1-by] && top.parent.base != nil && top.parent.base != top.base.Parent.Parent
	c.nodes[1-by] = top.side[1-by]
	if changed != c.nodes[1-by] {
		c.Values[1-by] = brief(changed)
	}
	m.conflict(top, c)
}

// leftNothing reports whether a side has none of e's elements, nor e under another name. If e
// had just one, its successor must have other attributes too, or else neither may have one.
func (m *merger) leftNothing(e *entity, s int) bool {
	count := 0
	for c := range e.base.Children() {
		if c.Kind != tree.KindElement {
			continue
		}
		if m.entities.Get(c).side[s] != nil {
			return false
		}
		count++
	}
	heir := m.successorOf(e, s)
	switch {
	case heir.renamed || count != 1:
		return !heir.renamed && count > 1
	case heir.entity == nil:
		return m.successorOf(m.entities.Get(e.base.Child(tree.KindElement)), s).entity == nil
	}
	return !xmlfile.SameAttrs(e.base, heir.side[s])
}

// isRefilled reports whether e is a group whose successor has other kinds of shapes, as it would not if they were only scaled.
func (m *merger) isRefilled(e *entity, s int) bool {
	heir := m.successorOf(e, s)
	if heir.entity == nil || !treediff.IsDrawn(e.base) {
		return false
	}
	sameTag := func(a, b *xmlfile.Node) bool { return a.Name == b.Name }
	return !slices.EqualFunc(slices.Collect(e.base.Children()), slices.Collect(heir.side[s].Children()), sameTag)
}

// hasTwin reports whether a neighbour of n is equal to it, so that either may be the one that was removed.
func hasTwin(n *xmlfile.Node) bool {
	return n.Prev != nil && xmlfile.SameContent(n, n.Prev) || n.Next != nil && xmlfile.SameContent(n, n.Next)
}

// quote returns a subtree as XML, with the indentation of its first line.
func (m *merger) quote(n *xmlfile.Node) string {
	indent, ok := indentOf(n)
	if !ok {
		indent = ""
	}
	return m.spend(n, func() string { return indent + fragment(n) })
}

// spend returns what whole gives for a node, or its [brief] once the quotations
// are far longer than the files. Conflicts within each other would else cost their square.
func (m *merger) spend(n *xmlfile.Node, whole func() string) string {
	if m.quotedBytes > 1<<20+4*(m.sides[0].Tree.Size()+m.sides[1].Tree.Size()) {
		return brief(n)
	}
	xml := whole()
	m.quotedBytes += len(xml)
	return xml
}

// fragment returns a subtree as XML, with no declarations but its own.
func fragment(n *xmlfile.Node) string { return xmlfile.Fragment(n, bindingsIn(n)...) }

// bindingsIn returns the first prefixes that the names in a subtree use.
func bindingsIn(n *xmlfile.Node) (bindings []xmlname.Binding) {
	const most = 64
	for c := range n.All() {
		for _, b := range c.Bindings() {
			if len(bindings) < most && !slices.ContainsFunc(bindings, func(known xmlname.Binding) bool { return known.Prefix == b.Prefix }) {
				bindings = append(bindings, b)
			}
		}
	}
	return slices.DeleteFunc(bindings, func(b xmlname.Binding) bool { return b == xmlname.Binding{} })
}

// inside returns an element's content as XML.
func (m *merger) inside(n *xmlfile.Node) string {
	return m.spend(n, func() string { return xmlfile.Content(n, bindingsIn(n)...) })
}

// fill completes what a conflict says of a side.
func (m *merger) fill(c *Conflict, s int) {
	n := c.nodes[s]
	if n != nil {
		c.quoted[s] = m.quote(n)
	}
	if n != nil && c.Values[s] == "" {
		c.Values[s] = strings.TrimLeft(c.quoted[s], " \t")
		if strings.Contains(c.Values[s], "\n") || len(c.Values[s]) > 256 {
			c.Values[s] = brief(n)
		}
	}
	c.Values[s] = xmlfile.Readable(c.Values[s])
	switch {
	case c.Removed[s] || c.quoted[s] != "":
	case c.Kind == Attribute:
		c.quoted[s] = c.Path[len("/@"):] + `="` + valueEscaper.Replace(c.Values[s]) + `"`
	default:
		c.quoted[s] = c.Values[s]
	}
}

var valueEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\n", "&#10;")

// report lists the conflicts in document order, each with its place in the
// result. One about a node that the result lacks goes to the nearest that it has.
func (m *merger) report() {
	if len(m.found) == 0 {
		return
	}
	var shown xmlfile.Table[bool]
	for n := range m.Tree.All() {
		shown.Set(n, true)
	}
	var at xmlfile.Table[[][]Conflict]
	count := 0
	for _, e := range m.all {
		found := m.found[e]
		for found != nil && !shown.Get(e.out) {
			if e.parent != nil {
				e = e.parent
			} else {
				e = m.entities.Get(e.base.Parent)
			}
		}
		if found != nil {
			at.Set(e.out, append(at.Get(e.out), found))
			count += len(found)
		}
	}
	m.Conflicts = slices.Grow(m.Conflicts, count)
	var positions xmlfile.Positions
	for n := range m.Tree.All() {
		for _, found := range at.Get(n) {
			for _, c := range found {
				m.fill(&c, 0)
				m.fill(&c, 1)
				c.Node, c.Path = n, positions.Describe(n)+c.Path
				m.Conflicts = append(m.Conflicts, c)
			}
		}
	}
}
