package treediff

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A sketch is the smallest hashes of a set, in order. Comparing two estimates
// how alike the sets are, in bounded time.
type sketch []uint32

const (
	sketchSize  = 48
	maxFeatures = 1024 // that a text gathers before it drops the large ones
)

func newSketch(features []uint32) sketch {
	slices.Sort(features)
	features = slices.Compact(features)
	return append(sketch{}, features[:min(len(features), sketchSize)]...)
}

// alike returns the Dice coefficient of two sets in thousandths, counting the
// name that their nodes share as one more member of each.
func alike(a, b sketch) int32 {
	// Above the end of a full sketch, one of the sets is unknown.
	if len(a) == sketchSize {
		b = b.upTo(a[sketchSize-1])
	}
	if len(b) == sketchSize {
		a = a.upTo(b[sketchSize-1])
	}
	shared := 2
	for i, j := 0, 0; i < len(a) && j < len(b); {
		x, y := a[i], b[j]
		if x == y {
			shared += 2
		}
		if x <= y {
			i++
		}
		if y <= x {
			j++
		}
	}
	return int32(1000*shared) / int32(2+len(a)+len(b))
}

func (s sketch) upTo(limit uint32) sketch {
	for len(s) > 0 && s[len(s)-1] > limit {
		s = s[:len(s)-1]
	}
	return s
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
	lacking := append(make([]*item, 0, 16), it)
	for i := 0; i < len(lacking); i++ {
		for _, kid := range lacking[i].kids {
			if kid.sketches == nil {
				lacking = append(lacking, kid)
			}
		}
	}
	for _, it := range slices.Backward(lacking) {
		it.sketch()
	}
	return it.sketches
}

// sketch makes an item's sketches from those of its children.
func (it *item) sketch() {
	features := make([]uint32, 0, 128)
	for _, h := range it.attrs {
		features = append(features, uint32(h))
	}
	if it.isEmpty() {
		own := newSketch(features)
		it.sketches = &sketches{own: own, deep: own}
		return
	}
	// Text content counts as one attribute would, and child elements as two.
	own := append(make([]uint32, 0, 16), features...)
	own = append(own, uint32(it.content))
	if it.branch {
		own = append(own, uint32(it.content>>32))
	}
	before := uint64(0)
	for word := range strings.FieldsSeq(it.text()) {
		h := xxhash.Sum64String(word)
		features = append(features, uint32(h))
		if it.wary() && before != 0 { // any two sentences share words, but seldom pairs of them
			features = append(features, uint32(mix(before, h)))
		}
		before = h
		if len(features) >= maxFeatures {
			features = append(features[:0], newSketch(features)...)
		}
	}
	for _, kid := range it.kids {
		features = append(features, kid.sketches.deep...)
		if len(kid.sketches.deep) == 0 {
			features = append(features, uint32(kid.hash))
		}
	}
	it.sketches = &sketches{own: newSketch(own), deep: newSketch(features)}
}
