package main

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// A sharedStep changes a map, an array or a text, as js/replica.mjs describes it.
type sharedStep struct {
	Record, Field string
	At            int
	Value         any
}

// A record is one value of the map.
type record struct {
	Name  string  `json:"name"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Count int     `json:"count"`
	Done  bool    `json:"done"`
}

// root returns the name of the workload's root, which is also its type.
func (t *trial) root() string { return filepath.Base(t.workload) }

func (t *trial) rootOf(d *doc.Doc) (root tree.Handle) {
	view(d, func(v *tree.View) {
		switch name := t.root(); name {
		case "map":
			root = must(v.MapAt(name))
		case "array":
			root = must(v.ArrayAt(name))
		default:
			root = must(v.TextAt(name))
		}
	})
	return root
}

func (t *trial) json(d *doc.Doc) (text []byte) {
	root := t.rootOf(d)
	view(d, func(v *tree.View) { text = must(v.JSON(root)) })
	return text
}

// jsonHash returns the hash of a JSON text once its keys are sorted.
func jsonHash(text []byte) string {
	var value any
	try(json.Unmarshal(text, &value))
	return sum(must(json.Marshal(value)))
}

func (t *trial) content(d *doc.Doc) check { return func() string { return jsonHash(t.json(d)) } }

func (e *sharedStep) play(tx *doc.Tx, root tree.Handle) error {
	switch typed := root.(type) {
	case tree.Map:
		return tx.Set(must(tx.MapAt(root, e.Record)), e.Field, e.Value)
	case tree.Array:
		return tx.Insert(typed, e.At, e.Value)
	}
	if e.Value == nil {
		return tx.DeleteText(root.(tree.Text), e.At, 1)
	}
	return tx.InsertText(root.(tree.Text), e.At, e.Value.(string))
}

func sharedEdit(t *trial) check {
	genesis, steps := t.records("updates")[:1], t.script().Edits
	// Like the peers, the replica draws a random client ID.
	d := must(doc.Load(genesis[0]))
	root := t.rootOf(d)
	var updates [][]byte
	t.timed(func() { updates = edits(d, steps, func(tx *doc.Tx, e sharedStep) error { return e.play(tx, root) }) })
	return func() string { return jsonHash(t.json(replica(2, slices.Concat(genesis, updates)...))) }
}

func sharedApply(t *trial) check {
	updates := t.records("updates")
	d := replica(1, updates[0])
	t.timed(func() { receive(d, updates[1:]) })
	return t.content(d)
}

func sharedLoad(t *trial) check {
	state := t.records("states")[0]
	var d *doc.Doc
	t.timed(func() {
		d = must(doc.Load(state))
		read(d)
	})
	return t.content(d)
}

func sharedJSON(t *trial) check {
	d := replica(1, t.records("states")...)
	var text []byte
	t.timed(func() { text = t.json(d) })
	return func() string { return jsonHash(text) }
}

func observe(t *trial) check {
	updates := t.records("updates")
	d, heard := replica(1, updates[0]), 0
	defer d.Observe(false, func(doc.ChangeSet) { heard++ })()
	t.timed(func() { receive(d, updates[1:]) })
	if heard == 0 {
		panic("the observer heard of no change")
	}
	return t.content(d)
}

func (t *trial) decode(d *doc.Doc) (records map[string]record) {
	root := t.rootOf(d)
	view(d, func(v *tree.View) { try(v.Decode(root, &records)) })
	return records
}

func decode(t *trial) check {
	d := replica(1, t.records("states")...)
	var records map[string]record
	t.timed(func() { records = t.decode(d) })
	return func() string { return jsonHash(must(json.Marshal(records))) }
}

func assign(t *trial) check {
	edited := t.decode(replica(1, t.records("states")...))
	d := replica(1, t.records("updates")[0])
	root := t.rootOf(d)
	t.timed(func() { must(d.Update(func(tx *doc.Tx) error { return tx.Assign(root, edited) })) })
	return t.content(d)
}

// fullHash checks the content, and that a replica which reached it by the updates has the same hash.
func fullHash(t *trial) check {
	d := replica(1, t.records("states")...)
	var hash string
	t.timed(func() { hash = must(d.FullHash()) })
	return func() string {
		if hash != must(replica(2, t.records("updates")...).FullHash()) {
			return hash
		}
		return jsonHash(t.json(d))
	}
}
