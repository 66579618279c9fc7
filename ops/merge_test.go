package ops_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

func inRoot(content string) string { return "<r>" + content + "</r>" }

var marker = regexp.MustCompile(`(?s)(<!--xtxp-conflict .*?-->|<\?xtxp-conflict .*?\?>)(\r?\n[ \t]*)?`)

// withoutMarkers does what someone does who accepts a result as it is.
func withoutMarkers(xml string) string { return marker.ReplaceAllString(xml, "") }

func TestCleanMerges(t *testing.T) {
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"a move and a colour", `<a id="a" f="red"/><g/>`, `<g><a id="a" f="red"/></g>`, `<a id="a" f="blue"/><g/>`, `<g><a id="a" f="blue"/></g>`},
		{"the same with no ids", `<a x="1" f="red"/><a x="2" f="red"/>`, `<a x="2" f="red"/><g><a x="1" f="red"/></g>`,
			`<a x="1" f="blue"/><a x="2" f="red"/>`, `<a x="2" f="red"/><g><a x="1" f="blue"/></g>`},
		{"a drag and a colour", `<c x="1" y="1" r="5"/>`, `<c x="2" y="2" r="5"/>`, `<c x="1" y="1" r="5" f="red"/>`, `<c x="2" y="2" r="5" f="red"/>`},
		{"a like shape takes a moved one's place", `<a x="1" w="5"/><g/>`, `<a x="2" w="5"/><g><a x="1" w="5"/></g>`,
			`<a x="1" w="5" f="red"/><g/>`, `<a x="2" w="5"/><g><a x="1" w="5" f="red"/></g>`},
		{"a like shape in front", `<a x="1" w="5"/>`, `<a x="0" w="5"/><a x="1" w="5"/>`, `<a x="1" w="6"/>`, `<a x="0" w="5"/><a x="1" w="6"/>`},
		{"equal siblings", `<a/><a/><a/><a/>`, `<a/><a x="1"/><a/><a x="2"/>`, `<a/><a/><a y="1"/><a/>`, `<a/><a x="1"/><a y="1"/><a x="2"/>`},
		{"a value passes to a neighbour", `<d><n>a</n><v>1</v></d><d><n>b</n><v>2</v></d>`, `<d><n>a</n><v>2</v></d><d><n>b</n><v>3</v></d>`,
			`<d><n>a</n><v>1</v></d><d><n>b</n><v k="1">2</v></d>`, `<d><n>a</n><v>2</v></d><d><n>b</n><v k="1">3</v></d>`},
		{"an editor adds ids", `<a x="1"/><a x="2"/>`, `<a x="1" id="p"/><a x="2" id="q"/>`, `<a x="1"/><a x="3"/>`, `<a x="1" id="p"/><a x="3" id="q"/>`},
		{"ungroup and edit", `<g><a id="a"/><a id="b"/></g>`, `<a id="a"/><a id="b"/>`, `<g><a id="a"/><a id="b" x="1"/></g>`, `<a id="a"/><a id="b" x="1"/>`},
		{"different sentences", `One. Two words.`, `Just one. Two words.`, `One. Two more words. Three.`, `Just one. Two more words. Three.`},
		{"different declarations", `a{b:1;c:1}`, `a{b:2;c:1}`, `a{b:1;c:2}`, `a{b:2;c:2}`},
		{"a removal that joins texts, and an edit", `One <b>x</b> two. Three.`, `One two. Three.`, `One <b>x</b> two. Four.`, `One two. Four.`},
		{"inserts around one node", `<a/>`, `<b/><a/>`, `<a/><c/>`, `<b/><a/><c/>`},
		{"an insert after a removed node", `<a/><b/>`, `<b/>`, `<a/><c/><b/>`, `<c/><b/>`},
		{"one insert on both sides", "\n <a/>\n", "\n <a/>\n <b>\n  <c/>\n </b>\n", "\n <a/>\n <d/>\n <b>\n  <c/>\n </b>\n", "\n <a/>\n <d/>\n <b>\n  <c/>\n </b>\n"},
		{"one move on both sides", `<a/><b/><c/>`, `<b/><c/><a/>`, `<b/><c/><d/><a/>`, `<b/><c/><d/><a/>`},
		{"a swap and a removal", `<a/><b/><c/>`, `<b/><a/><c/>`, `<a/><c/>`, `<a/><c/>`},
		{"indentation and a removal", `<g><a/></g><b/>`, "\n <g>\n  <a/>\n </g>\n <b/>\n", `<b/>`, "\n <b/>\n"},
		{"layout", "<a\n  z='1'\n  y='&#49;' />", "<a\n  z='2'\n  y='&#49;' />", "<a\n  z='1'\n  y='&#49;'\n  x='3' />", "<a\n  z='2'\n  y='&#49;'\n  x='3' />"},
		{"a declaration that is needed after all", `<g xmlns:p="u"/>`, `<g/>`, `<g xmlns:p="u"><p:a/></g>`, `<g><p:a xmlns:p="u"/></g>`},
		{"a declaration that a value needs after all", `<g xmlns:p="u"/>`, `<g/>`, `<g xmlns:p="u"><a type="p:t"/></g>`, `<g xmlns:p="u"><a type="p:t"/></g>`},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
				got, conflicts := merge(inRoot(c.base), inRoot(sides[0]), inRoot(sides[1]))
				if len(conflicts) > 0 {
					t.Errorf("conflicts: %q", conflicts)
				}
				sameXML(t, got, inRoot(c.want))
				if sides[0] == c.ours {
					sameText(t, got, inRoot(c.want))
				}
			}
		})
	}
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct{ name, base, ours, theirs, want, conflict string }{
		{"one attribute", `<a id="a" f="0"/>`, `<a id="a" f="1"/>`, `<a id="a" f="2" x="1"/>`, `<a id="a" f="1" x="1"/>`,
			`//a[@id="a"]/@f: attribute: ours has "1", theirs has "2"`},
		{"a removed attribute", `<a f="0"/>`, `<a/>`, `<a f="2"/>`, `<a f="2"/>`, `/r/a[1]/@f: attribute: ours removed it, theirs has "2"`},
		{"one word", `<t>a b</t>`, `<t>a c</t>`, `<t>a d</t>`, `<t>a c</t>`, `/r/t[1]/text()[1]: text: ours has "a c", theirs has "a d"`},
		{"one number", `1.5`, `2.5`, `1.7`, `2.5`, `/r/text()[1]: text: ours has "2.5", theirs has "1.7"`},
		{"one date", `on 2024-01-31`, `on 2024-03-31`, `on 2024-01-15`, `on 2024-03-31`, `/r/text()[1]: text`},
		{"two new ids", `<a id="a" x="1"/>`, `<a id="b" x="1"/>`, `<a id="c" x="1"/>`, `<a id="b" x="1"/><a id="c" x="1"/>`, `//a[@id="b"]: replacement`},
		{"one node lowered and raised", `<a/><b/><c/>`, `<b/><a/><c/>`, `<a/><c/><b/>`, `<b/><a/><c/>`, `/r/b[1]: move`},
		{"one empty element", `<t/>`, `<t>a</t>`, `<t>b</t>`, `<t>a</t>`, `/r/t[1]/text()[1]: text: ours has "a", theirs has "b"`},
		{"edits that would end a comment", `<!--x-(+-y-->`, `<!--x-+-y-->`, `<!--x-(-y-->`, `<!--x-+-y-->`, `/r/comment()[1]: text`},
		{"a removed group", `<g id="g"><a id="a"/><b/></g>`, ``, `<g id="g"><a id="a" x="1"/><b/></g>`, `<g id="g"><a id="a" x="1"/><b/></g>`,
			`//g[@id="g"]: removal: ours removed it, theirs has "<a id=\"a\" x=\"1\"/>"`},
		{"an insert into a removed group", `<g id="g"/>`, `<g id="g"><a/></g>`, ``, `<g id="g"><a/></g>`, `//g[@id="g"]: removal: ours has "<a/>", theirs removed it`},
		{"a removed node that was moved", `<a id="a"/><g/>`, `<g/>`, `<g><a id="a"/></g>`, `<g><a id="a"/></g>`, `//a[@id="a"]: removal`},
		{"another id is another shape", `<a id="a" w="1"/>`, `<a id="b" w="1"/>`, `<a id="a" w="2"/>`, `<a id="b" w="1"/><a id="a" w="2"/>`, `//a[@id="a"]: removal`},
		{"an unlike shape in its place", `<a x="1" y="1"/>`, `<a x="7" y="7"/>`, `<a x="1" y="1" f="red"/>`, `<a x="7" y="7"/><a x="1" y="1" f="red"/>`, `/r/a[2]: removal`},
		{"a like shape elsewhere", `<a x="1" y="1" w="5" h="5"/><b/><c/>`, `<b/><c/><a x="7" y="7" w="5" h="5"/>`, `<a x="1" y="1" w="6" h="5"/><b/><c/>`,
			`<a x="1" y="1" w="6" h="5"/><b/><c/><a x="7" y="7" w="5" h="5"/>`, `/r/a[1]: removal`},
		{"either of two shapes", `<a x="1" w="5"/><a x="2" w="5"/>`, `<a x="3" w="5"/>`, `<a x="1" w="6"/><a x="2" w="5"/>`, `<a x="3" w="5"/><a x="1" w="6"/>`, `/r/a[2]: removal`},
		{"two rewrites", `<a x="1" y="1"/>`, `<a x="2" y="2"/>`, `<a x="3" y="3"/>`, `<a x="2" y="2"/><a x="3" y="3"/>`, `/r/a[1]: replacement`},
		{"two moves", `<a id="a"/><g/><h/>`, `<g><a id="a"/></g><h/>`, `<g/><h><a id="a"/></h>`, `<g><a id="a"/></g><h/>`,
			`//a[@id="a"]: move: ours put it first in /r/g[1], theirs put it first in /r/h[1]`},
		{"a cycle", `<g id="a"/><g id="b"/>`, `<g id="b"><g id="a"/></g>`, `<g id="a"><g id="b"/></g>`, `<g id="b"><g id="a"/></g>`, `//g[@id="b"]: move`},
		{"one new id", ``, `<a id="n" x="1"/>`, `<a id="n" x="2"/>`, `<a id="n" x="1"/><a id="n" x="2"/>`,
			`//a[@id="n"]: duplicate id: ours has "<a id=\"n\" x=\"1\"/>", theirs has "<a id=\"n\" x=\"2\"/>"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, conflicts := merge(inRoot(c.base), inRoot(c.ours), inRoot(c.theirs))
			sameXML(t, withoutMarkers(got), inRoot(c.want))
			if len(conflicts) != 1 || !strings.HasPrefix(conflicts[0], c.conflict) {
				t.Errorf("got conflicts %q, want %q", conflicts, c.conflict)
			}
		})
	}
}

func TestMergeOfProlog(t *testing.T) {
	got, conflicts := merge(`<!DOCTYPE a [<!ENTITY e "1">]><a x="&e;"/>`, `<!--c--><!DOCTYPE a [<!ENTITY e "1">]><a x="&e;" y="&e;"/>`, `<?xml version="1.0"?><b x="1"/>`)
	sameText(t, got, "<?xml version=\"1.0\"?>\n<!--c--><b x=\"1\" y=\"1\"/>")
	if len(conflicts) > 0 {
		t.Errorf("conflicts: %q", conflicts)
	}
}

func TestErrorsNameTheInput(t *testing.T) {
	var out strings.Builder
	_, err := ops.Merge(&out, strings.NewReader("<a/>"), strings.NewReader("<a/>"), strings.NewReader(strings.Repeat("<a>", 1_000_000)))
	if !errors.Is(err, errcode.LimitExceeded) || !strings.HasPrefix(err.Error(), "theirs: ") || out.Len() > 0 {
		t.Errorf("got %q and %v", out.String(), err)
	}
}

// Both sides arrange the same elements at will: each is in the result once.
func TestMergeOfAnyTwoArrangements(t *testing.T) {
	arrangement := rapid.Custom(func(t *rapid.T) string {
		xml, depth := "", 0
		for _, id := range rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6}).Draw(t, "order") {
			up := rapid.IntRange(0, depth).Draw(t, "up")
			xml, depth = xml+strings.Repeat("</g>", up)+fmt.Sprintf("\n<g id='%d'>", id), depth-up+1
		}
		return inRoot(xml + strings.Repeat("</g>", depth))
	})
	rapid.Check(t, func(t *rapid.T) {
		got, _ := merge(arrangement.Draw(t, "base"), arrangement.Draw(t, "ours"), arrangement.Draw(t, "theirs"))
		for id := range 7 {
			if n := strings.Count(canon(withoutMarkers(got)), fmt.Sprintf(`id="%d"`, id)); n != 1 {
				t.Fatalf("%s has id %d %d times", got, id, n)
			}
		}
	})
}

func TestApplyFileKeepsConcurrentEdits(t *testing.T) {
	ana := load(`<r><a x="1" w="5"/><a x="2" w="5"/><t>ä😀 one two</t><!--c--></r>`)
	ben := must(doc.Load(ana.State()))
	fromAna := must(ops.ApplyFile(ana, strings.NewReader(`<r><t>ä😀 once two</t><g><a x="2" w="5"/></g><!--c d--></r>`)))
	fromBen := must(ops.Apply(ben,
		ops.Op{Kind: ops.SetAttr, Path: []int{0}, Name: "f", Value: "red"},
		ops.Op{Kind: ops.SetAttr, Path: []int{1}, Name: "f", Value: "blue"},
		ops.Op{Kind: ops.InsertText, Path: []int{2, 0}, Offset: 5, Text: "-"},
		ops.Op{Kind: ops.InsertText, Path: []int{3, 0}, Text: "b "}))
	check(ana.Apply(fromBen))
	check(ben.Apply(fromAna))
	want := `<r><t>ä😀 once- two</t><g><a f="blue" w="5" x="2"/></g><!--b c d--></r>`
	if got := []string{canonical(ana), canonical(ben)}; !slices.Equal(got, []string{want, want}) {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestApplyFileRefuses(t *testing.T) {
	for file, code := range map[string]errcode.Code{`<b/>`: errcode.TopLevel, `<!--c--><!DOCTYPE a><a/>`: errcode.TopLevel, `<a>`: errcode.MalformedXML} {
		d := load(`<a/>`)
		if _, err := ops.ApplyFile(d, strings.NewReader(file)); !errors.Is(err, code) || canonical(d) != `<a/>` {
			t.Errorf("%s: got %v and %s, want %s and no change", file, err, canonical(d), code)
		}
	}
}

func TestMergeWithNoBase(t *testing.T) {
	ours := `<r><g id="g"><a id="a" f="1"/><b/></g><t>one</t></r>`
	if got, conflicts := merge("", ours, ours); got != ours || len(conflicts) > 0 {
		t.Errorf("equal files gave %s and %q", got, conflicts)
	}
	got, conflicts := merge("", ours, `<r><g id="g"><a id="a" f="2" x="1"/><c/></g><t>two</t></r>`)
	sameText(t, withoutMarkers(got), `<r><g id="g"><a id="a" f="1" x="1"/><b/><c/></g><t>one</t></r>`)
	sameText(t, strings.Join(conflicts, "\n"), `/: creation: ours and theirs each created the file; the result has the nodes of both
//a[@id="a"]/@f: attribute: ours has "1", theirs has "2"
/r/t[1]/text()[1]: text: ours has "one", theirs has "two"`)
}

func TestAnEditStaysOffAShapeDrawnInAnothersPlace(t *testing.T) {
	const style = ` stroke="black" stroke-width="2" opacity="1" stroke-linecap="round"/>`
	for _, c := range []struct {
		old, updated string
		same         bool
	}{
		{`<rect x="1" y="1" width="5"`, `<rect x="7" y="8" width="9"`, false},
		{`<circle cx="1" r="5" class="a"`, `<circle cx="7" r="5" class="b"`, false},
		{`<path d="M1 2L3 4 5 6"`, `<path d="M10 20L30 40 50 60"`, false},
		{`<rect x="1" y="1" width="5"`, `<rect x="7" y="8" width="5"`, true},
		{`<rect x="1" width="5" height="5"`, `<rect x="1" width="9" height="9"`, true},
		{`<path d="m1 2 3 4 5 6"`, `<path d="m10 20 3 4 5 6"`, true},
		{`<rect id="a" x="1" width="5"`, `<rect id="a" x="7" width="9"`, true},
	} {
		const red = ` fill="red"`
		want, wantConflicts := c.updated+style+c.old+red+style, 1
		if c.same {
			want, wantConflicts = c.updated+red+style, 0
		}
		got, conflicts := merge(inRoot(c.old+style), inRoot(c.updated+style), inRoot(c.old+red+style))
		sameXML(t, withoutMarkers(got), inRoot(want))
		if len(conflicts) != wantConflicts {
			t.Errorf("%s: conflicts: %q", c.updated, conflicts)
		}
	}
}
