// Package xmllimit holds the limits on XML that comes in, whichever way it comes.
//
// A small input can stand for much: through entities, attribute defaults,
// compression, or one long namespace that many names share. So each of these is
// counted against an allowance plus a multiple of the input's size.
package xmllimit

import "github.com/xtxp/xtxp/errcode"

// Limits that hold for any input.
const (
	// MaxBytes bounds an input, and what it expands to.
	MaxBytes = 1 << 30
	// MaxDepth bounds the nesting of elements.
	MaxDepth = 10_000
	// MaxEntityDepth bounds the nesting of entities.
	MaxEntityDepth = 64
)

// TooLarge returns the error for input past [MaxBytes].
func TooLarge() error {
	return errcode.LimitExceeded.Errorf("the input is larger than %d bytes", MaxBytes)
}

// TooDeep returns the error for input past [MaxDepth].
func TooDeep() error {
	return errcode.LimitExceeded.Errorf("elements are nested more than %d deep", MaxDepth)
}

// Inflated returns how many bytes a compressed file may hold.
func Inflated(compressed int) int64 { return min(1<<20+100*int64(compressed), MaxBytes) }

// CompressedSize returns the size that a compressed file counts as in a [Budget].
func CompressedSize(compressed, inflated int) int { return min(4*compressed, inflated) }

// A Budget counts what one input has stood for so far. The zero Budget is that
// of an empty input.
type Budget struct {
	size                   int64
	expanded, names, parts int64
}

// Earn adds n bytes to the size of the input.
func (b *Budget) Earn(n int) { b.size += int64(n) }

// Fresh returns the budget of the same input with nothing spent.
func (b *Budget) Fresh() *Budget { return &Budget{size: b.size} }

func (b *Budget) expansion() int64 { return min(1<<20+10*b.size, MaxBytes-b.size) }

// Expand counts bytes that an entity or an attribute default adds.
func (b *Budget) Expand(n int) error {
	b.expanded += int64(n)
	if limit := b.expansion(); b.expanded > limit {
		return errcode.LimitExceeded.Errorf("entities expand to more than %d bytes", limit)
	}
	return nil
}

// Names counts bytes of names, each with its namespace written out.
func (b *Budget) Names(n int) error {
	b.names += int64(n)
	if limit := 16<<20 + 64*b.size; b.names > limit {
		return errcode.LimitExceeded.Errorf("with their namespaces written out, the names exceed %d bytes", limit)
	}
	return nil
}

// Copy counts bytes that an edit writes again.
func (b *Budget) Copy(n int) error {
	b.expanded += int64(n)
	if limit := b.expansion(); b.expanded > limit {
		return errcode.LimitExceeded.Errorf("the copies exceed %d bytes", limit)
	}
	return nil
}

// attrsPerNode attributes take about the memory of one node.
const attrsPerNode = 4

// Nodes counts nodes and their attributes. XML that is written out in full stays
// within this limit, since two nodes take at least five bytes.
func (b *Budget) Nodes(n, attrs int) error {
	b.parts += attrsPerNode*int64(n) + int64(attrs)
	if limit := 50_000 + b.size/2; b.parts > attrsPerNode*limit {
		return errcode.LimitExceeded.Errorf("the XML expands to more than %d nodes", limit)
	}
	return nil
}

// Visits returns how many nodes the selectors of a patch may look at, for a
// patch and a document of so many bytes, besides [VisitsPerOperation].
func Visits(size int) int { return int(min(20_000_000+200*int64(size), 200_000_000)) }

// VisitsPerOperation is what each operation adds to [Visits].
const VisitsPerOperation = 10_000
