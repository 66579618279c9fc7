package treediff

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// An item is what the matcher knows about a node. White space between nodes
// has no item and is in no hash, so indentation decides nothing.
type item struct {
	node *xmlfile.Node
	mate *item

	parent  *item
	kids    []*item
	index   int   // in parent.kids
	end     int32 // the index after its subtree, in its tree's list
	run     int32 // how many text nodes it stands for
	mixed   bool  // it has text among them
	doubted bool  // it has a rival, so it is matched only if firm
	branch  bool  // it has elements among its children

	schema   *Schema // nil unless it is being matched for a merge
	mark     uint64
	searched bool // for its mark

	key     uint64 // its [Schema.Name], once the matcher has needed it
	id      string
	idCount *occurrences[int32] // of its id, if it has one and is being matched

	hash     uint64   // of the subtree
	content  uint64   // of the children alone
	attrs    []uint64 // a hash for each attribute
	sketches *sketches
}

// wary reports whether it is being matched for a merge.
func (it *item) wary() bool { return it.schema != nil }

// text returns the node's text, with that of any text nodes joined to it.
func (it *item) text() string {
	if it.run <= 1 {
		return it.node.Text
	}
	return xmlfile.JoinText(it.nodes())
}

// items lists a tree in document order, joining adjacent text nodes if asked.
// It also returns the number of nodes.
func items(top *xmlfile.Node, join bool) (list []*item, nodes int) {
	size := 0
	for n := range top.All() {
		nodes++
		if !n.Blank() {
			size++
		}
	}
	slab, lists := make([]item, size), make([]*item, size)
	list = append(make([]*item, 0, size), &item{node: top})
	open := list[0]
	closeUntil := func(parent *xmlfile.Node) {
		for ; open != nil && open.node != parent; open = open.parent {
			open.end = int32(len(list))
		}
	}
	for n := range top.All() {
		text := n.Is(tree.KindText)
		if n == top || join && text && n.Prev.Is(tree.KindText) {
			continue
		}
		run, blank := int32(1), n.Blank()
		for c := n.Next; join && text && c.Is(tree.KindText); c = c.Next {
			run++
			blank = blank && c.Blank()
		}
		if blank {
			continue
		}
		closeUntil(n.Parent)
		it := &slab[len(list)]
		it.node, it.run, it.parent, it.id, it.index = n, run, open, n.IDAttr(), len(open.kids)
		open.kids = lists[:it.index+1] // which only counts them for now
		open.branch = open.branch || n.Is(tree.KindElement)
		open.mixed = open.mixed || n.Textual()
		list = append(list, it)
		open = it
	}
	closeUntil(nil)
	for _, it := range list {
		it.kids = xmlfile.Take(&lists, len(it.kids), 0)
		if it.parent != nil {
			it.parent.kids[it.index] = it
		}
	}
	return list, nodes
}

// spaces returns the last nodes that may be white space before it, and before its end tag.
func (it *item) spaces() [2]*xmlfile.Node {
	if it.parent == nil {
		return [2]*xmlfile.Node{nil, it.node.Last}
	}
	return [2]*xmlfile.Node{it.node.Prev, it.node.Last}
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, bits.RotateLeft64(b, 23)^0xd1b54a32d192ed03)
	return hi ^ lo + a
}

// digest fills in the hashes. An id counts only if countID says so: editors
// give ids to elements that had none.
func digest(list []*item, countID func(it *item, id string) bool) {
	var slab []uint64
	for _, it := range slices.Backward(list) {
		n := it.node
		name := mix(uint64(n.Kind), xxhash.Sum64String(n.Name))
		it.content = xxhash.Sum64String(it.text())
		for _, kid := range it.kids {
			it.content = mix(it.content, kid.hash)
		}
		it.attrs = xmlfile.Take(&slab, len(n.Attrs), min(4*len(list), 4096))[:0]
		sum := uint64(0)
		for i := range n.Attrs {
			a := &n.Attrs[i]
			if a.IsDeclaration() || xmlfile.IsID(a.Name) && !countID(it, a.Value) {
				continue
			}
			h := mix(mix(name, xxhash.Sum64String(a.Name)), xxhash.Sum64String(a.Value))
			it.attrs = append(it.attrs, h)
			sum += h
		}
		it.hash = mix(mix(name, sum), it.content)
	}
}

// Hashes returns a hash of each subtree, in which white space between nodes,
// prefixes and the order of attributes play no part.
func Hashes(top *xmlfile.Node) (hashes xmlfile.Table[uint64]) {
	list, _ := items(top, false)
	digest(list, func(*item, string) bool { return true })
	for _, it := range list {
		hashes.Set(it.node, it.hash)
	}
	return hashes
}

