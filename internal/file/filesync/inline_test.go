package filesync

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/internal/test/inlined"
	"github.com/xtxp/xtxp/ops"
)

// expectExport is [rig.expect] by the export, since the canonical form of "xmesh" has no inline text.
func (r *rig) expectExport(want string) {
	r.t.Helper()
	if got, file := exported(r.doc), marker.ReplaceAllString(r.read(), ""); got != want+"\n" || file != got {
		r.t.Fatalf("the document is %s and the file %s, want %s", got, file, want)
	}
	r.said()
}

// An editor that never reloads changes the markup and words of one paragraph, while others type in the next.
func TestSavesOfInlineText(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		words := strings.Fields("one two three four five")
		forms := make([]string, len(words))
		paragraph := func() string {
			parts := make([]string, len(words))
			for i, word := range words {
				parts[i] = forms[i] + word
				if forms[i] == "<b>" {
					parts[i] += "</b>"
				}
			}
			return "<p>" + strings.Join(parts, " ") + "</p>"
		}
		theirs := "theirs"
		root := rapid.SampledFrom([]string{"xmesh", "default"}).Draw(rt, "root")
		r := &rig{t: rt, doc: inlined.Doc(root, "<r>"+paragraph()+"<q>theirs</q></r>"), path: filepath.Join(t.TempDir(), "notes.xml")}
		r.open()
		buffer := r.read()
		for range 8 {
			old, i := paragraph(), rapid.IntRange(0, len(words)-1).Draw(rt, "word")
			forms[i] = rapid.SampledFrom([]string{"", "", "<b>", "<br/>", "new "}).Draw(rt, "form")
			if rapid.Bool().Draw(rt, "others") {
				must(ops.ApplyPatch(r.doc, strings.NewReader(`<diff><replace sel="r/q/text()">`+theirs+` too</replace></diff>`)))
				theirs += " too"
				r.steps(1)
			}
			buffer = r.save(buffer, old, paragraph())
			r.expectExport("<r>" + paragraph() + "<q>" + theirs + "</q></r>")
		}
	})
}

func TestASaveMergesWithTypingInTheSameInlineText(t *testing.T) {
	r := &rig{t: t, doc: inlined.Doc("default", `<p>one <i>two</i> three four five</p>`), path: filepath.Join(t.TempDir(), "notes.xml")}
	r.open()
	buffer := r.read()
	must(ops.ApplyFile(r.doc, strings.NewReader(`<p>zero one <i>two</i> three four five six</p>`)))
	r.steps(1)
	buffer = r.save(buffer, "<i>two</i>", "two")
	r.expectExport(`<p>zero one two three four five six</p>`)
	buffer = r.save(buffer, "three", "<b>three</b>")
	r.expectExport(`<p>zero one two <b>three</b> four five six</p>`)
	r.save(buffer, "four", "4")
	r.expectExport(`<p>zero one two <b>three</b> 4 five six</p>`)
}
