package session_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// Every value and text of this model is a word of its own, so that it can be looked for in any bytes.
var wordPattern = regexp.MustCompile(`secret\d+z`)

// unpacked returns data and, to any depth, what each Zstandard frame in it holds.
func unpacked(data []byte) []byte {
	all := slices.Clone(data)
	for rest := data; ; rest = rest[1:] {
		at := bytes.Index(rest, []byte{0x28, 0xb5, 0x2f, 0xfd})
		if at < 0 {
			return all
		}
		rest = rest[at:]
		frames := must(zstd.NewReader(bytes.NewReader(rest), zstd.WithDecoderConcurrency(1)))
		content, _ := io.ReadAll(frames) // it fails at the first bytes that are no frame
		frames.Close()
		all = append(all, unpacked(content)...)
	}
}

// checkShown fails if data has a word that shown lacks.
func checkShown(t tester, what string, data []byte, shown string) {
	for _, word := range wordPattern.FindAll(data, -1) {
		if !strings.Contains(shown, string(word)) {
			t.Helper()
			t.Fatalf("%s has %s, which is not in %s", what, word, shown)
		}
	}
}

func canonical(d *doc.Doc) string {
	var text strings.Builder
	if err := d.WriteCanonical(&text); err != nil {
		panic(err)
	}
	return text.String()
}

func mustApply(t tester, d *doc.Doc, update []byte) {
	if err := d.Apply(update); err != nil {
		t.Helper()
		t.Fatalf("%v", err)
	}
}

// A branch is a shared session in which Olga edits, and which Quinn may read.
type branch struct {
	name, parent   string
	began          string // its XML
	editors        []*doc.Doc
	writer, reader *doc.Doc          // hear only what is relayed to them
	versions       map[string]string // the XML of each
}

// A life is a document that is edited, collected and backed up.
type life struct {
	m, other *session.Machine
	linked   bool
	branches []*branch
	backups  [][]byte
	finish   func() []byte // of a checkpoint that has been started,
	started  []byte        // and what it must give
	now      time.Time
	count    uint64
}

func (l *life) next() uint64 {
	l.count++
	return l.count
}

func (l *life) word() string { return fmt.Sprintf("secret%dz", l.next()) }

func (l *life) guest() session.View { return l.m.As(session.KeyOf(quinn), session.Write) }

func newLife(t *rapid.T) *life {
	l := &life{linked: rapid.IntRange(0, 3).Draw(t, "profile") > 0, now: time.Unix(1e9, 0)}
	profile := doc.Plain
	if l.linked {
		profile = doc.Linked
	}
	l.m = newMachine(fmt.Sprintf(`<svg><g k="%s"><a>%s</a><b/></g><c/></svg>`, l.word(), l.word()), doc.WithProfile(profile))
	l.backups = [][]byte{l.m.Checkpoint()}
	l.other = replay(l.backups[0], nil)
	l.open(session.Main, "")
	return l
}

func (l *life) open(name, parent string) {
	b := &branch{name: name, parent: parent, writer: must(l.m.Doc(name)), reader: must(l.guest().Doc(name)), versions: map[string]string{}}
	b.began = canonical(b.writer)
	b.editors = []*doc.Doc{replicaOf(l.m, name, l.next()), replicaOf(l.m, name, l.next())}
	l.branches = append(l.branches, b)
}

// oneOf is draw for values that are too large to print.
func oneOf[T any](t *rapid.T, label string, from []T) T {
	return from[rapid.IntRange(0, len(from)-1).Draw(t, label)]
}

func (l *life) branch(t *rapid.T) *branch { return oneOf(t, "session", l.branches) }

func (b *branch) replicas() []*doc.Doc { return append([]*doc.Doc{b.reader, b.writer}, b.editors...) }

