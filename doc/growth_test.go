package doc_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// chain returns a document of nested elements, and them from the outside in.
func chain(t *testing.T, depth int) (d *doc.Doc, levels []tree.Element) {
	d = replicasOf(t, strings.Repeat("<g>", depth)+strings.Repeat("</g>", depth), doc.Linked, 1)[0]
	noError(t, d.View(func(v *tree.View) error {
		for n := range v.Descendants(v.Top()) {
			levels = append(levels, tree.Element{Node: n})
		}
		return nil
	}))
	return d, levels
}

func TestOneEventRearrangesADeepTree(t *testing.T) {
	d, levels := chain(t, 1000)
	m := newMirror(d)
	// The lower half is turned upside down, and then half of it leaves.
	update(t, d, func(tx *doc.Tx) error {
		for i, parent := 999, levels[499]; i >= 500; i, parent = i-1, levels[i] {
			_, moveErr := tx.Move(levels[i], parent, 0)
			_, insertErr := tx.InsertElement(levels[i], 0, "leaf")
			noError(t, cmp.Or(moveErr, insertErr, tx.SetAttr(levels[i-500], "a", "1")))
		}
		return tx.Remove(levels[750])
	})
	same(t, "the mirror", m.top, current(d), true)
}

func TestASmallEventDoesNotCostItsDepth(t *testing.T) {
	d, levels := chain(t, 5000)
	changes := 0
	d.Subscribe(func(e doc.Event) { changes += len(e.Changes) })
	peel := func(i int) {
		update(t, d, func(tx *doc.Tx) error {
			_, first := tx.InsertElement(levels[i-1], 0, "a")
			_, second := tx.InsertElement(levels[i-2], 0, "b")
			return cmp.Or(first, second, tx.Remove(levels[i]))
		})
	}
	peel(4999)
	if size := allocated(func() {
		for i := 4998; i > 4898; i-- {
			peel(i)
		}
	}); size > 100*5000*4 || changes != 3*101 { // one list of ancestors for each edit
		t.Errorf("100 edits allocate %d bytes, and with the first make %d changes", size, changes)
	}
}

func TestJoinedKeystrokesLoadAsOneRun(t *testing.T) {
	d := replicasOf(t, "<r>x</r>", doc.Linked, 1)[0]
	updates := [][]byte{d.State()}
	for i := range 10_000 {
		updates = append(updates, update(t, d, func(tx *doc.Tx) error {
			text, _ := tx.Child(tx.Root(), 0).Text()
			return tx.InsertText(text, i+1, "a")
		}))
	}
	joined, err := yrs.Merge(updates, yrs.Verbatim)
	noError(t, err)
	var u yrs.Update
	s := yrs.NewStore()
	noError(t, u.Decode(joined))
	if size := allocated(func() { noError(t, s.Apply(&u)) }); size > 10*10_000 {
		t.Errorf("10,000 keystrokes take %d bytes", size)
	}
}
