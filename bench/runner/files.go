package main

import (
	"bytes"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/doc"
)

func fromXML(xml []byte) *doc.Doc { return must(doc.Import(bytes.NewReader(xml))) }

func importXML(t *trial) check { return each(t, "sources", fromXML) }

// parseXML is the yardstick for importXML. It is permissive, since etree
// otherwise stops at the first entity that a file declares for itself.
func parseXML(t *trial) check {
	sources := t.records("sources")
	t.timed(func() {
		for _, xml := range sources {
			parsed := etree.NewDocument()
			parsed.ReadSettings.Permissive = true
			_ = parsed.ReadFromBytes(xml) // a file that etree gives up on only makes the yardstick shorter
		}
	})
	return func() string { return "none" }
}

func export(t *trial) check {
	source := t.file("base.xml")
	d := fromXML(source)
	xml := bytes.NewBuffer(append(source, '\n')[:0]) // room for the output, so that only the export's own memory counts
	t.timed(func() { try(d.Export(xml)) })
	return func() string { return must(fromXML(xml.Bytes()).Hash()) }
}

// editAll gives each element one edit, last element first, so that each is still in the document.
// Of every ten edits one is a move, one a removal and the rest are attribute writes.
func editAll(d *doc.Doc) {
	nodes := elements(d)
	var steps []int
	for i := len(nodes) - 1; i > 0; i-- {
		steps = append(steps, i)
	}
	edits(d, steps, func(tx *doc.Tx, i int) (err error) {
		switch i % 10 {
		case 3:
			_, err = tx.Move(nodes[i], nodes[0], 0)
		case 7:
			err = tx.Remove(nodes[i])
		default:
			err = tx.SetAttr(nodes[i], "fill", "red")
		}
		return err
	})
}

func undo(t *trial) check {
	d := fromXML(t.file("base.xml"))
	history := d.NewUndo()
	editAll(d)
	t.timed(func() {
		for history.CanUndo() {
			must(history.Undo())
		}
		read(d)
	})
	return hashes(d)
}

// edited returns the drawing after editAll, and its snapshot from before.
func edited(t *trial) (*doc.Doc, doc.Snapshot) {
	d := fromXML(t.file("base.xml"))
	before := d.Snapshot()
	editAll(d)
	return d, before
}

func at(t *trial) check {
	d, before := edited(t)
	t.timed(func() {
		d = must(d.At(before))
		read(d)
	})
	return hashes(d)
}

func restore(t *trial) check {
	d, before := edited(t)
	t.timed(func() {
		must(d.Restore(before))
		read(d)
	})
	return hashes(d)
}
