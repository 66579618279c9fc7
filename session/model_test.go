package session_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	_ "github.com/xtxp/xtxp/internal/test/seeded"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// Edit n leaves a trace on the root: it sets attribute e<n>, or only deletes d<n>, which the genesis has.
const maxEdits = 40

type editSet map[int]bool

// A line is the model of a session. It knows who may admit what, and nothing of dependencies,
// so its sets are what a session may hold at most.
type line struct {
	name      string
	owner     int // an index into keys
	parent    *line
	inherited editSet
	own       editSet

	// Of a shared session.
	grants   map[int]session.Level // everyone is -1
	trusts   map[*line]bool
	listener *doc.Doc // hears only what is relayed
	history  []past

	// Of a connection.
	replica *doc.Doc
	unsent  []madeEdit
	kept    []madeEdit
	tainted bool // it has built on something that its parent lacks
}

type past struct {
	snapshot doc.Snapshot
	may      editSet
}

type madeEdit struct {
	n      int
	update []byte
}

var keys = []ed25519.PrivateKey{olga, pat, quinn}

func (l *line) level(key int) session.Level {
	if l.replica != nil {
		switch parent := l.parent.level(key); {
		case key == l.owner && parent > session.None:
			return session.Write
		case parent == session.Write:
			return session.Read
		}
		return session.None
	}
	if key == l.owner {
		return session.Write
	}
	if level, ok := l.grants[key]; ok {
		return level
	}
	return l.grants[-1]
}

func (l *line) may() editSet {
	all := editSet{}
	maps.Copy(all, l.inherited)
	maps.Copy(all, l.own)
	return all
}

// A world drives a machine, and a second host that reads the same log.
type world struct {
	m, other            *session.Machine
	log                 [][]byte
	shared, connections []*line
	trusted             [][2]*line // source and target of each trust, released ones included
	edits               int
}

func newWorld(t *rapid.T) *world {
	var xml strings.Builder
	xml.WriteString("<svg")
	for n := range maxEdits {
		fmt.Fprintf(&xml, ` d%d=""`, n)
	}
	xml.WriteString("><a/><b/><c/></svg>")
	m := newMachine(xml.String(), doc.WithProfile(rapid.SampledFrom([]doc.Profile{doc.Linked, doc.Plain}).Draw(t, "profile")))
	w := &world{m: m, other: must(session.Load(home, m.Checkpoint()))}
	w.addShared(&line{name: session.Main})
	w.do(t, grant(m, olga, session.Main, session.Anyone, session.Read))
	w.shared[0].grants[-1] = session.Read
	w.check(t)
	w.fork(t)
	w.check(t)
	w.connect(t)
	return w
}

func (w *world) addShared(l *line) {
	l.own, l.grants, l.trusts, l.listener = editSet{}, map[int]session.Level{}, map[*line]bool{}, must(w.m.Doc(l.name))
	w.shared = append(w.shared, l)
}

func (w *world) do(t *rapid.T, r session.Request) session.Status {
	record, err := w.m.Prepare(r)
	if err != nil {
		return session.Rejected
	}
	if record == nil {
		return session.Accepted
	}
	w.log = append(w.log, record)
	return w.apply(t, record).Status
}

func (w *world) apply(t *rapid.T, record []byte) session.Outcome {
	out := w.m.Apply(record)
	if other := w.other.Apply(record); !reflect.DeepEqual(out, other) {
		t.Fatalf("two hosts decide %+v and %+v", out, other)
	}
	for _, gain := range out.Gains {
		l := w.shared[slices.IndexFunc(w.shared, func(l *line) bool { return l.name == gain.Session })]
		if err := l.listener.Apply(gain.Update); err != nil || !l.listener.Pending().IsZero() {
			t.Fatalf("%s relays an update that does not apply at once: %v", l.name, err)
		}
	}
	return out
}

func pick(t *rapid.T, lines []*line) *line {
	if len(lines) == 0 {
		t.Skip("no such session")
	}
	return lines[rapid.IntRange(0, len(lines)-1).Draw(t, "session")]
}

