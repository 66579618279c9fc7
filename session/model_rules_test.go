package session_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/hostile"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// The two rules of admission, as properties. Olga and Pat are honest, and Quinn is not.

const (
	rulesXML = `<!--c--><svg k="1"><a>hi😀</a><b/><c/></svg>`
	team     = "team" // a fork of Olga's, open to Pat
)

func draw[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

// An ally is an honest client that cannot sign, and whose ID everyone knows beforehand.
type ally struct {
	edit    session.Edit
	replica *doc.Doc
	unsent  [][]byte
}

func newEditors(m *session.Machine) (editors []*ally) {
	for i, parent := range []string{session.Main, session.Main, team, team} {
		edit := session.Edit{Session: fmt.Sprint("editor", i), Parent: parent, By: session.KeyOf(keys[i%2]), Claim: true}
		editors = append(editors, &ally{edit: edit, replica: replicaOf(m, parent, uint64(i+1))})
	}
	return editors
}

// change catches up and makes an edit, which also sets an attribute that tells it from all others.
func (e *ally) change(t *rapid.T, m *session.Machine, trace string) (update []byte, traced tree.ID) {
	if err := e.replica.Apply(must(m.Diff(e.edit.Parent, nil))); err != nil {
		t.Fatal(err)
	}
	kind := draw(t, "kind", "set", "insert", "move", "remove", "type", "uncomment")
	update, err := e.replica.Update(func(tx *doc.Tx) (err error) {
		root := tx.Root()
		if !tx.Contains(root) {
			return errcode.NoRoot
		}
		traced = root.ID()
		switch n := tx.NumChildren(root); {
		case kind == "set":
			err = tx.SetAttr(root, "k", trace)
		case kind == "insert":
			_, err = tx.InsertXML(root, rapid.IntRange(0, n).Draw(t, "index"), "<g>text</g>")
		case kind == "move" && n > 1 && tx.Child(root, 0).Kind() != tree.KindText: // inline text cannot move
			_, err = tx.Move(tx.Child(root, 0), root, n)
		case kind == "remove" && n > 1:
			err = tx.Remove(tx.Child(root, n-1))
		case kind == "type":
			_, err = tx.InsertXML(root, n, "😀")
		case kind == "uncomment" && tx.Child(tx.Top(), 0).ID() == tree.ID{}:
			err = tx.Remove(tx.Child(tx.Top(), 0))
		}
		if err != nil {
			return err
		}
		return tx.SetAttr(root, trace, "")
	})
	if errcode.Of(err) == errcode.NoRoot {
		t.Skip("the root element has been removed")
	}
	if err != nil {
		t.Fatalf("an honest writer cannot edit: %v", err)
	}
	return update, traced
}

func (e *ally) request(update []byte) session.Edit {
	edit := e.edit
	edit.Update = update
	return edit
}

// A foe makes any request that Quinn's key can make.
type foe struct {
	m       *session.Machine
	writer  hostile.Writer
	opens   []string // the shared sessions that it connects to
	own     []string // its forks
	used    []string // its connections
	copies  bool     // it sends copies, as if their owners were away
	victims []uint64 // the client IDs that it goes for
}

func newFoe(t *rapid.T, m *session.Machine, clients, victims []uint64) *foe {
	source := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	writer := hostile.Writer{Rand: source, Clients: clients, Others: victims, Clashes: true}
	return &foe{m: m, writer: writer, opens: []string{session.Main, team}, victims: victims}
}

// update is a hostile update that builds on a session, or an honest one under any ID of the foe's.
func (f *foe) update(t *rapid.T, parent string) []byte {
	w := hostile.Writer{Rand: f.writer.Rand, Clients: f.writer.Clients, Others: f.writer.Others, Clashes: true}
	if err := w.Learn(must(f.m.Diff(parent, nil))); err != nil {
		t.Fatal(err)
	}
	if rapid.IntRange(0, 3).Draw(t, "crafted") > 0 {
		return w.Update().Bytes()
	}
	d := replicaOf(f.m, parent, draw(t, "client", w.Clients...))
	update, err := d.Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), 0, "<foe>"+strings.Repeat("x", draw(t, "size", 1, 400))+"</foe>")
		return err
	})
	if err != nil {
		t.Skip("there is nothing to insert into")
	}
	return update
}

