package doc_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
)

func ExampleDoc_Save() {
	d, err := doc.Import(strings.NewReader(`<svg><rect x="0"/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	saved := d.Save() // for a file or a database

	opened, err := doc.Load(saved)
	if err != nil {
		log.Fatal(err)
	}
	_ = opened.Export(os.Stdout)
	// Output: <svg><rect x="0"/></svg>
}

func ExampleDoc_Collected() {
	d, err := doc.Import(strings.NewReader(`<note to="draft"/>`))
	if err != nil {
		log.Fatal(err)
	}
	draft := d.Snapshot()
	for _, to := range []string{"a secret", "everyone"} {
		if _, err := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "to", to) }); err != nil {
			log.Fatal(err)
		}
	}

	d, kept, err := d.Collected(draft)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(d.State(), []byte("a secret")))
	then, err := d.At(kept[0])
	if err != nil {
		log.Fatal(err)
	}
	_ = then.Export(os.Stdout)
	// Output:
	// false
	// <note to="draft"/>
}
