package xmlwrite_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/test/expattest"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/ops"
)

var trees = flag.Int("trees", 600, "how many random trees to export")

type builder struct{ xmltree.Builder }

func (b *builder) Start(name string, attrs []xmlread.Attr, spelling []string) {
	b.Add(&xmlread.Token{Kind: xmlread.Element, Name: name, Attrs: attrs, Spelling: spelling})
}

func (b *builder) Decl(version, standalone string) {
	b.Add(&xmlread.Token{Kind: xmlread.Decl, Attrs: []xmlread.Attr{{Name: "version", Value: version}, {Name: "standalone", Value: standalone}}})
}

func (b *builder) End()             { b.Add(&xmlread.Token{}) }
func (b *builder) Comment(s string) { b.Add(&xmlread.Token{Kind: xmlread.Comment, Text: s}) }
func (b *builder) CDATA(s string)   { b.Add(&xmlread.Token{Kind: xmlread.CDATA, Text: s}) }
func (b *builder) Doctype(s string) { b.Add(&xmlread.Token{Kind: xmlread.Doctype, Text: s}) }
func (b *builder) PI(target, data string) {
	b.Add(&xmlread.Token{Kind: xmlread.PI, Name: target, Text: data})
}

// foreign returns a document written with no checks, as a Yjs peer could.
func foreign(write func(*builder)) *doc.Doc {
	t := xmltree.New(yrs.NewStore(), xmltree.MainRoot)
	t.Store().BeginGenesis()
	b := builder{t.Build(t.Top(), 0)}
	write(&b)
	t.SetLinked()
	if err := b.Finish(); err != nil {
		panic(err)
	}
	t.Store().End()
	d := doc.New()
	if err := d.Apply(t.Store().Diff(nil)); err != nil {
		panic(err)
	}
	return d
}

func empty(b *builder, tag string, attrs ...string) {
	var list []xmlread.Attr
	for _, name := range attrs {
		list = append(list, xmlread.Attr{Name: name})
	}
	b.Start(tag, list, nil)
	b.End()
}

func TestRepairs(t *testing.T) {
	const fragment = `<xtxp:fragment xmlns:xtxp="XTXP"`
	for _, tc := range []struct {
		name  string
		write func(*builder)
		want  string
	}{
		{"nothing", func(*builder) {}, fragment + "/>"},
		{"two roots", func(b *builder) { b.Comment("c"); empty(b, "p"); b.Text(" "); empty(b, "p") },
			"<!--c-->\n" + fragment + "><p/> <p/></xtxp:fragment>"},
		{"text beside the root", func(b *builder) { empty(b, "p"); b.Text("<") }, fragment + "><p/>&lt;</xtxp:fragment>"},
		{"space beside the root", func(b *builder) { b.Text(" "); empty(b, "p"); b.Text("\t") }, "<p/>"},
		{"names", func(b *builder) { empty(b, "1 a>", "", "xmlns", "xmlns:p", "a b", "a_x0020_b", "{}c") },
			`<_x0031__x0020_a_x003E_ _="" _x0078_mlns="" xmlns_x003A_p="" a_x0020_b_="" a_x0020_b="" _x007B__x007D_c=""/>`},
		{"control characters", func(b *builder) {
			b.Start("a", []xmlread.Attr{{Name: "b", Value: "\x00"}}, nil)
			b.Text("\x1B\uFFFF")
			b.End()
		}, "<a b=\"\uFFFD\">\uFFFD\uFFFD</a>"},
		{"targets", func(b *builder) { b.PI("xml", " d"); b.PI("a?><b", ""); empty(b, "p") }, "<?_x0078_ml d?>\n<?a_x003F__x003E__x003C_b?>\n<p/>"},
		{"declarations", func(b *builder) { b.Comment(""); b.Decl(`"?><x`, "maybe"); b.Decl("1.1", ""); empty(b, "p") },
			"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!---->\n<p/>"},
		{"a broken DOCTYPE", func(b *builder) { b.Doctype("p><x/><!--"); empty(b, "p") }, "<!--DOCTYPE p><x/><!- - -->\n<p/>"},
		{"stray DOCTYPEs", func(b *builder) { b.Doctype("p"); b.Doctype("q"); empty(b, "p"); b.Doctype("r") },
			"<!DOCTYPE p>\n<!--DOCTYPE q-->\n<p/>\n<!--DOCTYPE r-->"},
		{"a false spelling", func(b *builder) {
			b.Start("a", nil, []string{"xmlns", "u", "xmlns:xml", "u", "xmlns:p q", "u", "xmlns:p", "u", "xmlns:p", "v", "", "p"})
			b.End()
		}, `<a xmlns:p="u"/>`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got, want := export(t, foreign(tc.write)), short(tc.want)+"\n"; got != want {
				t.Errorf("got  %swant %s", got, want)
			}
		})
	}
}

