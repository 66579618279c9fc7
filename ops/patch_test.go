package ops_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/expattest"
	"github.com/xtxp/xtxp/ops"
)

var patchCases = []struct{ name, file, ops, want string }{
	{"append", `<a><b/></a>`, `<add sel="a"><c/>t<!--x--></add>`, `<a><b/><c/>t<!--x--></a>`},
	{"prepend", `<a><b/></a>`, `<add sel="/a" pos="prepend"><c/><d/></add>`, `<a><c/><d/><b/></a>`},
	{"before", `<a><b/><b/></a>`, `<add sel="a/b[2]" pos="before"><c/></add>`, `<a><b/><c/><b/></a>`},
	{"after", `<a><b/><b/></a>`, `<add sel="*/*[1]" pos="after"><?p d?></add>`, `<a><b/><?p d?><b/></a>`},
	{"after text", `<a>x<![CDATA[y]]><b/></a>`, `<add sel="a/text()" pos="after"><c/></add>`, `<a>x<![CDATA[y]]><c/><b/></a>`},
	{"beside the root", `<a/>`, `<add sel="a" pos="before"> <!--x--> </add>`, "<!--x-->\n<a/>"},
	{"add an attribute", `<a b='1'/>`, `<add sel="a" type="@c">&lt;&#10;</add>`, `<a b='1' c="&lt;&#10;"/>`},
	{"added text joins", `<a>x<b/>y</a>`, `<add sel="a/b" pos="before">1</add><remove sel="a/text()[2]"/>`, `<a>x1<b/></a>`},
	{"removal joins text", `<a>x<b/>y<c/>z</a>`, `<remove sel="a/b"/><replace sel="a/text()[1]">w</replace>`, `<a>w<c/>z</a>`},
	{"replace an element", `<a><b><c/></b></a>`, "<replace sel='a/b'>\n <d/>\n</replace>", `<a><d/></a>`},
	{"replace the root", `<a x="1"><b/></a>`, `<replace sel="a"><a><c/></a></replace>`, `<a><c/></a>`},
	{"replace an attribute", `<a b="1" c="2"/>`, `<replace sel="a/@b"/>`, `<a b="" c="2"/>`},
	{"replace a comment", `<a><!--1--><!--2--></a>`, `<replace sel="a/comment()[2]"><!--3--></replace>`, `<a><!--1--><!--3--></a>`},
	{"replace an instruction", `<a><?p 1?><?q 2?></a>`, `<replace sel='a/processing-instruction("q")'><?r 3?></replace>`, `<a><?p 1?><?r 3?></a>`},
	{"replace text by nothing", `<a>x<b/></a>`, `<replace sel="a/text()"/>`, `<a><b/></a>`},
	{"remove an attribute", `<a b="1" c="2"/>`, `<remove sel="a/@b"/>`, `<a c="2"/>`},
	{"ws before", "<a> <b/>\t<c/></a>", `<remove sel="a/b" ws="before"/>`, "<a>\t<c/></a>"},
	{"ws after", "<a> <!--b-->\t<c/></a>", `<remove sel="a/comment()" ws="after"/>`, "<a> <c/></a>"},
	{"ws both", "<a> <b/>\t<c/></a>", `<remove sel="a/b" ws="both"/>`, "<a><c/></a>"},
	{"by attribute", `<a><b k="1"/><b k="]/"/></a>`, `<remove sel="a/b[@k=']/']"/>`, `<a><b k="1"/></a>`},
	{"by child", `<a><b><n>x</n></b><b><n>y</n></b></a>`, `<remove sel="a/b[n='x']"/>`, `<a><b><n>y</n></b></a>`},
	{"by value", `<a><b>x<i>y</i></b><b>x</b></a>`, `<remove sel="a/b[.='xy']"/>`, `<a><b>x</b></a>`},
	{"predicates in turn", `<a><b/><b k="1">x</b><b k="1">y</b></a>`, `<remove sel="a/b[@k='1'][2]"/><remove sel="a/b[2][@k='1']"/>`, `<a><b/></a>`},
	{"only the last step must be unique", `<a><b/><b><c/></b></a>`, `<add sel="a/b/c" type="@k">1</add>`, `<a><b/><b><c k="1"/></b></a>`},
	{"by id", `<a><b id="x"/><c xml:id="y"><d/></c></a>`, `<remove sel="id('x')"/><add sel="id('y')/d"><e id="x"/></add><add sel="id('x')">t</add>`,
		`<a><c xml:id="y"><d><e id="x">t</e></d></c></a>`},
	{"the patch's default namespace", `<x:a xmlns:x="u"><x:b/></x:a>`, `<p:remove xmlns="u" sel="a/b"/>`, `<x:a xmlns:x="u"></x:a>`},
	{"the file's prefixes", `<a xmlns:z="u"/>`, `<add xmlns:y="u" sel="a"><y:b y:c="1"/></add><add xmlns:y="u" sel="a" type="@y:d">2</add>`,
		`<a xmlns:z="u" z:d="2"><z:b z:c="1"/></a>`},
	{"a namespace that the file lacks", `<a xmlns:y="v"/>`, `<add xmlns:y="u" sel="a"><y:b/></add>`, `<a xmlns:y="v"><ns1:b xmlns:ns1="u"/></a>`},
	{"no namespace under a default", `<a xmlns="u"/>`, `<add sel="*"><b/></add>`, `<a xmlns="u"><b xmlns=""/></a>`},
	{"add a declaration", `<a/>`, `<add sel="a" type="namespace::x">u</add>`, `<a xmlns:x="u"/>`},
	{"remove a declaration", `<a xmlns:x="u"><x:b xmlns:x="u"/></a>`, `<remove sel="a/namespace::x"/>`, `<a><x:b xmlns:x="u"/></a>`},
}

