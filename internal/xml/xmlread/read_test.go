package xmlread

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlbytes"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A trace writes down the tokens that it is sent.
type trace struct {
	strings.Builder
	spelling bool
}

func (t *trace) add(token *Token) {
	switch token.Kind {
	case Element:
		t.WriteString("(" + token.Name)
		for _, a := range token.Attrs {
			if !a.Declares {
				fmt.Fprintf(t, " %s=%q", a.Name, a.Value)
			}
		}
		if t.spelling && len(token.Spelling) > 0 {
			fmt.Fprintf(t, " %q", token.Spelling)
		}
	case None:
		t.WriteString(")")
	case Text:
		fmt.Fprintf(t, " %q", token.Text)
	case Comment:
		fmt.Fprintf(t, "(! %q)", token.Text)
	case CDATA:
		fmt.Fprintf(t, "([ %q)", token.Text)
	case PI:
		fmt.Fprintf(t, "(?%s %q)", token.Name, token.Text)
	case Doctype:
		t.WriteString("(doctype)")
	case Decl:
		attrs := slices.Concat(token.Attrs, []Attr{{}})
		fmt.Fprintf(t, "(decl %s %s)", attrs[0].Value, attrs[1].Value)
	}
}

func discard(*Token) {}

var wellFormed = []struct{ name, xml, want string }{
	{"attribute space", "<a b='x\ny&#10;z\t'/>", `(a b="x y\nz ")`},
	{"line ends", "<a b='\r\n'>\r\n\r&#13;<!--\r\n--><?p \ra\r?></a>\r\n", `(a b=" " "\n\n\r"(! "\n")(?p "a\n"))`},
	{"CDATA stays apart", "<a>x<![CDATA[<]]><![CDATA[]]>y</a>", `(a "x"([ "<")([ "") "y")`},
	{"around the root", "<?xml version='1.1' standalone='no' ?>\n<!--c--> <?p?><a/> <!--d-->", `(decl 1.1 no)(! "c")(?p "")(a)(! "d")`},
	{"stylesheet first", "<?xml-stylesheet href='a'?><a/>", `(?xml-stylesheet "href='a'")(a)`},
	{"namespaces", "<a xmlns='u' xmlns:p='v' p:x='1' x='2' xml:lang='en'><p:b xmlns=''><c/></p:b><c/></a>",
		`({u}a {v}x="1" x="2" {http://www.w3.org/XML/1998/namespace}lang="en"({v}b(c))({u}c))`},
	{"names outside ASCII", "<été 名='😀'/>", `(été 名="😀")`},
	{"markup in an entity", `<!DOCTYPE a [<!ENTITY e "x<b c='&f;'/>y"><!ENTITY f '"&#38;#60;'>]><a>1&e;2</a>`, `(doctype)(a "1x"(b c="\"<") "y2")`},
	{"entity as namespace", `<!DOCTYPE a [<!ENTITY n "u">]><a xmlns="&n;"/>`, `(doctype)({u}a)`},
	{"first declaration binds", `<!DOCTYPE a [<!ENTITY e "1"><!ENTITY e "2"><!ENTITY lt "3">]><a>&e;&lt;</a>`, `(doctype)(a "1<")`},
	{"brackets across entities", `<!DOCTYPE a [<!ENTITY e ""><!ENTITY g ">"><!ENTITY b "]]">]><a>]]&e;>]]&g;&b;></a>`, `(doctype)(a "]]>]]>]]>")`},
	{"space from an entity", `<!DOCTYPE a [<!ENTITY e "&#13;&#10;&#38;#9;">]><a b="&e;">&e;</a>`, `(doctype)(a b="  \t" "\r\n\t")`},
	{"references that are not", `<!DOCTYPE a><a><!--&e;--><![CDATA[&e;]]><?p &e;?></a>`, `(doctype)(a(! "&e;")([ "&e;")(?p "&e;"))`},
	{"parameter entities", `<!DOCTYPE a [<!ENTITY % v "1"><!ENTITY % p "<!ENTITY e '&#37;v;2'>">%p;]><a>&e;</a>`, `(doctype)(a "12")`},
	{"unused external parts", `<!DOCTYPE a PUBLIC "p" "s" [<!ENTITY e "1"><!ENTITY x SYSTEM "x"><!ENTITY % p SYSTEM "p">%p;%q;]><a>&e;</a>`, `(doctype)(a "1")`},
	{"token attributes", "<!DOCTYPE a [<!ATTLIST a i ID #IMPLIED t (x|y) 'x' c CDATA #REQUIRED><!ATTLIST a c ID #IMPLIED>]><a i=' x &#32;\ny&#9; ' c=' x '/>", `(doctype)(a i="x y\t" c=" x ")`},
	{"default namespaces", `<!DOCTYPE a [<!ATTLIST a xmlns CDATA #FIXED "u&amp;" xmlns:p CDATA "v">]><a p:b="1"><a xmlns:p="w" p:b="2"/></a>`, `(doctype)({u&}a {v}b="1"({u&}a {w}b="2"))`},
	{"every declaration", `<!DOCTYPE a [<!--]>--><?p ]>?><!ELEMENT a (b?,(c|d)*)+><!ELEMENT b (#PCDATA|c)*><!ELEMENT c (#PCDATA)><!ELEMENT d EMPTY>` +
		`<!NOTATION n PUBLIC "n"><!ENTITY u SYSTEM "u" NDATA n><!ATTLIST d n NOTATION (n) #IMPLIED>] ><a/>`, `(doctype)(a)`},
	{"UTF-8 mark", "\xEF\xBB\xBF<?xml version='1.0'?><a>é</a>", `(decl 1.0 )(a "é")`},
	{"UTF-16LE", "\xFF\xFE<\x00a\x00>\x00\xE9\x00\xFD\xFF<\x00/\x00a\x00>\x00", "(a \"é\uFFFD\")"},
	{"UTF-16BE without a mark", "\x00<\x00a\x00/\x00>", `(a)`},
	{"Latin-1", "<?xml version='1.0' encoding='iso-8859-1'?><a>\xE9\x80<![CDATA[\xE9]]></a>", `(decl 1.0 )(a "é\u0080"([ "é"))`},
	{"Windows-1252", "<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>", `(decl 1.0 )(a "€")`},
}

