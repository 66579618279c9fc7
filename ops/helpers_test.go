package ops_test

import (
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

var profiles = []doc.Profile{doc.Linked, doc.Plain}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func load(xml string, opts ...doc.Option) *doc.Doc {
	return must(doc.Import(strings.NewReader(xml), opts...))
}

func export(d *doc.Doc) string {
	var b strings.Builder
	check(d.Export(&b))
	return b.String()
}

func canonical(d *doc.Doc) string {
	var b strings.Builder
	check(d.WriteCanonical(&b))
	return b.String()
}

func canon(xml string) string { return canonical(load(xml)) }

func diff(a, b string) string {
	var out strings.Builder
	check(ops.Diff(&out, strings.NewReader(a), strings.NewReader(b)))
	return out.String()
}

func patch(file, p string) (string, error) {
	var out strings.Builder
	err := ops.Patch(&out, strings.NewReader(file), strings.NewReader(p))
	return out.String(), err
}

func merge(base, ours, theirs string) (result string, conflicts []string) {
	var out strings.Builder
	for _, c := range must(ops.Merge(&out, strings.NewReader(base), strings.NewReader(ours), strings.NewReader(theirs))) {
		conflicts = append(conflicts, c.String())
	}
	return out.String(), conflicts
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func sameXML(t failer, got, want string) {
	t.Helper()
	sameText(t, canon(got), canon(want))
}

func sameText(t failer, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s", firstDifference(got, want))
	}
}

func firstDifference(got, want string) string {
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	from := max(i-150, 0)
	return fmt.Sprintf("at byte %d:\n got %.400s\nwant %.400s", i, got[from:], want[from:])
}

func loadAs(xml string, profile doc.Profile) *doc.Doc { return load(xml, doc.WithProfile(profile)) }
