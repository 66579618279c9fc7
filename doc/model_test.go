package doc_test

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	_ "github.com/xtxp/xtxp/internal/test/seeded"
	"github.com/xtxp/xtxp/tree"
)

const modelSeed = `<r><g a="1"><p b="2">one🌍two</p><p/></g><g><g><!--note--></g></g><p/></r>`

type fataler interface{ Fatalf(string, ...any) }

func noError(t fataler, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func replicasOf(t fataler, xml string, profile doc.Profile, n int) []*doc.Doc {
	first, err := doc.Import(strings.NewReader(xml), doc.WithProfile(profile))
	noError(t, err)
	docs := make([]*doc.Doc, n)
	for i := range docs {
		docs[i], err = doc.Load(first.State(), doc.WithClient(uint64(i+1)))
		noError(t, err)
	}
	return docs
}

// randomEdit makes one edit both in the document and in the model of its root element.
func randomEdit(t *rapid.T, tx *doc.Tx, root *plainNode) {
	upTo := func(n int) int { return rapid.IntRange(0, n).Draw(t, "n") }
	pick := func(kind tree.Kind) *plainNode {
		nodes := slices.DeleteFunc(root.all(), func(n *plainNode) bool {
			return n.kind != kind && (kind != tree.KindNone || n == root || n.parent.kind != tree.KindElement)
		})
		if len(nodes) == 0 {
			return nil
		}
		return nodes[upTo(len(nodes)-1)]
	}
	handle := func(n *plainNode) tree.Node { // by path, since a plain move changes IDs
		var path []int
		for ; n != root; n = n.parent {
			path = slices.Insert(path, 0, n.index())
		}
		h, err := tx.At(path...)
		noError(t, err)
		return h
	}
	element, node, text := pick(tree.KindElement), pick(tree.KindNone), pick(tree.KindText)
	e, index, name := tree.Element{Node: handle(element)}, upTo(len(element.kids)), string(rune('a'+upTo(2)))
	switch kind := upTo(11); {
	case kind < 2:
		element.attrs[name] = string(rune('0' + upTo(9)))
		noError(t, tx.SetAttr(e, name, element.attrs[name]))
	case kind == 2:
		delete(element.attrs, name)
		noError(t, tx.RemoveAttr(e, name))
	case kind < 5:
		nodes, err := tx.InsertXML(e, index, `<n a="x">text</n>`)
		noError(t, err)
		n := &plainNode{handle: nodes[0], kind: tree.KindElement, name: "n", attrs: map[string]string{"a": "x"}}
		n.insert(0, &plainNode{handle: tx.Child(nodes[0], 0), kind: tree.KindText, text: utf16.Encode([]rune("text"))})
		element.insert(index, n)
	case kind == 5 && node != nil:
		noError(t, tx.Remove(handle(node)))
		node.detach()
	case kind < 9 && node != nil:
		_, err := tx.Move(handle(node), e, index)
		if slices.Contains(node.all(), element) {
			if !errors.Is(err, errcode.Cycle) {
				t.Fatalf("a move into itself gave %v", err)
			}
			return
		}
		noError(t, err)
		if node.parent == element && node.index() < index {
			index--
		}
		node.detach()
		element.insert(index, node)
	case text != nil:
		snap := func(i int) int {
			if i < len(text.text) && text.text[i]&0xfc00 == 0xdc00 {
				i++
			}
			return i
		}
		h, from := tree.Text{Node: handle(text)}, upTo(len(text.text))
		if n := upTo(min(4, len(text.text)-from)); kind == 9 {
			noError(t, tx.DeleteText(h, from, n))
			text.text = slices.Delete(text.text, snap(from), snap(from+n))
		} else {
			s := rapid.SampledFrom([]string{"x", "yz", "é", "🌍!"}).Draw(t, "text")
			noError(t, tx.InsertText(h, from, s))
			text.text = slices.Insert(text.text, snap(from), utf16.Encode([]rune(s))...)
		}
	}
}

// randomTransaction checks that a few edits do exactly what they say.
func randomTransaction(t *rapid.T, d *doc.Doc, result error) []byte {
	model, linked := current(d), d.Profile() == doc.Linked
	update, err := d.Update(func(tx *doc.Tx) error {
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			randomEdit(t, tx, model.kids[0])
			same(t, "after an edit", copyOf(tx.View, tx.Top().Node), model, linked)
		}
		return result
	})
	if !errors.Is(err, result) {
		t.Fatalf("Update gave %v", err)
	}
	return update
}

func same(t fataler, when string, got, want *plainNode, withIDs bool) {
	if got, want := got.describe(withIDs), want.describe(withIDs); got != want {
		t.Fatalf("%s:\ngot  %s\nwant %s", when, got, want)
	}
}

func inBothProfiles(t *testing.T, property func(*rapid.T, doc.Profile)) {
	for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
		t.Run(profile.String(), rapid.MakeCheck(func(t *rapid.T) { property(t, profile) }))
	}
}

