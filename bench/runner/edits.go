package main

import (
	"encoding/json"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// elements returns a document's elements in document order, as scripts number them.
func elements(d *doc.Doc) (list []tree.Element) {
	view(d, func(v *tree.View) {
		for node := range v.Descendants(v.Top()) {
			if node.Kind() == tree.KindElement {
				e, _ := node.Element()
				list = append(list, e)
			}
		}
	})
	return list
}

// edits makes a transaction of each step, and returns their updates.
func edits[T any](d *doc.Doc, steps []T, change func(*doc.Tx, T) error) [][]byte {
	updates := make([][]byte, len(steps))
	for i, step := range steps {
		updates[i] = must(d.Update(func(tx *doc.Tx) error { return change(tx, step) }))
	}
	read(d)
	return updates
}

// shape checks a tree as the list of each parent's numbered children.
func shape(d *doc.Doc, parents []tree.Element, number func(tree.ID) int, ordered bool) string {
	lists := make([][]int, len(parents))
	view(d, func(v *tree.View) {
		for i, parent := range parents {
			lists[i] = []int{}
			for child := range v.Elements(parent) {
				lists[i] = append(lists[i], number(child.ID()))
			}
			if !ordered {
				slices.Sort(lists[i])
			}
		}
	})
	return sum(must(json.Marshal(lists)))
}

func setAttr(t *trial) check {
	type write struct {
		node        tree.Element
		name, value string
	}
	genesis := t.records("updates")
	d := replica(1, genesis...)
	nodes := elements(d)
	var writes []write
	for _, w := range t.script().Attributes {
		writes = append(writes, write{nodes[int(w[0].(float64))], w[1].(string), w[2].(string)})
	}
	var updates [][]byte
	t.timed(func() {
		updates = edits(d, writes, func(tx *doc.Tx, w write) error { return tx.SetAttr(w.node, w.name, w.value) })
	})
	return replayed(genesis, updates)
}

// A patch is one keystroke.
type patch struct {
	at, deleted int
	inserted    string
}

func typeText(t *trial) check {
	return typeWith(t, func(tx *doc.Tx, text tree.Text, p patch) error { return tx.InsertText(text, p.at, p.inserted) }, nil)
}

// typeWith replays the keystrokes, and times them unless it has something to time afterwards.
func typeWith(t *trial, insert func(*doc.Tx, tree.Text, patch) error, afterwards func(*tree.View, tree.Text)) check {
	var patches []patch
	for _, p := range t.script().Patches {
		patches = append(patches, patch{int(p[0].(float64)), int(p[1].(float64)), p[2].(string)})
	}
	genesis := t.records("updates")
	d := replica(1, genesis...)
	var text tree.Text
	view(d, func(v *tree.View) { text, _ = must(v.At(0, 0)).Text() })
	var updates [][]byte
	replay := func() {
		updates = edits(d, patches, func(tx *doc.Tx, p patch) error {
			if p.deleted > 0 {
				try(tx.DeleteText(text, p.at, p.deleted))
			}
			return insert(tx, text, p)
		})
	}
	if afterwards == nil {
		t.timed(replay)
	} else {
		replay()
		view(d, func(v *tree.View) { t.timed(func() { afterwards(v, text) }) })
	}
	return replayed(genesis, updates)
}

func insert(t *trial) check {
	d, indexes := replica(1, t.records("updates")...), t.script().Indexes
	root := elements(d)
	t.timed(func() {
		edits(d, indexes, func(tx *doc.Tx, index int) error {
			_, err := tx.InsertElement(root[0], index, "{http://www.w3.org/2000/svg}path")
			return err
		})
	})
	return func() string { return shape(d, root, func(id tree.ID) int { return int(id.Clock) }, true) }
}

// A mover is a replica at the start of a script of moves.
type mover struct {
	*doc.Doc
	nodes []tree.Element
}

func newMover(t *trial, client uint64) mover {
	d := replica(client, t.records("updates")...)
	return mover{d, elements(d)}
}

func (m mover) play(moves [][3]int) [][]byte {
	return edits(m.Doc, moves, func(tx *doc.Tx, move [3]int) error {
		_, err := tx.Move(m.nodes[move[0]], m.nodes[move[1]], move[2])
		return err
	})
}

func (m mover) check(ordered bool) check {
	return func() string {
		numbers := make(map[tree.ID]int, len(m.nodes))
		for i, node := range m.nodes {
			numbers[node.ID()] = i
		}
		return shape(m.Doc, m.nodes, func(id tree.ID) int { return numbers[id] }, ordered)
	}
}

// remoteMoves returns the updates of each client of the script in turn.
func remoteMoves(t *trial) (updates [][]byte) {
	for i, moves := range t.script().Moves {
		updates = append(updates, newMover(t, uint64(100+i)).play(moves)...)
	}
	return updates
}

func move(t *trial) check {
	m, moves := newMover(t, 1), t.script().Moves[0]
	t.timed(func() { m.play(moves) })
	return m.check(true)
}

func moveImport(t *trial) check {
	m, updates := newMover(t, 1), remoteMoves(t)
	t.timed(func() { receive(m.Doc, updates) })
	return m.check(true)
}

func moveEvents(t *trial) check {
	m := newMover(t, 1)
	receiveEvents(t, m.Doc, remoteMoves(t))
	return m.check(true)
}

func moveConcurrent(t *trial) check {
	m, updates := newMover(t, 1), remoteMoves(t)
	moves := slices.Concat(t.script().Moves...)
	t.timed(func() {
		for i, update := range updates {
			try(m.Apply(update))
			view(m.Doc, func(v *tree.View) { v.Parent(m.nodes[moves[i][0]]) })
		}
	})
	return m.check(false)
}
