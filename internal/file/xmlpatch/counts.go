package xmlpatch

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// maxCounted bounds the queries whose counts a list keeps.
const maxCounted = 1024

// counts spare a step by position from adding up the blocks before its own.
// An edit leaves true those up to its block, and that is all that a patch needs
// if it goes through the siblings in either direction.
type counts struct {
	before  map[query][]int // how many nodes pass before each of the first blocks
	longest int
}

// dropAfter forgets the counts that include a block.
func (c *counts) dropAfter(block int) {
	if c.longest <= block+1 {
		return
	}
	c.longest = block + 1
	for q, before := range c.before {
		c.before[q] = before[:min(len(before), c.longest)]
	}
}

// byPosition answers a query that has a position and depends on no attribute.
func (t *target) byPosition(l *list, q query) []*xmlfile.Node {
	c, position := &l.counts, q.position
	q.position = 0
	before := c.before[q]
	if before == nil {
		before = []int{0}
		if c.before == nil || len(c.before) == maxCounted {
			c.before = map[query][]int{}
		}
	}
	defer func() {
		c.before[q] = before
		c.longest = max(c.longest, len(before))
	}()
	after, _ := slices.BinarySearch(before, position)
	for i := after - 1; i < len(l.blocks); i++ {
		nodes := t.answer(l.blocks[i], q)
		if skip := position - 1 - before[i]; skip < len(nodes) {
			return []*xmlfile.Node{nodes[skip]}
		}
		before = append(before, before[i]+len(nodes))
	}
	return nil
}
