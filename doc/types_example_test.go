package doc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// Two replicas edit different fields of one record, and both edits hold.
func ExampleTx_Set() {
	a := doc.New()
	_, err := a.Update(func(tx *doc.Tx) error {
		shapes, err := tx.MapAt("shapes")
		if err != nil {
			return err
		}
		return tx.Set(shapes, "box", doc.NewMap(map[string]any{"x": 0, "label": doc.NewText("Box")}))
	})
	if err != nil {
		log.Fatal(err)
	}
	b, err := doc.Load(a.State())
	if err != nil {
		log.Fatal(err)
	}

	moved, errA := a.Update(func(tx *doc.Tx) error {
		box, err := tx.MapAt("shapes", "box")
		if err != nil {
			return err
		}
		return tx.Set(box, "x", 40)
	})
	_, errB := b.Update(func(tx *doc.Tx) error {
		label, err := tx.TextAt("shapes", "box", "label")
		if err != nil {
			return err
		}
		return tx.InsertText(label, 0, "Big ")
	})
	if err := errors.Join(errA, errB, b.Apply(moved)); err != nil {
		log.Fatal(err)
	}
	text, err := b.JSON()
	fmt.Println(string(text), err)
	// Output: {"shapes":{"box":{"label":"Big Box","x":40}}} <nil>
}

func ExampleTx_Insert() {
	_, err := doc.New().Update(func(tx *doc.Tx) error {
		list, err := tx.ArrayAt("list")
		if err != nil {
			return err
		}
		err = errors.Join(
			tx.Append(list, "a", "d"),
			tx.Insert(list, 1, "b", tree.Subdoc{GUID: "page-2"}),
			tx.DeleteValues(list, 0, 1),
		)
		fmt.Println(tx.Values(list))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = doc.New().View(func(v *tree.View) error {
		_, err := v.TextAt("xmesh")
		fmt.Println(err)
		return nil
	})
	// Output:
	// [b {page-2 map[]} d]
	// wrong_kind: the root "xmesh" is an XML fragment, not a text
}

// A struct goes in and out, and only the field that changed is written.
func ExampleTx_Assign() {
	type task struct {
		Title string `json:"title"`
		Done  bool   `json:"done"`
	}
	d := doc.New()
	_, err := d.Update(func(tx *doc.Tx) error {
		tasks, err := tx.ArrayAt("tasks")
		if err != nil {
			return err
		}
		return tx.Assign(tasks, doc.Share([]task{{Title: "Draw"}, {Title: "Print"}}))
	})
	if err != nil {
		log.Fatal(err)
	}

	d.Observe(false, func(set doc.ChangeSet) {
		for _, e := range set.Edits {
			fmt.Println(e.Path, e.Keys[0].Key, e.Keys[0].Old, "to", e.Keys[0].Value)
		}
	})
	_, err = d.Update(func(tx *doc.Tx) error {
		root, err := tx.ArrayAt("tasks")
		if err != nil {
			return err
		}
		var tasks []task
		if err := tx.Decode(root, &tasks); err != nil {
			return err
		}
		tasks[1].Done = true
		return tx.Assign(root, tasks)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: ["tasks",1] done false to true
}

func ExampleTx_ApplyDelta() {
	var delta tree.Delta
	err := json.Unmarshal([]byte(`[{"insert":"Hello "},{"insert":"world","attributes":{"bold":true}}]`), &delta)
	if err != nil {
		log.Fatal(err)
	}
	_, err = doc.New().Update(func(tx *doc.Tx) error {
		text, err := tx.TextAt("quill")
		if err != nil {
			return err
		}
		err = errors.Join(tx.ApplyDelta(text, delta), tx.ApplyDelta(text, tree.Delta{{Retain: 5}, {Delete: 1}}))
		out, _ := json.Marshal(tx.Delta(text))
		fmt.Println(string(out))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [{"insert":"Hello"},{"insert":"world","attributes":{"bold":true}}]
}

func ExampleUndo_Only() {
	d := doc.New()
	undo := d.NewUndo().Only("shapes")
	_, err := d.Update(func(tx *doc.Tx) error {
		shapes, errShapes := tx.MapAt("shapes")
		comments, errComments := tx.MapAt("comments")
		return errors.Join(errShapes, errComments, tx.Set(shapes, "box", 1), tx.Set(comments, "box", "Why?"))
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := undo.Undo(); err != nil {
		log.Fatal(err)
	}
	text, _ := d.JSON()
	fmt.Println(string(text))
	// Output: {"comments":{"box":"Why?"},"shapes":{}}
}
