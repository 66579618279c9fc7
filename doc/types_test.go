package doc_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// board returns a drawing with a root of each other kind beside it.
func board(t *testing.T, opts ...doc.Option) *doc.Doc {
	d := sure(doc.Import(strings.NewReader(`<svg><g id="g"/><rect id="r" x="0"/><circle/></svg>`), opts...))
	update(t, d, func(tx *doc.Tx) error {
		_, err := tx.InsertXML(sure(tx.ElementAt("notes")), 0, `<p>Hi</p>`)
		return errors.Join(err,
			tx.Set(sure(tx.MapAt("map")), "box", doc.NewMap(map[string]any{"x": 0, "plain": []any{map[string]any{"k": 1}}})),
			tx.Append(sure(tx.ArrayAt("array")), 1, doc.NewText("two")),
			tx.InsertText(sure(tx.TextAt("text")), 0, "\x1b[0m"))
	})
	return d
}

func jsonOf(d *doc.Doc, from any, steps ...any) (text string) {
	_ = d.View(func(v *tree.View) error {
		text = string(sure(v.JSON(sure(v.ValueAt(from, steps...)).(tree.Handle))))
		return nil
	})
	return text
}

func TestMistakesWithTypesNameTheirCauseAndChangeNothing(t *testing.T) {
	d := sure(doc.Load(board(t).State()))
	second := func(_ any, err error) error { return err }
	loop := map[string]any{}
	loop["self"] = loop
	for want, mistake := range map[string]func(tx *doc.Tx) error{
		`wrong_kind: the root "map" is a map, not an array`:           func(tx *doc.Tx) error { return second(tx.ArrayAt("map")) },
		`wrong_kind: the root "array" is an array, not a text`:        func(tx *doc.Tx) error { return second(tx.TextAt("array")) },
		`wrong_kind: the root "text" is a text, not a map`:            func(tx *doc.Tx) error { return second(tx.MapAt("text")) },
		`wrong_kind: the root "text" is a text, not an XML fragment`:  func(tx *doc.Tx) error { return second(tx.ElementAt("text")) },
		`wrong_kind: the root "notes" is an XML fragment, not a text`: func(tx *doc.Tx) error { return second(tx.TextAt("notes")) },
		`wrong_kind: the root "array" is an array, not a tex`: func(tx *doc.Tx) error {
			return tx.InsertText(tree.Text{Node: sure(tx.ArrayAt("array")).Node}, 0, "x")
		},
		`is a text, not a map`:              func(tx *doc.Tx) error { return second(tx.MapAt("array", 1)) },
		`leads to a plain array, not to a`:  func(tx *doc.Tx) error { return second(tx.ArrayAt("map", "box", "plain")) },
		`no_key: root "map" has no key "a"`: func(tx *doc.Tx) error { return second(tx.ValueAt("map", "a")) },
		`no_key: a plain object`:            func(tx *doc.Tx) error { return second(tx.ValueAt("map", "box", "plain", 0, "j")) },
		`out_of_range: index 2`:             func(tx *doc.Tx) error { return second(tx.ValueAt("array", 2)) },
		`out_of_range: index 3`:             func(tx *doc.Tx) error { return tx.Insert(sure(tx.ArrayAt("array")), 3, 1) },
		`reserved_name`:                     func(tx *doc.Tx) error { return second(tx.MapAt("xtxp")) },
		`chan int`:                          func(tx *doc.Tx) error { return tx.Append(sure(tx.ArrayAt("new")), 1, doc.NewArray(make(chan int))) },
		`type tree.Map cannot be stored`:    func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", sure(tx.MapAt("map"))) },
		`type doc.Shared cannot be stored`:  func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", []any{doc.NewMap(nil)}) },
		`limit_exceeded`:                    func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", doc.Share(loop)) },
		`not UTF-8`:                         func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "\xff", 1) },
		`needs a GUID`:                      func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", tree.Subdoc{}) },
		`offset 4 and length 1`: func(tx *doc.Tx) error {
			return tx.ApplyDelta(sure(tx.TextAt("text")), tree.Delta{{Insert: "a"}, {Retain: 4}, {Delete: 1}})
		},
		`more than one of`: func(tx *doc.Tx) error {
			return tx.ApplyDelta(sure(tx.TextAt("text")), tree.Delta{{Insert: "a", Retain: 1}})
		},
		`a map cannot hold a text`: func(tx *doc.Tx) error { return tx.Assign(sure(tx.MapAt("map")), "words") },
		`into or out of the root`:  func(tx *doc.Tx) error { return second(tx.Move(child(tx, 0), sure(tx.ElementAt("notes")), 0)) },
	} {
		var err error
		made := update(t, d, func(tx *doc.Tx) error {
			err = mistake(tx)
			return nil
		})
		if errcode.Of(err) == "" || !strings.Contains(err.Error(), want) || made != nil {
			t.Errorf("got %v and the update %x, want %s and none", err, made, want)
		}
	}
}