// patchOf wraps operations, which may have the prefix p, in a patch.
func patchOf(operations string) string {
	if strings.HasPrefix(operations, "<p:") {
		return `<p:patch xmlns:p="urn:ietf:rfc:7351">` + operations + `</p:patch>`
	}
	return "<diff>" + operations + "</diff>"
}

func TestPatch(t *testing.T) {
	for _, c := range patchCases {
		t.Run(c.name, func(t *testing.T) {
			sameText(t, must(patch(c.file, patchOf(c.ops))), c.want)
			for _, profile := range profiles {
				d := loadAs(c.file, profile)
				must(ops.ApplyPatch(d, strings.NewReader(patchOf(c.ops))))
				sameXML(t, export(d), c.want)
			}
		})
	}
}

func TestReplacingANamespaceRenamesItsUsers(t *testing.T) {
	const file = `<x:a xmlns:x="u"><x:b x:c="1"/><x:b xmlns:x="u"/></x:a>`
	p := patchOf(`<replace sel="*/namespace::x">v</replace><remove xmlns:v="v" sel="v:a/v:b/@v:c"/>`)
	sameText(t, must(patch(file, p)), `<x:a xmlns:x="v"><x:b/><x:b xmlns:x="u"/></x:a>`)
	if _, err := ops.ApplyPatch(load(file), strings.NewReader(p)); !errors.Is(err, errcode.InvalidPatchDirective) {
		t.Errorf("on a replica: %v", err)
	}
}

const patchTarget = `<a xmlns:x="u" xmlns:y="v" k="1"><b x:c="1" y:c="2"/>text<b/><!--c--></a>`

func TestPatchErrors(t *testing.T) {
	for code, list := range map[errcode.Code][]string{
		errcode.InvalidDiffFormat:        {`<add>`, `<remove/>`, `text`, `<remove sel="a/@k" pos="after"/>`, `<remove sel="a/@k">1</remove>`},
		errcode.InvalidPatchDirective:    {`<move sel="a"/>`, `<add xmlns="u" sel="*"/>`},
		errcode.InvalidEntityDeclaration: {`<add sel="a">&e;</add>`},
		errcode.UnlocatedNode: {`<remove sel="a/c"/>`, `<remove sel="a/b"/>`, `<remove sel="a/b[0]"/>`, `<remove sel="a/b[99999999999999999999]"/>`,
			`<remove sel="a/@z"/>`, `<remove sel="id('z')"/>`, `<remove sel="a/namespace::z"/>`, `<remove sel="namespace::x"/>`},
		errcode.InvalidAttributeValue: {`<remove sel=""/>`, `<remove sel="//b"/>`, `<remove sel="a/b[last()]"/>`, `<remove sel="a/b[@k='1]"/>`,
			`<remove sel="a/@k/b"/>`, `<add sel="a" pos="in"/>`, `<add sel="a" type="k"/>`, `<add sel="a" type="@k"/>`, `<add sel="a" type="@xmlns">u</add>`,
			`<add sel="a/@k"/>`, `<add sel="a" type="@z"><![CDATA[x]]></add>`, `<remove sel="a/b[1]" ws="all"/>`},
		errcode.InvalidNamespacePrefix: {`<remove sel="a/b/@x:c"/>`, `<add sel="a" type="namespace::x">w</add>`, `<remove sel="a/namespace::x"/>`},
		errcode.InvalidNamespaceURI: {`<add sel="a" type="namespace::z"/>`, `<add sel="a" type="namespace::xml">w</add>`,
			`<replace sel="a/b[1]/namespace::x">w</replace>`, `<replace sel="a/namespace::x">v</replace>`},
		errcode.InvalidNodeTypes: {`<replace sel="a/b[1]">t</replace>`, `<replace sel="a/b[1]"><c/><c/></replace>`, `<replace sel="a/comment()"><c/></replace>`,
			`<replace sel="a/text()">t<c/></replace>`, `<replace sel="a/@k"><c/></replace>`, `<add sel="a/text()"><c/></add>`},
		errcode.InvalidRootElementOperation: {`<remove sel="a"/>`, `<add sel="a" pos="after"><c/></add>`},
		errcode.InvalidXMLPrologOperation:   {`<add sel="a" pos="before">t</add>`},
		errcode.InvalidWhitespaceDirective: {`<remove sel="a/b[1]" ws="before"/>`, `<remove sel="a/b[1]" ws="after"/>`, `<remove sel="a/@k" ws="both"/>`,
			`<remove sel="a/text()" ws="after"/>`},
	} {
		for _, op := range list {
			if out, err := patch(patchTarget, patchOf(`<add sel="a" type="@first"/>`+op)); errcode.Of(err) != code || out != "" {
				t.Errorf("%s: got %q and %v, want nothing and %s", op, out, err, code)
			}
		}
	}
}