// do makes a request that must be accepted, and relays its gains.
func (l *life) do(t *rapid.T, r session.Request) {
	l.now = l.now.Add(time.Second)
	record, err := l.m.Prepare(session.At(l.now, r))
	if err != nil {
		t.Fatalf("a %T: %v", r, err)
	}
	if record == nil {
		return
	}
	out := want(t, l.m.Apply(record), session.Accepted, "")
	if other := l.other.Apply(record); !reflect.DeepEqual(out, other) {
		t.Fatalf("two hosts decide %+v and %+v", out, other)
	}
	for _, gain := range out.Gains {
		b := l.branches[slices.IndexFunc(l.branches, func(b *branch) bool { return b.name == gain.Session })]
		relayed := must(l.guest().Relay(b.name, gain.Update))
		mustApply(t, b.writer, gain.Update)
		mustApply(t, b.reader, relayed)
		if !l.linked {
			checkShown(t, "what is relayed to a reader", relayed, canonical(must(l.m.Doc(b.name))))
		}
	}
}

func sending(d *doc.Doc, parent string, update []byte) session.Edit {
	return session.Edit{Session: fmt.Sprint("c", d.Client()), Parent: parent, By: session.KeyOf(olga), Update: update, Claim: true, Recover: true}
}

func elements(tx *doc.Tx, e tree.Element) []tree.Element {
	all := []tree.Element{e}
	for i := range tx.NumChildren(e) {
		if child := tx.Child(e, i); child.Kind() == tree.KindElement {
			element, _ := child.Element()
			all = append(all, elements(tx, element)...)
		}
	}
	return all
}

func (l *life) change(t *rapid.T, d *doc.Doc) []byte {
	kind := draw(t, "kind", "insert", "insert", "set", "move", "move", "remove", "remove")
	first, second := rapid.IntRange(0, 99).Draw(t, "element"), rapid.IntRange(0, 99).Draw(t, "other")
	update, err := d.Update(func(tx *doc.Tx) (err error) {
		all := elements(tx, tx.Root())
		e, other := all[first%len(all)], all[second%len(all)]
		switch {
		case kind == "set":
			err = tx.SetAttr(e, "k", l.word())
		case kind == "insert" || e == tx.Root():
			_, err = tx.InsertXML(e, 0, fmt.Sprintf(`<g k="%s"><a>%s</a></g>`, l.word(), l.word()))
		case kind == "move":
			_, err = tx.Move(e, other, 0)
		default:
			err = tx.Remove(e)
		}
		return err
	})
	if err != nil && errcode.Of(err) != errcode.Cycle {
		t.Fatal(err)
	}
	return update
}

// edit is by a replica that may have been away for any time.
func (l *life) edit(t *rapid.T) {
	b := l.branch(t)
	d := oneOf(t, "editor", b.editors)
	if rapid.IntRange(0, 2).Draw(t, "away") > 0 {
		mustApply(t, d, must(l.m.Diff(b.name, d.StateVector())))
	}
	if update := l.change(t, d); update != nil {
		l.do(t, sending(d, b.name, update))
		mustApply(t, d, must(l.m.Diff(b.name, d.StateVector()))) // as on any connection
	}
}

// promote makes an editor of what a reader has.
func (l *life) promote(t *rapid.T) {
	b := l.branch(t)
	d := must(doc.Load(b.reader.State(), doc.WithClient(l.next())))
	b.editors = append(b.editors, d)
	l.change(t, d)
	l.do(t, sending(d, b.name, d.State()))
}

// echo sends all that a replica has, none of which is new.
func (l *life) echo(t *rapid.T) {
	b := l.branch(t)
	d := oneOf(t, "replica", b.replicas())
	if record, err := l.m.Prepare(sending(d, b.name, d.State())); record != nil || err != nil {
		t.Fatalf("an echo is new, or fails: %v", err)
	}
}

