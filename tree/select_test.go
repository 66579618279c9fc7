package tree_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

func imported(t testing.TB, xml string, options ...doc.Option) *doc.Doc {
	t.Helper()
	d, err := doc.Import(strings.NewReader(xml), options...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func inView(t testing.TB, d *doc.Doc, fn func(*tree.View)) {
	t.Helper()
	if err := d.View(func(v *tree.View) error { fn(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func xpathFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/xpath/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// recorded writes a value as testdata/xpath/record.py does.
func recorded(v *tree.View, value any) string {
	switch value := value.(type) {
	case float64:
		return strings.NewReplacer("NaN", "nan", "+Inf", "inf", "Inf", "inf").Replace(fmt.Sprintf("number %.12g", value))
	case []tree.Match:
		numbers := map[tree.Node]int{v.Top().Node: 0}
		for n := range v.Descendants(v.Top()) {
			if n.Kind() != tree.KindDecl && v.Parent(n).Kind() <= tree.KindElement {
				numbers[n] = len(numbers)
			}
		}
		var words []string
		for _, m := range value {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%d@%s", numbers[m.Node], m.Attr.Local), "@"))
		}
		return strings.Join(words, " ")
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(out.String())
}

func TestEvaluateAgreesWithLibxml2(t *testing.T) {
	inView(t, imported(t, xpathFile(t, "library.xml")), func(v *tree.View) {
		for line := range strings.Lines(xpathFile(t, "expected.tsv")) {
			expr, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			value, err := v.Evaluate(nil, expr)
			if got := recorded(v, value); err != nil || got != want {
				t.Errorf("%s\n got %s, %v\nwant %s", expr, got, err, want)
			}
		}
	})
}

func TestSelectRefuses(t *testing.T) {
	invalid := []string{
		"", " ", "//", "/r/", "//a]", "//a)", "//a b", "//a 'x'", "//a[", "//a[]", "//a[1", "(//a", "'open", "//a,//b", "1 +", "a::b",
		"//@", "$v", "namespace::*", "//a | 1", "1/a", "'a'[1]", "count(1)", "count()", "true(1)", "concat('a',)", "lower-case('A')",
		"..[1]", "//text(1)", "1e3", "//a == 1", "//a ! 1", "//p:", "//p: a", "//*:a", "\xff", "'\x00'", "//q:a", "//none[@q:a]", "//q:*",
		"count(//a)", "'text'", "//a = 1",
	}
	tooMuch := []string{
		strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40), strings.Repeat("a[", 2000), strings.Repeat("/a", 2049),
		"//*" + strings.Repeat("[count(ancestor-or-self::*/descendant::*", 12) + strings.Repeat(") > 0]", 12),
	}
	inView(t, imported(t, xpathFile(t, "library.xml")), func(v *tree.View) {
		for code, exprs := range map[errcode.Code][]string{errcode.InvalidXPath: invalid, errcode.LimitExceeded: tooMuch} {
			for _, expr := range exprs {
				if matches, err := v.Select(nil, expr); !errors.Is(err, code) || matches != nil {
					t.Errorf("%.60q: %v, %v; want %s", expr, matches, err, code)
				}
			}
		}
		if _, err := v.Select(tree.Node{}, "."); !errors.Is(err, errcode.NodeGone) {
			t.Errorf("from no node: %v", err)
		}
	})
}

func FuzzEvaluate(f *testing.F) {
	for line := range strings.Lines(xpathFile(f, "expressions.txt")) {
		f.Add(line)
	}
	d := imported(f, xpathFile(f, "library.xml"))
	f.Fuzz(func(t *testing.T, expr string) {
		inView(t, d, func(v *tree.View) {
			value, err := v.Evaluate(v.Root(), expr)
			if (value == nil) != (errcode.Of(err) != "") {
				t.Errorf("%v, %v", value, err)
			}
		})
	})
}

func TestSelectInOtherRootsAndFragments(t *testing.T) {
	inUpdate(t, imported(t, `<main id="x"/>`), func(tx *doc.Tx) error {
		notes, _ := tx.ElementAt("notes")
		cells, _ := tx.MapAt("cells")
		if got, err := tx.Select(notes, "/ | //node() | id('x') | //@*"); err != nil || len(got) != 1 || got[0].Node != notes.Node {
			t.Errorf("in a root that is empty: %v, %v", got, err)
		}
		err := tx.Set(cells, "body", doc.NewFragment())
		nested, _ := tx.ElementAt("cells", "body")
		for _, top := range []tree.Element{notes, nested} {
			err = errors.Join(err, failure(tx.InsertXML(top, 0, `<a id="x">one</a><b>two</b>`)))
			got, err := tx.Evaluate(tx.Child(top, 1), "concat(/, count(ancestor::node()), name(id('x')), count(preceding::* | following::*))")
			if got != "onetwo1a1" || tx.TextContent(top) != "onetwo" {
				t.Errorf("in %v: %v, %v", top, got, err)
			}
		}
		if _, err := tx.Select(cells, "*"); !errors.Is(err, errcode.WrongKind) {
			t.Errorf("in a map: %v", err)
		}
		return err
	})
}

func wide(t testing.TB, options ...doc.Option) *doc.Doc {
	return imported(t, `<r xmlns:ns1="urn:p">`+strings.Repeat(`<x y="n" ns1:k="v"/>`, 99_999)+`<x y="z" ns1:k="v"/></r>`, options...)
}

var wideCounts = map[string]int{
	"//x[@y='z']": 1, "//x[last()]": 1, "//x/following-sibling::x": 99_999, "//x/preceding-sibling::x[1]": 99_999, "//x/preceding::x": 99_999,
	"//x[not(following-sibling::x)]": 1, "//x | //@y": 200_000, "//x[@y = /r/x[last()]/@y]": 1,
}

// Evaluation counts its work, and a quadratic one would pass the limit a hundred times over.
func TestSelectIsLinearAmongSiblings(t *testing.T) {
	inView(t, wide(t), func(v *tree.View) {
		for expr, want := range wideCounts {
			if got, err := v.Select(nil, expr); len(got) != want {
				t.Errorf("%s: %d nodes, %v; want %d", expr, len(got), err, want)
			}
		}
	})
}

func BenchmarkSelect(b *testing.B) {
	inView(b, wide(b), func(v *tree.View) {
		for expr := range wideCounts {
			b.Run(strings.ReplaceAll(expr, "/", "\\"), func(b *testing.B) {
				for b.Loop() {
					_, _ = v.Select(nil, expr)
				}
			})
		}
	})
}

func BenchmarkAttrOfEachElement(b *testing.B) {
	for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
		inView(b, wide(b, doc.WithProfile(profile)), func(v *tree.View) {
			for _, name := range []string{"y", "ns1:k"} {
				b.Run(fmt.Sprint(profile, "/", name), func(b *testing.B) {
					for b.Loop() {
						for e := range v.Elements(v.Root()) {
							v.Attr(e, name)
						}
					}
				})
			}
		})
	}
}