func (f *foe) act(t *rapid.T) {
	key, parent := session.KeyOf(quinn), draw(t, "parent", f.opens...)
	switch action := draw(t, "action", "edit", "edit", "edit", "edit", "edit", "bind", "fork", "merge", "merge", "discard", "trust", "grant"); {
	case action == "edit":
		name := fmt.Sprint("foe-", parent, rapid.IntRange(0, 5).Draw(t, "connection"))
		f.used = append(f.used, name)
		f.m.Do(session.Edit{Session: name, Parent: parent, By: key, Claim: true, Recover: f.copies, Update: f.update(t, parent)})
	case action == "bind":
		f.m.Do(bind(quinn, parent, draw(t, "client", f.writer.Clients...)))
	case action == "fork":
		name := fmt.Sprint("foes", len(f.own))
		if f.m.Do(session.Fork{Name: name, Parent: parent, By: key}).Status == session.Accepted {
			f.own, f.opens = append(f.own, name), append(f.opens, name)
		}
	case action == "merge":
		f.m.Do(session.Merge{Source: draw(t, "source", slices.Concat(f.used, f.opens)...), Target: parent, By: key})
	case action == "discard" && len(f.used) > 0:
		f.m.Do(session.Discard{Session: draw(t, "session", f.used...), By: key})
	case action == "trust" && len(f.own) > 0:
		f.m.Do(trust(f.m, quinn, draw(t, "fork", f.own...), home.With(parent), session.Active))
	case action == "grant" && len(f.own) > 0:
		f.m.Do(grant(f.m, quinn, draw(t, "fork", f.own...), session.Anyone, session.Write))
	}
}

func newTeam(t *rapid.T, limits session.Limits, quinns session.Level) *session.Machine {
	genesis := must(doc.Import(strings.NewReader(rulesXML), doc.WithProfile(draw(t, "profile", doc.Linked, doc.Plain)))).State()
	m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: genesis, Limits: limits}))
	accept(t, m, session.Fork{Name: team, Parent: session.Main, By: session.KeyOf(olga)})
	for _, name := range []string{session.Main, team} {
		accept(t, m, grant(m, olga, name, session.Anyone, session.Read))
		accept(t, m, grant(m, olga, name, session.KeyOf(pat), session.Write))
		accept(t, m, grant(m, olga, name, session.KeyOf(quinn), quinns))
	}
	return m
}

// twins are two machines that hear the same honest requests. Only the first hears the foe.
type twins struct{ attacked, calm *session.Machine }

func (tw *twins) do(t *rapid.T, r session.Request) session.Status {
	got, want := tw.attacked.Do(r), tw.calm.Do(r)
	if got.Status != want.Status || errcode.Of(got.Err) != errcode.Of(want.Err) {
		t.Fatalf("a %T is %v (%v), and without the reader %v (%v)", r, got.Status, got.Err, want.Status, want.Err)
	}
	return got.Status
}

// revokeTrusted gives Quinn a fork that main trusts, and then takes away the right to write.
func (tw *twins) revokeTrusted(t *rapid.T, f *foe) {
	const name = "trusted"
	tw.do(t, grant(tw.calm, olga, session.Main, session.KeyOf(quinn), session.Write))
	tw.do(t, session.Fork{Name: name, Parent: session.Main, By: session.KeyOf(quinn)})
	tw.do(t, grant(tw.calm, quinn, name, session.Anyone, session.Read))
	tw.do(t, trust(tw.calm, olga, session.Main, home.With(name), session.Active))
	tw.do(t, grant(tw.calm, olga, session.Main, session.KeyOf(quinn), draw(t, "level", session.None, session.Read)))
	f.own, f.opens = append(f.own, name), append(f.opens, name)
}

// newcomer revokes Quinn, and has a new reader use all that guests share.
func (tw *twins) newcomer(t *rapid.T, key ed25519.PrivateKey) {
	tw.do(t, grant(tw.calm, olga, session.Main, session.KeyOf(quinn), session.None))
	for i := range 4 {
		name := fmt.Sprint("new", i)
		tw.do(t, session.Edit{Session: name + "c", Parent: session.Main, By: session.KeyOf(key), Claim: true,
			Update: setAttr(replicaOf(tw.calm, session.Main, uint64(100+i)), "new", "1")})
		if tw.do(t, session.Fork{Name: name, Parent: session.Main, By: session.KeyOf(key)}) == session.Accepted {
			tw.do(t, trust(tw.calm, key, name, home, session.Active))
		}
	}
}