func TestWellFormed(t *testing.T) {
	for _, tc := range wellFormed {
		t.Run(tc.name, func(t *testing.T) {
			var got trace
			if err := Read(iotest.OneByteReader(strings.NewReader(tc.xml)), got.add); err != nil || got.String() != tc.want {
				t.Errorf("got %s, %v\nwant %s", got.String(), err, tc.want)
			}
		})
	}
}

const (
	malformed  = errcode.MalformedXML
	unresolved = errcode.UnresolvedEntity
)

var illFormed = []struct {
	xml      string
	code     errcode.Code
	at, says string
}{
	{"", malformed, "1:1", "no root"},
	{"<a/><b/>", malformed, "1:5", "more than one root"},
	{"<a/>\nx", malformed, "2:1", "outside the root"},
	{"<a/><![CDATA[]]>", malformed, "1:5", "outside the root"},
	{"<a>\r\né<b></a>", malformed, "2:5", "expected </b>"},
	{"<a><b>", malformed, "1:7", "<b> is not closed"},
	{"</a>", malformed, "1:1", "no start tag"},
	{"<a>1 < 2</a>", malformed, "1:7", "&lt;"},
	{"<a>]]></a>", malformed, "1:4", "]]>"},
	{"<a b='1'c='2'/>", malformed, "1:9", "a space"},
	{"<a b=1/>", malformed, "1:6", "quoted"},
	{"<a b/>", malformed, "1:5", `"="`},
	{"<a b='<'/>", malformed, "1:7", "&lt;"},
	{"<a b='x", malformed, "1:6", "not closed"},
	{"<r>\n <a b='1' b='2'/></r>", malformed, "2:2", `"b" is repeated`},
	{"<a xmlns:p='u' xmlns:q='u' p:b='' q:b=''/>", malformed, "1:1", "repeated"},
	{"<a xmlns='u' xmlns='u'/>", malformed, "1:1", "repeated"},
	{"<r><a xmlns:p='u'/><p:a/></r>", malformed, "1:20", `"p:a"`},
	{"<a xlink:href=''/>", malformed, "1:1", "not declared"},
	{"<a:b:c/>", malformed, "1:5", "':'"},
	{"<a xmlns:p=''/>", malformed, "1:1", "namespace declaration"},
	{"<a xmlns:xml='u'/>", malformed, "1:1", "namespace declaration"},
	{"<a xmlns='" + xmlname.XMLNS + "'/>", malformed, "1:1", "namespace declaration"},
	{"<a>&#xD800;</a>", malformed, "1:4", "U+D800"},
	{"<a>&#+65;</a>", malformed, "1:4", "character reference"},
	{"<a>\x01</a>", malformed, "1:4", "U+0001"},
	{"<a>\xE9</a>", malformed, "1:4", "0xE9"},
	{"<a>R&D</a>", malformed, "1:5", "&amp;"},
	{"<a><!-- -- --></a>", malformed, "1:9", `"--"`},
	{"<a><?p:q?></a>", malformed, "1:7", "':'"},
	{"\n<?xml version='1.0'?><a/>", malformed, "2:1", "very start"},
	{"<?xml encoding='UTF-8'?><a/>", malformed, "1:7", "version"},
	{"<?xml version='1.0' standalone='maybe'?><a/>", malformed, "1:32", "standalone"},
	{"<?xml version='1.0' encoding='klingon'?><a/>", errcode.UnknownEncoding, "1:1", "klingon"},
	{"<?xml version='1.0' encoding='UTF-16'?><a/>", malformed, "1:1", "UTF-16"},
	{"<?xml version='1.0' encoding='US-ASCII'?>\n<a>\xE9</a>", malformed, "2:4", "US-ASCII"},
	{"\xFF\xFE<\x00a\x00>\x00\x00\xD8<\x00/\x00a\x00>\x00", malformed, "1:4", "UTF-16"},
	{"<a/><!DOCTYPE a>", malformed, "1:5", "DOCTYPE"},
	{"<!DOCTYPE a [<!ELEMENT a (b,c|d)>]><a/>", malformed, "1:30", "separator"},
	{"<!DOCTYPE a [<!ELEMENT a (#PCDATA|b)>]><a/>", malformed, "1:36", ")*"},
	{"<!DOCTYPE a [<!ATTLIST a b TEXT #IMPLIED>]><a/>", malformed, "1:28", "attribute type"},
	{"<!DOCTYPE a [<!ATTLIST a b CDATA '<'>]><a/>", malformed, "1:35", "&lt;"},
	{"<!DOCTYPE a [<!ENTITY e>]><a/>", malformed, "1:24", "a space"},
	{"<!DOCTYPE a [<!ENTITY e '&'>]><a/>", malformed, "1:26", "&amp;"},
	{"<!DOCTYPE a [junk]><a/>", malformed, "1:14", "a declaration"},
	{"<!DOCTYPE a PUBLIC '{' 's'><a/>", malformed, "1:21", "public identifier"},
	{"<!DOCTYPE a [<!ENTITY % p '1'><!ENTITY e '%p;'>]><a/>", malformed, "1:43", "%p;"},
	{"<!DOCTYPE a [<!ENTITY % p '<!ENTITY e'>%p; 'x'>]><a/>", malformed, "1:40", "in the value of %p;"},
	{"<!DOCTYPE a [<!ENTITY e '<b>'>]>\n<a>&e;</b></a>", malformed, "2:4", "in the value of &e;"},
	{"<!DOCTYPE a [<!ENTITY e '</a><a>'>]>\n<a>&e;</a>", malformed, "2:4", "no start tag"},
	{"<!DOCTYPE a [<!ENTITY e '<p:b/>'>]>\n<a>&e;</a>", malformed, "2:4", "not declared"},
	{"<!DOCTYPE a [<!ENTITY e '&f;'><!ENTITY f '&e;'>]>\n<a b='&e;'/>", malformed, "2:7", "refers to itself"},
	{"<?xml version='1.0' standalone='yes'?><!DOCTYPE a [<!ENTITY % p '<!ENTITY e \"\">'>%p;]>\n<a>&e;</a>", malformed, "2:4", "standalone"},
	{"<a>&nbsp;</a>", unresolved, "1:4", "&nbsp;"},
	{"<!DOCTYPE a SYSTEM 'a.dtd'>\n<a b='&e;'/>", unresolved, "2:7", "a.dtd"},
	{"<!DOCTYPE a [<!ENTITY e SYSTEM 'e.xml'>]>\n<a>&e;</a>", unresolved, "2:4", `&e; is external ("e.xml")`},
	{"<!DOCTYPE a [<!ENTITY % p SYSTEM 'p.ent'>%p;<!ENTITY e ''>]>\n<a>&e;</a>", unresolved, "2:4", "p.ent"},
	{"<!DOCTYPE a [%p;]><a/>", unresolved, "1:14", "%p;"},
	{"<a><comment xmlns='" + xmlname.XTXP + "'/></a>", errcode.ReservedName, "1:4", "comment"},
}