func TestXML11(t *testing.T) {
	const text = "a\x00\x01\x7F\u0080\u0085\u2028\u00A0"
	d := foreign(func(b *builder) {
		b.Decl("1.1", "")
		b.Start("a", []xmlread.Attr{{Name: "b", Value: text}, {Name: "c", Value: "\x7F"}}, nil)
		b.Text(text)
		b.CDATA("a\u0085b")
		b.Comment(text)
		b.PI("p", text)
		b.End()
	})
	const escaped, literal = "a\uFFFD&#x1;&#x7F;&#x80;&#x85;&#x2028;\u00A0", "a\uFFFD\uFFFD\uFFFD\uFFFD\u0085\u2028\u00A0"
	const want = `<?xml version="1.1" encoding="UTF-8"?>` + "\n" + `<a b="` + escaped + `" c="&#x7F;">` + escaped +
		"<![CDATA[a]]>&#x85;<![CDATA[b]]><!--" + literal + "--><?p " + literal + "?></a>\n"
	var got strings.Builder
	if err := d.Export(&got); err != nil || got.String() != want {
		t.Errorf("%v\ngot  %q\nwant %q", err, got.String(), want)
	}
	must(doc.Import(strings.NewReader(got.String())))
}

func TestDeepTree(t *testing.T) {
	const depth = 100_000
	d := foreign(func(b *builder) {
		for range depth {
			b.Start("g", nil, nil)
		}
		b.Text("x")
	})
	var got strings.Builder
	if err := d.Export(&got); err != nil || got.String() != strings.Repeat("<g>", depth)+"x"+strings.Repeat("</g>", depth)+"\n" {
		t.Errorf("wrote %d bytes, %v", got.Len(), err)
	}
	if must(d.Etree()).Root().Tag != "g" {
		t.Error("Etree has no root")
	}
}

// randomTree has clashing prefixes, false spellings, DOCTYPE defaults and moved
// nodes. Unless wild is set, XML can hold all of it.
func randomTree(rng *rand.Rand, wild bool) *doc.Doc {
	pick := func(from ...string) string { return short(from[rng.IntN(len(from))]) }
	pieces := []string{"a", "é", "<", "&", `"`, "]", "\n"}
	if wild {
		pieces = append(pieces, "-", "--", "?", "?>", ">", "]]>", "\r", " ", "\x01", ":", "{", "}", "xml", "xmlns")
	}
	text := func() string { return pick(pieces...) + pick(pieces...) + pick(pieces...) }
	uri := func() string { return pick("u", "v", "SVG", "XLINK", "http://www.w3.org/XML/1998/namespace") }
	name := func() string {
		if wild && rng.IntN(4) == 0 {
			return pick("", "{u}", "{http://www.w3.org/2000/xmlns/}") + pick("xmlns", text())
		}
		return pick("", "{"+uri()+"}", "{"+uri()+"}") + pick("a", "b")
	}
	prefix := func() string { return pick("p", "q", "ns1", "ns2", "svg", "xlink", "xml") }
	start := func(b *builder) {
		var attrs []xmlread.Attr
		var spelling []string
		for range rng.IntN(4) {
			attrs = append(attrs, xmlread.Attr{Name: name(), Value: text()})
			spelling = append(spelling, pick("xmlns", "xmlns:"+prefix(), "xmlns:"+prefix()), pick("", uri(), uri()), pick("", name()), prefix())
		}
		b.Start(name(), attrs, spelling[:len(spelling)*rng.IntN(2)])
	}
	d := foreign(func(b *builder) {
		if rng.IntN(3) == 0 {
			b.Doctype(`a [<!ATTLIST a xmlns CDATA "u" xmlns:p CDATA "v" p:a CDATA ""><!ATTLIST p:a xmlns:p CDATA "u"><!ATTLIST b q:b CDATA "">]`)
		}
		depth, floor := 0, 0
		if !wild {
			start(b)
			depth, floor = 1, 1
		}
		for range 20 {
			switch n := rng.IntN(12); {
			case n < 4:
				start(b)
				depth++
			case n < 7 && depth > floor:
				b.End()
				depth--
			case n == 7:
				b.Text(text())
			case n == 8:
				b.Comment(text())
			case n == 9:
				b.CDATA(text())
			case n == 10 && wild:
				b.PI(text(), text())
			case n == 11 && wild:
				b.Doctype(text())
				b.Decl(text(), text())
			}
		}
	})
	path := func() []int { return []int{rng.IntN(3), rng.IntN(2), 0}[:rng.IntN(4)] }
	for range 30 {
		_, _ = ops.Apply(d, ops.Op{Kind: ops.Move, Path: path(), NewParent: path()}) // most paths lead nowhere
	}
	return d
}

func TestRandomTrees(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var exports [][]byte
	for i := range *trees {
		wild := i%2 == 0
		d := randomTree(rng, wild)
		xml := export(t, d)
		exports = append(exports, []byte(xml))
		var want, got bytes.Buffer
		if d.WriteCanonical(&want) != nil || open(xml, doc.Linked).WriteCanonical(&got) != nil || !wild && got.String() != want.String() {
			t.Fatalf("tree %d:\n%s\nreads back as\n%s\nwant\n%s", i, xml, &got, &want)
		}
	}
	for i, r := range expattest.Read(t, exports...) {
		if r.Err != "" {
			t.Fatalf("tree %d: expat says %s of\n%s", i, r.Err, exports[i])
		}
	}
}
