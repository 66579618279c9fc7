package xmlfile

import (
	"hash/maphash"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// An expansion is what a reference to an entity that holds markup became: a run
// of siblings, and text that joined the text on either side. The first of the
// siblings keeps it, and the reference is written again while all of it is there.
type expansion struct {
	reference   passage
	lead, trail string // the text before the first sibling, and after the last
	siblings    int
	sum         uint64 // of the siblings
}

// expanding is the builder's state within a reference.
type expanding struct {
	expansion
	parent *Node // nil outside a reference
	first  *Node
	gap    string
}

func (b *builder) addFromEntity(t *xmlread.Token) {
	e := &b.expanding
	if e.parent == nil {
		*e = expanding{parent: b.parent, gap: b.placeGap(b.text.Written(b.done, t.From))}
		e.reference = b.passage(b.text.Written(t.From, t.To))
		b.done = t.To
	}
	switch {
	case t.Kind == xmlread.None:
		b.parent = b.parent.Parent
	case t.Kind == xmlread.Text && e.first == nil:
		e.lead = t.Text
		b.joinLead(t)
	case b.parent != e.parent:
		b.node(t)
	case e.first == nil:
		e.first, e.siblings = b.node(t), 1
	default:
		b.node(t)
		e.siblings++
	}
}

// joinLead adds the text that an entity starts with to any before the reference.
func (b *builder) joinLead(t *xmlread.Token) {
	n := b.parent.Last
	if !n.Is(tree.KindText) {
		b.check(b.node(t), b.expanding.gap, "")
		b.expanding.gap = ""
		return
	}
	if n.Source.rare == nil {
		b.check(n, n.Source.text, n.Text)
	}
	n.Text += t.Text
}

func (b *builder) endExpansion() {
	e := &b.expanding
	if last := e.parent.Last; last.Kind == tree.KindText {
		e.trail = last.Text
		e.siblings--
		b.check(last, "", "")
	}
	e.sum, _ = sumOf(e.first, e.siblings, nil)
	e.first.rare().entity = e.expansion
	b.lead(e.first, e.gap)
	e.parent = nil
}

// placeGap takes what stands before markup and is no text, such as a reference
// to an empty entity. It gives that to the text that an entity ended with, or returns it.
func (b *builder) placeGap(gap string) string {
	if gap == "" || !b.parent.Last.Is(tree.KindText) {
		return gap
	}
	b.check(b.parent.Last, gap, "")
	return ""
}

var seed = maphash.MakeSeed()

// sumOf hashes so many siblings from first, and returns the last of them. It
// returns nil if there are fewer or, given a scope, if a prefix means something else there.
func sumOf(first *Node, siblings int, scope *xmlname.Scope) (sum uint64, last *Node) {
	var h maphash.Hash
	h.SetSeed(seed)
	for n := first; siblings > 0; n, last, siblings = n.Next, n, siblings-1 {
		if n == nil || !hashSubtree(&h, n, scope) {
			return 0, nil
		}
	}
	return h.Sum64(), last
}

func hashSubtree(h *maphash.Hash, n *Node, scope *xmlname.Scope) bool {
	add := func(kind tree.Kind, name, prefix, value string) {
		_ = h.WriteByte(byte(kind))
		for _, s := range [...]string{name, prefix, value} {
			_, _ = h.WriteString(s)
			_ = h.WriteByte(0)
		}
	}
	add(n.Kind, n.Name, n.Prefix, n.Text)
	for _, a := range n.Attrs {
		add(tree.KindTop, a.Name, a.Prefix, a.Value)
	}
	if scope != nil {
		defer scope.Truncate(scope.Len())
		n.Bind(scope)
		for _, b := range n.Bindings() {
			if uri, _ := scope.URI(b.Prefix); uri != b.URI {
				return false
			}
		}
	}
	for c := range n.Children() {
		if !hashSubtree(h, c, scope) {
			return false
		}
	}
	return h.WriteByte(0) == nil
}

// intact returns the expansion that starts at n, and its last sibling, if its
// reference still stands for them. before is the text that directly precedes n.
func (w *writer) intact(n *Node, before string) (*expansion, *Node) {
	if n == nil || n.Source.rare == nil || n.Source.rare.entity.siblings == 0 || w.fragment {
		return nil, nil
	}
	e := &n.Source.rare.entity
	if !strings.HasSuffix(before, e.lead) || !w.holds(e.reference) || n.Parent.Kind != tree.KindElement {
		return nil, nil
	}
	sum, last := sumOf(n, e.siblings, &w.scope)
	if last == nil || sum != e.sum || e.trail != "" && (!last.Next.Is(tree.KindText) || !strings.HasPrefix(last.Next.Text, e.trail)) {
		return nil, nil
	}
	return e, last
}
