package treediff

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// An item is what the matcher knows about a node. White space between nodes
// hangs on its neighbour and is in no hash, so indentation decides nothing.
type item struct {
	node *xmlfile.Node
	text string // with that of any text nodes joined to it
	run  int    // how many text nodes it stands for

	parent       *item
	kids         []*item
	indent, tail *item // the white space before it, and after its last child
	index        int   // in parent.kids
	end          int   // the index after its subtree, in its tree's list
	branch       bool  // it has elements among its children

	id   string
	mate *item

	hash    uint64   // of the subtree
	content uint64   // of the children alone
	attrs   []uint64 // a hash for each attribute
	own     sketch   // of attrs and content
	deep    sketch   // of the attributes and words in the subtree
	outline sketch   // of a shape's numbers, if they were needed
}

// items lists a tree in document order, joining adjacent text nodes if asked.
func items(top *xmlfile.Node, join bool) []*item {
	list := []*item{{node: top}}
	open := list[0]
	var indent *item
	closeUntil := func(parent *xmlfile.Node) {
		for ; open != nil && open.node != parent; open = open.parent {
			open.end = len(list)
			if indent != nil && indent.parent == open {
				open.tail, indent = indent, nil
			}
		}
	}
	for n := range top.All() {
		if n == top || join && n.Is(tree.KindText) && n.Prev.Is(tree.KindText) {
			continue
		}
		closeUntil(n.Parent)
		it := &item{node: n, text: n.Text, run: 1, parent: open, id: n.IDAttr()}
		if join && n.Is(tree.KindText) && n.Next.Is(tree.KindText) {
			parts := []string{n.Text}
			for c := n.Next; c.Is(tree.KindText); c = c.Next {
				parts = append(parts, c.Text)
			}
			it.text, it.run = strings.Join(parts, ""), len(parts)
		}
		if n.Is(tree.KindText) && xmlfile.IsBlank(it.text) {
			indent = it
			continue
		}
		it.indent, indent, it.index = indent, nil, len(open.kids)
		open.kids, open.branch = append(open.kids, it), open.branch || n.Is(tree.KindElement)
		list, open = append(list, it), it
	}
	closeUntil(nil)
	return list
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, bits.RotateLeft64(b, 23)^0xd1b54a32d192ed03)
	return hi ^ lo + a
}

// digest fills in the hashes and sketches. An id counts only if countID says
// so: editors give ids to elements that had none.
func digest(list []*item, countID func(string) bool) {
	var features []uint32
	for _, it := range slices.Backward(list) {
		n := it.node
		name := mix(uint64(n.Kind), xxhash.Sum64String(n.Name))
		it.content = xxhash.Sum64String(it.text)
		for _, kid := range it.kids {
			it.content = mix(it.content, kid.hash)
		}
		sum := uint64(0)
		features = features[:0]
		it.attrs = make([]uint64, 0, len(n.Attrs))
		for i := range n.Attrs {
			a := &n.Attrs[i]
			if a.IsDeclaration() || (a.Name == "id" || a.Name == xmlfile.XMLID) && !countID(a.Value) {
				continue
			}
			h := mix(mix(name, xxhash.Sum64String(a.Name)), xxhash.Sum64String(a.Value))
			it.attrs, features, sum = append(it.attrs, h), append(features, uint32(h)), sum+h
		}
		it.hash = mix(mix(name, sum), it.content)

		if len(it.kids) == 0 && n.Is(tree.KindElement) {
			it.own = newSketch(features)
			it.deep = it.own
			continue
		}
		// Text content counts as one attribute would, and child elements as two.
		own := append(slices.Clone(features), uint32(it.content))
		if it.branch {
			own = append(own, uint32(it.content>>32))
		}
		it.own = newSketch(own)
		for word := range strings.FieldsSeq(it.text) {
			features = append(features, uint32(xxhash.Sum64String(word)))
		}
		for _, kid := range it.kids {
			if features = append(features, kid.deep...); len(kid.deep) == 0 {
				features = append(features, uint32(kid.hash))
			}
		}
		it.deep = newSketch(features)
	}
}

// Hashes returns a hash of each subtree, in which white space between nodes,
// prefixes and the order of attributes play no part.
func Hashes(top *xmlfile.Node) map[*xmlfile.Node]uint64 {
	list := items(top, false)
	digest(list, func(string) bool { return true })
	hashes := make(map[*xmlfile.Node]uint64, len(list))
	for _, it := range list {
		hashes[it.node] = it.hash
	}
	return hashes
}

// marks calls yield with hashes that may tell an element from all others: each
// attribute, each child, and everything but one attribute or the content.
func (it *item) marks(yield func(uint64)) {
	all := xxhash.Sum64String(it.node.Name)
	for _, h := range it.attrs {
		all += h
	}
	yield(all)
	for _, h := range it.attrs {
		yield(h)
		yield(all - h + it.content)
	}
	yield(all + it.content) // the mark that it has once it gains an attribute
	for _, kid := range it.kids {
		yield(mix(kid.hash, 1))
	}
}

// A sketch is the smallest hashes of a set, in order. Comparing two estimates
// how alike the sets are, in bounded time.
type sketch []uint32

const sketchSize = 48

func newSketch(features []uint32) sketch {
	slices.Sort(features)
	features = slices.Compact(features)
	return slices.Clone(features[:min(len(features), sketchSize)])
}

// alike returns the Dice coefficient of two sets in thousandths, counting the
// name that their nodes share as one more member of each.
func alike(a, b sketch) int32 {
	limit := uint32(math.MaxUint32) // above it, one of the sets is unknown
	for _, s := range [...]sketch{a, b} {
		if len(s) == sketchSize {
			limit = min(limit, s[sketchSize-1])
		}
	}
	shared, total := int32(2), int32(2)
	for len(a) > 0 && a[0] <= limit || len(b) > 0 && b[0] <= limit {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			a = a[1:]
		case len(a) == 0 || b[0] < a[0]:
			b = b[1:]
		default:
			a, b, shared, total = a[1:], b[1:], shared+2, total+1
		}
		total++
	}
	return 1000 * shared / total
}

// compatible reports whether old can have become n. A replica cannot rename a
// node, another id means another node, and ids are seldom taken away.
func compatible(old, n *item) bool {
	return old.node.Kind == n.node.Kind && old.node.Name == n.node.Name &&
		(old.id == "" || old.id == n.id || n.id == "" && old.hash == n.hash)
}

// likeness compares two compatible items, in thousandths. rank orders
// candidates; strength is the better of the evidence from the node itself and
// from its subtree.
func likeness(a, b *item) (rank, strength int32) {
	own, deep := alike(a.own, b.own), alike(a.deep, b.deep)
	if a.id == "" && max(own, deep) >= alikeInPlace && redrawn(a, b) {
		return 0, 0
	}
	return (own + deep) / 2, max(own, deep)
}

// substantial reports whether there is enough in an element that an equal one
// elsewhere is unlikely to be chance, as <version>2</version> would be.
func (it *item) substantial() bool { return len(it.attrs) >= 2 || len(it.deep) >= 5 }
