package canonical_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/xtxp/xtxp/canonical"
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

func Example() {
	d, err := doc.Import(strings.NewReader(`<?xml version="1.0"?> <a z='1' xmlns:my="urn:x" my:b="&#60;" y="2"></a>`))
	if err == nil {
		err = d.View(func(v *tree.View) error {
			_, err := fmt.Printf("%s\n%s\n", canonical.Bytes(v), canonical.Hash(v))
			return err
		})
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// <a xmlns:ns1="urn:x" y="2" z="1" ns1:b="&lt;"/>
	// f6393d227d07339ab70ff5e8b75947a7fd67dd5cccc73b06d8d747e6c50e5f95
}