func TestReplicasFollowModelAndEvents(t *testing.T) {
	inBothProfiles(t, func(t *rapid.T, profile doc.Profile) {
		docs := replicasOf(t, modelSeed, profile, 3)
		var mirrors []*mirror
		var undos []*doc.Undo
		var updates [][]byte
		for _, d := range docs {
			mirrors, undos = append(mirrors, newMirror(d)), append(undos, d.NewUndo())
			d.OnUpdate(func(update []byte, _ any) { updates = append(updates, update) })
		}
		snapshots, versions := []doc.Snapshot{docs[0].Snapshot()}, []*plainNode{current(docs[0])}
		pick := func() int { return rapid.IntRange(0, 2).Draw(t, "replica") }
		edit := func(t *rapid.T) { randomTransaction(t, docs[pick()], nil) }
		t.Repeat(map[string]func(*rapid.T){
			"edit": edit, "edit more": edit,
			"fail": func(t *rapid.T) {
				d := docs[pick()]
				state, before := d.State(), current(d)
				randomTransaction(t, d, errors.New("never mind"))
				same(t, "after a rollback", current(d), before, true)
				if !bytes.Equal(state, d.State()) {
					t.Fatalf("a rollback changed the state")
				}
			},
			"deliver": func(t *rapid.T) {
				if d := docs[pick()]; len(updates) > 0 {
					noError(t, d.Apply(rapid.SampledFrom(updates).Draw(t, "update")))
				}
			},
			"sync": func(*rapid.T) {
				to := docs[pick()]
				noError(t, to.Apply(docs[pick()].Diff(to.StateVector())))
			},
			"undo": func(t *rapid.T) {
				u := undos[pick()]
				_, err := rapid.SampledFrom([]func() ([]byte, error){u.Undo, u.Undo, u.Redo}).Draw(t, "which")()
				noError(t, err)
			},
			"history": func(t *rapid.T) {
				snapshots, versions = append(snapshots, docs[0].Snapshot()), append(versions, current(docs[0]))
				i := rapid.IntRange(0, len(snapshots)-1).Draw(t, "version")
				past, err := docs[0].At(snapshots[i])
				noError(t, err)
				same(t, "at a snapshot", current(past), versions[i], true)
				_, err = docs[0].Restore(snapshots[i])
				noError(t, err)
				same(t, "after a restore", current(docs[0]), versions[i], profile == doc.Linked)
			},
			"": func(t *rapid.T) {
				for i, d := range docs {
					same(t, "the mirror", mirrors[i].top, current(d), true)
				}
			},
		})
		for i, d := range docs {
			for _, update := range rapid.Permutation(updates).Draw(t, "order") {
				noError(t, d.Apply(update))
			}
			same(t, "the mirror", mirrors[i].top, current(d), true)
			same(t, "at the end", current(d), current(docs[0]), true)
			if d.Snapshot() != docs[0].Snapshot() {
				t.Fatalf("the snapshots differ")
			}
			var got, want strings.Builder
			noError(t, cmp.Or(d.Export(&got), docs[0].Export(&want)))
			if got.String() != want.String() {
				t.Fatalf("the exports differ:\n%s\n%s", &got, &want)
			}
		}
	})
}

// With nobody else editing, undo and redo walk through exactly the earlier versions.
func TestUndoRetracesVersions(t *testing.T) {
	inBothProfiles(t, func(t *rapid.T, profile doc.Profile) {
		docs := replicasOf(t, modelSeed, profile, 2)
		d, peer, u := docs[0], docs[1], docs[0].NewUndo()
		d.OnUpdate(func(update []byte, _ any) { noError(t, peer.Apply(update)) })
		versions, at := []*plainNode{current(d)}, 0
		walk := func(step func() ([]byte, error), by int) {
			_, err := step()
			noError(t, err)
			at = min(max(at+by, 0), len(versions)-1)
		}
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				defer u.BeginGroup()()
				for range rapid.IntRange(0, 2).Draw(t, "transactions") {
					randomTransaction(t, d, nil)
				}
				// Make sure that the step is one that shows.
				_, err := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "step", strings.Repeat("i", at)) })
				noError(t, err)
				versions, at = append(versions[:at+1], current(d)), at+1
			},
			"undo":       func(*rapid.T) { walk(u.Undo, -1) },
			"undo again": func(*rapid.T) { walk(u.Undo, -1) },
			"redo":       func(*rapid.T) { walk(u.Redo, 1) },
			"": func(t *rapid.T) {
				same(t, "the replica", current(d), versions[at], profile == doc.Linked)
				same(t, "its peer", current(peer), current(d), true)
				if u.CanUndo() != (at > 0) || u.CanRedo() != (at < len(versions)-1) {
					t.Fatalf("at version %d of %d, CanUndo is %v and CanRedo %v", at, len(versions), u.CanUndo(), u.CanRedo())
				}
			},
		})
	})
}
