package tree_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

func ExampleView_Position() {
	d, _ := doc.Import(strings.NewReader(`<p>red bicycle</p>`))
	_, _ = d.Update(func(tx *doc.Tx) error {
		text, _ := tx.Child(tx.Root(), 0).Text()
		cursor, _ := tx.Position(text, 4, tree.Right)
		asJSON, _ := json.Marshal(cursor)
		fmt.Printf("%x %s\n", cursor.Bytes(), asJSON)

		err := tx.InsertText(text, 0, "a big ")
		fmt.Println(tx.Locate(cursor))
		return err
	})
	// Output:
	// 00000600 {"item":{"client":0,"clock":6},"assoc":0}
	// text 0:1 10 true
}

func ExampleView_Offset() {
	d, _ := doc.Import(strings.NewReader(`<p>🌍 café au lait</p>`))
	_ = d.View(func(v *tree.View) error {
		text, _ := v.Child(v.Root(), 0).Text()
		i := strings.Index(v.Text(text), "lait")
		offset, err := v.Offset(text, i, tree.Bytes, tree.UTF16)
		fmt.Println(i, offset)
		return err
	})
	// Output: 14 11
}
