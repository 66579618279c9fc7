package doc_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xtxp/xtxp/canonical"
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

func canonicalOf(t fataler, d *doc.Doc) string {
	var b strings.Builder
	noError(t, d.WriteCanonical(&b))
	return b.String()
}

func update(t fataler, d *doc.Doc, fn func(*doc.Tx) error) []byte {
	u, err := d.Update(fn)
	noError(t, err)
	return u
}

func child(tx *doc.Tx, i int) tree.Element { return tree.Element{Node: tx.Child(tx.Root(), i)} }

func allocated(fn func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestPanicLeavesNoTraceAndCostsItsOwnSize(t *testing.T) {
	d := replicasOf(t, "<r>"+strings.Repeat(`<p a="1">text</p>`, 20_000)+"</r>", doc.Linked, 1)[0]
	before := d.State()
	fail := func() {
		defer func() { _ = recover() }()
		update(t, d, func(tx *doc.Tx) error {
			_, err := tx.Move(child(tx, 9000), child(tx, 0), 0)
			noError(t, cmp.Or(err, tx.SetAttr(child(tx, 1), "a", "2"), tx.Remove(child(tx, 2))))
			panic("never mind")
		})
	}
	fail() // builds the index of the long list
	if n := allocated(fail); n > 100<<10 || !bytes.Equal(before, d.State()) {
		t.Errorf("allocated %d bytes; state unchanged: %v", n, bytes.Equal(before, d.State()))
	}
}

func TestTxEndsWithItsFunction(t *testing.T) {
	d := replicasOf(t, "<r/>", doc.Linked, 1)[0]
	var kept *doc.Tx
	var root tree.Element
	update(t, d, func(tx *doc.Tx) error { kept, root = tx, tx.Root(); return nil })
	if err := kept.SetAttr(root, "a", "1"); !errors.Is(err, errcode.TxDone) {
		t.Errorf("got %v", err)
	}
}

func TestCopyOfATxEndsWithIt(t *testing.T) {
	d := replicasOf(t, "<r/>", doc.Linked, 1)[0]
	var copied doc.Tx
	var view tree.View
	var root tree.Element
	update(t, d, func(tx *doc.Tx) error {
		copied, view, root = *tx, *tx.View, tx.Root()
		return nil
	})
	if err := copied.SetAttr(root, "a", "1"); !errors.Is(err, errcode.TxDone) {
		t.Errorf("got %v", err)
	}
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, errcode.TxDone) {
			t.Errorf("got %v", err)
		}
	}()
	view.Root()
}

func TestViewEndsWithItsFunction(t *testing.T) {
	d := replicasOf(t, "<r><a/></r>", doc.Linked, 1)[0]
	var viewed, edited *tree.View
	var root tree.Element
	var children iter.Seq[tree.Node]
	noError(t, d.View(func(v *tree.View) error {
		viewed, root, children = v, v.Root(), v.Children(v.Root())
		return nil
	}))
	update(t, d, func(tx *doc.Tx) error {
		edited = tx.View
		return tx.SetAttr(root, "a", "1")
	})
	panicked := func(read func()) (err error) {
		defer func() { err, _ = recover().(error) }()
		read()
		return nil
	}
	// A later view must not bring an earlier one back to life.
	noError(t, d.View(func(*tree.View) error {
		for _, v := range []*tree.View{viewed, edited, new(tree.View)} {
			_, errAt := v.At(0)
			_, errPosition := v.Position(root, 0, tree.Left)
			for i, err := range []error{
				errAt, errPosition, canonical.Write(io.Discard, v),
				panicked(func() { v.Attr(root, "a") }),
				panicked(func() { v.Hash() }),
				panicked(func() { v.Snapshot() }),
				panicked(func() { _ = slices.Collect(children) }),
			} {
				if !errors.Is(err, errcode.TxDone) {
					t.Errorf("read %d: got %v, want %s", i, err, errcode.TxDone)
				}
			}
		}
		return nil
	}))
}