func TestAFailedPatchLeavesTheReplicaAlone(t *testing.T) {
	for op, code := range map[string]errcode.Code{
		`<remove sel="a/c"/>`:             errcode.UnlocatedNode,
		`<replace sel="a"><b/></replace>`: errcode.TopLevel,
	} {
		d := load(patchTarget)
		before := d.Snapshot()
		if _, err := ops.ApplyPatch(d, strings.NewReader(patchOf(`<remove sel="a/@k"/>`+op))); !errors.Is(err, code) || d.Snapshot() != before {
			t.Errorf("%s: got %v and %s, want %s and no change", op, err, canonical(d), code)
		}
	}
}

func TestTheDoctypeAttributeCannotAddNodes(t *testing.T) {
	for _, text := range []string{`a&gt;&lt;!--x--`, `a [`} {
		if _, err := patch(`<a/>`, `<diff xmlns:x="https://xtxp.link/ns" x:doctype="`+text+`"/>`); !errors.Is(err, errcode.InvalidXMLPrologOperation) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// Many siblings are indexed; a slice says what each selector must find.
func TestPatchOfManySiblings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var keys []int
		for i := range rapid.SampledFrom([]int{70, 1020}).Draw(t, "siblings") {
			keys = append(keys, i)
		}
		xml := func() string {
			var b strings.Builder
			for _, k := range keys {
				fmt.Fprintf(&b, `<b k="%d"/>`, k)
			}
			return b.String()
		}
		file, operations := "<a>"+xml()+"</a>", ""
		for n := range 40 {
			i, key := rapid.IntRange(0, len(keys)-1).Draw(t, "index"), 1000*(n+2)
			sel := rapid.SampledFrom([]string{fmt.Sprintf("a/b[%d]", i+1), fmt.Sprintf("a/*[@k='%d']", keys[i])}).Draw(t, "sel")
			switch rapid.IntRange(0, 9).Draw(t, "op") {
			case 0, 1, 2:
				operations, keys = operations+`<remove sel="`+sel+`"/>`, slices.Delete(keys, i, i+1)
			case 3:
				operations += `<add pos="before" sel="` + sel + `">`
				for k := range 200 {
					operations, keys = operations+fmt.Sprintf(`<b k="%d"/>`, key+100+k), slices.Insert(keys, i+k, key+100+k)
				}
				operations += `</add>`
			default:
				operations, keys[i] = operations+fmt.Sprintf(`<replace sel="%s/@k">%d</replace>`, sel, key+99), key+99
			}
		}
		sameText(t, must(patch(file, patchOf(operations))), "<a>"+xml()+"</a>")
	})
}

