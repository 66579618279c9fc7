package ops_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

func ExampleApply() {
	d, err := doc.Import(strings.NewReader(`<svg><rect/><g/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	list, err := ops.Parse([]byte(`[
		{"op": "set_attr", "path": [0], "name": "fill", "value": "red"},
		{"op": "move", "path": [0], "new_parent": [1], "index": 0}
	]`))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := ops.Apply(d, list...); err != nil {
		log.Fatal(err)
	}
	if err := d.WriteCanonical(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: <svg><g><rect fill="red"/></g></svg>
}

func ExampleApplyTx() {
	d, err := doc.Import(strings.NewReader(`<svg/>`))
	if err != nil {
		log.Fatal(err)
	}
	_, err = d.Update(func(tx *doc.Tx) error {
		tx.SetOrigin("toolbar")
		return ops.ApplyTx(tx, ops.Op{Kind: ops.Insert, XML: "<g/>"}, ops.Op{Kind: ops.Remove, Path: []int{1}})
	})
	fmt.Println(err)
	// Output: operation 2 (remove): out_of_range: no child 1 at path [], which has 1
}

func ExampleApplyFile() {
	ana, err := doc.Import(strings.NewReader(`<svg><rect id="a"/><g/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	ben, err := doc.Load(ana.State())
	if err != nil {
		log.Fatal(err)
	}
	// Ana's editor moves the rectangle while Ben's recolours it.
	update, err := ops.ApplyFile(ana, strings.NewReader(`<svg><g><rect id="a"/></g></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := ops.ApplyFile(ben, strings.NewReader(`<svg><rect id="a" fill="red"/><g/></svg>`)); err != nil {
		log.Fatal(err)
	}
	if err := ben.Apply(update); err != nil {
		log.Fatal(err)
	}
	if err := ben.WriteCanonical(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: <svg><g><rect fill="red" id="a"/></g></svg>
}

func ExampleApplyPatch() {
	d, err := doc.Import(strings.NewReader(`<svg><rect id="a"/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	change := strings.NewReader(`<diff><add sel="svg/rect[@id='a']" type="@fill">red</add></diff>`)
	if _, err := ops.ApplyPatch(d, change); err != nil {
		log.Fatal(err)
	}
	if err := d.WriteCanonical(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: <svg><rect fill="red" id="a"/></svg>
}

func ExampleDiff() {
	old := strings.NewReader(`<svg><rect id="a" fill="red"/><circle/></svg>`)
	updated := strings.NewReader(`<svg><rect id="a" fill="blue"/></svg>`)
	if err := ops.Diff(os.Stdout, old, updated); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <p:patch xmlns:p="urn:ietf:rfc:7351">
	//   <p:remove sel="/svg/circle[1]"/>
	//   <p:replace sel="/svg/rect[@id='a']/@fill">blue</p:replace>
	// </p:patch>
}

func ExamplePatch() {
	file := strings.NewReader(`<list> <item>one</item> <item>two</item> </list>`)
	change := strings.NewReader(`<diff><remove sel="list/item[.='one']" ws="before"/></diff>`)
	if err := ops.Patch(os.Stdout, file, change); err != nil {
		log.Fatal(err)
	}
	// Output: <list> <item>two</item> </list>
}

func ExampleMerge() {
	conflicts, err := ops.Merge(os.Stdout,
		strings.NewReader(`<svg><rect id="a" x="0" fill="black"/></svg>`),
		strings.NewReader(`<svg><rect id="a" x="0" fill="red"/></svg>`),
		strings.NewReader(`<svg><rect id="a" x="9" fill="blue"/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\n%v\n", conflicts[0])
	// Output:
	// <svg><!--xtxp-conflict attribute fill: what follows is our version. Correct that, and delete this note.
	// <<<<<<< ours
	// fill="red"
	// =======
	// fill="blue"
	// >>>>>>> theirs
	// --><rect id="a" x="9" fill="red"/></svg>
	// //rect[@id="a"]/@fill: attribute: ours has "red", theirs has "blue"
}

func ExampleTarget() {
	d := doc.New()
	_, err := ops.Apply(d,
		ops.Op{Kind: ops.Append, At: ops.Target{Steps: []any{"cells"}}, JSON: `[{"source": "print()"}]`, As: map[string]any{"source": "text"}},
		ops.Op{Kind: ops.InsertText, At: ops.Target{Steps: []any{"cells", 0, "source"}}, Offset: 6, Text: "42"},
	)
	if err != nil {
		log.Fatal(err)
	}
	text, err := d.JSON()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))
	// Output: {"cells":[{"source":"print(42)"}]}
}
