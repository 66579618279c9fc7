package doc_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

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
		`not in a struct or a plain value`: func(tx *doc.Tx) error {
			return tx.Set(sure(tx.MapAt("map")), "a", struct{ Body doc.Shared }{doc.NewText("hi")})
		},
		`limit_exceeded`:              func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", doc.Share(loop)) },
		`not UTF-8`:                   func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "\xff", 1) },
		`none is not in the document`: func(tx *doc.Tx) error { return tx.Remove(sure(tx.Select(nil, "//rect/@x"))[0]) },
		`needs a GUID`:                func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("map")), "a", tree.Subdoc{}) },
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
		"field of a record that is deleted": func(tx *doc.Tx, who int) error {
			if who == 2 {
				return tx.Delete(sure(tx.MapAt("map")), "box")
			}
			return tx.Set(sure(tx.MapAt("map", "box")), "x", 1)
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

func TestAssignFindsRecordsAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := doc.New()
		update(t, a, func(tx *doc.Tx) error {
			cells := sure(tx.ArrayAt("cells"))
			for id := range 5 {
				err := tx.Append(cells, doc.NewMap(map[string]any{"id": id, "source": doc.NewText(fmt.Sprint("cell ", id))}))
				if err := errors.Join(err, tx.Format(sure(tx.TextAt(cells, id, "source")), 0, 2, tree.Marks{"of": id})); err != nil {
					return err
				}
			}
			return nil
		})
		b := sure(doc.Load(a.State()))
		painted := update(t, b, func(tx *doc.Tx) error { return tx.Set(sure(tx.MapAt("cells", 2)), "colour", "red") })

		ids := rapid.SliceOfNDistinct(rapid.IntRange(0, 7), 0, 8, rapid.ID).Draw(t, "ids")
		var want []map[string]any
		for _, id := range ids {
			want = append(want, map[string]any{"id": float64(id), "source": fmt.Sprint("cell ", id, rapid.SampledFrom([]string{"", "!"}).Draw(t, "end"))})
		}
		update(t, a, func(tx *doc.Tx) error { return tx.Assign(sure(tx.ArrayAt("cells")), want) })
		if err := a.Apply(painted); err != nil {
			t.Fatal(err)
		}
		_ = a.View(func(v *tree.View) error {
			for i, id := range ids {
				source := sure(v.TextAt("cells", i, "source")) // each is still shared
				_, red := v.Get(sure(v.MapAt("cells", i)), "colour")
				if marks := v.Runs(source)[0].Marks; v.Text(source) != want[i]["source"] || id < 5 && marks["of"] != float64(id) ||
					red && id != 2 || !red && id == 2 && slices.IsSorted(ids) {
					t.Fatalf("cell %d has %v, and red is %v", id, v.Runs(source), red)
				}
			}
			if n := v.Len(sure(v.ArrayAt("cells"))); n != len(ids) {
				t.Fatalf("got %d cells", n)
			}
			return nil
		})
	})
}

func TestAssignGivesAnyList(t *testing.T) {
	values := rapid.SliceOfN(rapid.SampledFrom([]any{1.0, 2.0, "a", nil, []any{1.0}, []any{}, map[string]any{"a": 1.0, "b": "x"}, map[string]any{"a": 1.0, "b": "y"}}), 0, 7)
	rapid.Check(t, func(t *rapid.T) {
		update(t, doc.New(), func(tx *doc.Tx) error {
			a := sure(tx.ArrayAt("a"))
			for range 4 {
				want := values.Draw(t, "values")
				got := []any{}
				err := errors.Join(tx.Assign(a, rapid.SampledFrom([]any{want, doc.Share(want)}).Draw(t, "form")), tx.Decode(a, &got))
				if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("got %v and %v, want %v", err, got, want)
				}
			}
			return nil
		})
	})
}

func TestAssignKeepsWhatJSONCannotSay(t *testing.T) {
	d := doc.New()
	update(t, d, func(tx *doc.Tx) error {
		m := sure(tx.MapAt("m"))
		err := tx.Assign(m, map[string]any{
			"body": doc.NewText("see  here"), "note": doc.NewXMLText("ab"), "xml": doc.NewElement("e"), "nan": math.NaN(),
			"plain": map[string]any{"big": 1<<60 + 1, "bytes": []byte{1, 2}, "x": 1},
		})
		return errors.Join(err, tx.InsertEmbed(sure(tx.TextAt(m, "body")), 4, []int{7}, nil))
	})
	update(t, d, func(tx *doc.Tx) error {
		var all map[string]any
		m := sure(tx.MapAt("m"))
		err := tx.Decode(m, &all)
		all["body"], all["note"], all["plain"].(map[string]any)["x"] = "Look  there!", "abc", 2
		err = errors.Join(err, tx.Assign(m, all))
		got := fmt.Sprint(tx.Text(sure(tx.TextAt(m, "body"))), tx.Text(sure(tx.TextAt(m, "note"))), sure(tx.ValueAt(m, "plain")), sure(tx.ValueAt(m, "nan")))
		if want := "Look  there!\uFFFCabcmap[big:1152921504606846977 bytes:[1 2] x:2] NaN"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		return err
	})
	_, err := d.Update(func(tx *doc.Tx) error { return tx.Assign(sure(tx.MapAt("m")), map[string]any{"xml": "<f/>"}) })
	if !errors.Is(err, errcode.WrongKind) {
		t.Errorf("a string over XML gave %v", err)
	}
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
			hello := sure(tx.TextAt([]any{root, 0, 0}))
			return errors.Join(err, tx.DeleteText(hello, 0, 5), tx.InsertText(hello, 0, "Boo"), tx.Assign(hello, "Bye"))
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

func TestMarksAmongManyTombstonesAreObserved(t *testing.T) {
	d, types := doc.New(), &plainType{keys: map[string]any{}}
	d.Observe(true, types.observe)
	for i := range 400 {
		update(t, d, func(tx *doc.Tx) error {
			text := sure(tx.TextAt("text"))
			if i == 0 {
				return tx.InsertText(text, 0, "hello world")
			}
			return tx.Format(text, 2*(i%2), 5, tree.Marks{"b": []any{true, nil, 1}[i%3]})
		})
		if got, want := types.describe(), content(d); got != want {
			t.Fatalf("after %d edits the mirror has\n%s\nthe document\n%s", i, got, want)
		}
	}
}