// The model is a list of names and keys. Some names and keys are rare, and some are common.
func TestPatchOfManySiblingsWithManyNames(t *testing.T) {
	type sibling struct{ name, key int }
	xml := func(list []sibling) string {
		return repeat(len(list), func(i int) string { return fmt.Sprintf(`<b%d k="%d"/>`, list[i].name, list[i].key) })
	}
	random := rand.New(rand.NewPCG(1, 2))
	number := func() int { return random.IntN([]int{3, 30, 3000}[random.IntN(3)]) }
	some := func(n int) (list []sibling) {
		for range n {
			list = append(list, sibling{number(), number()})
		}
		return list
	}
	list := some(2500)
	file := "<a>" + xml(list) + "</a>"
	var operations strings.Builder
	for range 3000 {
		i := random.IntN(len(list))
		name, predicate := "*", ""
		if random.IntN(2) == 0 {
			name = fmt.Sprint("b", list[i].name)
		}
		if random.IntN(2) == 0 {
			predicate = fmt.Sprintf("[@k='%d']", list[i].key)
		}
		position := 0
		for _, s := range list[:i+1] {
			if (name == "*" || s.name == list[i].name) && (predicate == "" || s.key == list[i].key) {
				position++
			}
		}
		sel := fmt.Sprintf("a/%s%s[%d]", name, predicate, position)
		switch random.IntN(3) {
		case 0:
			list = slices.Delete(list, i, i+1)
			fmt.Fprintf(&operations, `<remove sel="%s"/>`, sel)
		case 1:
			added := some(1 + random.IntN(8))
			list = slices.Insert(list, i, added...)
			fmt.Fprintf(&operations, `<add pos="before" sel="%s">%s</add>`, sel, xml(added))
		default:
			list[i].key = number()
			fmt.Fprintf(&operations, `<replace sel="%s/@k">%d</replace>`, sel, list[i].key)
		}
	}
	sameText(t, must(patch(file, patchOf(operations.String()))), "<a>"+xml(list)+"</a>")
}

func TestPatchOfSiblingsWithDistinctNamesStaysInItsBudget(t *testing.T) {
	const n = 50_000
	file := repeat(n, func(i int) string { return fmt.Sprintf("<k%d/>", i) })
	operations := repeat(n, func(i int) string { return fmt.Sprintf(`<remove sel="a/k%d[1]"/>`, n-1-i) })
	sameText(t, must(patch("<a>"+file+"</a>", patchOf(operations))), "<a></a>")
}

var diffCases = [][2]string{
	{`<a>x<b/>y<c/>z</a>`, `<a>x<c/>y<b/>z</a>`},
	{`<a>x<![CDATA[y]]>z</a>`, `<a><![CDATA[]]>x<b/></a>`},
	{`<a><b id="1"/><b id="2"/><b id="it's"/></a>`, `<a><b id="it's" k=""/><b id="2"><b id="1"/></b><c id="2"/></a>`},
	{`<a/>`, `<b xmlns="u"/>`},
	{`<?xml version="1.0"?><!--1--><!DOCTYPE a><?p 1?><a/><!--2-->`, `<!--2--><?p 2?><!DOCTYPE a [<!ENTITY e "&#10;">]><a>&e;</a><!--1-->`},
	{`<!--1--><!--2--><!DOCTYPE a><a/>`, `<!--2--><!DOCTYPE a><!--3--><a/>`},
	{`<a xmlns="u"><b xmlns=""><c k="1"/></b></a>`, `<a xmlns="u"><b xmlns=""><c k="2"/><d/></b></a>`},
	{`<a xmlns:p="u"><p:b p:k="1"/></a>`, `<a xmlns:q="u"><q:b q:k="1"/></a>`},
	{`<a xmlns:p="u"><b xmlns:p="v" p:k="1"/><c p:k="1"/></a>`, `<a><b xmlns:p="v" p:k="2"/><c xmlns:p="u" p:k="2" xml:lang="en"/></a>`},
	{strings.Repeat("<a>", 150) + "x" + strings.Repeat("</a>", 150), strings.Repeat("<a>", 150) + "y" + strings.Repeat("</a>", 150)},
}

func TestExpatReadsPatchedFilesAsTheNewOnes(t *testing.T) {
	var inputs [][]byte
	for _, c := range diffCases {
		inputs = append(inputs, []byte(must(patch(c[0], diff(c[0], c[1])))), []byte(c[1]), []byte(must(patch(c[1], diff(c[1], c[0])))), []byte(c[0]))
	}
	for pair := range slices.Chunk(expattest.Read(t, inputs...), 2) {
		if got, want := pair[0], pair[1]; got.Err != "" || !slices.Equal(got.Events, want.Events) {
			t.Errorf("got %s%s, want %s", got.Err, got.Canonical, want.Canonical)
		}
	}
}

func FuzzPatch(f *testing.F) {
	for _, c := range patchCases {
		f.Add(c.file, patchOf(c.ops))
	}
	f.Fuzz(func(t *testing.T, file, p string) {
		if out, err := patch(file, p); err == nil {
			load(out)
		} else if errcode.Of(err) == "" {
			t.Fatalf("no code: %v", err)
		}
	})
}

