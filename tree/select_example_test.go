package tree_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

func ExampleView_Select() {
	d, err := doc.Import(strings.NewReader(
		`<svg xmlns="http://www.w3.org/2000/svg"><rect id="a" fill="red"/><g><rect id="b" fill="blue"/></g></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	err = d.View(func(v *tree.View) error {
		matches, err := v.Select(nil, "//g/rect/@fill")
		for _, m := range matches {
			id, _ := v.Attr(m.Node, "id")
			value, _ := v.Attr(m.Node, m.Attr.String())
			fmt.Println(id, m.Attr, value)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: b fill blue
}

func ExampleView_Evaluate() {
	d, err := doc.Import(strings.NewReader(`<order><item price="2.5"/><item price="4"/></order>`))
	if err != nil {
		log.Fatal(err)
	}
	err = d.View(func(v *tree.View) error {
		total, err := v.Evaluate(v.Root(), "sum(item/@price)")
		fmt.Println(total)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 6.5
}

func ExampleView_TextContent() {
	d, err := doc.Import(strings.NewReader(`<p>One <b>bold</b><!-- check --> <![CDATA[<word>]]></p>`))
	if err != nil {
		log.Fatal(err)
	}
	_ = d.View(func(v *tree.View) error {
		fmt.Println(v.TextContent(v.Root()))
		return nil
	})
	// Output: One bold <word>
}
