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
