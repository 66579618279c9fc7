package columnar_test

import (
	"testing"
	"testing/synctest"

	"github.com/xtxp/xtxp/internal/crdt/columnar"
)

// Programs save documents in their tests, each in a bubble of its own.
func TestTablesWorkInOneBubbleAfterAnother(t *testing.T) {
	for range 3 {
		synctest.Test(t, func(t *testing.T) {
			table, _ := columnar.Parse(columnar.Pack([][]byte{[]byte("column")}))
			if columns, err := table.Columns(); err != nil || string(columns[0]) != "column" {
				t.Errorf("got %q, %v", columns, err)
			}
		})
	}
}