func anyKey(t *rapid.T) int { return rapid.IntRange(0, len(keys)-1).Draw(t, "key") }

func (w *world) anySession(t *rapid.T) *line {
	begun := slices.DeleteFunc(slices.Clone(w.connections), func(c *line) bool { return len(c.kept) == 0 })
	return pick(t, append(begun, w.shared...))
}

// expect fails unless the machine rejects exactly what the model forbids.
func expect(t *rapid.T, status session.Status, allowed bool) bool {
	if (status != session.Rejected) != allowed {
		t.Fatalf("the request is %v, and the model allows it: %v", status, allowed)
	}
	return allowed
}

func (w *world) fork(t *rapid.T) {
	parent, key := pick(t, w.shared), anyKey(t)
	l := &line{name: fmt.Sprint("fork", len(w.shared)), owner: key, parent: parent, inherited: parent.may()}
	fork := session.Fork{Name: l.name, Parent: parent.name, By: session.KeyOf(keys[key])}
	hidden := false
	if rapid.Bool().Draw(t, "at a snapshot") {
		at := parent.history[rapid.IntRange(0, len(parent.history)-1).Draw(t, "version")]
		fork.At, l.inherited = at.snapshot.Bytes(), at.may
		hidden = w.shared[0].level(key) < session.Write && showsDeleted(at.snapshot, parent.listener.Snapshot())
	}
	if !expect(t, w.do(t, fork), parent.level(key) >= session.Read && !hidden) {
		return
	}
	w.addShared(l)
	point := must(w.m.ForkPoint(l.name))
	if point.Hash() != must(w.m.Info(l.name)).ForkedAt || fork.At != nil && !bytes.Equal(point.Bytes(), fork.At) {
		t.Fatalf("%s is not forked where it was asked to be", l.name)
	}
	if rapid.Bool().Draw(t, "open") {
		w.setGrant(t, l, -1, session.Write)
	}
}

// showsDeleted reports whether something is live in one version and deleted in a later one.
func showsDeleted(then, now doc.Snapshot) bool {
	old := must(yrs.DecodeSnapshot(then.Bytes()))
	return len(yrs.Intersect(yrs.Subtract(old.Spans(), old.Deleted), must(yrs.DecodeSnapshot(now.Bytes())).Deleted)) > 0
}

func (w *world) connect(t *rapid.T) {
	parent, key, client := pick(t, w.shared), anyKey(t), uint64(len(w.connections)+1)
	if expect(t, w.do(t, bind(keys[key], parent.name, client)), parent.level(key) >= session.Read) {
		w.connections = append(w.connections, &line{name: fmt.Sprint("connection", client), owner: key, parent: parent,
			own: editSet{}, replica: replicaOf(w.m, parent.name, client)})
	}
}

func (w *world) edit(t *rapid.T) {
	if w.edits == maxEdits {
		t.Skip("no traces left")
	}
	c, n := pick(t, w.connections), w.edits
	kind := rapid.SampledFrom([]string{"delete", "set", "insert", "move", "remove"}).Draw(t, "kind")
	w.edits++
	c.unsent = append(c.unsent, madeEdit{n, must(c.replica.Update(func(tx *doc.Tx) (err error) {
		root := tx.Root()
		switch last := tx.NumChildren(root) - 1; {
		case kind == "delete":
			return tx.RemoveAttr(root, fmt.Sprint("d", n))
		case kind == "insert":
			_, err = tx.InsertXML(root, 0, "<g>text</g>")
		case kind == "move" && last > 0:
			_, err = tx.Move(tx.Child(root, 0), root, last+1)
		case kind == "remove" && last > 0:
			err = tx.Remove(tx.Child(root, 0))
		}
		if err != nil {
			return err
		}
		return tx.SetAttr(root, fmt.Sprint("e", n), "")
	}))})
	if rapid.IntRange(0, 3).Draw(t, "delay") < 3 {
		w.send(t, c, len(c.unsent)-1)
	}
}

