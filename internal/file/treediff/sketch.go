package treediff

import (
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/tree"
)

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
			a, b = a[1:], b[1:]
			shared += 2
			total++
		}
		total++
	}
	return 1000 * shared / total
}

// sketches are what an item is compared by, if hashes and ids leave it unmatched.
type sketches struct {
	own     sketch // of attrs and content
	deep    sketch // of the attributes and words in the subtree
	outline sketch // of a shape's numbers, if they were needed
}

// sketched returns its sketches. The first call makes those of its whole subtree.
func (it *item) sketched() *sketches {
	if it.sketches != nil {
		return it.sketches
	}
	lacking := []*item{it}
	for i := 0; i < len(lacking); i++ {
		for _, kid := range lacking[i].kids {
			if kid.sketches == nil {
				lacking = append(lacking, kid)
			}
		}
	}
	features := make([]uint32, 0, 64)
	for _, it := range slices.Backward(lacking) {
		features = it.sketch(features[:0])
	}
	return it.sketches
}

// sketch makes an item's sketches from those of its children. It returns
// features, which is scratch space.
func (it *item) sketch(features []uint32) []uint32 {
	for _, h := range it.attrs {
		features = append(features, uint32(h))
	}
	if len(it.kids) == 0 && it.node.Is(tree.KindElement) {
		own := newSketch(features)
		it.sketches = &sketches{own: own, deep: own}
		return features
	}
	// Text content counts as one attribute would, and child elements as two.
	own := append(slices.Clone(features), uint32(it.content))
	if it.branch {
		own = append(own, uint32(it.content>>32))
	}
	before := uint64(0)
	for word := range strings.FieldsSeq(it.text()) {
		h := xxhash.Sum64String(word)
		features = append(features, uint32(h))
		if it.wary && before != 0 { // any two sentences share words, but seldom pairs of them
			features = append(features, uint32(mix(before, h)))
		}
		before = h
	}
	for _, kid := range it.kids {
		features = append(features, kid.sketches.deep...)
		if len(kid.sketches.deep) == 0 {
			features = append(features, uint32(kid.hash))
		}
	}
	it.sketches = &sketches{own: newSketch(own), deep: newSketch(features)}
	return features
}
