package doc_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// inParagraph runs fn in a transaction on a small document, and returns that and the update.
func inParagraph(t *testing.T, fn func(tx *doc.Tx, text tree.Text)) (*doc.Doc, []byte) {
	t.Helper()
	d, err := doc.Import(strings.NewReader(`<p>a🌍b<!--note--></p>`), doc.WithClient(1))
	if err != nil {
		t.Fatal(err)
	}
	update, err := d.Update(func(tx *doc.Tx) error {
		fn(tx, tree.Text{Node: tx.Child(tx.Root(), 0)})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return d, update
}

func TestBadRichEditsChangeNothing(t *testing.T) {
	loop := map[string]any{}
	loop["self"] = loop
	bold := tree.Marks{"bold": true}
	_, update := inParagraph(t, func(tx *doc.Tx, text tree.Text) {
		note := tree.Text{Node: tx.Child(tx.Child(tx.Root(), 1), 0)}
		second := func(_ any, err error) error { return err }
		for code, errs := range map[errcode.Code][]error{
			errcode.InvalidValue: {
				tx.SetAttrValue(tx.Root(), "a", struct{}{}), tx.SetAttrValue(tx.Root(), "a", map[int]any{}),
				tx.SetAttrValue(tx.Root(), "a", []any{"\xff"}), tx.SetAttrValue(tx.Root(), "a", uint64(math.MaxUint64)),
				tx.Format(text, 0, 1, tree.Marks{"a": math.NaN()}), tx.Format(text, 0, 1, tree.Marks{"\xff": 1}),
				tx.InsertMarked(text, 0, "x", tree.Marks{"a": []byte{1}}), tx.InsertEmbed(text, 0, int64(1<<53), nil),
			},
			errcode.LimitExceeded: {tx.SetAttrValue(tx.Root(), "a", loop)},
			errcode.InvalidText:   {tx.SetAttrValue(tx.Root(), "a", "\x00"), tx.InsertMarked(text, 0, "\x00", bold)},
			errcode.WrongKind:     {tx.Format(note, 0, 1, bold), tx.InsertEmbed(note, 0, 1, nil)},
			errcode.NodeGone:      {tx.Format(tree.Text{}, 0, 0, bold), second(tx.Position(tree.Node{}, 0, tree.Left))},
			errcode.OutOfRange: {
				tx.Format(text, 1, 4, bold), tx.InsertEmbed(text, -1, 1, nil), second(tx.Position(text, 5, tree.Left)),
				second(tx.Offset(text, 4, tree.Runes, tree.Bytes)), second(tx.Offset(text, -1, tree.Runes, tree.Bytes)), second(tx.Offset(text, 0, 9, tree.Bytes)),
			},
			errcode.MalformedPosition: {
				json.Unmarshal([]byte(`{}`), new(tree.Position)), json.Unmarshal([]byte(`{"item":{"clock":-1}}`), new(tree.Position)),
				second(tree.ParsePosition(nil)),
			},
		} {
			for i, err := range errs {
				if !errors.Is(err, code) {
					t.Errorf("case %d of %s: %v", i, string(code), err)
				}
			}
		}
	})
	if update != nil {
		t.Errorf("refused edits wrote %x", update)
	}
}

func TestValuesBeyondJSON(t *testing.T) {
	// The content that Yjs writes for a Uint8Array, one in an array, a BigInt and Infinity.
	for content, value := range map[string]any{
		"230000000176020102":               []byte{1, 2},
		"280000000176017501740107":         []any{[]byte{7}},
		"280000000176017a1000000000000000": int64(1 << 60),
		"280000000176017c7f800000":         math.Inf(1),
	} {
		_, update := inParagraph(t, func(tx *doc.Tx, _ tree.Text) {
			err := tx.SetAttrValue(tx.Root(), "v", value)
			if got, _ := tx.AttrValue(tx.Root(), "v"); err != nil || !reflect.DeepEqual(got, value) {
				t.Errorf("%v reads back as %v, %v", value, got, err)
			}
		})
		if got := hex.EncodeToString(update); got != "01010100"+content+"00" {
			t.Errorf("%v is written as %s", value, got)
		}
	}
}

func TestFormatKeepsPairsWhole(t *testing.T) {
	inParagraph(t, func(tx *doc.Tx, text tree.Text) {
		err := errors.Join(tx.Format(text, 0, 2, tree.Marks{"a": 1}), tx.Format(text, 2, 1, tree.Marks{"b": 1}))
		want := []tree.Run{{Text: "a🌍", Marks: tree.Marks{"a": 1.0}}, {Text: "b"}}
		if got := tx.Runs(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

// Other programs can put a shared type in a text, and marks in a comment.
func TestExportOfForeignRichText(t *testing.T) {
	d, _ := inParagraph(t, func(*doc.Tx, tree.Text) {})
	const mapAfterB, boldBeforeNote = "87000501", "460008" + "0162" + "0474727565"
	update, _ := hex.DecodeString("01020900" + mapAfterB + boldBeforeNote + "00")
	var xml bytes.Buffer
	if err := errors.Join(d.Apply(update), d.Export(&xml)); err != nil {
		t.Fatal(err)
	}
	const want = `<p>a🌍b<xtxp:embed xmlns:xtxp="https://xtxp.link/ns" class="Map"/><!--note-->` +
		`<!--xtxp:runs [{"marks":{"b":true},"text":"note"}]--></p>` + "\n"
	if xml.String() != want {
		t.Errorf("got %s", &xml)
	}
	_ = d.View(func(v *tree.View) error {
		if runs := v.Runs(tree.Text{Node: v.Child(v.Root(), 0)}); len(runs) != 2 || runs[1].Embed != tree.Opaque("Map") {
			t.Errorf("the runs are %v", runs)
		}
		return nil
	})
}

func TestFormattingIsReportedAndRestored(t *testing.T) {
	var text tree.Text
	var cursor tree.Position
	d, _ := inParagraph(t, func(tx *doc.Tx, first tree.Text) {
		text = first
		cursor, _ = tx.Position(text, 3, tree.Right)
	})
	var kinds []doc.ChangeKind
	d.Subscribe(func(e doc.Event) {
		for _, c := range e.Changes {
			kinds = append(kinds, c.Kind)
		}
	})
	expect := func(err error, offset int, want ...tree.Run) {
		t.Helper()
		_ = d.View(func(v *tree.View) error {
			if _, at, _ := v.Locate(cursor); err != nil || at != offset || !reflect.DeepEqual(v.Runs(text), want) {
				t.Errorf("the runs are %v with the cursor at %d, %v; want %v and %d", v.Runs(text), at, err, want, offset)
			}
			return nil
		})
	}
	marked := []tree.Run{{Text: "a🌍"}, {Text: "b", Marks: tree.Marks{"bold": true}}}
	undo, plain := d.NewUndo(), d.Snapshot()
	_, err := d.Update(func(tx *doc.Tx) error { return tx.Format(text, 3, 1, marked[1].Marks) })
	expect(err, 3, marked...)
	if !reflect.DeepEqual(kinds, []doc.ChangeKind{doc.Formatted}) {
		t.Errorf("formatting is reported as %v", kinds)
	}
	bold := d.Snapshot()
	_, err = d.Update(func(tx *doc.Tx) error { return tx.DeleteText(text, 3, 1) })
	expect(err, 3, marked[0])
	_, err = undo.Undo()
	expect(err, 4, marked...)
	_, err = d.Restore(plain)
	expect(err, 4, tree.Run{Text: "a🌍b"})
	_, err = d.Restore(bold)
	expect(err, 4, marked...)
}
