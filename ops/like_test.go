package ops_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

func ExampleExportLike() {
	const file = `<svg>
  <rect
     id='a'
     fill='&#35;00f' />
</svg>
`
	d, err := doc.Import(strings.NewReader(file))
	if err != nil {
		panic(err)
	}
	if _, err := ops.Apply(d, ops.Op{Kind: ops.Insert, Index: 2, XML: "\n  <circle id=\"b\" r=\"5\"/>"}); err != nil {
		panic(err)
	}
	if err := ops.ExportLike(os.Stdout, d, strings.NewReader(file)); err != nil {
		panic(err)
	}
	// Output:
	// <svg>
	//   <rect
	//      id='a'
	//      fill='&#35;00f' />
	//   <circle
	//      id='b'
	//      r='5' />
	// </svg>
}

func exportLike(d *doc.Doc, file string) string {
	var b strings.Builder
	check(ops.ExportLike(&b, d, strings.NewReader(file)))
	return b.String()
}

func TestTheCorpusComesBackLikeItself(t *testing.T) {
	names, files := corpus(t, math.MaxInt)
	for _, name := range names {
		for _, profile := range profiles {
			if got := exportLike(loadAs(files[name], profile), files[name]); got != files[name] {
				t.Errorf("%s, %v: %s", name, profile, firstDifference(got, files[name]))
			}
		}
	}
}

// Each case is a file that marks its changes as «old»new». The document is the
// new version after a plain export, which leaves none of its layout.
func TestExportLikeChangesOnlyWhatChanged(t *testing.T) {
	const latin1 = "<?xml version='1.0' encoding='ISO-8859-1' ?>\r\n"
	for name, marked := range map[string]string{
		"a value":                `<a  y = 'é'` + "\n\t" + `x='«1»2»' ></a >`,
		"a quote in a value":     `<a x='«1»&apos;"»'/>`,
		"an id":                  `<a><b  id='«x»y»'  /><c/></a>`,
		"a word":                 `<!DOCTYPE a [<!ENTITY p "Product">]><a>&p; is&#xA0;«old»new» -> &quot;&p;&quot;</a>`,
		"part of a long value":   "<a d='M 1,2\n      L «3»5»,4\n      z&#33;'/>",
		"mixed line ends":        "<a>one\r\n«two»2»\nthree\r\n<b\nx='1'/></a>\r\n",
		"a wrapped word":         `<a>&#233; one «»<b>»tw&#111;«»</b>» three &#233;</a>`,
		"a removed attribute":    "<a\n  x='1'«\n  y='2'»»\n  z='3'/>",
		"a new attribute":        "<a\r\n  x='1'\r\n  y='2'«»\r\n  z='3'» />",
		"one after wrapped ones": "<a x='1' y='2'\n  z='3'«» w='4'»/>",
		"a first attribute":      "<a>\n <b\n    x='1'/>\n <c«»\n    y='2'»/>\n</a>",
		"a new first element":    "<a x=\"1\">«»\n <n k='1' m='2' />»\n <b y='1' z='2' />\n</a>",
		"a new element, deeper":  "<a>\n  <g\n     id='g'>«»\n    <n\n       k='1'\n       m='2' />»\n  </g><e />\n</a>",
		"a new subtree":          "<a>\n <b\n   x='1' />«»\n <g\n   y='2'>\n  <n\n    k='1' />\n </g>»\n</a>",
		"a moved element":        "<a>«<b  x='1' y='2'  />»»<g id='g'>«»<b  x='1' y='2'  />»</g></a>",
		"a removed element":      "<a>\n <b id='b'/>«\n <c id='c'/>»»\n <d  id='d' ></d>\n</a>",
		"the file's prefixes":    `<s:svg xmlns:s='http://www.w3.org/2000/svg'><s:g xmlns:dc='urn:dc' dc:a='1'>«»<s:n dc:b='2'/>»</s:g></s:svg>`,
		"a new comment":          "<?xml version='1.0'?>\n\n«»<!--c-->\n»<a/>  ",
		"a changed comment":      "<a><!--«c»d»--><?p   x?></a>",
		"an encoding":            latin1 + "<a>\xE9 «»\xE8 &#x20AC;\r\n»</a>",
		"a byte order mark":      "\uFEFF<a x='«1»2»'/>",
		"two codes":              "<?xml version='1.0' encoding='Shift_JIS'?><a>\x87\x90 «a»b» \x81\xE0</a>",
		"an entity with markup":  `<!DOCTYPE a [<!ENTITY e "<b/>">]><a x='«1»2»'>&e;</a>`,
	} {
		t.Run(name, func(t *testing.T) {
			var file, want string
			for i, part := range strings.Split(marked, "«") {
				if changed := strings.SplitN(part, "»", 3); i > 0 {
					file, want, part = file+changed[0], want+changed[1], changed[2]
				}
				file, want = file+part, want+part
			}
			for _, profile := range profiles {
				sameText(t, exportLike(loadAs(export(loadAs(want, profile)), profile), file), want)
			}
		})
	}
}

func TestExportLikeLeavesAnEncodingThatCannotHoldTheDocument(t *testing.T) {
	const file = "<?xml version='1.0' encoding='ISO-8859-1'?><a  x='\xE9'/>"
	for _, child := range []string{"<!--€-->", "<![CDATA[€]]>", "<имя/>"} {
		want := "<?xml version='1.0' encoding='UTF-8'?><a  x='é'>" + child + "</a>"
		sameText(t, exportLike(load(want), file), want)
	}
}

