package doc_test

import (
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
)

func ExampleTx_Wrap() {
	d, err := doc.Import(strings.NewReader(`<p>Read the manual first.</p>`))
	if err != nil {
		log.Fatal(err)
	}
	_, err = d.Update(func(tx *doc.Tx) error {
		text, _ := tx.Child(tx.Root(), 0).Text()
		link, err := tx.Wrap(text, 9, 6, "a")
		if err != nil {
			return err
		}
		return tx.SetAttr(link, "href", "manual.html")
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = d.Export(os.Stdout)
	// Output: <p>Read the <a href="manual.html">manual</a> first.</p>
}
