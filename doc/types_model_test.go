package doc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/hostile"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// A plainType is a shared type with nothing clever in it, which change sets keep up to date by their paths alone.
type plainType struct {
	tag   string
	keys  map[string]any
	units []unit
}

// A unit is a UTF-16 code unit or a value, with its marks.
type unit struct {
	value any
	marks tree.Marks
}

func mirrored(value any) any {
	if _, isType := value.(tree.Handle); isType {
		return &plainType{keys: map[string]any{}}
	}
	return value
}

func unitsOf(op tree.Op) (units []unit) {
	switch insert := op.Insert.(type) {
	case nil:
	case string:
		for _, char := range utf16.Encode([]rune(insert)) {
			units = append(units, unit{char, op.Attributes})
		}
	case tree.Values:
		for _, value := range insert {
			units = append(units, unit{mirrored(value), op.Attributes})
		}
	default:
		units = append(units, unit{mirrored(insert), op.Attributes})
	}
	return units
}

func restyle(units []unit, marks tree.Marks) {
	for i := range units {
		merged := tree.Marks{}
		maps.Copy(merged, units[i].marks)
		maps.Copy(merged, marks)
		maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
		units[i].marks = merged
	}
}

func (t *plainType) observe(set doc.ChangeSet) {
	roots := t
	for _, e := range set.Edits {
		t := roots
		for _, step := range e.Path.Steps() {
			key, isKey := step.(string)
			if t == roots && t.keys[key] == nil {
				t.keys[key] = mirrored(e.Node)
			}
			if isKey {
				t = t.keys[key].(*plainType)
			} else {
				t = t.units[step.(int)].value.(*plainType)
			}
		}
		t.edit(e)
	}
}

func (t *plainType) edit(e doc.Edit) {
	if e.New && e.Node.Kind() == tree.KindElement {
		t.tag = e.Tag
	}
	for _, c := range e.Keys {
		old, had := t.keys[c.Key]
		if _, wasType := old.(*plainType); had == c.Added || !wasType && !reflect.DeepEqual(old, c.Old) {
			panic(fmt.Sprintf("%+v does not fit the old value %v", c, old))
		}
		t.keys[c.Key] = mirrored(c.Value)
		if c.Deleted {
			delete(t.keys, c.Key)
		}
	}
	at := 0
	for _, op := range e.Delta {
		inserted := unitsOf(op)
		restyle(t.units[at:at+op.Retain], op.Attributes)
		t.units = slices.Replace(t.units, at, at+op.Delete, inserted...)
		at += op.Retain + len(inserted)
	}
}

func (t *plainType) String() string {
	var b strings.Builder
	fmt.Fprint(&b, "<", t.tag, t.keys)
	for _, u := range t.units {
		fmt.Fprintf(&b, " %T:%v", u.value, u.value)
		if len(u.marks) > 0 {
			fmt.Fprint(&b, u.marks)
		}
	}
	return b.String() + ">"
}

func (t *plainType) describe() string {
	filled := maps.Clone(t.keys)
	maps.DeleteFunc(filled, func(_ string, root any) bool { return len(root.(*plainType).keys)+len(root.(*plainType).units) == 0 })
	return fmt.Sprint(filled)
}

// readType copies a type through the reading API, and lists the handles in it.
func readType(v *tree.View, n tree.Node, handles *[]tree.Handle) *plainType {
	*handles = append(*handles, v.Typed(n))
	read := func(value any) any {
		if h, isType := value.(tree.Handle); isType {
			return readType(v, tree.NodeOf(h), handles)
		}
		return value
	}
	t := &plainType{keys: map[string]any{}, tag: v.Name(tree.Element{Node: n}).String()}
	for key, value := range v.Entries(n.Attributes()) {
		t.keys[key] = read(value)
	}
	for _, op := range v.Delta(tree.Text{Node: n}) {
		switch insert := op.Insert.(type) {
		case string:
			t.units = append(t.units, unitsOf(op)...)
		case tree.Values:
			t.units = append(t.units, unit{read(insert[0]), op.Attributes})
		default:
			t.units = append(t.units, unit{read(insert), op.Attributes})
		}
	}
	return t
}

