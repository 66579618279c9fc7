package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// tail is how many of a workload's last updates the diff and snapshot tasks follow.
const tail = 200

// replica returns a document that has applied the updates one by one.
func replica(client uint64, updates ...[]byte) *doc.Doc {
	d := doc.New(doc.WithClient(client))
	receive(d, updates)
	return d
}

// receive ends with a read, because a document may put work off until one.
func receive(d *doc.Doc, updates [][]byte) {
	for _, update := range updates {
		try(d.Apply(update))
	}
	read(d)
}

func view(d *doc.Doc, look func(*tree.View)) {
	try(d.View(func(v *tree.View) error {
		look(v)
		return nil
	}))
}

func read(d *doc.Doc) {
	view(d, func(v *tree.View) {
		if root := v.Root(); !root.IsZero() {
			v.NumChildren(root)
		}
	})
}

func hashes(docs ...*doc.Doc) check {
	return func() string {
		var sums []string
		for _, d := range docs {
			sums = append(sums, must(d.Hash()))
		}
		return strings.Join(sums, ",")
	}
}

// replayed checks a replica that receives the updates.
func replayed(updates ...[][]byte) check {
	return func() string { return must(replica(2, slices.Concat(updates...)...).Hash()) }
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func apply(t *trial) check {
	updates := t.records("updates")
	d := replica(1, updates[0])
	t.timed(func() { receive(d, updates[1:]) })
	return hashes(d)
}

func events(t *trial) check {
	updates := t.records("updates")
	d := replica(1, updates[0])
	receiveEvents(t, d, updates[1:])
	return hashes(d)
}

func receiveEvents(t *trial, d *doc.Doc, updates [][]byte) {
	changes := 0
	defer d.Subscribe(func(e doc.Event) { changes += len(e.Changes) })()
	t.timed(func() { receive(d, updates) })
	if changes == 0 {
		panic("the subscriber heard of no change")
	}
}

// each times making a document of each of a workload's records.
func each(t *trial, ext string, open func([]byte) *doc.Doc) check {
	records := t.records(ext)
	docs := make([]*doc.Doc, len(records))
	t.timed(func() {
		for i, record := range records {
			docs[i] = open(record)
			read(docs[i])
		}
	})
	return hashes(docs...)
}

func load(t *trial) check {
	return each(t, "states", func(state []byte) *doc.Doc { return must(doc.Load(state)) })
}

func loadHash(t *trial) check {
	var sums []string
	each(t, "states", func(state []byte) *doc.Doc {
		d := must(doc.Load(state))
		sums = append(sums, must(d.Hash()))
		return d
	})
	return func() string { return strings.Join(sums, ",") }
}

func encode(t *trial) check {
	d := replica(1, t.records("states")...)
	var state []byte
	t.timed(func() { state = d.State() })
	return replayed([][]byte{state})
}

func writeCanonical(t *trial) check {
	d := replica(1, t.records("states")...)
	var xml bytes.Buffer
	t.timed(func() { try(d.WriteCanonical(&xml)) })
	return func() string { return sum(xml.Bytes()) }
}

// follow times step on each of a workload's last updates, and returns those before.
// A step applies its update, so that no cache can answer twice.
func follow(t *trial, step func(d *doc.Doc, update []byte)) [][]byte {
	updates := t.records("updates")
	n := max(1, len(updates)-tail)
	d := replica(1, updates[:n]...)
	t.timed(func() {
		for _, update := range updates[n:] {
			step(d, update)
		}
	})
	return updates[:n]
}

func diff(t *trial) check {
	var diffs [][]byte
	head := follow(t, func(d *doc.Doc, update []byte) {
		before := d.StateVector()
		try(d.Apply(update))
		diffs = append(diffs, d.Diff(before))
	})
	return replayed(head, diffs)
}

func snapshot(t *trial) check {
	var hash string
	follow(t, func(d *doc.Doc, update []byte) {
		try(d.Apply(update))
		hash = d.Snapshot().Hash()
	})
	return func() string { return hash }
}

func loadV2(t *trial) check {
	state, d := t.file("v2"), replica(1)
	t.timed(func() {
		try(d.ApplyV2(state))
		read(d)
	})
	return hashes(d)
}

func toV2(t *trial) check {
	state := t.records("states")[0]
	t.timed(func() { state = must(doc.ToV2(state)) })
	return hashes(replica(1, must(doc.FromV2(state))))
}
