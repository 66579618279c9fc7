package xmlwrite_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/expattest"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/ops"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(xml string, p doc.Profile) *doc.Doc {
	return must(doc.Import(strings.NewReader(xml), doc.WithProfile(p)))
}

// export returns the XML, having checked that Etree gives the same document.
func export(t testing.TB, d *doc.Doc) string {
	t.Helper()
	var b strings.Builder
	if err := d.Export(&b); err != nil {
		t.Fatal(err)
	}
	back, err := doc.Import(strings.NewReader(b.String()))
	if err != nil {
		t.Fatalf("%v in the export:\n%.2000s", err, b.String())
	}
	tree := must(d.Etree())
	direct := must(doc.FromEtree(tree))
	written := open(must(tree.WriteToString()), doc.Linked)
	// Only a parser turns the CR in a comment into a line end.
	if want := must(back.Hash()); must(written.Hash()) != want || must(direct.Hash()) != want && !strings.Contains(b.String(), "\r") {
		t.Fatalf("Etree differs from the export:\n%.2000s", b.String())
	}
	return b.String()
}

// short spells the namespaces of a test case in full.
var short = strings.NewReplacer("SVG", xmlname.SVG, "XLINK", xmlname.XLink, "INK", xmlname.Inkscape, "XTXP", xmlname.XTXP).Replace

