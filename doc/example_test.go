package doc_test

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func show(d *doc.Doc) {
	ok(d.WriteCanonical(os.Stdout))
	fmt.Println()
}

func setFill(d *doc.Doc, colour string) []byte {
	return must(d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", colour) }))
}

// One replica moves a shape while the other recolours it. Both edits survive.
func Example() {
	a := must(doc.Import(strings.NewReader(`<svg><g id="layer"/><rect id="box"/></svg>`)))
	b := must(doc.Load(a.State()))

	moved := must(a.Update(func(tx *doc.Tx) error {
		box, _ := tx.ByID("box")
		layer, _ := tx.ByID("layer")
		_, err := tx.Move(box, layer, 0)
		return err
	}))
	painted := must(b.Update(func(tx *doc.Tx) error {
		box, _ := tx.ByID("box")
		return tx.SetAttr(box, "fill", "red")
	}))
	ok(cmp.Or(a.Apply(painted), b.Apply(moved)))

	show(a)
	fmt.Println(must(a.Hash()) == must(b.Hash()))
	// Output:
	// <svg><g id="layer"><rect fill="red" id="box"/></g></svg>
	// true
}

func ExampleDoc_Update() {
	d := must(doc.Import(strings.NewReader(`<note>Hello</note>`)))
	_, err := d.Update(func(tx *doc.Tx) error {
		text, _ := tx.Child(tx.Root(), 0).Text()
		ok(tx.InsertText(text, 5, ", world"))
		return tx.SetAttr(tx.Root(), "not a name", "1")
	})
	fmt.Println(errors.Is(err, errcode.InvalidName))
	show(d) // the text is as it was
	// Output:
	// true
	// <note>Hello</note>
}

func ExampleTx_InsertXML() {
	d := must(doc.Import(strings.NewReader(`<svg xmlns="http://www.w3.org/2000/svg"/>`)))
	must(d.Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), 0, `<!--logo--><use xlink:href="#a"/>`)
		return err
	}))
	show(d)
	// Output:
	// <svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"><!--logo--><use xlink:href="#a"/></svg>
}

// A replica that was offline catches up by sending its state vector.
func ExampleDoc_Diff() {
	online := must(doc.Import(strings.NewReader(`<svg/>`)))
	offline := must(doc.Load(online.State()))
	setFill(online, "red")

	request := offline.StateVector().Bytes()
	ok(offline.Apply(online.Diff(must(doc.ParseStateVector(request)))))
	show(offline)
	// Output: <svg fill="red"/>
}

func ExampleDoc_Pending() {
	a := must(doc.Import(strings.NewReader(`<svg/>`), doc.WithClient(7)))
	b := must(doc.Load(a.State()))
	first, second := setFill(a, "red"), setFill(a, "blue")

	ok(b.Apply(second))
	fmt.Println("waiting for", b.Pending().Missing)
	ok(b.Apply(first))
	show(b)
	// Output:
	// waiting for [7:0]
	// <svg fill="blue"/>
}

func ExampleMergeUpdates() {
	d := must(doc.Import(strings.NewReader(`<svg/>`)))
	stored := [][]byte{d.State(), setFill(d, "red"), setFill(d, "blue")}
	show(must(doc.Load(must(doc.MergeUpdates(stored...)))))
	// Output: <svg fill="blue"/>
}

func ExampleDoc_At() {
	d := must(doc.Import(strings.NewReader(`<svg fill="red"/>`)))
	saved := d.Snapshot().Bytes()
	setFill(d, "blue")

	version := must(doc.ParseSnapshot(saved))
	show(must(d.At(version))) // look at it
	must(d.Restore(version))  // go back to it, by a new edit
	show(d)
	// Output:
	// <svg fill="red"/>
	// <svg fill="red"/>
}

func ExampleUndo() {
	d := must(doc.Import(strings.NewReader(`<svg fill="red"/>`)))
	undo := d.NewUndo()
	end := undo.BeginGroup()
	setFill(d, "green")
	setFill(d, "blue")
	end()

	must(undo.Undo())
	show(d)
	must(undo.Redo())
	show(d)
	// Output:
	// <svg fill="red"/>
	// <svg fill="blue"/>
}

func ExampleDoc_Subscribe() {
	d := must(doc.Import(strings.NewReader(`<svg/>`)))
	cancel := d.Subscribe(func(e doc.Event) {
		for _, c := range e.Changes {
			fmt.Printf("%v: %v %v %q\n", e.Origin, c.Kind, c.Name, c.Value)
		}
	})
	defer cancel()
	must(d.Update(func(tx *doc.Tx) error {
		tx.SetOrigin("toolbar")
		_, err := tx.InsertXML(tx.Root(), 0, `<circle r="4"/>`)
		return err
	}))
	// Output:
	// toolbar: inserted circle ""
	// toolbar: attr_set r "4"
}

func ExampleDoc_OnUpdate() {
	a := must(doc.Import(strings.NewReader(`<svg/>`)))
	b := must(doc.Load(a.State()))
	a.OnUpdate(func(update []byte, _ any) { ok(b.Apply(update)) })
	setFill(a, "red")
	ok(b.View(func(v *tree.View) error {
		fmt.Println(v.Attr(v.Root(), "fill"))
		return nil
	}))
	// Output: red true
}
