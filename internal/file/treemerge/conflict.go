package treemerge

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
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
	DuplicateID Kind = "duplicate id" // the result has an id more often than either side
	Creation    Kind = "creation"     // both created the document, and not alike
)

// A Conflict is one disagreement.
type Conflict struct {
	Kind    Kind
	Path    string        // where in the result
	Node    *xmlfile.Node // the result's node there
	Attr    string        // the attribute's expanded name, if it is about one
	Values  [2]string     // what each side has
	Removed [2]bool       // the side has nothing
}

// Describe puts a conflict on one line, with a name for each side.
func (c Conflict) Describe(first, second string) string {
	if c.Kind == Creation {
		return fmt.Sprintf("%s: %s: %s and %s each created the file; the result has the nodes of both", c.Path, c.Kind, first, second)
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

// brief returns a node as XML: an element's tag, with its text if that is all it holds.
func brief(n *xmlfile.Node) string {
	shell := n.Shell()
	for i := range shell.Attrs {
		shell.Attrs[i].ForgetLead()
	}
	if n.Kind == tree.KindElement {
		shell.Source = xmlfile.Source{}
		if n.First == n.Last && n.First.Textual() {
			shell.Append(n.First.Shell())
		}
	}
	return xmlfile.Fragment(shell, shell.Bindings()...)
}

func (m *merger) conflictOfPlace(e *entity) {
	c := Conflict{Kind: Move}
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
	c.Values[1-by] = brief(witness.side[1-by])
	m.conflict(top, c)
}

// findReplaced reports a child that both sides removed, each adding another of
// its name between the same neighbours. They may have rewritten it beyond
// recognition, and the result has both.
func (m *merger) findReplaced(parent *entity) {
	type place struct {
		after *entity
		kind  tree.Kind
		name  string
	}
	each := func(n *xmlfile.Node, fn func(place, *entity)) {
		var after *entity
		for c := range n.Children() {
			switch e := m.entities.Get(c); {
			case c.Blank():
			case e.side[0] != nil && e.side[1] != nil && e.placedBy == unmoved:
				after = e
			default:
				fn(place{after, c.Kind, c.Name}, e)
			}
		}
	}
	added := [2]map[place]*entity{{}, {}}
	for s, n := range parent.side {
		each(n, func(p place, e *entity) {
			if e.base == nil && e.side[1-s] == nil && added[s][p] == nil {
				added[s][p] = e
			}
		})
	}
	each(parent.base, func(p place, e *entity) {
		first, second := added[0][p], added[1][p]
		if _, present := e.present(); !present && first != nil && second != nil && (e.base.IDAttr() == "" || sameButForID(e.base, first.side[0], second.side[1])) {
			m.conflict(first, Conflict{Kind: Replacement, Values: [2]string{brief(first.side[0]), brief(second.side[1])}})
			delete(added[0], p)
		}
	})
}

// sameButForID reports whether elements differ in no attribute but their id.
func sameButForID(base *xmlfile.Node, others ...*xmlfile.Node) bool {
	bare := func(n *xmlfile.Node) *xmlfile.Node {
		n = n.Shell()
		n.Attrs = slices.DeleteFunc(n.Attrs, func(a xmlfile.Attr) bool { return xmlfile.IsID(a.Name) })
		return n
	}
	base = bare(base)
	return len(base.Attrs) > 0 && !slices.ContainsFunc(others, func(n *xmlfile.Node) bool {
		return len(n.Attrs) > 2*len(base.Attrs)+2 || !xmlfile.SameContent(base, bare(n))
	})
}

// findDuplicates reports each id that the merge has multiplied.
func (m *merger) findDuplicates() {
	type carriers struct {
		inSide [2]int
		result []*entity
	}
	// Only an id that the first side lacks on some element can have multiplied.
	ids := map[string]*carriers{}
	for _, e := range m.all {
		if e.out == nil {
			continue
		}
		if id := e.out.IDAttr(); id != "" && (e.side[0] == nil || e.side[0].IDAttr() != id) {
			ids[id] = &carriers{}
		}
	}
	if len(ids) == 0 {
		return
	}
	var repeated []string
	for _, e := range m.all {
		if e.out == nil {
			continue
		}
		id := e.out.IDAttr()
		if c := ids[id]; c != nil {
			c.result = append(c.result, e)
			if len(c.result) == 2 {
				repeated = append(repeated, id)
			}
		}
	}
	if len(repeated) == 0 {
		return
	}
	for s, side := range m.sides {
		for n := range side.Tree.All() {
			if c := ids[n.IDAttr()]; c != nil {
				c.inSide[s]++
			}
		}
	}
	for _, id := range repeated {
		c := ids[id]
		if len(c.result) <= max(c.inSide[0], c.inSide[1]) {
			continue
		}
		// Each side is shown an element that lacks this id on the other side.
		var shown [2]string
		for s := range shown {
			i := slices.IndexFunc(c.result, func(e *entity) bool { return e.side[1-s] == nil || e.side[1-s].IDAttr() != id })
			shown[s] = brief(c.result[max(i, 0)].out)
		}
		m.conflict(c.result[0], Conflict{Kind: DuplicateID, Values: shown})
	}
}

// report lists the conflicts in document order, each with its place in the result.
func (m *merger) report() {
	if len(m.found) == 0 {
		return
	}
	at := map[*xmlfile.Node][]Conflict{}
	for e, found := range m.found {
		at[e.out] = found
	}
	for n := range m.Tree.All() {
		if len(at[n]) == 0 {
			continue
		}
		path := m.positions.Describe(n)
		for _, c := range at[n] {
			c.Node = n
			c.Path = path + c.Path
			m.Conflicts = append(m.Conflicts, c)
		}
	}
}
