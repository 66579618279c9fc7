package xmlread

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beevik/etree"
)

// BenchmarkRead sets the whole reader beside etree's parse alone.
func BenchmarkRead(b *testing.B) {
	for _, shapes := range []int{10_000, 100_000} {
		var svg strings.Builder
		svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg">`)
		for i := range shapes {
			fmt.Fprintf(&svg, "\n  <rect id=\"r%d\" x=\"%d\" y=\"%d\" width=\"12\" height=\"8\" fill=\"#%06x\"/>", i, i%997, i%499, i)
		}
		xml := svg.String() + "</svg>"
		for _, side := range []struct {
			name string
			read func() error
		}{
			{"etree", func() error { return etree.NewDocument().ReadFromString(xml) }},
			{"read", func() error { return Read(strings.NewReader(xml), discard) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", side.name, shapes), func(b *testing.B) {
				b.SetBytes(int64(len(xml)))
				b.ReportAllocs()
				for b.Loop() {
					if err := side.read(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkReadFragment(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if err := ReadFragment(`<rect x="1" y="2" fill="red"/>`, Context{Default: "u"}, discard); err != nil {
			b.Fatal(err)
		}
	}
}