func (l *life) fork(t *rapid.T) {
	if len(l.branches) > 3 {
		t.Skip("enough forks")
	}
	parent := l.branch(t)
	fork := session.Fork{Name: fmt.Sprint("fork", l.next()), Parent: parent.name, By: session.KeyOf(olga)}
	xml := canonical(parent.writer)
	if versions := must(l.m.Versions(parent.name)); len(versions) > 0 && rapid.Bool().Draw(t, "at a version") {
		v := oneOf(t, "version", versions)
		fork.At, xml = v.Snapshot, parent.versions[v.Name]
	}
	l.do(t, fork)
	l.open(fork.Name, parent.name)
	if got := l.branches[len(l.branches)-1].began; got != xml {
		t.Fatalf("the fork holds %s, want %s", got, xml)
	}
	if rapid.IntRange(0, 3).Draw(t, "follow") == 0 {
		l.do(t, trust(l.m, olga, fork.Name, home.With(parent.name), session.Active))
	}
}

func (l *life) merge(t *rapid.T) {
	b := l.branch(t)
	if b.parent == "" {
		t.Skip("main has no parent")
	}
	merge := session.Merge{Source: b.name, Target: b.parent, By: session.KeyOf(olga)}
	if rapid.Bool().Draw(t, "down") {
		merge.Source, merge.Target = merge.Target, merge.Source
	}
	preview := canonical(must(l.m.Preview(merge.Source, merge.Target)))
	checkShown(t, "a reader's redline", fmt.Append(nil, must(l.guest().Redline(merge.Source, merge.Target))), l.mayRead(merge.Target)+preview)
	checkShown(t, "a reader's preview", must(l.guest().Preview(merge.Source, merge.Target)).State(), l.mayRead("")+preview)
	l.do(t, merge)
	if got := canonical(must(l.m.Doc(merge.Target))); got != preview {
		t.Fatalf("the merge gives %s, and its preview %s", got, preview)
	}
}

// mayRead returns the words of a session, if it is named. In a linked document readers also get removed nodes.
func (l *life) mayRead(name string) (words string) {
	for n := uint64(0); l.linked && n <= l.count; n++ {
		words += fmt.Sprintf("secret%dz", n)
	}
	if name != "" {
		words += canonical(must(l.m.Doc(name)))
	}
	return words
}

func (l *life) discard(t *rapid.T) {
	last := l.branches[len(l.branches)-1]
	if last.parent == "" {
		t.Skip("no fork")
	}
	l.do(t, session.DiscardFork{Name: last.name, By: session.KeyOf(olga)})
	l.branches = l.branches[:len(l.branches)-1]
}

func (l *life) version(t *rapid.T) {
	b, name, by := l.branch(t), draw(t, "name", "one", "two"), session.KeyOf(olga)
	xml, exists := b.versions[name]
	switch {
	case !exists:
		l.do(t, session.MakeVersion{Session: b.name, Name: name, By: by})
		b.versions[name] = canonical(b.writer)
	case rapid.Bool().Draw(t, "drop"):
		l.do(t, session.DropVersion{Session: b.name, Name: name, By: by})
		delete(b.versions, name)
	default:
		d := replicaOf(l.m, b.name, l.next()) // a RestoreVersion would draw its client ID
		i := slices.IndexFunc(must(l.m.Versions(b.name)), func(v session.Version) bool { return v.Name == name })
		if update := must(d.Restore(must(doc.ParseSnapshot(must(l.m.Versions(b.name))[i].Snapshot)))); update != nil {
			l.do(t, sending(d, b.name, update))
		}
		if got := canonical(b.writer); got != xml {
			t.Fatalf("restoring gives %s, want %s", got, xml)
		}
	}
}

func (l *life) collect(t *rapid.T) {
	collect := session.Collect{By: session.KeyOf(olga)}
	if age := draw(t, "age", 0, 0, 2, 8); age > 0 {
		collect.Before = l.now.Add(-time.Duration(age) * time.Second)
	}
	var before []string
	for _, b := range l.branches {
		before = append(before, canonical(b.writer))
	}
	l.do(t, collect)
	var kept string
	for i, b := range l.branches {
		if got := canonical(must(l.m.Doc(b.name))); got != before[i] {
			t.Fatalf("the collection makes %s of %s", got, before[i])
		}
		kept += before[i] + strings.Join(slices.Collect(maps.Values(b.versions)), "")
		if b.parent != "" {
			kept += b.began
			l.checkForkPoint(t, b)
		}
	}
	if collect.Before.IsZero() && (!l.linked || len(l.branches) == 1) { // a fork keeps the nodes that it has removed itself
		checkShown(t, "the checkpoint", unpacked(l.m.Checkpoint()), kept)
	}
}

