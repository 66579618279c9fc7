package session_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// A history is a machine that has taken edits one by one, five in a second on average, and a replica of it.
type history struct {
	m      *session.Machine
	d      *doc.Doc
	random *rand.Rand
	now    time.Time
}

func newHistory(xml string) *history {
	m := newMachine(xml)
	return &history{m, replicaOf(m, session.Main, 1), rand.New(rand.NewPCG(1, 2)), time.Unix(1.8e9, 0)}
}

func (h *history) edit(t tester, change func(*doc.Tx) error) {
	h.now = h.now.Add(time.Duration(h.random.ExpFloat64() * float64(time.Second) / 5))
	accept(t, h.m, session.At(h.now, sending(h.d, session.Main, must(h.d.Update(change)))))
}

func shapes(n int) string {
	random := rand.New(rand.NewPCG(3, 4))
	var xml strings.Builder
	for i := range n {
		fmt.Fprintf(&xml, `<rect id="r%d" x="%d" y="%d" fill="#%06x"/>`, i, random.IntN(2000), random.IntN(2000), random.IntN(1<<24))
	}
	return "<svg>" + xml.String() + "</svg>"
}

// histories are played at some tenths of their size.
var histories = map[string]func(t tester, tenths int) *history{
	"typing": func(t tester, tenths int) *history {
		h := newHistory("<svg>.</svg>")
		for i := range 10_000 * tenths {
			h.edit(t, func(tx *doc.Tx) error {
				text, _ := tx.Child(tx.Root(), 0).Text()
				return tx.InsertText(text, i, string("etaoinshrdlu cmf"[h.random.IntN(16)]))
			})
		}
		return h
	},
	"drag": func(t tester, tenths int) *history {
		h := newHistory(shapes(500 * tenths))
		for range 20_000 * tenths {
			h.edit(t, func(tx *doc.Tx) error {
				among := 10
				if h.random.IntN(10) == 0 {
					among = 500 * tenths
				}
				shape, _ := tx.Child(tx.Root(), h.random.IntN(among)).Element()
				return tx.SetAttr(shape, "transform", fmt.Sprintf("translate(%d %d)", h.random.IntN(2000), h.random.IntN(2000)))
			})
		}
		return h
	},
	"drawing": func(_ tester, tenths int) *history { return newHistory(shapes(10_000 * tenths)) },
}

// opens returns two ways to open a history and make one edit: as a machine, and as a document.
func (h *history) opens(t tester) (machine, document func()) {
	checkpoint, saved := h.m.Checkpoint(), h.d.Save()
	update := setAttr(replicaOf(h.m, session.Main, 2), "k", "1")
	edit := session.Edit{Session: "new", Parent: session.Main, By: session.KeyOf(olga), Update: update, Claim: true}
	return func() { accept(t, replay(checkpoint, nil), edit) }, func() { setAttr(must(doc.Load(saved)), "k", "1") }
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	f() // fills the pools
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestCheckpointCostsWhatItsDocumentDoes(t *testing.T) {
	for name, play := range histories {
		h := play(t, 1)
		if size, own := len(h.m.Checkpoint()), len(h.d.Save()); size > own*3/2 {
			t.Errorf("%s: the checkpoint has %d bytes, and the saved document %d", name, size, own)
		}
		machine, document := h.opens(t)
		if used, own := allocated(machine), allocated(document); used > own*3/2+16<<10 {
			t.Errorf("%s: opening allocates %d bytes, and for the saved document %d", name, used, own)
		}
	}
}

func BenchmarkCheckpoint(b *testing.B) {
	for name, play := range histories {
		b.Run(name, func(b *testing.B) {
			h := play(b, 10)
			machine, document := h.opens(b)
			run := func(name string, size int, f func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						f()
					}
					b.ReportMetric(float64(size), "stored-bytes")
				})
			}
			run("machine", len(h.m.Checkpoint()), machine)
			run("document", len(h.d.Save()), document)
			run("start", 0, func() { h.m.StartCheckpoint() })
		})
	}
}