func readRoots(v *tree.View) (roots *plainType, handles []tree.Handle) {
	roots = &plainType{keys: map[string]any{}}
	for _, name := range v.Roots() {
		root, _ := v.ValueAt(name)
		roots.keys[name] = readType(v, tree.NodeOf(root.(tree.Handle)), &handles)
	}
	return roots, handles
}

func content(d *doc.Doc) (text string) {
	_ = d.View(func(v *tree.View) error {
		roots, _ := readRoots(v)
		text = roots.describe()
		return nil
	})
	return text
}

// yjs14 returns an update with <paragraph>Hello<break/>world</paragraph> in a root, as Yjs 14 writes it.
func yjs14(root string) []byte {
	s := yrs.NewStore()
	s.Begin(99)
	p := s.InsertType(s.Root(root), 0, yrs.TypeXMLElement, []byte("paragraph"))
	hello := s.Insert(p, 0, yrs.KindString, []byte("Hello"), 5)
	s.Insert(p, s.ItemOf(s.InsertType(p, hello, yrs.TypeXMLElement, []byte("break"))), yrs.KindString, []byte("world"), 5)
	s.End()
	return s.Diff(nil)
}

// A typist makes random edits of every kind of type.
type typist struct {
	*rapid.T
	tx *doc.Tx
}

func (e typist) upTo(n int) int { return rapid.IntRange(0, n).Draw(e.T, "n") }

func oneOf[T any](e typist, choices ...T) T { return choices[e.upTo(len(choices)-1)] }

func (e typist) value() any {
	return oneOf[any](e, 1, "1", nil, true, []byte{7}, map[string]any{"a": []any{1.5}}, tree.Subdoc{GUID: "g"},
		doc.NewMap(map[string]any{"a": 1, "t": doc.NewText("in")}), doc.NewArray(1, 2, doc.NewMap(nil)), doc.NewText("a🌍"),
		doc.NewXMLText("x"), doc.NewElement("e"), doc.NewFragment(), doc.Share([]map[string]int{{"x": 1}}))
}

func (e typist) marks() tree.Marks {
	return oneOf(e, nil, tree.Marks{"b": true}, tree.Marks{"b": nil}, tree.Marks{"i": 1, "b": true}, tree.Marks{"i": 2})
}

func (e typist) edit() error {
	tx := e.tx
	_, handles := readRoots(tx.View)
	for n := range tx.Descendants(tx.Top()) { // with inline texts
		handles = append(handles, tx.Typed(n))
	}
	h := oneOf(e, append(handles, sure(tx.MapAt("map")))...)
	if kind := tree.NodeOf(h).Kind(); kind != tree.KindRoot && kind != tree.KindTop && h != tx.Root() && e.upTo(9) == 9 {
		return tx.Remove(h)
	}
	switch h := h.(type) {
	case tree.Map:
		return e.editKeys(h)
	case tree.Array:
		at := e.upTo(tx.Len(h))
		if e.upTo(2) == 2 {
			return tx.DeleteValues(h, at, e.upTo(tx.Len(h)-at))
		}
		return tx.Insert(h, at, e.value(), e.value())
	case tree.Text:
		return e.editText(h)
	case tree.Element:
		return e.editXML(h)
	}
	return nil
}

func (e typist) editKeys(m tree.Map) error {
	if e.upTo(3) == 3 {
		return e.tx.Delete(m, oneOf(e, "a", "b"))
	}
	return e.tx.Set(m, oneOf(e, "a", "b"), e.value())
}

