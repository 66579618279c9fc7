package session_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

func day(n int) time.Time { return time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC) }

func stores(m *session.Machine, word string) bool {
	return bytes.Contains(unpacked(m.Checkpoint()), []byte(word))
}

func removeFirst(d *doc.Doc) []byte {
	return must(d.Update(func(tx *doc.Tx) error { return tx.Remove(tx.Child(tx.Root(), 0)) }))
}

func TestCollectionPastAnAge(t *testing.T) {
	m := newMachine(`<svg k="untimed"><a>early</a><b>late</b>` + strings.Repeat("<padding/>", 200) + `</svg>`)
	d := replicaOf(m, session.Main, 1)
	collect := func(before time.Time) session.Outcome {
		record := must(m.Impose(session.At(day(20), session.Collect{Before: before})))
		if record == nil {
			return session.Outcome{}
		}
		return want(t, m.Apply(record), session.Accepted, "")
	}
	expect := func(kept ...bool) {
		t.Helper()
		for i, word := range []string{"untimed", "early", "late", "second"} {
			if stores(m, word) != kept[i] {
				t.Errorf("the checkpoint has %q: %v", word, !kept[i])
			}
		}
	}
	accept(t, m, sending(d, session.Main, setAttr(d, "k", "second")))
	if collect(day(9)).Collected {
		t.Error("an edit with no time has an age")
	}
	accept(t, m, session.At(day(2), sending(d, session.Main, removeFirst(d))))
	accept(t, m, session.At(day(5), sending(d, session.Main, removeFirst(d))))
	accept(t, m, session.At(day(6), sending(d, session.Main, setAttr(d, "k", "third"))))
	expect(true, true, true, true)
	if !collect(day(5)).Collected || collect(day(4)).Collected {
		t.Error("a collection must have a record exactly if something has come of age")
	}
	expect(false, false, true, true)
	collect(day(7))
	expect(false, false, false, false)
}

func TestRepeatedCollectionDropsNothingNew(t *testing.T) {
	m := newMachine(`<svg k="later"/>`)
	record := must(m.Prepare(session.Collect{By: session.KeyOf(olga)}))
	m.Apply(record)
	d := replicaOf(m, session.Main, 1)
	accept(t, m, sending(d, session.Main, setAttr(d, "k", "2")))
	if !m.Apply(record).Collected || !stores(m, "later") {
		t.Error("the record has collected twice")
	}
}

func TestAuthorsOutliveCollectionAndForks(t *testing.T) {
	m, o, p := newMachine(sampleXML), session.KeyOf(olga), session.KeyOf(pat)
	accept(t, m, grant(m, olga, session.Main, p, session.Write))
	d := replicaOf(m, session.Main, 1)
	accept(t, m, session.At(day(1), sending(d, session.Main, setAttr(d, "x", "1"))))
	accept(t, m, session.At(day(1), sending(d, session.Main, setAttr(d, "y", "1"))))
	accept(t, m, session.Fork{Name: "draft", Parent: session.Main, By: p})
	edit := session.Edit{Session: "p", Parent: "draft", By: p, Claim: true, Update: setAttr(replicaOf(m, "draft", 2), "x", "2")}
	accept(t, m, session.At(day(2), edit))
	expected := []session.Contribution{
		{Author: o, Session: session.Main, Time: day(1), Items: []doc.Span{{Client: 1, Start: 0, End: 2}}},
		{Author: p, Session: "draft", Time: day(2), Items: []doc.Span{{Client: 2, Start: 0, End: 1}}, Deletes: []doc.Span{{Client: 1, Start: 0, End: 1}}},
	}
	if got := must(m.Authors("draft")); !reflect.DeepEqual(got, expected) {
		t.Errorf("the fork has %+v", got)
	}
	accept(t, m, session.At(day(3), session.Merge{Source: "draft", Target: session.Main, By: p}))
	accept(t, m, session.DiscardFork{Name: "draft", By: p})
	accept(t, m, session.Collect{By: o})
	expected[1].Session, expected[1].Time = session.Main, day(3)
	if got := must(replay(m.Checkpoint(), nil).Authors(session.Main)); !reflect.DeepEqual(got, expected) {
		t.Errorf("main has %+v", got)
	}
}