func (l *life) checkForkPoint(t *rapid.T, b *branch) {
	point := must(l.m.ForkPoint(b.name))
	got := canonical(must(l.m.As(session.KeyOf(olga), session.Write).At(b.name, point)))
	if got != b.began || point.Hash() != must(l.m.Info(b.name)).ForkedAt {
		t.Fatalf("%s began with %s, and now with %s", b.name, b.began, got)
	}
}

// checkpoint starts one, or finishes it after whatever has happened meanwhile.
func (l *life) checkpoint(t *rapid.T) {
	if l.finish == nil {
		l.started, l.finish = l.other.Checkpoint(), l.m.StartCheckpoint()
		l.other = replay(l.started, nil)
		return
	}
	if !bytes.Equal(l.finish(), l.started) {
		t.Fatal("a checkpoint in two steps differs from one in one")
	}
	l.backups, l.finish = append(l.backups, l.started), nil
}

func (l *life) check(t *rapid.T) {
	for _, b := range l.branches {
		now, xml := must(l.m.Snapshot(b.name)), canonical(must(l.other.Doc(b.name)))
		if b.writer.Snapshot() != now || b.reader.Snapshot() != now || must(l.other.Snapshot(b.name)) != now {
			t.Fatalf("%s is not at one version everywhere", b.name)
		}
		if canonical(b.writer) != xml || canonical(b.reader) != xml {
			t.Fatalf("%s holds %s, its writer %s and its reader %s", b.name, xml, canonical(b.writer), canonical(b.reader))
		}
		checkShown(t, "a reader's feed", must(l.guest().Export(b.name, nil)).Update, l.mayRead("")+xml)
		for name, want := range b.versions {
			if got := canonical(must(l.other.As(session.KeyOf(olga), session.Write).Version(b.name, name))); got != want {
				t.Fatalf("version %s was %s, and is %s", name, want, got)
			}
			if d, err := l.guest().Version(b.name, name); err == nil {
				checkShown(t, "a reader's version", d.State(), l.mayRead("")+xml)
			} else {
				wantCode(t, err, errcode.ContentCollected)
			}
		}
	}
}

// recover restores a backup. Main's replicas then bring back all that it lacks, in any order, and go on.
func (l *life) recover(t *rapid.T) {
	main, m := l.branches[0], replay(oneOf(t, "backup", l.backups), nil)
	for away := main.replicas(); len(away) > 0; {
		d := oneOf(t, "replica", away)
		away = slices.DeleteFunc(away, func(other *doc.Doc) bool { return other == d })
		mustApply(t, d, must(m.Diff(session.Main, d.StateVector())))
		accept(t, m, sending(d, session.Main, d.Diff(must(m.StateVector(session.Main)))))
	}
	if got, want := canonical(must(m.Doc(session.Main))), canonical(must(l.m.Doc(session.Main))); got != want {
		t.Fatalf("the restored host has %s, want %s", got, want)
	}
	for _, d := range main.editors {
		if update := l.change(t, d); update != nil {
			accept(t, m, sending(d, session.Main, update))
		}
	}
}

func TestCollectionKeepsWhatShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := newLife(t)
		t.Repeat(map[string]func(*rapid.T){
			"edit": l.edit, "edit more": l.edit, "edit still more": l.edit, "edit again": l.edit, "promote": l.promote,
			"echo": l.echo, "fork": l.fork, "merge": l.merge, "discard": l.discard, "version": l.version,
			"collect": l.collect, "checkpoint": l.checkpoint, "": l.check,
		})
		if !bytes.Equal(l.m.Checkpoint(), l.other.Checkpoint()) {
			t.Fatal("two hosts of one log differ")
		}
		l.recover(t)
	})
}
