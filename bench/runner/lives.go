package main

import (
	"bytes"
	"encoding/json"

	"github.com/xtxp/xtxp/doc"
)

// prepared holds what is too slow to make for each run, by workload and name.
var prepared = map[[2]string]any{}

// once returns what prepare returned the first time for this workload and name.
func once[T any](t *trial, name string, prepare func() T) T {
	key := [2]string{t.workload, name}
	if prepared[key] == nil {
		prepared[key] = prepare()
	}
	return prepared[key].(T)
}

// A nextEdit follows an opening, as js/lives.mjs describes it.
type nextEdit struct {
	Path        []int
	Name, Value string
	At          int
}

func (t *trial) nextEdit() (e nextEdit) {
	try(json.Unmarshal(t.file("edit.json"), &e))
	return e
}

// makeIn returns the edit's update.
func (e nextEdit) makeIn(d *doc.Doc) []byte {
	return must(d.Update(func(tx *doc.Tx) error {
		if e.Name == "" {
			text, _ := must(tx.At(append(e.Path, 0)...)).Text()
			return tx.InsertText(text, e.At, e.Value)
		}
		element, _ := must(tx.At(e.Path...)).Element()
		return tx.SetAttr(element, e.Name, e.Value)
	}))
}

// lived returns a replica that has applied a workload's updates one by one.
func lived(t *trial) *doc.Doc { return replica(1, t.records("updates")...) }

func openSaved(t *trial) check {
	return timeOpen(t, once(t, "saved", func() []byte { return lived(t).Save() }))
}

func openCollected(t *trial) check {
	return timeOpen(t, once(t, "collected", func() []byte {
		d, _, err := lived(t).Collected()
		try(err)
		return d.Save()
	}))
}

// timeOpen times an opening and one edit. It checks the document, and a replica that receives the edit.
func timeOpen(t *trial, saved []byte) check {
	t.stored = int64(len(saved))
	edit := t.nextEdit()
	own := bytes.Clone(saved) // so that whatever the document keeps of it counts as its memory
	var d *doc.Doc
	var update []byte
	t.timed(func() {
		d = must(doc.Load(own))
		update = edit.makeIn(d)
		read(d)
	})
	return func() string {
		hash := must(d.Hash())
		if hash != must(replica(2, saved, update).Hash()) {
			panic("the edit's update gives another document")
		}
		return hash
	}
}