func TestViewGivesTheVersionThatItShows(t *testing.T) {
	d := replicasOf(t, `<r a="1"><b/></r>`, doc.Plain, 1)[0]
	var snapshot doc.Snapshot
	var hash string
	update(t, d, func(tx *doc.Tx) error {
		err := cmp.Or(tx.RemoveAttr(tx.Root(), "a"), tx.Remove(child(tx, 0)))
		snapshot, hash = tx.Snapshot(), tx.Hash()
		return err
	})
	// Client 0 has three clocks, of which 0:1 and 0:2 are deleted.
	if got := fmt.Sprintf("%x", snapshot.Bytes()); got != "0100030100010102" || snapshot != d.Snapshot() {
		t.Errorf("the snapshot in the transaction is %s, and after it %x", got, d.Snapshot().Bytes())
	}
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("<r/>"))); hash != want {
		t.Errorf("got hash %s, want %s", hash, want)
	}
}

func TestFailedEditChangesNothingAndTheTransactionGoesOn(t *testing.T) {
	d := replicasOf(t, "<r><!--c--></r>", doc.Linked, 1)[0]
	update(t, d, func(tx *doc.Tx) error {
		second := func(_ any, err error) error { return err }
		for i, c := range []struct {
			err  error
			want errcode.Code
		}{
			{second(tx.InsertXML(tx.Root(), 0, "<a/><p:b/>")), errcode.MalformedXML},
			{second(tx.InsertXML(tx.Top(), 0, "<!--c--><a/>")), errcode.TopLevel},
			{second(tx.InsertElement(tx.Root(), 0, "{https://xtxp.link/ns}comment")), errcode.ReservedName},
			{second(tx.InsertElement(tx.Root(), 0, "")), errcode.InvalidName},
			{second(tx.InsertElement(tx.Root(), -1, "a")), errcode.OutOfRange},
			{second(tx.InsertElement(child(tx, 0), 0, "a")), errcode.WrongKind},
			{second(tx.InsertTextNode(tx.Root(), 0, "\x01")), errcode.InvalidText},
			{second(tx.Move(tx.Root(), tx.Root(), 0)), errcode.TopLevel},
			{tx.SetAttr(tree.Element{}, "a", "1"), errcode.NodeGone},
			{tx.SetAttr(tx.Top(), "a", "1"), errcode.WrongKind},
			{tx.Remove(nil), errcode.NodeGone},
			{tx.Remove(tx.Child(child(tx, 0), 0)), errcode.WrongKind},
		} {
			if !errors.Is(c.err, c.want) {
				t.Errorf("edit %d: got %v, want %v", i, c.err, c.want)
			}
		}
		return tx.SetAttr(tx.Root(), "a", "1")
	})
	if got := canonicalOf(t, d); got != `<r a="1"><!--c--></r>` {
		t.Errorf("got %s", got)
	}
}

func TestNewDocumentIsLinked(t *testing.T) {
	d := doc.New()
	undo := d.NewUndo()
	u := update(t, d, func(tx *doc.Tx) error { _, err := tx.InsertXML(tx.Top(), 0, "<r/>"); return err })
	if undone, err := undo.Undo(); undone != nil || err != nil {
		t.Errorf("the root's creation was undone: %v", err)
	}
	peer, err := doc.Load(u)
	noError(t, err)
	if peer.Profile() != doc.Linked || canonicalOf(t, peer) != "<r/>" {
		t.Errorf("got %v %s", peer.Profile(), canonicalOf(t, peer))
	}
}

func TestRandomClientGivesWay(t *testing.T) {
	d, err := doc.Import(strings.NewReader("<r/>"))
	noError(t, err)
	taken := d.Client()
	twin, err := doc.Load(d.State(), doc.WithClient(taken))
	noError(t, err)
	noError(t, d.Apply(update(t, twin, func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "a", "1") })))
	if d.Client() == taken {
		t.Errorf("still client %d", taken)
	}
}

