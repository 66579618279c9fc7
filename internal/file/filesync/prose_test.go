package filesync

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

// saveAfterOthers lets others make the document look like one file, and then saves
// another from an editor that has not reloaded.
func (r *rig) saveAfterOthers(others, saved string) {
	mark := marker.FindString(r.read())
	must(ops.ApplyFile(r.doc, strings.NewReader(others)))
	r.steps(1)
	r.save(mark+saved, "", "")
}

func TestProseIsMergedByWords(t *testing.T) {
	const base = `Run the <b>unit</b> tests before you commit.`
	p := func(s string) string { return "<doc><p>" + s + "</p></doc>" }
	for _, c := range [][3]string{
		{`Run the <b>unit</b> <i>tests</i> before you commit.`, `Do not run the <b>unit</b> checks before you push.`, `Do not run the <b>unit</b> <i>checks</i> before you push.`},
		{`Run the unit tests before you commit.`, `Run the <b>slow</b> tests before you commit.`, `Run the slow tests before you commit.`},
		{`Run the <b>unit</b> <i>tests</i> before you commit.`, `Run the <b k="1">unit</b> tests <u>before</u> you commit.`, `Run the <b k="1">unit</b> <i>tests</i> <u>before</u> you commit.`},
		{`Run the <b>unit</b> <i>tests</i> before you commit.`, `Run the <b>unit</b> smoke tests too before you commit.`, `Run the <b>unit</b> smoke <i>tests</i> too before you commit.`},
		{`<i>Run</i> the <b>unit</b> tests before you push.`, `<i>Run</i> the <b>unit</b> tests before you commit.`, `<i>Run</i> the <b>unit</b> tests before you push.`},
	} {
		for first := range 2 {
			r := newRig(t, p(base))
			r.saveAfterOthers(p(c[first]), p(c[1-first]))
			r.expect(p(c[2]))
		}
	}
	for _, c := range [][3]string{
		{`Run the <b>unit</b> tests before you push.`, `Skip the <b>unit</b> tests before you merge.`, `Skip the <b>unit</b> tests before you push.`},
		{`Run the <b>unit</b> <i>tests</i> before you commit.`, `Run the <b>unit</b> <u>tests</u> before you push.`, `Run the <b>unit</b> <i>tests</i> before you push.`},
		{`Run the <b>unit</b> <i>tests before</i> you commit.`, `Run the <b>unit</b> tests <u>before you</u> push.`, `Run the <b>unit</b> <i>tests before</i> you push.`},
	} {
		r := newRig(t, p(base))
		r.saveAfterOthers(p(c[0]), p(c[1]))
		r.expect(p(c[2]), "text: the session has", "a copy is kept")
	}
}

// The model is a list of words. For each, one author may change the word and one its markup.
func TestProseAgreesWithAModel(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var versions [4]string // by the set of authors whose edits it has
		for i := range rapid.IntRange(1, 6).Draw(t, "words") {
			word, tags := fmt.Sprint("word", i), []string{"", "", "b", "i"}
			tag, newTag := rapid.SampledFrom(tags).Draw(t, "tag"), rapid.SampledFrom(tags).Draw(t, "new tag")
			text := rapid.SampledFrom([]string{word, fmt.Sprint("wört", i), fmt.Sprint(i, ".5 or ", i, ",000")}).Draw(t, "text")
			writer, marker := rapid.IntRange(1, 2).Draw(t, "writer"), rapid.IntRange(1, 2).Draw(t, "marker")
			if writer == marker && tag != newTag {
				text = word // a new word in a new element is no longer the old one
			}
			for authors := range versions {
				word, tag := word, tag
				if authors&writer != 0 {
					word = text
				}
				if authors&marker != 0 {
					tag = newTag
				}
				if tag != "" {
					word = "<" + tag + ">" + word + "</" + tag + ">"
				}
				versions[authors] += fmt.Sprint(" ", word, " and", i)
			}
		}
		p := func(authors int) string { return `<doc><p id="p">Well` + versions[authors] + ".</p></doc>" }
		profile := rapid.SampledFrom([]doc.Profile{doc.Linked, doc.Plain}).Draw(t, "profile")
		r := &rig{t: t, doc: load(p(0), doc.WithProfile(profile)), path: filepath.Join(must(os.MkdirTemp(dir, "")), "a.xml")}
		r.open()
		r.saveAfterOthers(p(1), p(2))
		r.expect(p(3))
	})
}
