package ops_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

var longName = strings.Repeat("u", 50_000)

func compressed(xml string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, xml)
	_ = w.Close()
	return b.String()
}

// refusedCheaply checks that run passes a limit before it has allocated much.
func refusedCheaply(t *testing.T, run func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := run()
	runtime.ReadMemStats(&after)
	if size := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errcode.LimitExceeded) || size > 256<<20 {
		t.Errorf("after %d MiB: %.300v", size>>20, err)
	}
}

func TestEveryWayInRefusesTheSameFiles(t *testing.T) {
	many := strings.Repeat("<a/>", 450)
	for name, file := range map[string]string{
		"entities":          fmt.Sprintf(`<!DOCTYPE r [<!ENTITY a "%s">]><r>%s</r>`, many, strings.Repeat("&a;", 450)),
		"defaults":          fmt.Sprintf(`<!DOCTYPE r [<!ATTLIST a xmlns:p CDATA "%s">]><r>%s</r>`, longName, many),
		"a namespace":       fmt.Sprintf(`<r xmlns="%s">%s</r>`, longName, many),
		"nesting":           strings.Repeat("<r>", 10_001) + strings.Repeat("</r>", 10_001),
		"compressed text":   compressed("<r>" + strings.Repeat(" ", 8<<20) + "</r>"),
		"compressed nodes":  compressed("<r>" + strings.Repeat(many, 450) + "</r>"),
		"compressed entity": compressed(fmt.Sprintf(`<!DOCTYPE r [<!ENTITY a "%s">]><r>%s</r>`, strings.Repeat(longName, 10), strings.Repeat("&a;", 8))),
	} {
		r, small := strings.NewReader, "<r/>"
		d := must(doc.Import(r(small)))
		for way, run := range map[string]func() error{
			"import":     func() error { _, err := doc.Import(r(file)); return err },
			"diff":       func() error { return ops.Diff(io.Discard, r(small), r(file)) },
			"file":       func() error { return ops.Patch(io.Discard, r(file), r("<diff/>")) },
			"patch":      func() error { return ops.Patch(io.Discard, r(small), r(file)) },
			"ApplyFile":  func() error { _, err := ops.ApplyFile(d, r(file)); return err },
			"ApplyPatch": func() error { _, err := ops.ApplyPatch(d, r(file)); return err },
		} {
			t.Run(name+"/"+way, func(t *testing.T) { refusedCheaply(t, run) })
		}
	}
}

func TestOperationsShareOneBudget(t *testing.T) {
	many := strings.Repeat("<a/>", 100)
	move := ops.Op{Kind: ops.Move, Path: []int{0}}
	for name, c := range map[string]struct {
		file string
		op   ops.Op
	}{
		"the root's namespace": {`<r xmlns="` + longName + `"/>`, ops.Op{Kind: ops.Insert, XML: many}},
		"their own namespace":  {`<r/>`, ops.Op{Kind: ops.Insert, XML: `<a xmlns="` + longName[:2000] + `">` + strings.Repeat(many, 5) + `</a>`}},
		"copies of nodes":      {`<r><g>` + strings.Repeat(many, 20) + `</g></r>`, move},
		"copies of text":       {`<r><g>` + longName + `</g></r>`, move},
	} {
		t.Run(name, func(t *testing.T) {
			d := must(doc.Import(strings.NewReader(c.file), doc.WithProfile(doc.Plain)))
			must(ops.Apply(d, c.op))
			before := d.State()
			refusedCheaply(t, func() error {
				_, err := ops.Apply(d, slices.Repeat([]ops.Op{c.op}, 200)...)
				return err
			})
			if !bytes.Equal(d.State(), before) {
				t.Error("the document has changed")
			}
		})
	}
}