// The ledger has more than one page, and is loaded in the middle of each.
func TestEveryEditOfALongHistoryCanBeHadAgain(t *testing.T) {
	h, o := newHistory("<svg>.</svg>"), session.KeyOf(olga)
	accept(t, h.m, session.Fork{Name: "behind", Parent: session.Main, By: o})
	steady := replay(h.m.Checkpoint(), nil)
	snapshots := map[uint64]doc.Snapshot{}
	for i := range uint64(17_000) {
		edit := sending(h.d, session.Main, setAttr(h.d, fmt.Sprint("k", i%7), "v"))
		accept(t, h.m, edit)
		accept(t, steady, edit)
		if i == 99 || i == 16_383 || i == 16_500 {
			snapshots[i+1], h.m = h.d.Snapshot(), replay(h.m.Checkpoint(), nil)
		}
	}
	if !bytes.Equal(h.m.Checkpoint(), steady.Checkpoint()) {
		t.Error("a machine that was loaded differs from one that was not")
	}
	for _, version := range []uint64{100, 16_384, 16_501} {
		accept(t, h.m, session.Merge{Source: session.Main, Target: "behind", By: o, Version: version})
		if must(h.m.Snapshot("behind")) != snapshots[version] {
			t.Errorf("a merge up to version %d takes something else", version)
		}
	}
}

func TestEditsGoOnWhileACheckpointIsEncoded(t *testing.T) {
	h := newHistory(shapes(100))
	for range 20 {
		expected, finish := replay(h.m.Checkpoint(), nil), h.m.StartCheckpoint()
		h.edit(t, func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "k", "1") })
		before, later := h.d.Snapshot(), h.m.StartCheckpoint()
		done := make(chan []byte)
		go func() { done <- later() }()
		for i := range 50 {
			h.edit(t, func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "k", fmt.Sprint(i)) })
		}
		if must(replay(<-done, nil).Snapshot(session.Main)) != before || !bytes.Equal(finish(), expected.Checkpoint()) {
			t.Fatal("a checkpoint has edits from after its start")
		}
	}
}

// One replica sends each edit on a new connection.
func TestFinishedConnectionsGo(t *testing.T) {
	h, p := newHistory(sampleXML), session.KeyOf(pat)
	accept(t, h.m, grant(h.m, olga, session.Main, p, session.Read))
	accept(t, h.m, bind(olga, session.Main, 7))
	waiting := session.Edit{Session: "waits", Parent: session.Main, By: p, Claim: true, Update: setAttr(replicaOf(h.m, session.Main, 2), "p", "1")}
	want(t, h.m.Do(waiting), session.Refused, errcode.NoWriteAccess)
	first := sending(h.d, session.Main, setAttr(h.d, "k", "first"))
	accept(t, h.m, first)
	first.Update = setAttr(h.d, "k", "late")
	late := must(h.m.Prepare(first))
	accept(t, h.m, first)
	for i := range 100_000 {
		edit := sending(h.d, session.Main, setAttr(h.d, "k", "v"))
		edit.Session = fmt.Sprint("connection", i)
		accept(t, h.m, edit)
	}
	if n, size := len(h.m.Sessions(session.KeyOf(olga))), len(h.m.Checkpoint()); n > 1500 || size > 20_000 {
		t.Errorf("%d sessions are left, in a checkpoint of %d bytes", n, size)
	}
	h.m = replay(h.m.Checkpoint(), nil)
	want(t, h.m.Apply(late), session.Rejected, errcode.Unavailable)
	first.Update = setAttr(h.d, "k", "again")
	accept(t, h.m, first)
	if _, bound := h.m.Bound(7); bound {
		t.Error("a binding that was never used is left")
	}
	accept(t, h.m, session.Edit{Session: "idle", Parent: session.Main, By: session.KeyOf(olga), Update: setAttr(replicaOf(h.m, session.Main, 7), "i", "1")})
	accept(t, h.m, session.Merge{Source: "waits", Target: session.Main, By: session.KeyOf(olga)})
	if got := canonical(must(h.m.Doc(session.Main))); got != `<svg i="1" k="again" p="1"><a/></svg>` {
		t.Errorf("got %s", got)
	}
}

func TestAGuestsAllowanceComesBack(t *testing.T) {
	p := session.KeyOf(pat)
	m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: must(doc.Import(strings.NewReader(sampleXML))).State(),
		Limits: session.Limits{StoredPerGuest: 400_000, Forks: 1}}))
	accept(t, m, grant(m, olga, session.Main, p, session.Read))
	for i := range uint64(2000) { // they would count for 512,000 bytes
		accept(t, m, bind(pat, session.Main, 1000+i))
	}
	for i := range uint64(10) { // and these for 500,000
		name := fmt.Sprint("draft", i)
		accept(t, m, session.Fork{Name: name, Parent: session.Main, By: p})
		update := setAttr(replicaOf(m, name, i+1), "k", strings.Repeat("x", 50_000))
		accept(t, m, session.Edit{Session: "c" + name, Parent: name, By: p, Claim: true, Update: update})
		m = replay(m.Checkpoint(), nil)
		accept(t, m, session.DiscardFork{Name: name, By: p})
	}
}
