package main

import (
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/tree"
)

// firstClient makes client IDs as long on the wire as Yjs's random ones mostly are.
const firstClient = 1 << 30

// A workload is a drawing in which each author drags a shape of their own. Edit
// n is by author n%authors, and its one item has the clock n/authors.
type workload struct {
	genesis []byte
	authors []*doc.Doc
	frames  [][]byte // of the edits made so far
}

func newWorkload(authors int) (*workload, error) {
	d, err := doc.Import(strings.NewReader(`<svg xmlns="http://www.w3.org/2000/svg">` + strings.Repeat(`<rect width="40" height="30"/>`, authors) + `</svg>`))
	if err != nil {
		return nil, err
	}
	w := &workload{genesis: d.State()}
	for i := range authors {
		d, err = doc.Load(w.genesis, doc.WithClient(firstClient+uint64(i)))
		if err != nil {
			return nil, err
		}
		w.authors = append(w.authors, d)
	}
	return w, nil
}

func position(edit int) string { return fmt.Sprintf("translate(%d %d)", edit%1000, edit/1000) }

// prepare makes the edits below end.
func (w *workload) prepare(end int) error {
	for n := len(w.frames); n < end; n++ {
		author := n % len(w.authors)
		update, err := w.authors[author].Update(func(tx *doc.Tx) error {
			shape, _ := tx.Child(tx.Root(), author).Element()
			return tx.SetAttr(shape, "transform", position(n))
		})
		if err != nil {
			return err
		}
		w.frames = append(w.frames, wire.Message{Type: wire.Update, Data: update}.Bytes())
	}
	return nil
}

// verify checks that the updates leave every shape where the edits below end put it.
func (w *workload) verify(updates [][]byte, end int) error {
	d := doc.New()
	for _, update := range updates {
		if err := d.Apply(update); err != nil {
			return err
		}
	}
	return d.View(func(v *tree.View) error {
		for n := max(0, end-len(w.authors)); n < end; n++ {
			shape, err := v.At(n % len(w.authors))
			if err != nil {
				return err
			}
			if got, _ := v.Attr(shape, "transform"); got != position(n) {
				return fmt.Errorf("a receiver ends with %q where the last edit wrote %q", got, position(n))
			}
		}
		return nil
	})
}
