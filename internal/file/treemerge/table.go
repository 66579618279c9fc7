package treemerge

import (
	"slices"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// findRagged reports a table whose rows have equally many cells on each side, but not in the result.
func (m *merger) findRagged() {
	for _, e := range m.built[1:] {
		if e.edited != [2]bool{true, true} || e.side[0] == nil || e.side[1] == nil || m.found[e] != nil {
			continue
		}
		was := m.columns(e.base)
		if was < 2 {
			continue
		}
		has := []int{m.columns(e.side[0]), m.columns(e.side[1])}
		if !slices.Contains(has, 0) && (has[0] != was || has[1] != was) && m.columns(e.out) == 0 && e.out.First != e.out.Last {
			m.conflict(e, Conflict{Kind: Table, nodes: e.side})
		}
	}
}

// columns returns how many unnamed cells each of an element's rows has. It is 0 unless there are several rows, all of one length.
func (m *merger) columns(table *xmlfile.Node) (count int) {
	rows := 0
	for row := range table.Children() {
		if row.Kind != tree.KindElement {
			continue
		}
		cells := 0
		for cell := range row.Children() {
			if cell.Kind != tree.KindElement {
				continue
			}
			if !m.schema.IsCell(cell) {
				return 0
			}
			cells++
		}
		if rows > 0 && cells != count {
			return 0
		}
		rows, count = rows+1, cells
	}
	if rows < 2 {
		return 0
	}
	return count
}