func TestIllFormed(t *testing.T) {
	for _, tc := range illFormed {
		err := Read(strings.NewReader(tc.xml), discard)
		var at *errcode.XMLError
		if !errors.As(err, &at) || errcode.Of(err) != tc.code ||
			fmt.Sprintf("%d:%d", at.Line, at.Column) != tc.at || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%q: got %v\nwant %s at %s, with %q", tc.xml, err, tc.code, tc.at, tc.says)
		}
	}
}

func TestDoctypeKeepsItsSource(t *testing.T) {
	var got string
	err := Read(strings.NewReader("<!--a--><!DOCTYPE\r\n a [\r\n<!--c--><?p?><!ATTLIST a b CDATA '&#32;'>] ><a/>"), func(token *Token) {
		if token.Kind == Doctype {
			got = token.Text
		}
	})
	if want := "a [\n<!--c--><?p?><!ATTLIST a b CDATA '&#32;'>]"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestEntityBombBecomesNoNodes(t *testing.T) {
	xml := "<!DOCTYPE a [<!ENTITY e '" + strings.Repeat("<b/>", 10_000) + "'>]><a>" + strings.Repeat("&e;", 10_000) + "</a>"
	tokens := 0
	err := Read(strings.NewReader(xml), func(*Token) { tokens++ })
	if !errors.Is(err, errcode.LimitExceeded) || tokens > 2 {
		t.Errorf("got %v after %d tokens, want %s after the DOCTYPE and the root", err, tokens, errcode.LimitExceeded)
	}
}

func TestSpelling(t *testing.T) {
	got := trace{spelling: true}
	err := Read(strings.NewReader(`<a xmlns:p="u" xmlns="u" xmlns:q="u" q:x="" p:y=""><p:b/><b/></a>`), got.add)
	want := `({u}a {u}x="" {u}y="" ["xmlns:p" "u" "xmlns" "u" "xmlns:q" "u" "{u}y" "p"]({u}b ["" "p"])({u}b))`
	if err != nil || got.String() != want {
		t.Errorf("got %s, %v\nwant %s", got.String(), err, want)
	}
}

func TestFragmentStartsWithTheFixedPrefixes(t *testing.T) {
	got := trace{spelling: true}
	err := ReadFragment(`<svg:a xlink:b=""/>`, Context{Default: xmlname.SVG}, got.add)
	if want := `({` + xmlname.SVG + `}a {` + xmlname.XLink + `}b="" ["" "svg"])`; err != nil || got.String() != want {
		t.Errorf("got %s, %v\nwant %s", got.String(), err, want)
	}
}

func TestFragment(t *testing.T) {
	const xml = " x<a xlink:href='#'/><b xmlns:xlink='v' xlink:href='\n'/><!--c-->"
	const want = ` " x"({u}a {http://www.w3.org/1999/xlink}href="#")({u}b {v}href=" ")(! "c")`
	var read, walked trace
	if err := ReadFragment(xml, Context{Default: "u"}, read.add); err != nil || read.String() != want {
		t.Errorf("read %s, %v\nwant %s", read.String(), err, want)
	}
	a, b := etree.NewElement("a"), etree.NewElement("b")
	a.CreateAttr("xlink:href", "#")
	b.CreateAttr("xmlns:xlink", "v")
	b.CreateAttr("xlink:href", " ")
	err := WalkFragment([]etree.Token{etree.NewText(" x"), a, b, etree.NewComment("c")}, Context{Default: "u"}, walked.add)
	if err != nil || walked.String() != want {
		t.Errorf("walked %s, %v\nwant %s", walked.String(), err, want)
	}
	for _, bad := range []string{"<a>", "</a><a>", "<?xml version='1.0'?><a/>", "<!DOCTYPE a><a/>", "<p:a/>", "\x00"} {
		if err := ReadFragment(bad, Context{}, discard); !errors.Is(err, malformed) || !errors.As(err, new(*errcode.XMLError)) {
			t.Errorf("%q: got %v, want a located %s", bad, err, malformed)
		}
	}
}

func TestWalkChecksBuiltTrees(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil func(d *etree.Document, root *etree.Element)
		want  errcode.Code
	}{
		"element name":   {func(_ *etree.Document, e *etree.Element) { e.CreateElement("a b") }, errcode.InvalidName},
		"attribute name": {func(_ *etree.Document, e *etree.Element) { e.CreateAttr("1", "") }, errcode.InvalidName},
		"value":          {func(_ *etree.Document, e *etree.Element) { e.CreateAttr("b", "\x00") }, errcode.InvalidText},
		"text":           {func(_ *etree.Document, e *etree.Element) { e.CreateText("\xFF") }, errcode.InvalidText},
		"comment":        {func(_ *etree.Document, e *etree.Element) { e.CreateComment("a-") }, malformed},
		"target":         {func(_ *etree.Document, e *etree.Element) { e.CreateProcInst("xml", "") }, errcode.InvalidName},
		"instruction":    {func(_ *etree.Document, e *etree.Element) { e.CreateProcInst("p", "?>") }, malformed},
		"inner DOCTYPE":  {func(_ *etree.Document, e *etree.Element) { e.CreateDirective("DOCTYPE a") }, malformed},
		"bad DOCTYPE":    {func(d *etree.Document, _ *etree.Element) { d.InsertChildAt(0, etree.NewDirective("DOCTYPE a><b")) }, malformed},
		"bad version":    {func(d *etree.Document, _ *etree.Element) { d.InsertChildAt(0, etree.NewProcInst("xml", "")) }, malformed},
		"two roots":      {func(d *etree.Document, _ *etree.Element) { d.CreateElement("b") }, malformed},
		"no root":        {func(d *etree.Document, e *etree.Element) { d.RemoveChild(e) }, malformed},
		"outer text":     {func(d *etree.Document, _ *etree.Element) { d.CreateText("x") }, malformed},
		"nil token":      {func(_ *etree.Document, e *etree.Element) { e.Child = append(e.Child, (*etree.Element)(nil)) }, malformed},
		"cycle":          {func(_ *etree.Document, e *etree.Element) { e.Child = append(e.Child, e) }, errcode.LimitExceeded},
	} {
		d := etree.NewDocument()
		tc.spoil(d, d.CreateElement("a"))
		if err := Walk(d, discard); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %s", name, err, tc.want)
		}
	}
}