func TestADocumentNeedsNoXML(t *testing.T) {
	d := doc.New()
	update(t, d, func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("")), "a", 1) })
	if got := string(sure(sure(doc.Load(d.State())).JSON())); got != `{"":{"a":1}}` {
		t.Errorf("got %s", got)
	}
	if err := d.Export(new(bytes.Buffer)); !errors.Is(err, errcode.NoRoot) || !strings.Contains(err.Error(), "(a map)") {
		t.Errorf("export gave %v", err)
	}
	if _, err := doc.Load(d.State(), doc.WithRoot("")); !errors.Is(err, errcode.WrongKind) {
		t.Errorf("opening a map as XML gave %v", err)
	}
}

func TestAStepStandsOnceItIsChangedBack(t *testing.T) {
	byID := func(tx *doc.Tx, id string) tree.Element {
		e, _ := tx.ByID(id)
		return e
	}
	for name, edit := range map[string]func(tx *doc.Tx, who int) error{
		"attribute": func(tx *doc.Tx, who int) error { return tx.SetAttr(byID(tx, "r"), "x", fmt.Sprint(who)) },
		"key":       func(tx *doc.Tx, who int) error { return tx.Set(sure(tx.MapAt("map", "box")), "x", who) },
		"record": func(tx *doc.Tx, who int) error {
			return tx.Set(sure(tx.MapAt("map")), "box", doc.Share(map[string]any{"by": []int{who}}))
		},
		"place": func(tx *doc.Tx, who int) error {
			_, err := tx.Move(byID(tx, "r"), []tree.Element{byID(tx, "g"), tx.Root()}[who-1], 0)
			return err
		},
		"value that is deleted": func(tx *doc.Tx, who int) error {
			if who == 2 {
				return tx.DeleteValues(sure(tx.ArrayAt("array")), 1, 1)
			}
			return tx.Insert(sure(tx.ArrayAt("array")), 1, doc.NewArray(doc.NewText("new")))
		},
	} {
		for _, profile := range []doc.Profile{doc.Linked, doc.Plain} {
			for _, changedBack := range []bool{true, false} {
				state := board(t, doc.WithProfile(profile)).State()
				a, b := sure(doc.Load(state)), sure(doc.Load(state))
				undoA, undoB, want := a.NewUndo(), b.NewUndo(), content(a)
				err := b.Apply(update(t, a, func(tx *doc.Tx) error { return edit(tx, 1) }))
				err = errors.Join(err, a.Apply(update(t, b, func(tx *doc.Tx) error { return edit(tx, 2) })))
				if changedBack {
					err = errors.Join(err, a.Apply(sure(undoB.Undo())))
				} else {
					want = content(a)
				}
				sure(undoA.Undo())
				if got := content(a); err != nil || got != want {
					t.Errorf("%s, %v, changed back %v: got %v\n%s\nwant\n%s", name, profile, changedBack, err, got, want)
				}
			}
		}
	}
}

func TestUndoLeavesAMapInWhichOthersHaveRecords(t *testing.T) {
	a, b := doc.New(), doc.New()
	undo := a.NewUndo()
	err := b.Apply(update(t, a, func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("app")), "tasks", doc.NewMap(nil)) }))
	err = errors.Join(err, a.Apply(update(t, b, func(tx *doc.Tx) error {
		return tx.Set(sure(tx.MapAt("app", "tasks")), "one", doc.NewMap(nil))
	})))
	if undone := sure(undo.Undo()); err != nil || undone != nil {
		t.Errorf("got %v and %s", err, jsonOf(a, "app"))
	}
}

func TestAssignWritesOnlyWhatDiffers(t *testing.T) {
	type record struct {
		Name  string      `json:"name"`
		Big   int64       `json:"big"`
		When  time.Time   `json:"when"`
		Bytes []byte      `json:"bytes"`
		Tags  []string    `json:"tags"`
		Sub   tree.Subdoc `json:"sub"`
	}
	want := record{"a note", math.MaxInt64, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), []byte{1, 2}, []string{"x", "z"}, tree.Subdoc{GUID: "g"}}
	a := doc.New()
	update(t, a, func(tx *doc.Tx) error {
		return tx.Assign(sure(tx.MapAt("r")), map[string]any{
			"name": doc.NewText(want.Name), "big": want.Big, "when": want.When, "bytes": want.Bytes, "tags": doc.NewArray("x", "z"), "sub": want.Sub,
		})
	})
	change := func(d *doc.Doc, edit func(*record)) []byte {
		return update(t, d, func(tx *doc.Tx) error {
			var r record
			err := tx.Decode(sure(tx.MapAt("r")), &r)
			if d == a && !reflect.DeepEqual(r, want) {
				t.Errorf("got %+v, want %+v", r, want)
			}
			edit(&r)
			return errors.Join(err, tx.Assign(sure(tx.MapAt("r")), r))
		})
	}
	if made := change(a, func(*record) {}); made != nil {
		t.Errorf("an equal value made the update %q", made)
	}
	b := sure(doc.Load(a.State()))
	change(a, func(r *record) { r.Name, r.Tags = "a long note", []string{"x", "y", "z"} })
	if err := a.Apply(change(b, func(r *record) { r.Name, r.Tags = "a note!", []string{"x"} })); err != nil {
		t.Fatal(err)
	}
	want.Name, want.Tags = "a long note!", []string{"x", "y"}
	change(a, func(*record) {})
}

