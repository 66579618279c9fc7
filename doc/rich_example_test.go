package doc_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

func ExampleTx_Format() {
	d := doc.New(doc.WithRoot("prosemirror"))
	_, err := d.Update(func(tx *doc.Tx) error {
		p, _ := tx.InsertElement(tx.Top(), 0, "paragraph")
		text, _ := tx.InsertTextNode(p, 0, "See you")
		_ = tx.InsertMarked(text, 7, " there", tree.Marks{"link": map[string]any{"href": "#map"}})
		_ = tx.InsertEmbed(text, 13, map[string]any{"emoji": "wave"}, nil)
		if err := tx.Format(text, 4, 3, tree.Marks{"bold": true}); err != nil {
			return err
		}
		for _, run := range tx.Runs(text) {
			fmt.Printf("%+q %v %v\n", run.Text, run.Embed, run.Marks)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// "See " <nil> map[]
	// "you" <nil> map[bold:true]
	// " there" <nil> map[link:map[href:#map]]
	// "\ufffc" map[emoji:wave] map[]
}

func ExampleTx_SetAttrValue() {
	d := doc.New(doc.WithRoot("default"))
	_, err := d.Update(func(tx *doc.Tx) error {
		cell, _ := tx.InsertElement(tx.Top(), 0, "cell")
		err := tx.SetAttrValue(cell, "widths", []int{80, 120})
		value, _ := tx.AttrValue(cell, "widths")
		fmt.Printf("%#v\n", value)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = d.Export(os.Stdout)
	// Output:
	// []interface {}{80, 120}
	// <cell widths="[80,120]"/>
}

func ExampleDoc_ApplyV2() {
	source, _ := doc.Import(strings.NewReader(`<list><item/><item/></list>`))
	v2, err := doc.ToV2(source.State())
	if err != nil {
		log.Fatal(err)
	}
	d := doc.New()
	if err := d.ApplyV2(v2); err != nil {
		log.Fatal(err)
	}
	_ = d.Export(os.Stdout)
	// Output: <list><item/><item/></list>
}