func TestWalkJoinsText(t *testing.T) {
	d := etree.NewDocument()
	e := d.CreateElement("a")
	e.CreateText("x")
	e.CreateText("y")
	e.CreateElement("b").CreateText("")
	var got trace
	if err := Walk(d, got.add); err != nil || got.String() != `(a "xy"(b))` {
		t.Errorf("got %s, %v", got.String(), err)
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("<a>", n) + strings.Repeat("</a>", n) }
	if err := Read(strings.NewReader(nested(xmllimit.MaxDepth)), discard); err != nil {
		t.Errorf("at the depth limit: %v", err)
	}
	// chain declares n entities, each made of copies references to the one before.
	chain := func(kind, ref string, n, copies int) string {
		s := "<!DOCTYPE a [<!ENTITY " + kind + " e0 ''>"
		for i := range n {
			s += fmt.Sprintf("<!ENTITY %s e%d '%s'>", kind, i+1, strings.Repeat(fmt.Sprintf("%se%d;", ref, i), copies))
		}
		return s
	}
	long, many := strings.Repeat("x", 50_000), strings.Repeat("<a/>", 10_000)
	for name, xml := range map[string]string{
		"depth":               nested(xmllimit.MaxDepth + 1),
		"entities in text":    chain("", "&", 20, 10) + "]><a>&e20;</a>",
		"entities in a value": chain("", "&", 20, 10) + "]><a b='&e20;'/>",
		"parameter entities":  chain("%", "&#37;", 20, 10) + "%e20;]><a/>",
		"entity depth":        chain("", "&", 100, 1) + "]><a>&e100;</a>",
		"one entity repeated": "<!DOCTYPE a [<!ENTITY e '" + long + "'>]><a>" + strings.Repeat("&e;", 10_000) + "</a>",
		"default namespaces":  "<!DOCTYPE a [<!ATTLIST a xmlns:p CDATA '" + long + "'>]><a>" + many + "</a>",
		"a long namespace":    "<a xmlns='" + long + "'>" + many + "</a>",
	} {
		if err := Read(strings.NewReader(xml), discard); !errors.Is(err, errcode.LimitExceeded) {
			t.Errorf("%s: got %v, want %s", name, err, errcode.LimitExceeded)
		}
	}

	f, err := os.Create(filepath.Join(t.TempDir(), "sparse.xml"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := f.Truncate(xmllimit.MaxBytes + 1); err != nil {
		t.Fatal(err)
	}
	if err := Read(f, discard); !errors.Is(err, errcode.LimitExceeded) {
		t.Errorf("size: got %v, want %s", err, errcode.LimitExceeded)
	}
}

func TestReadErrorIsPassedOn(t *testing.T) {
	if err := Read(iotest.ErrReader(os.ErrClosed), discard); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

// FuzzRead checks that each fault has a code and a position. The round trip
// of package xmlfile checks that tokens account for all of the input.
func FuzzRead(f *testing.F) {
	for _, tc := range wellFormed {
		f.Add(tc.xml)
	}
	for _, tc := range illFormed {
		f.Add(tc.xml)
	}
	f.Fuzz(func(t *testing.T, xml string) {
		if err := ReadFragment(xml, Context{Default: "u"}, discard); err != nil && !errors.As(err, new(*errcode.XMLError)) {
			t.Fatalf("as a fragment, no position in: %v", err)
		}
		if err := Read(strings.NewReader(xml), discard); err != nil && (!errors.As(err, new(*errcode.XMLError)) && !xmlbytes.IsCompressed(xml) || errcode.Of(err) == "") {
			t.Fatalf("no position or code in: %v", err)
		}
	})
}