func TestCutPairReachesTheMirror(t *testing.T) {
	d := replicasOf(t, "<r>a🌍b</r>", doc.Plain, 1)[0]
	m := newMirror(d)
	between, err := hex.DecodeString("01010500c400030004012d00") // "-" with origin 0:3 and right origin 0:4
	noError(t, cmp.Or(err, d.Apply(between)))
	same(t, "the mirror", m.top, current(d), true)
	if canonicalOf(t, d) != "<r>a\uFFFD-\uFFFDb</r>" {
		t.Errorf("got %s", canonicalOf(t, d))
	}
}

func TestMoveIntoAnUnshownElementIsARemoval(t *testing.T) {
	d := replicasOf(t, "<r><s/><!--c--></r>", doc.Linked, 1)[0]
	m := newMirror(d)
	// An element inside the comment, 0:2, and in it a placement for <s/>.
	noError(t, d.Apply([]byte("\x01\x02\x09\x00\x07\x00\x00\x02\x03\x01e\x07\x00\x09\x00\x03\x0dxtxp:at 0 1 1\x00")))
	same(t, "the mirror", m.top, current(d), true)
	if canonicalOf(t, d) != "<r><!--c--></r>" {
		t.Errorf("got %s", canonicalOf(t, d))
	}
}

func TestHandlesMayBeEmbedded(t *testing.T) {
	type shape struct{ tree.Element }
	d := replicasOf(t, "<r><s/></r>", doc.Linked, 1)[0]
	update(t, d, func(tx *doc.Tx) error { return tx.Remove(&shape{child(tx, 0)}) })
	if got := canonicalOf(t, d); got != "<r/>" {
		t.Errorf("got %s", got)
	}
}

func TestMovingALargeGroupTakesAFewBytes(t *testing.T) {
	d := replicasOf(t, "<r><to/><g>"+strings.Repeat("<p/>", 100_000)+"</g></r>", doc.Linked, 1)[0]
	noError(t, d.SetClient(1<<32-1))
	u := update(t, d, func(tx *doc.Tx) error { _, err := tx.Move(child(tx, 1), child(tx, 0), 0); return err })
	if len(u) >= 50 {
		t.Errorf("the move took %d bytes", len(u))
	}
}

func TestDeepChainOfConcurrentMoves(t *testing.T) {
	const n = 100_000
	docs := replicasOf(t, "<r>"+strings.Repeat("<g/>", n)+"</r>", doc.Linked, 2)
	var updates [][]byte
	for side, d := range docs { // each puts every other group into the one before
		updates = append(updates, update(t, d, func(tx *doc.Tx) error {
			var groups []tree.Element
			for g := range tx.Elements(tx.Root()) {
				groups = append(groups, g)
			}
			for i := 1 + side; i < n; i += 2 {
				if _, err := tx.Move(groups[i], groups[i-1], 0); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	want := "<r>" + strings.Repeat("<g>", n-1) + "<g/>" + strings.Repeat("</g>", n-1) + "</r>"
	for side, d := range docs {
		moves := 0
		d.Subscribe(func(e doc.Event) { moves += len(e.Changes) })
		noError(t, d.Apply(updates[1-side]))
		var exported strings.Builder
		noError(t, d.Export(&exported))
		if canonicalOf(t, d) != want || strings.TrimSpace(exported.String()) != want || moves != n/2-1+side {
			t.Errorf("replica %d does not hold the chain, or reported %d moves", side, moves)
		}
	}
}

func TestConcurrentUseWithASubscriberThatReadsAndEdits(t *testing.T) {
	docs := replicasOf(t, "<r/>", doc.Linked, 2)
	d, peer := docs[0], docs[1]
	d.OnUpdate(func(u []byte, _ any) {
		if err := peer.Apply(u); err != nil || !peer.Pending().IsZero() {
			t.Errorf("updates came out of order: %v", err)
		}
	})
	d.Subscribe(func(e doc.Event) {
		if err := d.WriteCanonical(io.Discard); err == nil && e.Changes[0].Kind == doc.Inserted {
			update(t, d, func(tx *doc.Tx) error { return tx.SetAttr(tree.Element{Node: e.Changes[0].Node}, "seen", "yes") })
		}
	})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 25 {
				update(t, d, func(tx *doc.Tx) error { _, err := tx.InsertElement(tx.Root(), 0, "p"); return err })
				d.Snapshot()
			}
		})
	}
	wg.Wait()
	if got := canonicalOf(t, peer); got != "<r>"+strings.Repeat(`<p seen="yes"/>`, 200)+"</r>" {
		t.Errorf("got %s", got)
	}
}

func TestPanickingSubscriberLeavesTheDocumentUsable(t *testing.T) {
	d := replicasOf(t, "<r/>", doc.Linked, 1)[0]
	var seen []string
	d.Subscribe(func(e doc.Event) {
		seen = append(seen, e.Changes[0].Value)
		if len(seen) == 1 {
			panic("once")
		}
	})
	for i := range 2 {
		func() {
			defer func() { _ = recover() }()
			update(t, d, func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "a", fmt.Sprint(i)) })
		}()
	}
	if fmt.Sprint(seen) != "[0 1]" {
		t.Errorf("saw %v", seen)
	}
}

