package doc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// BenchmarkMove moves a leaf, and a group of 100,000 elements, between two parents.
func BenchmarkMove(b *testing.B) {
	for i, name := range []string{"leaf", "group"} {
		b.Run(name, func(b *testing.B) {
			d := replicasOf(b, "<r><p/><g>"+strings.Repeat("<p/>", 100_000)+"</g><to/><to/></r>", doc.Linked, 1)[0]
			var node tree.Element
			var parents [2]tree.Element
			update(b, d, func(tx *doc.Tx) error {
				node, parents = child(tx, i), [2]tree.Element{child(tx, 2), child(tx, 3)}
				return nil
			})
			size := 0
			for n := 0; b.Loop(); n++ {
				size = len(update(b, d, func(tx *doc.Tx) error { _, err := tx.Move(node, parents[n%2], 0); return err }))
			}
			b.ReportMetric(float64(size), "B/update")
		})
	}
}

// BenchmarkChild looks up children by index in a parent that has as many stale placements.
func BenchmarkChild(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			d := replicasOf(b, "<r>"+strings.Repeat("<p/>", n)+"</r>", doc.Linked, 1)[0]
			update(b, d, func(tx *doc.Tx) error {
				root, moving := tx.Root(), child(tx, 0)
				for i := range n {
					_, err := tx.Move(moving, root, i*7919%n)
					noError(b, err)
				}
				for i := 0; b.Loop(); i++ {
					tx.Child(root, i*7919%n)
				}
				return nil
			})
		})
	}
}