func TestLinkedKeepsTheSource(t *testing.T) {
	for _, xml := range []string{
		"<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n<!--a-->\n<!DOCTYPE a [<!--b-->]>\n<?p d?>\n<a/>\n<?q?>",
		`<a z="&#9;&#10;&#13;&quot;'&lt;>&amp;" b="">&#13;]]&gt;&lt;&amp;"😀<![CDATA[<]]><![CDATA[]]></a>`,
		`<x:schema xmlns:x="u" xmlns:unused="v" type="unused:t" xml:lang="en"><x:e xmlns:x="w" x:a=""/><x:e/></x:schema>`,
		`<a xmlns:p="u" xmlns="u" xmlns:q="u" p:x="" q:y=""><p:b/><q:b/><b/><c xmlns=""/><d xmlns:q="v" p:x=""/></a>`,
		`<svg:svg xmlns:svg="SVG" xmlns:l="XLINK"><svg:use l:href="#a"/><plain/></svg:svg>`,
	} {
		if got, want := export(t, open(short(xml), doc.Linked)), short(xml)+"\n"; got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

func TestAfterEdits(t *testing.T) {
	type op = ops.Op
	move := func(from, to []int) op { return op{Kind: ops.Move, Path: from, NewParent: to} }
	set := func(name string, path ...int) op {
		return op{Kind: ops.SetAttr, Path: path, Name: short(name), Value: "1"}
	}
	typed := func(text string, path ...int) op { return op{Kind: ops.InsertText, Path: path, Text: text} }
	insert := func(xml string, parent ...int) op { return op{Kind: ops.Insert, Parent: parent, XML: xml} }
	for _, tc := range []struct {
		name    string
		profile doc.Profile
		xml     string
		edits   []op
		want    string
	}{
		{"plain uses the canonical prefixes", doc.Plain,
			`<s:svg xmlns:s="SVG" xmlns:l="XLINK" xmlns:z="z" xmlns:y="y" z:b="" y:a="" l:href="" s:c=""><s:g><n/><z:e/></s:g></s:svg>`, nil,
			`<svg xmlns="SVG" xmlns:ns1="y" xmlns:ns2="z" xmlns:svg="SVG" xmlns:xlink="XLINK" ns2:b="" ns1:a="" xlink:href="" svg:c=""><g><n xmlns=""/><ns2:e/></g></svg>`},
		{"a move takes declarations along", doc.Linked,
			`<r><g xmlns="d" xmlns:p="u" xmlns:xs="v"><e p:a="xs:int"><p:f/></e></g></r>`,
			[]op{move([]int{0, 0}, nil), {Kind: ops.Remove, Path: []int{1}}},
			`<r><e xmlns="d" xmlns:p="u" xmlns:xs="v" p:a="xs:int"><p:f/></e></r>`},
		{"a move into other declarations", doc.Linked,
			`<r xmlns:p="u"><g xmlns="d" xmlns:p="v"/><e p:a=""/></r>`, []op{move([]int{1}, []int{0})},
			`<r xmlns:p="u"><g xmlns="d" xmlns:p="v"><e xmlns:p="u" xmlns="" p:a=""/></g></r>`},
		{"a move within one scope adds nothing", doc.Linked,
			`<svg xmlns="SVG" xmlns:p="u"><g/><e p:a=""/></svg>`, []op{move([]int{1}, []int{0})},
			`<svg xmlns="SVG" xmlns:p="u"><g><e p:a=""/></g></svg>`},
		{"new namespaces go on the root", doc.Linked,
			`<svg xmlns="SVG" xmlns:ns1="u"><g b=""/></svg>`, []op{set("inkscape:label", 0), set("{v}a", 0)},
			`<svg xmlns="SVG" xmlns:ns1="u" xmlns:inkscape="INK" xmlns:ns2="v"><g b="" inkscape:label="1" ns2:a="1"/></svg>`},
		{"the author's prefix for a new attribute", doc.Linked,
			`<r xmlns:l="XLINK"><a xmlns:p="u"/><b/></r>`, []op{set("xlink:href", 1), set("{u}c", 1)},
			`<r xmlns:l="XLINK"><a xmlns:p="u"/><b xmlns:p="u" l:href="1" p:c="1"/></r>`},
		{"an attribute in the default namespace", doc.Linked,
			`<r xmlns="u"/>`, []op{set("{u}a")}, `<r xmlns="u" xmlns:ns1="u" ns1:a="1"/>`},
		{"inserted XML keeps its declarations", doc.Linked,
			`<svg xmlns="SVG"/>`, []op{insert(`<div xmlns="h" xmlns:q="u" q:a=""/><g/>`)},
			`<svg xmlns="SVG"><div xmlns="h" xmlns:q="u" q:a=""/><g/></svg>`},
		{"text never becomes markup", doc.Linked,
			`<r><!----><?p?><![CDATA[]]></r>`, []op{typed("---><x/>-", 0, 0), typed("??><x/>?", 1, 0), typed("]]]><x/>\r", 2, 0)},
			`<r><!--- - -><x/>- --><?p ?? ><x/>??><![CDATA[]]]]]><![CDATA[><x/>]]>&#13;<![CDATA[]]></r>`},
		{"a default namespace in the DOCTYPE", doc.Linked,
			`<!DOCTYPE r [<!ATTLIST e xmlns CDATA "u">]><r/>`, []op{insert(`<e/>`)},
			"<!DOCTYPE r [<!ATTLIST e xmlns CDATA \"u\">]>\n" + `<r><e xmlns=""/></r>`},
		{"a default attribute in the DOCTYPE", doc.Plain,
			`<!DOCTYPE r [<!ATTLIST r xmlns:p CDATA "u" p:a CDATA "0">]><r p:a="1"/>`, nil,
			"<!DOCTYPE r [<!ATTLIST r xmlns:p CDATA \"u\" p:a CDATA \"0\">]>\n" + `<r xmlns:ns1="u" xmlns:p="u" p:a="1"/>`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := open(short(tc.xml), tc.profile)
			must(ops.Apply(d, tc.edits...))
			if got, want := export(t, d), short(tc.want)+"\n"; got != want {
				t.Errorf("got  %swant %s", got, want)
			}
		})
	}
}

func TestCorpus(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(sharedtest.Path(t, "corpus"), "*", "*")))
	if len(paths) < 90 {
		t.Fatalf("only %d files", len(paths))
	}
	var inputs [][]byte // each file, then its export in each profile
	var canonical [][2]string
	for _, path := range paths {
		source := must(os.ReadFile(path))
		inputs = append(inputs, source)
		var forms [2]string
		for i, profile := range []doc.Profile{doc.Linked, doc.Plain} {
			d, err := doc.Import(bytes.NewReader(source), doc.WithProfile(profile))
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			d = must(doc.Load(d.State()))
			var form, xml bytes.Buffer
			if err := errors.Join(d.WriteCanonical(&form), d.Export(&xml)); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			forms[i], inputs = form.String(), append(inputs, xml.Bytes())
			// The genesis holds attribute order, declarations and prefixes too.
			if again := open(xml.String(), profile); !bytes.Equal(again.State(), d.State()) {
				t.Errorf("%s, %v: the export has another genesis", path, profile)
			}
		}
		canonical = append(canonical, forms)
	}
	results := expattest.Read(t, inputs...)
	for i, path := range paths {
		want := results[3*i]
		for j, profile := range []doc.Profile{doc.Linked, doc.Plain} {
			if canonical[i][j] != want.Canonical {
				t.Errorf("%s, %v: canonical form differs from expat's %s", path, profile, want.Err)
			}
			if got := results[3*i+1+j]; got.Err != "" || !slices.Equal(got.Events, want.Events) {
				t.Errorf("%s, %v: expat reads the export differently %s", path, profile, got.Err)
			}
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestWriteErrorIsPassedOn(t *testing.T) {
	if err := open("<a/>", doc.Linked).Export(failingWriter{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkExport(b *testing.B) {
	for _, shapes := range []int{10_000, 100_000} {
		var svg strings.Builder
		svg.WriteString(short(`<svg xmlns="SVG">`))
		for i := range shapes {
			fmt.Fprintf(&svg, "\n  <rect id=\"r%d\" x=\"%d\" y=\"%d\" width=\"12\" height=\"8\" fill=\"#%06x\"/>", i, i%997, i%499, i)
		}
		d := open(svg.String()+"</svg>", doc.Linked)
		b.Run(fmt.Sprint(shapes), func(b *testing.B) {
			b.SetBytes(int64(svg.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if err := d.Export(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
