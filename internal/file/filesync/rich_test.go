package filesync

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

func exported(d *doc.Doc) string {
	var b strings.Builder
	check(d.Export(&b))
	return b.String()
}

func richDocument() *doc.Doc {
	d := doc.New(doc.WithRoot("default"))
	must(d.Update(func(tx *doc.Tx) error {
		nodes := must(tx.InsertXML(tx.Top(), 0, `<h>Title</h><p>one two three</p>`))
		text := tree.Text{Node: tx.Child(nodes[1], 0)}
		return errors.Join(tx.SetAttrValue(tx.Root(), "level", 2), tx.Format(text, 4, 3, tree.Marks{"b": true}), tx.InsertEmbed(text, 1, 7, nil))
	}))
	return d
}

// What export adds for marks, embeds and several top-level nodes must not come back as elements.
func TestAnExportOfRichTextIsEditedAsText(t *testing.T) {
	for name, save := range map[string]func(d *doc.Doc, old, updated string){
		"watched": func(d *doc.Doc, old, updated string) {
			r := &rig{t: t, doc: d, path: filepath.Join(t.TempDir(), "notes.xml")}
			r.open()
			r.save(r.read(), old, updated)
			if len(r.messages) > 0 {
				t.Errorf("the watcher says %q", r.messages)
			}
		},
		"applied": func(d *doc.Doc, old, updated string) {
			must(ops.ApplyFile(d, strings.NewReader(strings.Replace(exported(d), old, updated, 1))))
		},
	} {
		for old, updated := range map[string]string{">two<": ">twxo<", "three": "four", "<h ": "<p>first</p><h ", `<h level="2">Title</h>`: "<q/><q/>", "</p>": "</p><hr/>"} {
			d := richDocument()
			want := strings.Replace(exported(d), old, updated, 1)
			save(d, old, updated)
			if exported(d) != want || strings.Contains(canonical(d), "xtxp") {
				t.Errorf("%s: got\n%swant\n%sin %s", name, exported(d), want, canonical(d))
			}
		}
	}
}

func TestAnImportedExportKeepsItsElements(t *testing.T) {
	xml := exported(richDocument())
	if update := must(ops.ApplyFile(load(xml), strings.NewReader(xml))); update != nil {
		t.Errorf("its own file changes it by %x", update)
	}
}