func (e typist) editText(t tree.Text) error {
	at := e.upTo(e.tx.Len(t))
	n := e.upTo(e.tx.Len(t) - at)
	switch e.upTo(5) {
	case 0:
		return e.tx.InsertText(t, at, oneOf(e, "ab", "🌍"))
	case 1:
		return e.tx.DeleteText(t, at, n)
	case 2:
		return e.tx.Format(t, at, n, e.marks())
	case 3:
		return e.tx.InsertEmbed(t, at, oneOf[any](e, []int{1}, doc.NewMap(nil), doc.NewXMLText("p")), e.marks())
	}
	return e.tx.ApplyDelta(t, tree.Delta{{Retain: at, Attributes: e.marks()}, {Insert: "new", Attributes: e.marks()}, {Delete: n}})
}

func (e typist) editXML(parent tree.Element) error {
	tx := e.tx
	if parent == tx.Top() && !tx.Root().IsZero() {
		parent = tx.Root()
	}
	at := e.upTo(tx.NumChildren(parent))
	switch child := tx.Child(parent, e.upTo(tx.NumChildren(parent))); {
	case parent.Kind() == tree.KindElement && e.upTo(2) == 0:
		return e.editKeys(parent.Attributes())
	case child.Kind() == tree.KindElement && e.upTo(1) == 0:
		to := parent
		if first, ok := tx.Child(parent, 0).Element(); ok && first.Node != child {
			to, at = first, 0
		}
		_, err := tx.Move(child, to, at)
		return err
	}
	_, err := tx.InsertXML(parent, at, oneOf(e, `<g a="1"/>`, `<p>one<br/>two</p>`, `t<i/>`))
	return err
}

// An observed replica has both mirrors.
type observed struct {
	*doc.Doc
	undo  *doc.Undo
	types *plainType
	xml   *mirror
}

func (o observed) check(t *rapid.T) {
	if got, want := o.types.describe(), content(o.Doc); got != want {
		t.Fatalf("the mirror of change sets has\n%s\nthe document\n%s", got, want)
	}
	if got, want := o.xml.top.describe(true), current(o.Doc).describe(true); got != want {
		t.Fatalf("the mirror of events has\n%s\nthe document\n%s", got, want)
	}
}

func observeAll(t *rapid.T) (replicas []observed) {
	state, root := yjs14("notes"), rapid.SampledFrom([]string{"notes", "xmesh"}).Draw(t, "root")
	if root == "xmesh" {
		profile := rapid.SampledFrom([]doc.Profile{doc.Linked, doc.Plain}).Draw(t, "profile")
		state = sure(doc.Import(strings.NewReader(`<svg><g/><text>ab</text></svg>`), doc.WithProfile(profile))).State()
	}
	first := sure(doc.Load(state, doc.WithClient(9), doc.WithRoot(root)))
	sure(first.Update(func(tx *doc.Tx) error {
		return errors.Join(tx.Append(sure(tx.ArrayAt("array")), 1, 2), tx.InsertText(sure(tx.TextAt("text")), 0, "text"))
	}))
	for client := range uint64(3) {
		d := sure(doc.Load(first.State(), doc.WithClient(client+1), doc.WithRoot(root)))
		o := observed{d, d.NewUndo(), &plainType{keys: map[string]any{}}, newMirror(d)}
		d.Observe(true, o.types.observe)
		replicas = append(replicas, o)
	}
	return replicas
}