func TestASmallOperationMayMoveAllOfALargePlainDocument(t *testing.T) {
	file := "<r><g>" + strings.Repeat(`<rect x="1" y="2"/>`, 120_000) + "</g></r>"
	d := must(doc.Import(strings.NewReader(file), doc.WithProfile(doc.Plain)))
	move := ops.Op{Kind: ops.Move, Path: []int{0}}
	if _, err := ops.Apply(d, move, move); err != nil {
		t.Error(err)
	}
}

func TestAPatchCannotMultiplyItsInput(t *testing.T) {
	declares := `<diff xmlns:p="` + longName + `">`
	many := strings.Repeat("<p:a/>", 10_000)
	bomb := `<!ENTITY % e0 "<!---->">` + repeat(9, func(i int) string {
		return fmt.Sprintf(`<!ENTITY %% e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&#37;e%d;", i), 10))
	}) + "%e9;"
	for name, c := range map[string][2]string{
		"a new namespace": {`<r xmlns:p="u">` + many + `</r>`, `<diff><replace sel="r/namespace::p">` + longName + `</replace></diff>`},
		"many new namespaces": {`<r xmlns:p="u">` + many + `</r>`,
			"<diff>" + repeat(2000, func(i int) string { return fmt.Sprintf(`<replace sel="r/namespace::p">%d</replace>`, i) }) + "</diff>"},
		"names of attributes": {`<r/>`, declares + repeat(2000, func(i int) string { return fmt.Sprintf(`<add sel="r" type="@p:a%d"/>`, i) }) + "</diff>"},
		"names in a selector": {`<r/>`, declares + `<remove sel="` + strings.Repeat("p:a/", 2000) + `r"/></diff>`},
		"the file's prefix":   {`<r xmlns:` + longName + `="u"/>`, `<diff xmlns:p="u"><add sel="r">` + many + `</add></diff>`},
		"declarations":        {`<r/>`, `<diff xmlns:p='` + strings.Repeat(`"`, 1000) + `'><add sel="r">` + many + `</add></diff>`},
		"a DOCTYPE that wakes": {`<!DOCTYPE r [<!ENTITY % x SYSTEM "x">%x;` + bomb + `]><r/>`,
			`<diff xmlns:x="https://xtxp.link/ns" x:declaration="version='1.0' standalone='yes'"/>`},
	} {
		t.Run(name, func(t *testing.T) {
			refusedCheaply(t, func() error {
				var out bytes.Buffer
				err := ops.Patch(&out, strings.NewReader(c[0]), strings.NewReader(c[1]))
				if out.Len() > 0 {
					t.Errorf("it wrote %d bytes", out.Len())
				}
				return err
			})
		})
	}
}

func TestADiffCannotMultiplyItsInput(t *testing.T) {
	file := func(value int) io.Reader {
		items := repeat(2000, func(i int) string { return fmt.Sprintf(`<a id="%d" v="%d"/>`, i, value) })
		return strings.NewReader("<" + longName + ">" + items + "</" + longName + ">")
	}
	refusedCheaply(t, func() error { return ops.Diff(io.Discard, file(1), file(2)) })
}

func TestEveryWayInReadsACompressedFile(t *testing.T) {
	base, edited := twoValues("0", "0"), twoValues("1", "0")
	inflated := func(packed string) string {
		return string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(packed))))))
	}
	change := diff(compressed(base), compressed(edited))
	sameText(t, inflated(must(patch(compressed(base), compressed(change)))), edited)
	merged, _ := merge(compressed(base), compressed(edited), compressed(twoValues("0", "1")))
	sameText(t, inflated(merged), twoValues("1", "1"))

	d := must(doc.Import(strings.NewReader(compressed(base))))
	if !bytes.Equal(d.State(), must(doc.Import(strings.NewReader(base))).State()) {
		t.Error("the genesis is not that of the file inside")
	}
	must(ops.ApplyFile(d, strings.NewReader(compressed(edited))))
	if update := must(ops.ApplyFile(d, strings.NewReader(edited))); update != nil {
		t.Error("ApplyFile did not take the file inside")
	}
}