func TestExportLikeDeclaresThePrefixOfANewValue(t *testing.T) {
	got := exportLike(load(`<a xmlns:xs="urn:s"><b type="xs:int"/></a>`), `<a xmlns:xsd='urn:s'/>`)
	sameText(t, got, `<a xmlns:xsd='urn:s' xmlns:xs='urn:s'><b type='xs:int'/></a>`)
}

func TestExportLikeACompressedFile(t *testing.T) {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must(io.WriteString(w, `<a x='1' />`))
	check(w.Close())
	sameText(t, exportLike(load(`<a x="1"/>`), file.String()), file.String())
	changed := must(gzip.NewReader(strings.NewReader(exportLike(load(`<a x="2"/>`), file.String()))))
	sameText(t, string(must(io.ReadAll(changed))), `<a x='2' />`)
}

func TestExportLikeRefusesAFileThatIsNotXML(t *testing.T) {
	for _, file := range []string{"", "<a>", "notes"} {
		var b strings.Builder
		if err := ops.ExportLike(&b, load(`<a/>`), strings.NewReader(file)); !errors.Is(err, errcode.MalformedXML) || b.Len() > 0 {
			t.Errorf("%q: wrote %q, %v", file, b.String(), err)
		}
	}
}

func TestExportLikeHasTheDocumentsContent(t *testing.T) {
	names, files := corpus(t, 40_000)
	rapid.Check(t, func(t *rapid.T) {
		file := files[rapid.SampledFrom(names).Draw(t, "file")]
		d := loadAs(file, rapid.SampledFrom(profiles).Draw(t, "profile"))
		(&editor{t: t, name: "a"}).edit(d, rapid.IntRange(0, 12).Draw(t, "edits"))
		sameXML(t, exportLike(d, file), export(d))
		sameXML(t, exportLike(d, files[rapid.SampledFrom(names).Draw(t, "other")]), export(d))
	})
}

// The new value is in ASCII, and the file must have it in place of one stretch of bytes.
func TestOneNewValueChangesOneStretchOfAnyFile(t *testing.T) {
	names, files := corpus(t, 40_000)
	rapid.Check(t, func(t *rapid.T) {
		file := files[rapid.SampledFrom(names).Draw(t, "file")]
		d := loadAs(file, rapid.SampledFrom(profiles).Draw(t, "profile"))
		must(d.Update(func(tx *doc.Tx) error {
			var places []func() error
			for n := range tx.Descendants(tx.Top()) {
				for name := range tx.Attrs(n) {
					if e, ok := n.Element(); ok {
						places = append(places, func() error { return tx.SetAttr(e, name.String(), "~") })
					}
				}
			}
			if len(places) == 0 {
				t.Skip("no attribute")
			}
			return places[rapid.IntRange(0, len(places)-1).Draw(t, "attribute")]()
		}))
		if strings.Contains(file, "<!ENTITY") {
			t.Skip("the attribute may be in an entity")
		}
		got := exportLike(d, file)
		for got != "" && file != "" && got[0] == file[0] {
			got, file = got[1:], file[1:]
		}
		if !strings.HasPrefix(got, "~") || !strings.HasSuffix(file, got[1:]) || strings.Contains(file[:len(file)-len(got)+1], "<") {
			t.Fatalf("%s", firstDifference(got, file))
		}
	})
}

func FuzzExportLike(f *testing.F) {
	f.Add(`<a x="1">t &amp; u<b/></a>`, "<?xml version='1.0' encoding='Big5'?>\r\n<a\n x='&#50; 3'>t &amp; v></a>")
	f.Add(`<!DOCTYPE a [<!ENTITY e "]]">]><a xmlns:p="u" p:x="p:y">]]&gt; x</a>`, `<!DOCTYPE a [<!ENTITY e "]]"><!ATTLIST a xmlns CDATA "u" t ID #IMPLIED>]><a t=" x">&e; > x</a>`)
	f.Add(`<?xml version="1.1"?><a>&#x85; b</a><!--c-->`, `<?xml version="1.0" standalone="yes"?><?p?><a><![CDATA[x]]>&#x85; a</a>`)
	f.Fuzz(func(t *testing.T, xml, file string) {
		d, err := doc.Import(strings.NewReader(xml))
		if err != nil {
			return
		}
		var b strings.Builder
		if ops.ExportLike(&b, d, strings.NewReader(file)) == nil {
			sameXML(t, b.String(), export(d))
		}
	})
}

func BenchmarkExportLike(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		var file strings.Builder
		for i := range size {
			fmt.Fprintf(&file, "\n  <rect\n     x='%d'\n     fill='&#35;00f' />", i)
		}
		xml := "<svg>" + file.String() + "\n</svg>"
		for _, every := range []int{math.MaxInt, 100, 1} {
			d := load(xml)
			must(d.Update(func(tx *doc.Tx) error {
				i := 0
				for e := range tx.Elements(tx.Root()) {
					i++
					if i%every == 0 {
						check(errors.Join(tx.SetAttr(e, "fill", "#f00"), tx.SetAttr(e, "y", "1")))
					}
				}
				return nil
			}))
			b.Run(fmt.Sprintf("%d edited of %d", size/every, size), func(b *testing.B) {
				for b.Loop() {
					exportLike(d, xml)
				}
			})
		}
	}
}