func TestAllTypesFollowModel(t *testing.T) {
	errGivenUp := errors.New("given up")
	rapid.Check(t, func(t *rapid.T) {
		replicas := observeAll(t)
		type version struct {
			snapshot      doc.Snapshot
			content, hash string
		}
		var versions [3][]version
		hashes := map[string]string{} // of content
		for range rapid.IntRange(20, 60).Draw(t, "steps") {
			e := typist{T: t}
			i := e.upTo(2)
			o := replicas[i]
			before := version{o.Snapshot(), content(o.Doc), sure(o.FullHash())}
			versions[i] = append(versions[i], before)
			if other, known := hashes[before.hash]; known && other != before.content {
				t.Fatalf("one hash for\n%s\nand\n%s", other, before.content)
			}
			hashes[before.hash] = before.content
			edit := func(end error) (update []byte) {
				update, err := o.Update(func(tx *doc.Tx) error {
					e.tx = tx
					for range 1 + e.upTo(2) {
						if err := e.edit(); err != nil {
							t.Fatal(err)
						}
					}
					return end
				})
				if !errors.Is(err, end) {
					t.Fatal(err)
				}
				return update
			}
			expect := func(want version, after string) {
				o.check(t)
				if got := content(o.Doc); got != want.content || sure(o.FullHash()) != want.hash {
					t.Fatalf("after %s the document is\n%s\nwant\n%s", after, got, want.content)
				}
			}
			switch n := e.upTo(11); {
			case n < 5:
				edit(nil)
			case n < 8:
				if err := o.Apply(replicas[e.upTo(2)].State()); err != nil {
					t.Fatal(err)
				}
			case n == 8:
				state := o.State()
				edit(errGivenUp)
				expect(before, "a rollback")
				if !slices.Equal(o.State(), state) {
					t.Fatal("a rollback changed the state")
				}
			case n == 9:
				own := o.NewUndo()
				edit(nil)
				edited := version{content: content(o.Doc), hash: sure(o.FullHash())}
				sure(own.Undo())
				expect(before, "an undo")
				sure(own.Redo())
				expect(edited, "a redo")
				own.Close()
			case n == 10:
				sure(oneOf(e, o.undo.Undo, o.undo.Undo, o.undo.Redo)())
			default:
				past := oneOf(e, versions[i]...)
				sure(o.Restore(past.snapshot))
				expect(past, "restoring")
			}
			o.check(t)
		}
		merged := sure(doc.MergeUpdates(replicas[0].State(), replicas[1].State(), replicas[2].State()))
		for _, o := range replicas {
			if err := o.Apply(merged); err != nil {
				t.Fatal(err)
			}
			o.check(t)
			if content(o.Doc) != content(replicas[0].Doc) || sure(o.FullHash()) != sure(replicas[0].FullHash()) {
				t.Fatalf("the replicas differ:\n%s\n%s", content(o.Doc), content(replicas[0].Doc))
			}
		}
	})
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Whatever a peer crafts, every reader answers, the mirrors hold, and history can be restored.
func TestCraftedTypesFollowModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := observeAll(t)[0]
		w := hostile.Writer{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), Clients: []uint64{7, 8}}
		start, hash := o.Snapshot(), sure(o.FullHash())
		for range 40 {
			if err := errors.Join(w.Learn(o.State()), o.Apply(w.Update().Bytes())); err != nil {
				t.Fatal(err)
			}
			if _, err := o.Hash(); errors.Is(err, errcode.UnknownProfile) {
				return
			}
			o.check(t)
			_ = o.Export(io.Discard) // the top may have become another type
			_ = o.View(func(v *tree.View) error {
				_, handles := readRoots(v)
				for n := range v.Descendants(v.Top()) {
					handles = append(handles, n)
				}
				for _, h := range handles {
					_, _, ok := v.Locate(sure(v.Position(h, 0, tree.Right)))
					if !ok || !json.Valid(sure(v.JSON(h))) || v.Index(h) >= v.Len(tree.Text{Node: v.Parent(h)}) && !v.Parent(h).IsZero() {
						t.Fatalf("%v is not where it belongs, or has no JSON", h)
					}
				}
				return nil
			})
		}
		loaded := doc.New()
		if err := loaded.Apply(o.State()); err != nil || sure(loaded.FullHash()) != sure(o.FullHash()) {
			t.Fatalf("a new replica has %v and\n%s\nwant\n%s", err, content(loaded), content(o.Doc))
		}
		if _, err := o.Restore(start); err == nil && sure(o.FullHash()) != hash {
			t.Fatalf("restoring gave\n%s\nwant\n%s", content(o.Doc), content(sure(o.At(start))))
		}
		o.check(t)
	})
}
