package doc_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
)

func ExampleDoc_Export() {
	d, err := doc.Import(strings.NewReader(`<x:list xmlns:x='urn:list' z='1' a='2'><!--to do--></x:list>`))
	if err != nil {
		log.Fatal(err)
	}
	if err := d.Export(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: <x:list xmlns:x="urn:list" z="1" a="2"><!--to do--></x:list>
}

func ExampleDoc_Etree() {
	d, err := doc.Import(strings.NewReader(`<svg><g><rect id="a" fill="red"/><rect id="b"/></g></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	xml, err := d.Etree()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(xml.FindElement("//rect[@fill='red']").SelectAttrValue("id", ""))
	// Output: a
}
