//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// firstClient makes client IDs as long on the wire as Yjs's random ones mostly are.
const firstClient = 1 << 30

// A shape is how many documents there are, and how many writers each has.
type shape struct{ documents, writers int }

func (s shape) String() string {
	if s.documents == 1 {
		return fmt.Sprintf("%d writers", s.writers)
	}
	return fmt.Sprintf("%s documents of %d writers", thousands(s.documents), s.writers)
}

func (s shape) clients() int { return s.documents * s.writers }

// A workload is a number of drawings, in which each writer drags a rectangle of their own.
//
// All get the same updates. Update n is by writer n%writers, and its one item has the clock
// n/writers. Edit n is update n/documents in document n%documents, so that no two edits in a
// row are of one document, and a host gains nothing from how they are sent.
type workload struct {
	shape
	weighed bool // it serves to measure memory, and not speed
	genesis []byte
	authors []*doc.Doc
	bytes   []byte // of all updates so far, where the collector has nothing to scan
	ends    []int  // update n is bytes[ends[n]:ends[n+1]]
}

func newWorkload(s shape) (*workload, error) {
	svg := `<svg xmlns="http://www.w3.org/2000/svg">` + strings.Repeat(`<rect width="40" height="30"/>`, s.writers) + `</svg>`
	d, err := doc.Import(strings.NewReader(svg), doc.WithProfile(doc.Plain))
	if err != nil {
		return nil, err
	}
	w := &workload{shape: s, genesis: d.State(), ends: []int{0}}
	for i := range s.writers {
		d, err = doc.Load(w.genesis, doc.WithClient(firstClient+uint64(i)))
		if err != nil {
			return nil, err
		}
		w.authors = append(w.authors, d)
	}
	return w, nil
}

func position(update int) string {
	return "translate(" + strconv.Itoa(update%1000) + " " + strconv.Itoa(update/1000) + ")"
}

func (w *workload) update(n int) []byte { return w.bytes[w.ends[n]:w.ends[n+1]] }

// edit returns the number of the edit that has a writer's clock in a document.
func (w *workload) edit(document, writer, clock int) int {
	return (clock*w.writers+writer)*w.documents + document
}

// updatesOf returns how many updates a document has after so many edits.
func (w *workload) updatesOf(document, edits int) int {
	return (edits - document + w.documents - 1) / w.documents
}

// prepare makes the updates of so many edits.
func (w *workload) prepare(edits int) error {
	for n := len(w.ends) - 1; n < w.updatesOf(0, edits); n++ {
		writer := n % w.writers
		update, err := w.authors[writer].Update(func(tx *doc.Tx) error {
			rectangle, _ := tx.Child(tx.Root(), writer).Element()
			return tx.SetAttr(rectangle, "transform", position(n))
		})
		if err != nil {
			return err
		}
		w.bytes = append(w.bytes, update...)
		w.ends = append(w.ends, len(w.bytes))
	}
	return nil
}

// replica returns a document with so many updates.
func (w *workload) replica(updates int) (*doc.Doc, error) {
	d, err := doc.Load(w.genesis)
	for n := 0; n < updates && err == nil; n++ {
		err = d.Apply(w.update(n))
	}
	return d, err
}

// verify checks that the other writers' rectangles are where so many updates leave them,
// in the replica of the first writer.
func (w *workload) verify(d *doc.Doc, updates int) error {
	return d.View(func(v *tree.View) error {
		for n := max(0, updates-w.writers); n < updates; n++ {
			rectangle, err := v.At(n % w.writers)
			if err != nil {
				return err
			}
			got, _ := v.Attr(rectangle, "transform")
			if n%w.writers != 0 && got != position(n) {
				return fmt.Errorf("a receiver ends with %q where the last edit wrote %q", got, position(n))
			}
		}
		return nil
	})
}
