package xmlpatch

import (
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/tree"
)

// A target is the document being patched, with indexes that its edits keep true.
type target struct {
	top    *xmlfile.Node
	lists  map[*xmlfile.Node]*list // by parent, for those with many children
	blocks xmlfile.Table[*block]
	attrs  map[*xmlfile.Node]map[string]int // by element, for those with many attributes
	ids    map[string][]*xmlfile.Node       // nil until needed; may list nodes that lost the id
	gone   map[*xmlfile.Node]bool
	uses   map[string]int  // how many names have each prefix; nil until needed
	budget int             // how many more nodes the selectors may look at
	names  xmllimit.Budget // for the names that selectors and changes of namespace make
}

// newTarget starts on a document. size is that of its file and the patch together.
func newTarget(top *xmlfile.Node, size int) target {
	t := target{
		top: top, budget: xmllimit.Visits(size),
		lists: map[*xmlfile.Node]*list{}, attrs: map[*xmlfile.Node]map[string]int{},
	}
	t.names.Earn(size)
	return t
}

// locate returns the one node that a selector finds: for an attribute or a
// namespace its element, and for text the first node of the run.
func (t *target) locate(sel selector) (*xmlfile.Node, error) {
	nodes := []*xmlfile.Node{t.top}
	if sel.id != nil {
		nodes = t.byID(*sel.id)
	}
	for _, st := range sel.steps {
		var next []*xmlfile.Node
		for _, parent := range nodes {
			next = append(next, t.step(parent, st)...)
			if t.budget < 0 {
				return nil, errTooSlow()
			}
		}
		nodes = next
	}
	if name := sel.attr; name != "" {
		nodes = slices.DeleteFunc(nodes, func(n *xmlfile.Node) bool { return t.attr(n, name) == nil })
	}
	switch {
	case t.budget < 0:
		return nil, errTooSlow()
	case len(nodes) == 0 || nodes[0] == t.top:
		return nil, errcode.UnlocatedNode.Errorf("the selector finds nothing")
	case len(nodes) > 1:
		return nil, errcode.UnlocatedNode.Errorf("the selector finds %d nodes", len(nodes))
	}
	return nodes[0], nil
}

func errTooSlow() error {
	return errcode.LimitExceeded.Errorf("the patch's selectors search too much of the document; select by position or attribute")
}

func (t *target) step(parent *xmlfile.Node, st step) []*xmlfile.Node {
	// The index answers a leading attribute predicate, and a position after it.
	q, rest := query{facet: facet{test: st.test}}, st.predicates
	if len(rest) > 0 && rest[0].attr != "" {
		q.attr, q.value = rest[0].attr, rest[0].value
		rest = rest[1:]
	}
	if len(rest) > 0 && rest[0].position > 0 {
		q.position = rest[0].position
		rest = rest[1:]
	}
	nodes := t.children(parent, q)
	for _, p := range rest {
		t.budget -= len(nodes)
		switch {
		case !p.positional:
			nodes = slices.DeleteFunc(nodes, func(n *xmlfile.Node) bool { return t.budget < 0 || !t.holds(p, n) })
		case p.position < 1 || p.position > len(nodes):
			return nil
		default:
			nodes = nodes[p.position-1 : p.position]
		}
	}
	return nodes
}

func (t *target) holds(p predicate, n *xmlfile.Node) bool {
	if p.attr != "" {
		a := t.chargedAttr(n, p.attr)
		return a != nil && a.Value == p.value
	}
	if p.child == "" {
		return t.reads(n, p.value)
	}
	for c := range n.Children() {
		t.budget--
		if c.Kind == tree.KindElement && c.Name == p.child && t.reads(c, p.value) {
			return true
		}
	}
	return false
}

// reads reports whether value is n's string value, as XPath defines it.
func (t *target) reads(n *xmlfile.Node, value string) bool {
	nodes := n.All()
	if n.Textual() {
		run := textRun(n)
		t.budget -= len(run)
		nodes = slices.Values(run)
	} else if n.Kind != tree.KindElement {
		return n.Text == value
	}
	for c := range nodes {
		t.budget--
		if c.Textual() {
			var ok bool
			value, ok = strings.CutPrefix(value, c.Text)
			if !ok {
				return false
			}
		}
	}
	return value == ""
}

// textRun returns the text and CDATA nodes that follow one another from first.
func textRun(first *xmlfile.Node) (nodes []*xmlfile.Node) {
	for n := first; n.Textual(); n = n.Next {
		nodes = append(nodes, n)
	}
	return nodes
}

func (t *target) byID(id string) (found []*xmlfile.Node) {
	if t.ids == nil {
		t.ids, t.gone = map[string][]*xmlfile.Node{}, map[*xmlfile.Node]bool{}
		for n := range t.top.All() {
			t.noteID(n)
		}
	}
	seen := map[*xmlfile.Node]bool{}
	for _, n := range t.ids[id] {
		if !t.gone[n] && !seen[n] && t.hasID(n, id) {
			found = append(found, n)
			seen[n] = true
		}
	}
	t.budget -= len(t.ids[id])
	t.ids[id] = slices.Clone(found)
	return found
}

var idNames = []string{"id", xmlfile.XMLID}

func (t *target) hasID(n *xmlfile.Node, id string) bool {
	return slices.ContainsFunc(idNames, func(name string) bool {
		a := t.attr(n, name)
		return a != nil && a.Value == id
	})
}

func (t *target) noteID(n *xmlfile.Node) {
	if t.ids == nil {
		return
	}
	for _, name := range idNames {
		if a := t.attr(n, name); a != nil {
			t.ids[a.Value] = append(t.ids[a.Value], n)
		}
	}
}

// insert puts n after prev, or first if prev is nil.
func (t *target) insert(parent, prev, n *xmlfile.Node) {
	parent.InsertAfter(prev, n)
	t.countUses(n, 1)
	if l := t.lists[parent]; l != nil {
		t.enlist(l, n)
	}
	if t.ids != nil {
		for c := range n.All() {
			t.noteID(c)
		}
	}
}

func (t *target) remove(n *xmlfile.Node) {
	if b := t.blocks.Get(n); b != nil {
		i := slices.Index(b.nodes, n)
		b.nodes = slices.Delete(b.nodes, i, i+1)
		t.changed(n)
		t.changed(n.Next)
	}
	n.Remove()
	t.countUses(n, -1)
	if t.ids != nil {
		for c := range n.All() {
			t.gone[c] = true
		}
	}
}