// Rule 1: whatever a key without write access does, writers get the answers and the
// document that they would get without it. Once it is revoked, so do other readers.
func TestReaderTakesNothingFromWriters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := session.Limits{WaitingPerKey: 900, Waiting: 900, Forks: 3, StoredPerGuest: 4000, StoredForGuests: 4000, GuestLinks: 1}
		calm := newTeam(t, limits, session.Read)
		tw := &twins{must(session.Load(home, calm.Checkpoint())), calm}
		editors := newEditors(calm)
		f := newFoe(t, tw.attacked, []uint64{1, 2, 3, 4, 9}, nil)
		f.copies = true
		if rapid.Bool().Draw(t, "was trusted") {
			tw.revokeTrusted(t, f)
		}
		remote := must(session.New(elsewhere, session.Config{Owner: session.KeyOf(pat), Genesis: must(calm.Diff(session.Main, nil))}))
		abroad := session.Edit{Session: "abroad", Parent: session.Main, By: session.KeyOf(pat), Claim: true}
		tw.do(t, trust(calm, olga, session.Main, elsewhere, session.Active))
		n := 0
		t.Repeat(map[string]func(*rapid.T){
			"foe": f.act, "foe again": f.act, "foe once more": f.act,
			"edit": func(t *rapid.T) {
				e := draw(t, "editor", editors...)
				n++
				update, _ := e.change(t, calm, fmt.Sprint("e", n))
				e.unsent = append(e.unsent, update)
				for i := rapid.IntRange(-1, len(e.unsent)-1).Draw(t, "sent"); i >= 0 && i < len(e.unsent); {
					tw.do(t, e.request(e.unsent[i]))
					e.unsent = slices.Delete(e.unsent, i, i+1)
				}
			},
			"fork": func(t *rapid.T) {
				n++
				tw.do(t, session.Fork{Name: fmt.Sprint("pats", n), Parent: session.Main, By: session.KeyOf(pat)})
			},
			"merge": func(t *rapid.T) { tw.do(t, session.Merge{Source: team, Target: session.Main, By: session.KeyOf(pat)}) },
			"feed": func(t *rapid.T) {
				n++
				abroad.Update = setAttr(replicaOf(remote, session.Main, 9), fmt.Sprint("e", n), "")
				accept(t, remote, abroad)
				feed := must(remote.Export(session.Main, nil))
				tw.do(t, session.Import{Target: session.Main, Source: elsewhere, Feed: feed})
			},
			"restart": func(*rapid.T) {
				tw.attacked = must(session.Load(home, tw.attacked.Checkpoint()))
				f.m = tw.attacked
			},
			"": func(t *rapid.T) {
				for _, name := range []string{session.Main, team} {
					if !bytes.Equal(must(tw.attacked.Diff(name, nil)), must(calm.Diff(name, nil))) {
						t.Fatalf("the reader has changed %s", name)
					}
				}
			},
		})
		tw.do(t, session.Collect{By: session.KeyOf(olga)})
		tw.newcomer(t, fixedKey(4))
	})
}

// checkArrival fails if the items of an update that was just admitted are deleted, or what it traced is not to be seen.
func checkArrival(t *rapid.T, m *session.Machine, name string, update []byte, traced tree.ID, trace string) {
	var sent, held yrs.Update
	if sent.Decode(update) != nil || held.Decode(must(m.Diff(name, nil))) != nil {
		t.Fatal("an update is malformed")
	}
	live := yrs.Subtract(sent.Spans(), sent.Deletes)
	if !slices.Equal(yrs.Subtract(live, held.Deletes), live) {
		t.Fatalf("edit %s was destroyed on arrival", trace)
	}
	err := must(m.Doc(name)).View(func(v *tree.View) error {
		node, found := v.Lookup(traced)
		element, _ := node.Element()
		if !found {
			return nil // it has been removed
		}
		if _, set := v.Attr(element, trace); !set {
			return fmt.Errorf("edit %s does not show", trace)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// checkKept fails if an honest client's units have been collected.
func checkKept(t *rapid.T, state []byte, honest []uint64) {
	var u yrs.Update
	if err := u.Decode(state); err != nil {
		t.Fatal(err)
	}
	for _, sec := range u.Sections {
		for i := sec.From; i < sec.To && slices.Contains(honest, sec.Client); i++ {
			if u.Kind(i) == yrs.KindGC {
				t.Fatalf("work of client %d is collected", sec.Client)
			}
		}
	}
}

// Rule 2: whatever a writer does, the others' next edits are admitted, show, and can be merged.
func TestWriterSpoilsNoLaterEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newTeam(t, session.Limits{}, session.Write)
		editors := newEditors(m)
		f := newFoe(t, m, []uint64{8, 9}, []uint64{1, 2, 3, 4})
		for i, e := range editors {
			accept(t, m, bind(keys[i%2], e.edit.Parent, e.replica.Client()))
		}
		n := 0
		t.Repeat(map[string]func(*rapid.T){
			"foe": f.act, "foe again": f.act, "foe once more": f.act, "foe still": f.act,
			"edit": func(t *rapid.T) {
				e := draw(t, "editor", editors...)
				n++
				trace := fmt.Sprint("e", n)
				update, traced := e.change(t, m, trace)
				accept(t, m, e.request(update))
				checkArrival(t, m, e.edit.Parent, update, traced, trace)
			},
			"merge": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "into main") {
					accept(t, m, session.Merge{Source: team, Target: session.Main, By: session.KeyOf(olga)})
				} else {
					accept(t, m, session.Merge{Source: session.Main, Target: team, By: session.KeyOf(olga)})
				}
			},
			"restart": func(*rapid.T) {
				m = must(session.Load(home, m.Checkpoint()))
				f.m = m
			},
			"": func(t *rapid.T) { checkKept(t, must(m.Diff(session.Main, nil)), f.victims) },
		})
		shown := must(must(m.Doc(session.Main)).FullHash())
		accept(t, m, session.Collect{By: session.KeyOf(olga)})
		m = replay(m.Checkpoint(), nil)
		if must(must(m.Doc(session.Main)).FullHash()) != shown {
			t.Fatal("the collection has changed main")
		}
		for i, e := range editors {
			update, _ := e.change(t, m, fmt.Sprint("last", i))
			accept(t, m, e.request(update))
		}
		accept(t, m, session.Merge{Source: team, Target: session.Main, By: session.KeyOf(olga)})
	})
}
