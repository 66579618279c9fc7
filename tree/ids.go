package tree

import (
	"iter"
	"slices"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A Duplicate is a value of id or xml:id that several elements have.
type Duplicate struct {
	Value string
	Nodes []Element // in document order
}

// ids yields each id and xml:id in document order.
func (v *View) ids() iter.Seq2[yrs.Branch, []byte] {
	return func(yield func(yrs.Branch, []byte) bool) {
		t := v.tree()
		for b := t.FirstChild(t.Top()); b != 0; b = t.Next(b, t.Top(), true) {
			if t.Kind(b) != xmltree.Element {
				continue
			}
			id, hasID := t.Attr(b, xmltree.IDNames[0])
			if hasID && !yield(b, id) {
				return
			}
			xmlID, ok := t.Attr(b, xmltree.IDNames[1])
			if ok && (!hasID || string(id) != string(xmlID)) && !yield(b, xmlID) {
				return
			}
		}
	}
}

// ByID returns the first element with an id or xml:id. The first call builds an
// index, which later ones bring up to date at the cost of the edits since.
func (v *View) ByID(id string) (Element, bool) {
	b := v.tree().ByID(id)
	return Element{v.node(b)}, b != 0
}

// DuplicateIDs lists the ids that several elements have, by first appearance.
// Concurrent edits can cause them, and merging never rewrites an id.
func (v *View) DuplicateIDs() []Duplicate {
	type seen struct {
		first     yrs.Branch
		order     int
		duplicate *Duplicate
	}
	byValue := map[string]seen{}
	var repeated []seen
	for b, value := range v.ids() {
		s, ok := byValue[string(value)]
		if !ok {
			byValue[string(value)] = seen{first: b, order: len(byValue)}
			continue
		}
		if s.duplicate == nil {
			s.duplicate = &Duplicate{string(value), []Element{{v.node(s.first)}}}
			byValue[string(value)], repeated = s, append(repeated, s)
		}
		s.duplicate.Nodes = append(s.duplicate.Nodes, Element{v.node(b)})
	}
	slices.SortFunc(repeated, func(a, b seen) int { return a.order - b.order })
	var out []Duplicate
	for _, s := range repeated {
		out = append(out, *s.duplicate)
	}
	return out
}
