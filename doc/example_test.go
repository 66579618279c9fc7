package doc_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// One replica moves a shape while the other recolours it. Both edits survive.
func Example() {
	a, err := doc.Import(strings.NewReader(`<svg><g id="layer"/><rect id="box"/></svg>`))
	if err != nil {
		log.Fatal(err)
	}
	b, _ := doc.Load(a.State())

	moved, _ := a.Update(func(tx *doc.Tx) error {
		box, _ := tx.ByID("box")
		layer, _ := tx.ByID("layer")
		_, err := tx.Move(box, layer, 0)
		return err
	})
	painted, _ := b.Update(func(tx *doc.Tx) error {
		box, _ := tx.ByID("box")
		return tx.SetAttr(box, "fill", "red")
	})
	if err := errors.Join(a.Apply(painted), b.Apply(moved)); err != nil {
		log.Fatal(err)
	}

	hashA, _ := a.Hash()
	hashB, _ := b.Hash()
	fmt.Println(hashA == hashB)
	_ = a.WriteCanonical(os.Stdout)
	// Output:
	// true
	// <svg><g id="layer"><rect fill="red" id="box"/></g></svg>
}

func ExampleDoc_Update() {
	d, _ := doc.Import(strings.NewReader(`<note>Hello</note>`))
	_, err := d.Update(func(tx *doc.Tx) error {
		text, _ := tx.Child(tx.Root(), 0).Text()
		if err := tx.InsertText(text, 5, ", world"); err != nil {
			return err
		}
		return tx.SetAttr(tx.Root(), "not a name", "1")
	})
	fmt.Println(errors.Is(err, errcode.InvalidName))
	_ = d.Export(os.Stdout) // the text is as it was
	// Output:
	// true
	// <note>Hello</note>
}

func ExampleTx_InsertXML() {
	d, _ := doc.Import(strings.NewReader(`<svg xmlns="http://www.w3.org/2000/svg"/>`))
	_, err := d.Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), 0, `<!--logo--><use xlink:href="#a"/>`)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = d.WriteCanonical(os.Stdout)
	// Output:
	// <svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"><!--logo--><use xlink:href="#a"/></svg>
}

// A replica that was offline catches up by sending its state vector.
func ExampleDoc_Diff() {
	online, _ := doc.Import(strings.NewReader(`<svg/>`))
	offline, _ := doc.Load(online.State())
	_, _ = online.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "red") })

	request := offline.StateVector().Bytes()
	has, err := doc.ParseStateVector(request)
	if err != nil {
		log.Fatal(err)
	}
	if err := offline.Apply(online.Diff(has)); err != nil {
		log.Fatal(err)
	}
	_ = offline.Export(os.Stdout)
	// Output: <svg fill="red"/>
}

func ExampleDoc_Pending() {
	a, _ := doc.Import(strings.NewReader(`<svg/>`), doc.WithClient(7))
	b, _ := doc.Load(a.State())
	first, _ := a.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "red") })
	second, _ := a.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })

	_ = b.Apply(second)
	fmt.Println("waiting for", b.Pending().Missing)
	_ = b.Apply(first)
	_ = b.Export(os.Stdout)
	// Output:
	// waiting for [7:0]
	// <svg fill="blue"/>
}

func ExampleMergeUpdates() {
	d, _ := doc.Import(strings.NewReader(`<svg/>`))
	stored := [][]byte{d.State()}
	for _, colour := range []string{"red", "blue"} {
		update, _ := d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", colour) })
		stored = append(stored, update)
	}

	merged, err := doc.MergeUpdates(stored...)
	if err != nil {
		log.Fatal(err)
	}
	loaded, _ := doc.Load(merged)
	_ = loaded.Export(os.Stdout)
	// Output: <svg fill="blue"/>
}

func ExampleDoc_At() {
	d, _ := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	saved := d.Snapshot().Bytes()
	_, _ = d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "blue") })

	version, err := doc.ParseSnapshot(saved)
	if err != nil {
		log.Fatal(err)
	}
	past, _ := d.At(version) // look at it
	_ = past.Export(os.Stdout)
	_, _ = d.Restore(version) // go back to it, by a new edit
	_ = d.Export(os.Stdout)
	// Output:
	// <svg fill="red"/>
	// <svg fill="red"/>
}

func ExampleUndo() {
	d, _ := doc.Import(strings.NewReader(`<svg fill="red"/>`))
	undo := d.NewUndo()
	end := undo.BeginGroup()
	for _, colour := range []string{"green", "blue"} {
		_, _ = d.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", colour) })
	}
	end()

	_, _ = undo.Undo()
	_ = d.Export(os.Stdout)
	_, _ = undo.Redo()
	_ = d.Export(os.Stdout)
	// Output:
	// <svg fill="red"/>
	// <svg fill="blue"/>
}

func ExampleDoc_Subscribe() {
	d, _ := doc.Import(strings.NewReader(`<svg/>`))
	cancel := d.Subscribe(func(e doc.Event) {
		for _, c := range e.Changes {
			fmt.Printf("%v: %v %v %q\n", e.Origin, c.Kind, c.Name, c.Value)
		}
	})
	defer cancel()
	_, _ = d.Update(func(tx *doc.Tx) error {
		tx.SetOrigin("toolbar")
		_, err := tx.InsertXML(tx.Root(), 0, `<circle r="4"/>`)
		return err
	})
	// Output:
	// toolbar: inserted circle ""
	// toolbar: attr_set r "4"
}

func ExampleDoc_OnUpdate() {
	a, _ := doc.Import(strings.NewReader(`<svg/>`))
	b, _ := doc.Load(a.State())
	a.OnUpdate(func(update []byte, _ any) {
		if err := b.Apply(update); err != nil {
			log.Fatal(err)
		}
	})
	_, _ = a.Update(func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "fill", "red") })
	_ = b.Export(os.Stdout)
	// Output: <svg fill="red"/>
}
