package treediff

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// A mark is what a person would know an element by, where its family has no
// names: the first word, however deep inside, that like siblings seldom share.

// Mark returns a hash of an element's mark, or 0.
func (s *Schema) Mark(n *xmlfile.Node) uint64 {
	column, ok := s.markColumn(n)
	if !ok {
		return 0
	}
	for _, v := range s.values(make([]value, 0, 16), n) {
		if v.column == column {
			return v.cell()
		}
	}
	return 0
}

// markColumn returns where n and its like have their marks.
func (s *Schema) markColumn(n *xmlfile.Node) (column uint64, ok bool) {
	c := s.familyOf(n)
	if c == nil || c.most < 3 || c.isInline() || IsDrawn(n) {
		return 0, false
	}
	c.search.Do(func() {
		if !s.ruleOf(c).names && !c.hasIDs() {
			c.mark, c.marked = s.findMark(c)
		}
	})
	return c.mark, c.marked
}

// findMark looks through the first members of a family for a column of words that
// most of them have, and that at most a tenth repeat.
func (s *Schema) findMark(c *family) (column uint64, ok bool) {
	const enough = 256
	type cell struct {
		parent *xmlfile.Node
		hash   uint64
	}
	sample := c.members[:min(len(c.members), enough)]
	var columns []uint64
	var list []value
	words, repeats, seen := map[uint64]int{}, map[uint64]int{}, map[cell]bool{}
	for _, n := range sample {
		list = s.values(list[:0], n)
		for _, v := range list {
			if !v.isWord() {
				continue
			}
			if words[v.column] == 0 {
				columns = append(columns, v.column)
			}
			words[v.column]++
			if seen[cell{n.Parent, v.cell()}] {
				repeats[v.column]++
			}
			seen[cell{n.Parent, v.cell()}] = true
		}
	}
	i := slices.IndexFunc(columns, func(column uint64) bool {
		return 4*words[column] >= 3*len(sample) && 10*repeats[column] <= words[column]
	})
	if i < 0 {
		return 0, false
	}
	return columns[i], true
}

// sameMark reports whether two items have one mark.
func sameMark(a, b *item) bool { return a.marked() != 0 && a.marked() == b.marked() }

// marked returns its mark, which it looks for once.
func (it *item) marked() uint64 {
	if !it.searched {
		it.mark, it.searched = it.schema.Mark(it.node), true
	}
	return it.mark
}
