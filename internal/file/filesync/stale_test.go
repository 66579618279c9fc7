package filesync

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// editAtRandom makes one edit, with a word that no other has.
func editAtRandom(t *rapid.T, tx *doc.Tx, word string) error {
	all := []tree.Element{tx.Root()}
	for n := range tx.Descendants(tx.Root()) {
		if e, ok := n.Element(); ok {
			all = append(all, e)
		}
	}
	e := rapid.SampledFrom(all).Draw(t, "element")
	place := func(parent tree.Element) int { return rapid.IntRange(0, tx.NumChildren(parent)).Draw(t, "index") }
	var err error
	action := rapid.SampledFrom([]string{"set", "unset", "insert", "remove", "move", "type", "erase"}).Draw(t, "action")
	switch {
	case action == "set":
		err = tx.SetAttr(e, "f", word)
	case action == "unset":
		err = tx.RemoveAttr(e, "f")
	case tx.Name(e).Local == "t":
		text := tree.Text{Node: tx.Child(e, 0)}
		if action == "erase" && tx.Len(text) > 4 {
			return tx.DeleteText(text, 0, 4)
		}
		err = tx.InsertText(text, 0, word+" ")
	case action == "insert":
		_, err = tx.InsertXML(e, place(e), fmt.Sprintf(`<s id="%s"/>`, word))
	case e == tx.Root():
	case action == "remove":
		err = tx.Remove(e)
	case action == "move":
		inside := append(slices.Collect(tx.Descendants(e)), e.Node)
		to := rapid.SampledFrom(all).Draw(t, "parent")
		if !slices.Contains(inside, to.Node) && tx.Name(to).Local != "t" {
			_, err = tx.Move(e, to, place(to))
		}
	}
	return err
}

// Others edit, and now and then an editor that drops the marker saves any version
// that the file has had, with a value of its own.
func TestAnOldSaveWithoutAMarkerChangesOnlyItsOwnValue(t *testing.T) {
	dir, own := t.TempDir(), regexp.MustCompile(`z="[^"]*"`)
	rapid.Check(t, func(t *rapid.T) {
		const xml = `<r z="0"><a id="a" f="0"/><b id="b"><c id="c"/></b><t id="t">one two six</t></r>`
		profile := rapid.SampledFrom([]doc.Profile{doc.Linked, doc.Plain}).Draw(t, "profile")
		r := &rig{t: t, doc: load(xml, doc.WithProfile(profile)), path: filepath.Join(must(os.MkdirTemp(dir, "")), "a.svg")}
		r.open()
		shown := []string{r.withoutMarker()}
		for i := range rapid.IntRange(1, 8).Draw(t, "edits") {
			must(r.doc.Update(func(tx *doc.Tx) error { return editAtRandom(t, tx, fmt.Sprint("w", i, "x")) }))
			r.steps(1)
			shown = append(shown, r.withoutMarker())
			for j := range rapid.IntRange(0, 2).Draw(t, "saves") {
				value := fmt.Sprintf(`z="%d.%d"`, i, j)
				want := own.ReplaceAllString(canonical(r.doc), value)
				saved := r.save(own.ReplaceAllString(rapid.SampledFrom(shown).Draw(t, "version"), value), "", "")
				if got := canonical(r.doc); got != want {
					t.Fatalf("saving %s made %s, want %s; %q", saved, got, want, r.messages)
				}
			}
		}
	})
}