// Pat types a secret and deletes it, while he may only read. Olga then admits both edits at once.
func TestAdmittedSessionRelaysNothingDeletedToReaders(t *testing.T) {
	m, p := newMachine(sampleXML), session.KeyOf(pat)
	accept(t, m, grant(m, olga, session.Main, session.Anyone, session.Read))
	d, reader := replicaOf(m, session.Main, 1), replicaOf(m, session.Main, 2)
	for _, value := range []string{"hunter2", "public"} {
		m.Do(session.Edit{Session: "p", Parent: session.Main, By: p, Claim: true, Update: setAttr(d, "k", value)})
	}
	gain := accept(t, m, session.Merge{Source: "p", Target: session.Main, By: session.KeyOf(olga)}).Gains[0]
	for _, view := range []session.View{m.As(p, session.Write), m.As(session.KeyOf(olga), session.Read)} {
		relayed := must(view.Relay(session.Main, gain.Update))
		mustApply(t, reader, relayed)
		if bytes.Contains(relayed, []byte("hunter2")) || reader.Snapshot() != d.Snapshot() {
			t.Errorf("a reader gets %q", relayed)
		}
	}
	if !bytes.Contains(must(m.As(session.KeyOf(olga), session.Write).Relay(session.Main, gain.Update)), []byte("hunter2")) {
		t.Error("a writer does not get the whole history")
	}
}

func TestReadersRedlineLacksWhatIsDeletedLater(t *testing.T) {
	m, p, q := newMachine(sampleXML), session.KeyOf(pat), session.KeyOf(quinn)
	accept(t, m, grant(m, olga, session.Main, p, session.Write))
	accept(t, m, grant(m, olga, session.Main, q, session.Read))
	accept(t, m, session.Fork{Name: "behind", Parent: session.Main, By: q})
	d := replicaOf(m, session.Main, 1)
	accept(t, m, sending(d, session.Main, setAttr(d, "x", "hunter2")))
	accept(t, m, session.Edit{Session: "p", Parent: session.Main, By: p, Claim: true, Update: setAttr(replicaOf(m, session.Main, 2), "x", "public")})
	for key, lines := range map[session.Key]string{
		p: `[attr_set svg [] x "" -> "hunter2" attr_set svg [] x "hunter2" -> "public"]`,
		q: `[attr_set svg [] x "" -> "public"]`,
	} {
		if got := fmt.Sprint(must(m.As(key, session.Write).Redline(session.Main, "behind"))); got != lines {
			t.Errorf("got %s, want %s", got, lines)
		}
	}
}

// The ranks of a collected document are above the number of placements that it still has.
func TestCollectedGenesisTakesMoves(t *testing.T) {
	d := must(doc.Import(strings.NewReader(`<svg><a/><b/><c/><d/></svg>`)))
	move := func(tx *doc.Tx) error {
		_, err := tx.Move(tx.Child(tx.Root(), 0), tx.Root(), 2)
		return err
	}
	removeFirst(d)
	removeFirst(d)
	must(d.Update(move))
	collected, _, err := d.Collected()
	if err != nil {
		t.Fatal(err)
	}
	m := replay(must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: collected.State()})).Checkpoint(), nil)
	d = replicaOf(m, session.Main, 1)
	accept(t, m, sending(d, session.Main, must(d.Update(move))))
}

func TestUnknownProfileIsNotCollected(t *testing.T) {
	genesis := bytes.Replace(must(doc.Import(strings.NewReader(sampleXML))).State(), []byte("linked/1"), []byte("linked/2"), 1)
	m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: genesis}))
	want(t, m.Do(session.Collect{By: session.KeyOf(olga)}), session.Rejected, errcode.UnknownProfile)
}

func TestVersionsAreCapped(t *testing.T) {
	m, o := newMachine(sampleXML), session.KeyOf(olga)
	for i := range session.MaxVersions {
		accept(t, m, session.MakeVersion{Session: session.Main, Name: fmt.Sprint("v", i), By: o})
	}
	want(t, m.Do(session.MakeVersion{Session: session.Main, Name: "more", By: o}), session.Rejected, errcode.LimitExceeded)
	drop := must(m.Prepare(session.DropVersion{Session: session.Main, Name: "v0", By: o}))
	want(t, m.Apply(drop), session.Accepted, "")
	accept(t, m, session.MakeVersion{Session: session.Main, Name: "v0", By: o})
	want(t, m.Apply(drop), session.Rejected, errcode.NoVersion)
}
