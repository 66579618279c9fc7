package ops_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/inlined"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

func drawProse(t *rapid.T, depth int) string {
	var b strings.Builder
	for range rapid.IntRange(0, 5).Draw(t, "children") {
		part := rapid.SampledFrom([]string{"one ", "two three", " 😀 four", "\n", "<br/>", "<!--c-->", "p", "b", "li"}).Draw(t, "part")
		if len(part) < 3 && part != "\n" && depth > 0 {
			part = "<" + part + ">" + drawProse(t, depth-1) + "</" + part + ">"
		}
		b.WriteString(part)
	}
	return b.String()
}

func TestFilesAndPatchesApplyToInlineText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := rapid.SampledFrom([]string{"xmesh", "default"}).Draw(t, "root")
		d := inlined.Doc(root, "<r>start"+drawProse(t, 3)+"</r>")
		for range 3 {
			// Under "xmesh", these edits put text nodes beside the inline text.
			(&editor{t: t, name: "a"}).edit(d, rapid.IntRange(0, 3).Draw(t, "before"))
			file := export(d)
			if update := must(ops.ApplyFile(d, strings.NewReader(file))); update != nil {
				t.Fatalf("a replica's own export made an update of %d bytes", len(update))
			}
			want := "<r>" + drawProse(t, 3) + "</r>"
			if rapid.Bool().Draw(t, "related") {
				want = editedFile(t, file, "b")
			}
			peer := must(doc.Load(d.State(), doc.WithRoot(root)))
			patched := must(doc.Load(d.State(), doc.WithRoot(root)))
			if update := must(ops.ApplyFile(d, strings.NewReader(want))); update != nil {
				check(peer.Apply(update))
			}
			must(ops.ApplyPatch(patched, strings.NewReader(diff(file, want))))
			for _, replica := range []*doc.Doc{d, peer, patched} {
				sameXML(t, export(replica), want)
			}
		}
	})
}

// A peer's typing is where it was only if the file's edit has left the text around it alone.
func TestAFileLeavesInlineTextInPlace(t *testing.T) {
	for _, c := range [][3]string{
		{`<p>one two three</p>`, `<p>one <b>two</b> three</p>`, `<p>o[ne <b>two</b> thre]e</p>`},
		{`<p>one <b>two</b> three</p>`, `<p>one two three</p>`, `<p>o[ne two thre]e</p>`},
		{`<p>one <i/>two three</p>`, `<p>one two<i/> and <!--x-->three</p>`, `<p>o[ne two<i/> and <!--x-->thre]e</p>`},
		{`<p>one<a/>two<b/>three</p>`, `<p>one three</p>`, `<p>o[ne thre]e</p>`},
	} {
		d, peer := inlined.Doc("default", c[0]), inlined.Doc("default", c[0])
		must(ops.ApplyFile(d, strings.NewReader(c[1])))
		check(d.Apply(must(peer.Update(func(tx *doc.Tx) error {
			texts := must(tx.Select(nil, "/p/text()"))
			first, last := tree.Text{Node: texts[0].Node}, tree.Text{Node: texts[len(texts)-1].Node}
			return errors.Join(tx.InsertText(first, 1, "["), tx.InsertText(last, tx.Len(last)-1, "]"))
		}))))
		sameXML(t, export(d), c[2])
	}
}

func TestAFileKeepsTheMarksAndEmbedsOfInlineText(t *testing.T) {
	for old, updated := range map[string]string{">two<": ">twxo<", "three": "th<br/>ree", "<h>Title</h>": "<q>new</q><q/>", "</p>": "<i>!</i></p>"} {
		d := inlined.Doc("default", `<h>Title</h><p>one two three</p>`)
		must(d.Update(func(tx *doc.Tx) error {
			text := tree.Text{Node: tx.Child(tx.Child(tx.Top(), 1), 0)}
			return errors.Join(tx.Format(text, 4, 3, tree.Marks{"b": true}), tx.InsertEmbed(text, 1, 7, nil))
		}))
		want := strings.Replace(export(d), old, updated, 1)
		must(ops.ApplyFile(d, strings.NewReader(want)))
		sameText(t, export(d), want)
	}
}

// The profile is that of the root "xmesh": under another root, a move is a copy.
func TestAFileAppliesToAnotherRootOfALinkedDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := doc.New(doc.WithRoot("notes"))
		check(d.Apply(load(`<main/>`).State()))
		must(d.Update(func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Top(), 0, "<r>"+drawProse(t, 3)+"</r>")
			return err
		}))
		want := editedFile(t, export(d), "b")
		must(ops.ApplyFile(d, strings.NewReader(want)))
		sameXML(t, export(d), want)
	})
}
