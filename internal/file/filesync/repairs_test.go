package filesync

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// unruly returns a document with what only other programs and concurrent edits can write.
func unruly(profile doc.Profile) *doc.Doc {
	const xml = `<!DOCTYPE r [<!ATTLIST a t NMTOKENS #IMPLIED>]><r><a id="a"/><u id="u"/><p>one two</p><!--note--><?pi data?><![CDATA[code]]><g id="g"/></r>`
	d := load(xml, doc.WithProfile(profile))
	must(d.Update(func(tx *doc.Tx) error {
		t := xmltree.Of(tx.View)
		child := func(i int) tree.Node { return tx.Child(tx.Root(), i) }
		text := func(i int) tree.Text { return tree.Text{Node: tx.Child(child(i), 0)} }
		for name, value := range map[string]string{"xlink:href": "#a", "aria label": "bell\a"} {
			t.Store().SetString(t.Find(xmltree.Handle(child(1))), name, value)
		}
		odd := t.Build(t.Find(xmltree.Handle(child(6))), 0)
		odd.Element("1st", nil)
		check(odd.Finish())
		odd = t.Build(t.Find(xmltree.Handle(child(2))), 0)
		odd.Text("tab\v stop ")
		return errors.Join(odd.Finish(), tx.SetAttr(tree.Element{Node: child(0)}, "t", " x  y "),
			tx.InsertText(text(3), 0, "a -- b\r"), tx.InsertText(text(4), 0, " x?> "), tx.InsertText(text(5), 0, "a]]>b\rc "))
	}))
	return d
}

// Canonical form shows what is stored, without repairs.
func TestRepairsAreNotSentBack(t *testing.T) {
	ways := map[string]func(t *testing.T, d *doc.Doc, edit func(string) string){
		"watched": func(t *testing.T, d *doc.Doc, edit func(string) string) {
			r := &rig{t: t, doc: d, path: filepath.Join(t.TempDir(), "notes.xml")}
			r.open()
			r.save(edit(r.read()), "", "")
			r.said()
		},
		"applied": func(_ *testing.T, d *doc.Doc, edit func(string) string) {
			must(ops.ApplyFile(d, strings.NewReader(edit(exported(d)))))
		},
	}
	for way, save := range ways {
		for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
			for _, change := range [][2]string{
				{`<r>`, `<r k="1">`}, {`"#a"`, `"#b"`}, {"stop", "go"}, {"note", "remark"}, {"data", "datum"}, {"code", "more code"},
			} {
				d := unruly(profile)
				want := strings.Replace(canonical(d), change[0], change[1], 1)
				save(t, d, func(file string) string { return strings.Replace(file, change[0], change[1], 1) })
				if got := canonical(d); got != want {
					t.Errorf("%s, %v, %s:\n got %q\nwant %q", way, profile, change[1], got, want)
				}
			}
			d := unruly(profile)
			toEnd := func(xml string) string {
				from, to := strings.Index(xml, "<u "), strings.Index(xml, "<p>")
				return strings.Replace(xml[:from]+xml[to:], "</g>", xml[from:to]+"</g>", 1)
			}
			want := toEnd(canonical(d))
			save(t, d, toEnd)
			if got := canonical(d); got != want {
				t.Errorf("%s, %v, a move:\n got %q\nwant %q", way, profile, got, want)
			}
		}
	}
}

func TestWhatXML11EscapesIsNoEdit(t *testing.T) {
	d := load(`<?xml version="1.1"?><r k="&#1;">a&#1;&#x85;<![CDATA[b]]><!--c--></r>`)
	must(ops.Apply(d,
		ops.Op{Kind: ops.InsertText, Path: []int{1, 0}, Text: "x\u0085\u2028"},
		ops.Op{Kind: ops.InsertText, Path: []int{2, 0}, Text: "\u0080\u0085"}))
	if update := must(ops.ApplyFile(d, strings.NewReader(exported(d)))); update != nil {
		t.Errorf("its own export made it %q", canonical(d))
	}
}