func (w *world) send(t *rapid.T, c *line, i int) {
	e := c.unsent[i]
	c.unsent, c.kept, c.own[e.n] = slices.Delete(c.unsent, i, i+1), append(c.kept, e), true
	status := w.do(t, session.Edit{Session: c.name, Parent: c.parent.name, By: session.KeyOf(keys[c.owner]), Update: e.update})
	expect(t, status, true)
	if c.parent.level(c.owner) == session.Write && !c.tainted && len(c.unsent) == 0 && status != session.Accepted {
		t.Fatalf("a writer's complete session is %v", status)
	}
}

func (w *world) sendLate(t *rapid.T) {
	c := pick(t, slices.DeleteFunc(slices.Clone(w.connections), func(c *line) bool { return len(c.unsent) == 0 }))
	w.send(t, c, rapid.IntRange(0, len(c.unsent)-1).Draw(t, "edit"))
}

func (w *world) catchUp(t *rapid.T) {
	c := pick(t, w.connections)
	from := c.parent
	if rapid.IntRange(0, 2).Draw(t, "from a preview") == 0 {
		from, c.tainted = w.anySession(t), true
	}
	if err := c.replica.Apply(must(w.m.Diff(from.name, nil))); err != nil {
		t.Fatal(err)
	}
}

func (w *world) grant(t *rapid.T) {
	w.setGrant(t, pick(t, w.shared), rapid.IntRange(-1, len(keys)-1).Draw(t, "to"), session.Level(rapid.IntRange(0, 2).Draw(t, "level")))
}

func (w *world) setGrant(t *rapid.T, l *line, to int, level session.Level) {
	key := session.Anyone
	if to >= 0 {
		key = session.KeyOf(keys[to])
	}
	expect(t, w.do(t, grant(w.m, keys[l.owner], l.name, key, level)), true)
	l.grants[to] = level
}

func (w *world) merge(t *rapid.T) {
	source, target, key := w.anySession(t), pick(t, w.shared), anyKey(t)
	status := w.do(t, session.Merge{Source: source.name, Target: target.name, By: session.KeyOf(keys[key])})
	if expect(t, status, source != target && target.level(key) == session.Write && source.level(key) >= session.Read) {
		maps.Copy(target.own, source.own)
	}
	if status == session.Accepted && !contains(target.listener, must(w.m.Diff(source.name, nil))) {
		t.Fatalf("%s lacks something of %s, which it has merged", target.name, source.name)
	}
}

func (w *world) trust(t *rapid.T) {
	source, target := w.anySession(t), pick(t, w.shared)
	state := rapid.SampledFrom([]session.TrustState{session.Active, session.Active, session.Paused, session.Released}).Draw(t, "state")
	if state != session.Active && len(w.trusted) > 0 {
		pair := w.trusted[rapid.IntRange(0, len(w.trusted)-1).Draw(t, "trust")]
		source, target = pair[0], pair[1]
	}
	_, allowed := target.trusts[source]
	if state == session.Active {
		allowed = source != target && source.level(target.owner) >= session.Read
	}
	if !expect(t, w.do(t, trust(w.m, keys[target.owner], target.name, home.With(source.name), state)), allowed) {
		return
	}
	w.trusted = append(w.trusted, [2]*line{source, target})
	target.trusts[source] = state == session.Active
	if state == session.Released {
		delete(target.trusts, source)
	}
}

// repeat publishes an earlier record again.
func (w *world) repeat(t *rapid.T) {
	i := rapid.IntRange(0, len(w.log)-1).Draw(t, "record")
	if out := w.apply(t, w.log[i]); len(out.Gains) > 0 {
		t.Fatalf("a repeated record changed %s", out.Gains[0].Session)
	}
}

