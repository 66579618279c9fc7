package xmlpatch

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// maxSelectorDepth bounds the length of selectors, and Diff's recursion. An
// element this deep that has changed is replaced whole.
const maxSelectorDepth = 100

// Diff returns a patch that turns one document into another.
//
// It edits siblings from last to first, so each selector can count positions
// in the old document.
func Diff(old, updated *xmlfile.Node) (*xmlfile.Node, error) {
	d := differ{matching: treediff.Match(old, updated), output: newOutput(old, updated)}
	stirred := d.children(old, updated, 0)
	if d.err != nil {
		return nil, d.err
	}
	return d.finish(diffProlog(old, updated, stirred)), nil
}

type differ struct {
	matching *treediff.Matching
	moved    xmlfile.Table[bool] // old nodes that are added again among their siblings
	*output
}

// node edits a node that stays.
func (d *differ) node(old, n *xmlfile.Node, depth int) {
	if n.Kind != tree.KindElement {
		if old.Text != n.Text {
			d.emit("replace", d.sel(old), n)
		}
		return
	}
	if depth < maxSelectorDepth && old.Name == n.Name && old.Prefix == n.Prefix && xmlfile.SameAttrs(old, n) {
		d.children(old, n, depth)
		return
	}
	if depth == maxSelectorDepth || !d.editable(old, n) {
		if !xmlfile.Equal(old, n, func(a, b *xmlfile.Node) bool { return xmlfile.SameContent(a, b) && sameSpelling(a, b) }) {
			d.emit("replace", d.sel(old), n)
		}
		return
	}
	inOld, inNew := old.AttrLookup(), n.AttrLookup()
	for _, a := range n.Attrs {
		if prefix, ok := a.Declares(); ok && inOld(a.Name) == nil {
			setOption(d.emitValue("add", d.sel(old), a.Value), "type", "namespace::"+prefix)
		}
	}
	d.children(old, n, depth)
	for _, a := range n.Attrs {
		switch was := inOld(a.Name); {
		case a.IsDeclaration():
		case was == nil:
			setOption(d.emitValue("add", d.sel(old), a.Value), "type", "@"+d.name(a.Name, a.Prefix))
		case was.Value != a.Value:
			d.emitValue("replace", d.sel(old)+"/@"+d.name(a.Name, a.Prefix), a.Value)
		}
	}
	for _, a := range old.Attrs {
		if !a.IsDeclaration() && inNew(a.Name) == nil {
			d.emit("remove", d.sel(old)+"/@"+d.name(a.Name, a.Prefix))
		}
	}
	for _, a := range old.Attrs {
		if prefix, ok := a.Declares(); ok && inNew(a.Name) == nil {
			d.emit("remove", d.sel(old)+"/namespace::"+prefix)
		}
	}
}

// sameSpelling reports whether two nodes have the same prefixes and declarations.
func sameSpelling(a, b *xmlfile.Node) bool {
	inB := b.AttrLookup()
	return a.Prefix == b.Prefix && len(a.Attrs) == len(b.Attrs) && !slices.ContainsFunc(a.Attrs, func(x xmlfile.Attr) bool {
		y := inB(x.Name)
		return y == nil || y.Prefix != x.Prefix || y.Value != x.Value
	})
}

// editable reports whether operations on attributes can turn old's tag into n's.
func (d *differ) editable(old, n *xmlfile.Node) bool {
	for _, pair := range [...][2]*xmlfile.Node{{old, n}, {n, old}} {
		inOther := pair[1].AttrLookup()
		for _, a := range pair[0].Attrs {
			b := inOther(a.Name)
			prefix, declares := a.Declares()
			if b != nil && b.Prefix != a.Prefix || declares && (b == nil || b.Value != a.Value) && (prefix == "" || d.rebound) {
				return false
			}
		}
	}
	return old.Name == n.Name && old.Prefix == n.Prefix
}