func TestTextDirectlyInAnElement(t *testing.T) {
	exported := func(d *doc.Doc) string {
		var b strings.Builder
		if err := d.Export(&b); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(b.String())
	}
	for root, wantCanonical := range map[string]string{
		"notes": "<paragraph>Hello<break/>world</paragraph>",
		"xmesh": "<paragraph><break/></paragraph>",
	} {
		d := sure(doc.Load(yjs14(root), doc.WithRoot(root)))
		if got := exported(d); got != "<paragraph>Hello<break/>world</paragraph>" || canonicalOf(t, d) != wantCanonical {
			t.Errorf("%s: exported %s, with the canonical form %s", root, got, canonicalOf(t, d))
		}
		update(t, d, func(tx *doc.Tx) error {
			world := tree.Text{Node: tx.Child(tx.Root(), 2)}
			cursor := sure(tx.Position(world, 3, tree.Right))
			err := errors.Join(tx.InsertText(world, 0, "wide 🌍 "), tx.Format(world, 0, 4, tree.Marks{"b": true}))
			if n, at, _ := tx.Locate(cursor); n != world.Node || at != 11 || sure(tx.Offset(world, at, tree.UTF16, tree.Bytes)) != 13 {
				t.Errorf("%s: the cursor is at %d in %v", root, at, n)
			}
			hello := tree.Text{Node: tx.Child(tx.Root(), 0)}
			return errors.Join(err, tx.DeleteText(hello, 0, 5), tx.InsertText(hello, 0, "Bye"))
		})
		const want = `<paragraph>Bye<break/><b xmlns:xtxp="https://xtxp.link/ns" xtxp:mark="true">wide</b> 🌍 world</paragraph>`
		if got := exported(d); got != want {
			t.Errorf("%s: got %s, want %s", root, got, want)
		}
	}
}

func TestByIDFollowsEditsAndRollbacks(t *testing.T) {
	d := board(t, doc.WithProfile(doc.Plain))
	expect := func(tx *doc.Tx, id string, want ...int) {
		t.Helper()
		e, _ := tx.ByID(id)
		if got, _ := tx.Path(e); !reflect.DeepEqual(got, want) {
			t.Errorf("#%s is at %v, want %v", id, got, want)
		}
	}
	_, _ = d.Update(func(tx *doc.Tx) error {
		expect(tx, "r", 1)
		for range 40 {
			sure(tx.Move(child(tx, 1), tx.Root(), 1))
			expect(tx, "r", 1)
		}
		sure(tx.InsertXML(child(tx, 0), 0, `<a xml:id="r"/><b id="b"/>`))
		expect(tx, "r", 0, 0)
		return errors.New("given up")
	})
	update(t, d, func(tx *doc.Tx) error {
		expect(tx, "r", 1)
		expect(tx, "b")
		err := tx.SetAttr(child(tx, 1), "id", "b")
		expect(tx, "r")
		expect(tx, "b", 1)
		return err
	})
}

func TestDeepNestingIsHashedAndObservedButIsNoJSON(t *testing.T) {
	d := doc.New()
	update(t, d, func(tx *doc.Tx) error {
		for m, depth := sure(tx.MapAt("m")), 0; depth < 6000; depth++ {
			if err := tx.Set(m, "k", doc.NewMap(nil)); err != nil {
				return err
			}
			m = sure(tx.MapAt(m, "k"))
		}
		return nil
	})
	var edits []doc.Edit
	d.Observe(true, func(set doc.ChangeSet) { edits = set.Edits })
	if _, err := d.JSON(); !errors.Is(err, errcode.LimitExceeded) || len(edits) != 6001 || sure(d.FullHash()) == sure(doc.New().FullHash()) {
		t.Errorf("got %v and %d edits", err, len(edits))
	}
}

func TestAConvertedHandleEditsARootThatLooksLikeAnotherKind(t *testing.T) {
	d := doc.New()
	update(t, d, func(tx *doc.Tx) error {
		return errors.Join(tx.InsertEmbed(sure(tx.TextAt("text")), 0, doc.NewMap(nil), nil), tx.Append(sure(tx.ArrayAt("array")), doc.NewXMLText("p")))
	})
	d = sure(doc.Load(d.State()))
	update(t, d, func(tx *doc.Tx) error {
		text, _ := sure(tx.ArrayAt("text")).Text()
		array, _ := sure(tx.ElementAt("array")).Array()
		paragraph := sure(tx.TextAt("array", 0))
		err := tx.Assign(paragraph.Attributes(), map[string]int{"indent": 2})
		return errors.Join(err, tx.InsertText(text, 0, "typed"), tx.Append(array, sure(tx.ValueAt(paragraph, "indent"))))
	})
	if got := string(sure(d.JSON())); got != `{"array":["p",2],"text":"typed"}` {
		t.Errorf("got %s", got)
	}
}