// collect must leave every trace as it is, and so must the versions that it spares.
func (w *world) collect(t *rapid.T) {
	l := pick(t, w.shared)
	name := fmt.Sprint("version", len(w.log))
	expect(t, w.do(t, session.MakeVersion{Session: l.name, Name: name, By: session.KeyOf(keys[l.owner])}), true)
	before, key := traces(l.listener), anyKey(t)
	if !expect(t, w.do(t, session.Collect{By: session.KeyOf(keys[key])}), key == 0) {
		return
	}
	kept := must(w.other.As(session.KeyOf(olga), session.Write).Version(l.name, name))
	if !slices.Equal(traces(kept), before) || !slices.Equal(traces(must(w.other.Doc(l.name))), before) {
		t.Fatalf("the collection has changed %s", l.name)
	}
	for _, l := range w.shared {
		l.history = nil
	}
}

func (w *world) restart(*rapid.T) { w.other = must(session.Load(home, w.other.Checkpoint())) }

// spread lets the model's writers and trusts admit what they may.
func (w *world) spread() {
	for _, c := range w.connections {
		if c.parent.level(c.owner) == session.Write {
			maps.Copy(c.parent.own, c.own)
		}
	}
	for range w.shared {
		for _, l := range w.shared {
			for source, active := range l.trusts {
				if active && source.level(l.owner) >= session.Read {
					maps.Copy(l.own, source.own)
				}
			}
		}
	}
}

// contains reports whether an update adds nothing to a copy of d.
func contains(d *doc.Doc, update []byte) bool {
	both := must(doc.Load(d.State()))
	return both.Apply(update) == nil && both.Snapshot() == d.Snapshot() && reflect.DeepEqual(both.Pending().Items, d.Pending().Items) &&
		reflect.DeepEqual(both.Pending().Deletes, d.Pending().Deletes)
}

func traces(d *doc.Doc) (edits []int) {
	_ = d.View(func(v *tree.View) error {
		for n := range maxEdits {
			_, set := v.Attr(v.Root(), fmt.Sprint("e", n))
			if _, kept := v.Attr(v.Root(), fmt.Sprint("d", n)); set || !kept {
				edits = append(edits, n)
			}
		}
		return nil
	})
	return edits
}

func (w *world) check(t *rapid.T) {
	w.spread()
	if !bytes.Equal(w.m.Checkpoint(), w.other.Checkpoint()) {
		t.Fatal("two hosts of one log differ")
	}
	for _, l := range w.shared {
		now, may := must(w.m.Snapshot(l.name)), l.may()
		l.history = append(l.history, past{now, may})
		if now != l.listener.Snapshot() {
			t.Fatalf("%s has not relayed what it holds", l.name)
		}
		for _, n := range traces(l.listener) {
			if !may[n] {
				t.Fatalf("%s holds edit %d, which nobody admitted to it", l.name, n)
			}
		}
	}
	for _, c := range w.connections {
		if len(c.kept) == 0 {
			continue
		}
		var updates [][]byte
		for _, e := range c.kept {
			updates = append(updates, e.update)
		}
		if !contains(must(w.other.Doc(c.name)), must(doc.MergeUpdates(updates...))) {
			t.Fatalf("%s has lost an edit", c.name)
		}
	}
}

// finish opens every session to everyone: then nothing that could be admitted is missing.
func (w *world) finish(t *rapid.T) {
	for _, c := range w.connections {
		for len(c.unsent) > 0 {
			w.send(t, c, 0)
		}
		w.spread()
		w.setGrant(t, c.parent, c.owner, session.Write)
		w.check(t)
		has := traces(c.parent.listener)
		for n := range c.own {
			if !c.tainted && !slices.Contains(has, n) {
				t.Fatalf("%s is admitted, and edit %d is missing", c.name, n)
			}
		}
	}
}

func TestSessionsFollowModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		actions := map[string]func(*rapid.T){
			"fork": w.fork, "connect": w.connect, "edit": w.edit, "edit more": w.edit, "edit still more": w.edit,
			"send late": w.sendLate, "catch up": w.catchUp, "grant": w.grant, "merge": w.merge, "merge more": w.merge,
			"trust": w.trust, "trust more": w.trust, "repeat": w.repeat, "restart": w.restart, "collect": w.collect, "": w.check,
		}
		t.Repeat(actions)
		w.finish(t)
	})
}