func FuzzDiff(f *testing.F) {
	for _, c := range diffCases {
		f.Add(c[0], c[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var p strings.Builder
		if ops.Diff(&p, strings.NewReader(a), strings.NewReader(b)) == nil {
			sameXML(t, must(patch(a, p.String())), b)
			merged, _ := merge(a, a, b)
			sameXML(t, merged, b)
		}
	})
}

// An element with this many attributes is edited through an index.
func TestPatchEditsManyAttributes(t *testing.T) {
	const n = 20_000
	file := "<r><a xmlns:p='u' xmlns:q='v' p:x='1'" + repeat(n, func(i int) string { return fmt.Sprintf(" k%d='v'", i) }) + " id='a'/></r>"
	operations := repeat(n, func(i int) string {
		return only(i%4 != 0, fmt.Sprintf(`<remove sel="r/a[@id='a']/@k%d"/>`, i))
	}) + `<add sel="id('a')" type="@k1">again</add><replace sel="r/a/@k4">w</replace><remove sel="r/a/namespace::q"/>` +
		`<replace sel="r/a/namespace::p">w</replace><replace xmlns:w="w" sel="r/a/@w:x">2</replace>`
	want := `<r><a xmlns:p='w' p:x='2' k0='v' k4='w'` +
		repeat(n, func(i int) string { return only(i > 4 && i%4 == 0, fmt.Sprintf(" k%d='v'", i)) }) + ` id='a' k1="again"/></r>`
	sameText(t, must(patch(file, "<diff>"+operations+"</diff>")), want)
	if _, err := patch(file, "<diff>"+operations+`<remove sel="r/a/@k2"/></diff>`); !errors.Is(err, errcode.UnlocatedNode) {
		t.Errorf("removing an attribute twice: %v", err)
	}
}

func TestPatchKeepsTrackOfPrefixesInUse(t *testing.T) {
	const file = `<r xmlns:z="z" xmlns:p="u"><a/></r>`
	for _, tc := range []struct {
		operations string
		inUse      bool
	}{
		{`<add sel="r"><p:b/></add>`, true},
		{`<add sel="r/a" type="@p:x">1</add>`, true},
		{`<add sel="r"><p:b/><p:c/></add><remove sel="r/p:b"/>`, true},
		{`<add sel="r"><b p:x="1"/></add><remove sel="r/b"/>`, false},
		{`<add sel="r/a" type="@p:x">1</add><remove sel="r/a/@p:x"/>`, false},
	} {
		_, err := patch(file, `<diff xmlns:p="u"><remove sel="r/namespace::z"/>`+tc.operations+`<remove sel="r/namespace::p"/></diff>`)
		if tc.inUse && !errors.Is(err, errcode.InvalidNamespacePrefix) || !tc.inUse && err != nil {
			t.Errorf("%s: %v", tc.operations, err)
		}
	}
}

func TestPatchAddsAndRemovesAnAttributeManyTimes(t *testing.T) {
	const n = 70_000
	attrs := repeat(40, func(i int) string { return fmt.Sprintf(" k%d='v'", i) })
	operations := repeat(n, func(i int) string {
		return fmt.Sprintf(`<add sel="r" type="@t">1</add><remove sel="r/@t"/><replace sel="r/namespace::p">u%d</replace>`, i+1)
	})
	sameText(t, must(patch("<r"+attrs+" xmlns:p='u0'/>", patchOf(operations))), fmt.Sprintf(`<r%s xmlns:p='u%d'/>`, attrs, n))
}

func TestAnAttributeNamedXMLNSInANamespaceDeclaresNothing(t *testing.T) {
	const file = `<xmlns xmlns:p="u" p:xmlns="1"/>`
	sameText(t, must(patch(file, "<diff/>")), file)
}

func TestAnEntityBombIsRefusedBeforeItBecomesNodes(t *testing.T) {
	bomb := fmt.Sprintf(`<!DOCTYPE r [<!ENTITY a "%s"><!ENTITY b "%s"><!ENTITY c "%s">]><r>&c;</r>`,
		strings.Repeat("<a/>", 200), strings.Repeat("&a;", 200), strings.Repeat("&b;", 200))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := patch(bomb, "<diff/>")
	runtime.ReadMemStats(&after)
	if size := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errcode.LimitExceeded) || size > 64<<20 {
		t.Errorf("after %d bytes: %v", size, err)
	}
}
