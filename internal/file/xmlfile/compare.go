package xmlfile

import (
	"cmp"
	"iter"
	"slices"
)

// ChangedAttrs yields both versions of each attribute whose value differs, with
// nil for one that is absent: first those that updated has, in its order, and
// then those that it lacks. Namespace declarations count as attributes.
func ChangedAttrs(old, updated *Node) iter.Seq2[*Attr, *Attr] {
	return func(yield func(was, is *Attr) bool) {
		inOld, shared := old.AttrLookup(), 0
		for i := range updated.Attrs {
			is := &updated.Attrs[i]
			was := inOld(is.Name)
			if was != nil {
				shared++
			}
			if (was == nil || was.Value != is.Value) && !yield(was, is) {
				return
			}
		}
		if shared == len(old.Attrs) {
			return
		}
		inUpdated := updated.AttrLookup()
		for i := range old.Attrs {
			if was := &old.Attrs[i]; inUpdated(was.Name) == nil && !yield(was, nil) {
				return
			}
		}
	}
}

// SameContent reports whether two nodes are equal apart from their children,
// their layout, their prefixes and the order of their attributes.
func SameContent(a, b *Node) bool {
	if a.Kind != b.Kind || a.Name != b.Name || a.Text != b.Text {
		return false
	}
	if SameAttrs(a, b) {
		return true
	}
	for was, is := range ChangedAttrs(b, a) {
		if !cmp.Or(was, is).IsDeclaration() {
			return false
		}
	}
	return true
}

// SameAttrs reports whether two nodes have the same attributes and declarations,
// with the same prefixes and in the same order.
func SameAttrs(a, b *Node) bool {
	return slices.EqualFunc(a.Attrs, b.Attrs, func(x, y Attr) bool {
		return x.Value == y.Value && x.Name == y.Name && x.Prefix == y.Prefix
	})
}

// SameSource reports whether two nodes are written alike, apart from their children.
func SameSource(a, b *Node) bool {
	return a.Name == b.Name && a.Prefix == b.Prefix && a.Text == b.Text && a.Source.same(b.Source) && a.Lead == b.Lead &&
		SameAttrs(a, b) && slices.EqualFunc(a.Attrs, b.Attrs, func(x, y Attr) bool { return x.laidOut() == y.laidOut() })
}

// Equal reports whether two trees have one shape, and same holds for each pair
// of their nodes.
func Equal(a, b *Node, same func(a, b *Node) bool) bool {
	for x, y := a, b; x != nil; x, y = x.Following(a), y.Following(b) {
		if !same(x, y) || (x.First == nil) != (y.First == nil) || x != a && (x.Next == nil) != (y.Next == nil) {
			return false
		}
	}
	return true
}
