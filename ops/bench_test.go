package ops_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/ops"
)

func repeat(n int, each func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(each(i))
	}
	return b.String()
}

func only(when bool, s string) string {
	if when {
		return s
	}
	return ""
}

func rect(i int, rest string) string {
	return fmt.Sprintf("\n<rect x='%d' y='%d' width='5' %s/>", i%300, i/300, rest)
}

// workloads make version 0, 1 or 2 of a file of n elements (or words, or attributes). The
// later ones are hard on the matcher.
var workloads = []struct {
	name string
	make func(n, version int) string
}{
	{"few-edits", func(n, v int) string {
		return repeat(n, func(i int) string { return rect(i, fmt.Sprintf("id='r%d' f='%t'", i, v > 0 && i%100 == v)) })
	}},
	{"all-edited-no-ids", func(n, v int) string {
		return repeat(n, func(i int) string { return rect(i, fmt.Sprintf("f='%t' s='%t'", v == 1, v == 2)) })
	}},
	{"shuffled", func(n, v int) string {
		order := rand.New(rand.NewPCG(uint64(v), 0)).Perm(n)
		return repeat(n, func(i int) string { return rect(order[i], fmt.Sprintf("id='r%d'", order[i])) })
	}},
	{"equal-siblings", func(n, v int) string {
		return repeat(n-v*n/3, func(i int) string { return fmt.Sprintf("<a k='%t'/>", i%(7+v) == 0) })
	}},
	{"unrelated", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("<a x='%d-%d' y='%d-%d'/>", v, i, i, v) })
	}},
	{"deep", func(n, v int) string {
		return repeat(10, func(chain int) string {
			return repeat(n/10-10, func(i int) string { return fmt.Sprintf("<g c='%d' f='%t'>", chain, v > 0 && i%3 == v) }) + strings.Repeat("</g>", n/10-10)
		})
	}},
	{"attributes-removed", func(n, v int) string {
		return "<a" + repeat(n, func(i int) string { return only(v == 0 || i%3 != v, fmt.Sprintf(" k%d='v'", i)) }) + " id='a'/>"
	}},
	{"attributes-edited", func(n, v int) string {
		return "<a" + repeat(n+v*n/3, func(i int) string { return fmt.Sprintf(" k%d='%d'", i, v*(i%2)) }) + "/>"
	}},
	{"declarations-removed", func(n, v int) string {
		return "<a" + repeat(n/2, func(i int) string { return only(v == 0 || i%3 != v, fmt.Sprintf(" xmlns:p%d='u%d'", i, i)) }) + ">" +
			strings.Repeat("<b/>", n/2) + "</a>"
	}},
	{"distinct-names", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("<k%d>%d</k%d>", i, v*(i%3), i) })
	}},
	{"many-names", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("<k%d x='%d' y='%d' f='%t'/>", i%100, i, i, v > 0 && i%3 == v) })
	}},
	{"one-id", func(n, v int) string {
		return repeat(n+v*n/10, func(i int) string { return rect(i, fmt.Sprintf("id='r' f='%d'", v*(i%10/9))) })
	}},
	{"mixed-content", func(n, v int) string {
		return repeat(n/2, func(i int) string { return fmt.Sprintf("w%d ", i) + only(v == 0 || i%3 == v, "<b/>") })
	}},
	{"markup-removed", func(n, v int) string {
		return repeat(n/2, func(i int) string { return fmt.Sprintf("w%d ", i) + only(v != 1, "<b/>") })
	}},
	{"comments", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("<!--%d-->", i+v*(i%7/6)) })
	}},
	{"cdata", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("<![CDATA[%d]]>", i+v*(i%7/6)) })
	}},
	{"regrouped", func(n, v int) string {
		return "<g>" + repeat(n, func(i int) string { return only(v > 0 && i%(9+v) == 0, "</g><g>") + rect(i, "") }) + "</g>"
	}},
	{"text", func(n, v int) string {
		return repeat(n, func(i int) string { return fmt.Sprintf("w%d ", i%(n/2)+v*i%50/49) })
	}},
}

func BenchmarkFiles(b *testing.B) {
	for _, w := range workloads {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", w.name, n), func(b *testing.B) {
				base, ours, theirs := inRoot(w.make(n, 0)), inRoot(w.make(n, 1)), inRoot(w.make(n, 2))
				p := diff(base, ours)
				sameXML(b, must(patch(base, p)), ours)
				for _, c := range []struct {
					name string
					run  func()
				}{
					{"diff", func() { diff(base, ours) }},
					{"patch", func() { must(patch(base, p)) }},
					{"merge", func() { merge(base, ours, theirs) }},
					{"import+ApplyFile", func() { must(ops.ApplyFile(load(base), strings.NewReader(ours))) }},
				} {
					b.Run(c.name, func(b *testing.B) {
						for b.Loop() {
							c.run()
						}
					})
				}
			})
		}
	}
}