// traits calls yield with hashes that may tell an element from all others: each
// attribute, each child, and everything but one attribute or the content.
func (it *item) traits(yield func(uint64)) {
	if it.node.Kind != tree.KindElement && it.parent != nil {
		return
	}
	all := nameHash(it)
	for _, h := range it.attrs {
		all += h
	}
	yield(all)
	for _, h := range it.attrs {
		yield(h)
		yield(all - h + it.content)
	}
	yield(all + it.content) // the trait that it has once it gains an attribute
	for _, kid := range it.kids {
		yield(mix(kid.hash, 1))
	}
	if it.wary() && it.marked() != 0 {
		yield(mix(it.mark, 2))
	}
}

// compatible reports whether old can have become n. A replica cannot rename a
// node, another id or key means another node, and ids are seldom taken away.
func compatible(old, n *item) bool {
	return old.node.Kind == n.node.Kind && old.node.Name == n.node.Name &&
		(old.key == n.key || old.key == 0 || n.key == 0 || old.id != "" && old.id == n.id) &&
		(old.id == "" || old.id == n.id || n.id == "" && old.hash == n.hash)
}

// likeness compares two compatible items, in thousandths. rank orders
// candidates; strength is the better of the evidence from the node itself and
// from its subtree.
func likeness(a, b *item) (rank, strength int32) {
	if a.isEmpty() && b.isEmpty() && len(a.attrs)+len(b.attrs) > 2 && !shareAttr(a, b) { // which spares their sketches
		return 0, 0
	}
	rank, strength = resemblance(a, b)
	if strength >= alikeInPlace && redrawn(a, b) || mistrusted(a, b) {
		return 0, 0
	}
	if a.wary() && strength < alikeInPlace && (grown(a, b) || sameHeading(a, b)) {
		strength = alikeInPlace
	}
	return rank, strength
}

// shareAttr reports whether two items may have an equal attribute.
func shareAttr(a, b *item) bool {
	const few = 8
	return max(len(a.attrs), len(b.attrs)) > few || slices.ContainsFunc(a.attrs, func(h uint64) bool { return slices.Contains(b.attrs, h) })
}

// mistrusted reports whether a merge should not pair two elements by position:
// one has a rival, or they are passages with too little in common.
func mistrusted(a, b *item) bool {
	const long, alikeInWords = 6, 450
	if doubted := a.doubted || b.doubted; !a.wary() || doubted || !a.mixed {
		return a.wary() && doubted
	}
	x, y := a.sketched().deep, b.sketched().deep
	return len(x)+len(y) >= 2*(long+len(a.attrs)) && alike(x, y) < alikeInWords && !grown(a, b)
}

// sameHeading reports whether two elements have equal attributes, and start with the same element of text.
func sameHeading(a, b *item) bool {
	if len(a.kids) == 0 || len(b.kids) == 0 || a.kids[0].hash != b.kids[0].hash {
		return false
	}
	_, leaf := leafText(a.kids[0].node)
	return leaf && slices.Equal(a.attrs, b.attrs)
}

// grown reports whether one of two elements is the other with children added.
func grown(a, b *item) bool {
	if len(a.kids) > len(b.kids) {
		a, b = b, a
	}
	if len(a.kids) == 1 && len(b.kids) == 1 && a.kids[0].node.Textual() {
		x, y := a.kids[0].node.Text, b.kids[0].node.Text
		return slices.Equal(a.attrs, b.attrs) && (strings.HasPrefix(x, y) || strings.HasPrefix(y, x) || strings.HasSuffix(x, y) || strings.HasSuffix(y, x))
	}
	if !b.branch {
		return false
	}
	const few = 64
	rest := a.kids
	for _, kid := range b.kids[:min(len(b.kids), few)] {
		if len(rest) > 0 && rest[0].hash == kid.hash {
			rest = rest[1:]
		}
	}
	return len(rest) == 0 && slices.Equal(a.attrs, b.attrs)
}

// resemblance is [likeness] by content alone.
func resemblance(a, b *item) (rank, strength int32) {
	deep := alike(a.sketched().deep, b.sketched().deep)
	own := deep
	if !a.isEmpty() || !b.isEmpty() {
		own = alike(a.sketches.own, b.sketches.own)
	}
	strength = max(own, deep)
	switch {
	case !a.wary():
	case sameMark(a, b):
		return (own+deep)/2 + 2*clearLead, max(strength, alikeMoved)
	case strength >= alikeMoved && (a.marked() != b.marked() || reshaped(a.node, b.node)):
		strength = alikeMoved - 1 // its style alone does not follow an element to another place
	}
	return (own + deep) / 2, strength
}

// isEmpty reports whether it is an element without children.
func (it *item) isEmpty() bool { return len(it.kids) == 0 && it.node.Kind == tree.KindElement }

// substantial reports whether there is enough in an element that an equal one
// elsewhere is unlikely to be chance, as <version>2</version> would be.
func (it *item) substantial() bool { return len(it.attrs) >= 2 || len(it.sketched().deep) >= 5 }