// FuzzApply holds reading, events and editing to whatever an update puts into a document.
func FuzzApply(f *testing.F) {
	docs := replicasOf(f, modelSeed, doc.Linked, 2)
	genesis := docs[0].State()
	f.Add(update(f, docs[0], func(tx *doc.Tx) error {
		_, err := tx.Move(child(tx, 0), child(tx, 1), 0)
		return cmp.Or(err, tx.Remove(child(tx, 1)), tx.SetAttr(child(tx, 0), "a", "b"))
	}), update(f, docs[1], func(tx *doc.Tx) error {
		_, err := tx.InsertXML(child(tx, 0), 1, "<?p d?><a>🌍</a>")
		text, _ := tx.At(0, 0, 0)
		return cmp.Or(err, tx.DeleteText(tree.Text{Node: text}, 1, 1), tx.InsertText(tree.Text{Node: text}, 4, "x"))
	}))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		d, err := doc.Load(genesis)
		noError(t, err)
		m, start := newMirror(d), d.Snapshot()
		_, _ = d.Apply(a), d.Apply(b)
		if d.View(func(v *tree.View) error { return canonical.Write(io.Discard, v) }) != nil {
			return // the profile is unknown
		}
		same(t, "the mirror", m.top, current(d), true)
		u := d.NewUndo()
		if _, err := d.Restore(start); err == nil {
			want := modelSeed
			if !strings.Contains(canonicalOf(t, d), "🌍") { // a pair that was cut stays cut, in every version
				want = strings.Replace(want, "🌍", "\uFFFD\uFFFD", 1)
			}
			same(t, "after a restore", current(d), current(replicasOf(t, want, doc.Linked, 1)[0]), false)
			_, err = u.Undo()
			noError(t, err)
		}
		same(t, "the mirror", m.top, current(d), true)
		loaded, err := doc.Load(d.State())
		noError(t, err)
		if d.Pending().IsZero() && loaded.Snapshot() != d.Snapshot() {
			t.Fatalf("the state loads as another version")
		}
	})
}

func TestUndoKeepsTheOrderOfConcurrentAttributes(t *testing.T) {
	ds := replicasOf(t, "<r><e/></r>", doc.Plain, 2)
	p := update(t, ds[0], func(tx *doc.Tx) error { return tx.SetAttr(child(tx, 0), "p", "") })
	q := update(t, ds[1], func(tx *doc.Tx) error { return tx.SetAttr(child(tx, 0), "q", "") })
	noError(t, cmp.Or(ds[0].Apply(q), ds[1].Apply(p)))
	for _, d := range ds {
		var before, after strings.Builder
		noError(t, d.Export(&before))
		undo := d.NewUndo()
		update(t, d, func(tx *doc.Tx) error { return tx.Remove(child(tx, 0)) })
		_, err := undo.Undo()
		noError(t, cmp.Or(err, d.Export(&after)))
		if after.String() != before.String() {
			t.Errorf("%s came back as %s", &before, &after)
		}
	}
}
