package tree_test

import (
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

func ExampleView_Descendants() {
	d, _ := doc.Import(strings.NewReader(`<svg><!--draft--><text x="1">Hi</text></svg>`))
	_ = d.View(func(v *tree.View) error {
		for n := range v.Descendants(v.Root()) {
			path, _ := v.Path(n)
			if e, ok := n.Element(); ok {
				x, _ := v.Attr(e, "x")
				fmt.Println(path, v.Name(e), x)
			} else {
				fmt.Println(path, n.Kind(), v.Text(n))
			}
		}
		return nil
	})
	// Output:
	// [0] comment draft
	// [0 0] text draft
	// [1] text 1
	// [1 0] text Hi
}

func ExampleView_Lookup() {
	d, _ := doc.Import(strings.NewReader(`<svg><g><rect/></g></svg>`))
	_ = d.View(func(v *tree.View) error {
		rect, err := v.At(0, 0)
		again, _ := v.Lookup(rect.ID()) // an ID can be stored, and used on any replica
		fmt.Println(rect, again == rect, v.Parent(rect), v.Index(rect))
		return err
	})
	// Output: element 0:2 true element 0:1 0
}

func ExampleView_DuplicateIDs() {
	d, _ := doc.Import(strings.NewReader(`<svg><g id="a"/><g id="b"/><g xml:id="a"/></svg>`))
	_ = d.View(func(v *tree.View) error {
		for _, d := range v.DuplicateIDs() {
			fmt.Println(d.Value, d.Nodes)
		}
		return nil
	})
	// Output: a [element 0:1 element 0:5]
}