// children edits the children of a node that stays, and reports whether it
// added or removed any.
func (d *differ) children(old, n *xmlfile.Node, depth int) (stirred bool) {
	if old.First == nil && n.First == nil || d.err != nil {
		return false
	}
	reordered := d.matching.Reordered(n, nil)
	for c := range reordered {
		d.moved.Set(d.matching.Old[c], true)
	}
	selectable := func(c *xmlfile.Node) bool { return c.Kind != tree.KindDecl && c.Kind != tree.KindDoctype }
	var next *xmlfile.Node
	for from, to := old.Last, n.Last; ; from, to, next = from.Prev, to.Prev, from {
		var removed, added []*xmlfile.Node
		for ; to != nil && (to.Textual() || !selectable(to) || !d.matching.Stays(to, reordered)); to = to.Prev {
			if selectable(to) {
				added = append(added, to)
			}
		}
		for anchor := d.matching.Old[to]; from != anchor; from = from.Prev {
			if selectable(from) {
				removed = append(removed, from)
			}
		}
		slices.Reverse(removed)
		slices.Reverse(added)
		stirred = stirred || len(removed)+len(added) > 0
		d.gap(old, from, next, removed, added)
		if to == nil {
			return stirred
		}
		d.node(from, to, depth+1)
	}
}

// leadingText returns how many of the nodes form a run of text at the start.
func leadingText(nodes []*xmlfile.Node) int {
	if i := slices.IndexFunc(nodes, func(n *xmlfile.Node) bool { return !n.Textual() }); i >= 0 {
		return i
	}
	return len(nodes)
}

// trailingText returns where the run of text at the end of the nodes starts.
func trailingText(nodes []*xmlfile.Node) int {
	i := len(nodes)
	for i > 0 && nodes[i-1].Textual() {
		i--
	}
	return i
}

// gap turns the nodes between prev and next, either of which may be nil, into
// others. No two runs of text may meet on the way, since they would become one.
func (d *differ) gap(parent, prev, next *xmlfile.Node, removed, added []*xmlfile.Node) {
	same := func(a, b []*xmlfile.Node) bool { return len(a) > 0 && slices.EqualFunc(a, b, xmlfile.SameContent) }
	oldLead, newLead := leadingText(removed), leadingText(added)
	switch i, j := trailingText(removed), trailingText(added); {
	case same(removed[i:], added[j:]):
		removed, added = removed[:i], added[:j]
	case oldLead > 0 && newLead > 0:
		// The run that stays is edited last, when it has its new neighbours.
		prev = removed[0]
		if !same(removed[:oldLead], added[:newLead]) {
			defer d.emit("replace", d.sel(prev), added[:newLead]...)
		}
		removed, added = removed[oldLead:], added[newLead:]
	}
	for len(removed) > 0 {
		if start := trailingText(removed); start < len(removed) {
			d.emit("remove", d.sel(removed[start]))
			removed = removed[:start]
			continue
		}
		last, before := removed[len(removed)-1], removed[:len(removed)-1]
		start := trailingText(before)
		indented := start == len(before)-1 && before[start].Blank()
		if start < len(before) && !indented {
			d.emit("remove", d.sel(before[start]))
		}
		op := d.emit("remove", d.sel(last))
		if indented {
			setOption(op, "ws", "before")
		}
		removed = before[:start]
	}
	switch {
	case len(added) == 0:
	case prev != nil:
		setOption(d.emit("add", d.sel(prev), added...), "pos", "after")
	case parent.Kind == tree.KindElement:
		setOption(d.emit("add", d.sel(parent), added...), "pos", "prepend")
	default:
		// Whatever stood before next has gone, so it is the first of its kind.
		first := map[tree.Kind]string{tree.KindElement: "/*", tree.KindComment: "/comment()[1]", tree.KindPI: "/processing-instruction()[1]"}
		setOption(d.emit("add", first[next.Kind], added...), "pos", "before")
	}
}
