package harness

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// treesUpTo yields every ordered tree of at most so many elements as XML, small
// ones first. The elements are named a, b, c and so on in document order.
func treesUpTo(nodes int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for n := 1; n <= nodes; n++ {
			for _, children := range forests(n-1, 'b') {
				if !yield("<a>" + children + "</a>") {
					return
				}
			}
		}
	}
}

// forests returns every list of trees with so many elements in all, named from name on.
func forests(nodes int, name rune) (list []string) {
	if nodes == 0 {
		return []string{""}
	}
	for inside := range nodes {
		for _, children := range forests(inside, name+1) {
			for _, rest := range forests(nodes-1-inside, name+1+rune(inside)) {
				list = append(list, "<"+string(name)+">"+children+"</"+string(name)+">"+rest)
			}
		}
	}
	return list
}

// A past says which edits each edit has seen: bit j of past[i] is set if i has seen j.
type past []uint

// allPasts returns every partial order of so many edits, or unless causal only the one in which none sees another.
func allPasts(edits int, causal bool) []past {
	if !causal {
		return []past{make(past, edits)}
	}
	pasts := []past{{}}
	for i := range edits {
		var longer []past
		for _, p := range pasts {
			for seen := range uint(1) << edits {
				if next := append(slices.Clip(p), seen); seen&(1<<i) == 0 && next.transitive() {
					longer = append(longer, next)
				}
			}
		}
		pasts = longer
	}
	return pasts
}

func (p past) sees(i, j int) bool { return p[i]&(1<<j) != 0 }

// transitive reports whether each edit has seen all that those which it has seen have.
func (p past) transitive() bool {
	for i := range p {
		for j := range p {
			if p.sees(i, j) && p[j]&^p[i] != 0 {
				return false
			}
		}
	}
	return true
}

// sequence returns the edits so that each comes after those that it has seen.
func (p past) sequence() []int {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return bits.OnesCount(p[i]) - bits.OnesCount(p[j]) })
	return order
}

// structuralEdits returns every remove, every move and every insert of xml that is valid in a tree of elements.
func structuralEdits(v *tree.View, xml string) (edits []ops.Op) {
	spots := []spot{{v.Root().Node, []int{}}}
	for i := 0; i < len(spots); i++ {
		for index := range v.NumChildren(spots[i].Node) {
			spots = append(spots, spot{v.Child(spots[i].Node, index), append(slices.Clip(spots[i].path), index)})
		}
	}
	for _, s := range spots[1:] {
		edits = append(edits, ops.Op{Kind: ops.Remove, Path: s.path})
	}
	for _, parent := range spots {
		for index := range v.NumChildren(parent.Node) + 1 {
			edits = append(edits, ops.Op{Kind: ops.Insert, Parent: parent.path, Index: index, XML: xml})
			for _, s := range spots[1:] {
				if !s.holds(parent) {
					edits = append(edits, ops.Op{Kind: ops.Move, Path: s.path, NewParent: parent.path, Index: index})
				}
			}
		}
	}
	return edits
}

// everyOrder returns each order of the edits 1 to n after the genesis 0, and one with the genesis last.
func everyOrder(n int) (orders []Order) {
	indexes := make([]int, n+1)
	for i := range indexes {
		indexes[i] = i
	}
	for more := true; more; more = nextPermutation(indexes[1:]) {
		orders = append(orders, Order{Kind: "permuted", Indexes: slices.Clone(indexes)})
	}
	return append(orders, Order{Kind: "reversed", Indexes: append(indexes[1:], 0)})
}
