package tree_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// What is read in one view belongs to one version, even while others edit.
func ExampleView_Snapshot() {
	d, err := doc.Import(strings.NewReader(`<svg width="80"/>`))
	if err != nil {
		log.Fatal(err)
	}
	err = d.View(func(v *tree.View) error {
		width, _ := v.Attr(v.Root(), "width")
		fmt.Println(width, v.Snapshot().StateVector(), len(v.Hash()))
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 80 map[0:3] 64
}
