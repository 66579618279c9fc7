package doc_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/inlined"
	"github.com/xtxp/xtxp/tree"
)

// A wrapRig is a replica of a paragraph with text.
type wrapRig struct {
	*testing.T
	*doc.Doc
}

func newWrapRig(t *testing.T, sort, xml string) wrapRig {
	if sort == "inline" {
		return wrapRig{t, inlined.Doc("default", xml)}
	}
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(map[string]doc.Profile{"linked": doc.Linked, "plain": doc.Plain}[sort]))
	if err != nil {
		t.Fatal(err)
	}
	return wrapRig{t, d}
}

func (r wrapRig) edit(fn func(*doc.Tx, tree.Text) error) []byte {
	r.Helper()
	update, err := r.Update(func(tx *doc.Tx) error { return fn(tx, tree.Text{Node: tx.Child(tx.Root(), 0)}) })
	if err != nil {
		r.Fatal(err)
	}
	return update
}

func (r wrapRig) wrap(offset, n int) []byte {
	r.Helper()
	return r.edit(func(tx *doc.Tx, text tree.Text) error {
		e, err := tx.Wrap(text, offset, n, "b")
		if err == nil && tx.Name(e).Local != "b" {
			r.Errorf("Wrap returns %v", e)
		}
		return err
	})
}

// units describes each character and embed with its marks, and shows where the element b is.
func (r wrapRig) units() (list []string) {
	var walk func(*doc.Tx, tree.Node)
	walk = func(tx *doc.Tx, parent tree.Node) {
		for n := range tx.Children(parent) {
			if n.Kind() == tree.KindElement {
				list = append(list, "<")
				walk(tx, n)
				list = append(list, ">")
				continue
			}
			for _, op := range tx.Delta(tree.Text{Node: n}) {
				parts := []string{fmt.Sprint(op.Insert)}
				if text, ok := op.Insert.(string); ok {
					parts = strings.Split(text, "")
				} else if m, ok := op.Insert.(tree.Map); ok {
					value, _ := tx.Get(m, "k")
					parts[0] = fmt.Sprint("map ", value)
				}
				for _, part := range parts {
					list = append(list, fmt.Sprint(part, op.Attributes))
				}
			}
		}
	}
	r.edit(func(tx *doc.Tx, _ tree.Text) error { walk(tx, tx.Root().Node); return nil })
	return list
}

func TestWrapEveryRangeOfRichText(t *testing.T) {
	// The text is a, the pair 🌍, b, an embed, c, a map, d. An offset of 2 is inside the pair.
	unitAt := []int{0, 1, 2, 2, 3, 4, 5, 6, 7}
	for _, sort := range []string{"linked", "plain", "inline"} {
		for from := range unitAt {
			for to := from; to < len(unitAt); to++ {
				r := newWrapRig(t, sort, `<p>a🌍bcd</p>`)
				r.edit(func(tx *doc.Tx, text tree.Text) error {
					return errors.Join(tx.InsertEmbed(text, 4, 7, nil), tx.InsertEmbed(text, 6, doc.NewMap(map[string]any{"k": "v"}), nil),
						tx.Format(text, 1, 4, tree.Marks{"em": true}), tx.Format(text, 3, 4, tree.Marks{"a": "x"}))
				})
				before, undo := r.units(), r.NewUndo()
				peer := newWrapRig(t, sort, `<p>a🌍bcd</p>`)
				r.wrap(from, to-from)
				i, j := unitAt[from], unitAt[to]
				want := slices.Concat(before[:i], []string{"<"}, before[i:j], []string{">"}, before[j:])
				if err := peer.Apply(r.State()); err != nil || !reflect.DeepEqual(r.units(), want) || !reflect.DeepEqual(peer.units(), want) {
					t.Fatalf("%s %d-%d: %v\n got %q\npeer %q\nwant %q", sort, from, to, err, r.units(), peer.units(), want)
				}
				if _, err := undo.Undo(); err != nil || !reflect.DeepEqual(r.units(), before) {
					t.Fatalf("%s %d-%d, undone: %v\n got %q\nwant %q", sort, from, to, err, r.units(), before)
				}
				if _, err := undo.Redo(); err != nil || !reflect.DeepEqual(r.units(), want) {
					t.Fatalf("%s %d-%d, redone: %v\n got %q\nwant %q", sort, from, to, err, r.units(), want)
				}
			}
		}
	}
}

func TestWrapKeepsConcurrentTypingInTheLongestPart(t *testing.T) {
	for _, c := range []struct {
		sort             string
		offset, n, typed int
		want             string
	}{
		{"linked", 6, 2, 3, "<p>012_345<b>67</b>89</p>"},
		{"linked", 1, 2, 6, "<p>0<b>12</b>345_6789</p>"},
		{"linked", 1, 7, 4, "<p>0<b>123_4567</b>89</p>"},
		{"plain", 1, 7, 9, "<p>0<b>1234567</b>8_9</p>"},
		{"inline", 2, 5, 1, "<p>0_1<b>23456</b>789</p>"},
		{"inline", 2, 5, 8, "<p>01<b>23456</b>7_89</p>"},
	} {
		r, peer := newWrapRig(t, c.sort, `<p>0123456789</p>`), newWrapRig(t, c.sort, `<p>0123456789</p>`)
		r.wrap(c.offset, c.n)
		var got strings.Builder
		err := r.Apply(peer.edit(func(tx *doc.Tx, text tree.Text) error { return tx.InsertText(text, c.typed, "_") }))
		if err := errors.Join(err, r.Export(&got)); err != nil || got.String() != c.want+"\n" {
			t.Errorf("%v: got %s, %v", c, &got, err)
		}
	}
}

func TestABadWrapChangesNothing(t *testing.T) {
	update := newWrapRig(t, "linked", `<p>abc<!--note--></p>`).edit(func(tx *doc.Tx, text tree.Text) error {
		root, _ := tx.TextAt("notes")
		try := func(want errcode.Code, n tree.Node, offset, length int, name string) {
			if _, err := tx.Wrap(tree.Text{Node: n}, offset, length, name); !errors.Is(err, want) {
				t.Errorf("%v, %d, %d, %s: %v, want %s", n, offset, length, name, err, want)
			}
		}
		try(errcode.OutOfRange, text.Node, 2, 2, "b")
		try(errcode.OutOfRange, text.Node, 1, -1, "b")
		try(errcode.InvalidName, text.Node, 1, 1, "q:b")
		try(errcode.ReservedName, text.Node, 1, 1, "{https://xtxp.link/ns}comment")
		try(errcode.WrongKind, tx.Child(tx.Child(tx.Root(), 1), 0), 0, 1, "b")
		try(errcode.WrongKind, tx.Root().Node, 0, 0, "b")
		try(errcode.WrongKind, root.Node, 0, 0, "b")
		try(errcode.NodeGone, tree.Node{}, 0, 0, "b")
		return nil
	})
	if update != nil {
		t.Errorf("the update is %x", update)
	}
}
