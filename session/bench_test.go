package session_test

import (
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// drawing returns the genesis of a linked drawing: rectangles of five attributes, in groups of 100.
func drawing(elements int) []byte {
	var xml strings.Builder
	xml.WriteString(`<svg xmlns="http://www.w3.org/2000/svg">`)
	for range elements / 100 {
		xml.WriteString("<g>")
		for i := range 99 {
			fmt.Fprintf(&xml, `<rect x="%d" y="%d" width="10" height="20" fill="#336699"/>`, i*7, i*3)
		}
		xml.WriteString("</g>")
	}
	xml.WriteString("</svg>")
	return must(doc.Import(strings.NewReader(xml.String()))).State()
}

// An editor makes edits to a drawing: of ten, eight set an attribute, one moves and one inserts.
type editor struct {
	*doc.Doc
	random *rand.Rand
}

func (e editor) edit() []byte {
	return must(e.Update(func(tx *doc.Tx) (err error) {
		anyChild := func(parent tree.Element) tree.Element {
			child, _ := tx.Child(parent, e.random.IntN(tx.NumChildren(parent))).Element()
			return child
		}
		switch group := anyChild(tx.Root()); e.random.IntN(10) {
		case 0:
			_, err = tx.Move(anyChild(group), group, 0)
		case 1:
			_, err = tx.InsertXML(group, 0, `<circle r="5" fill="red"/>`)
		default:
			err = tx.SetAttr(anyChild(group), "x", fmt.Sprint(e.random.IntN(1000)))
		}
		return err
	}))
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func uuid(n int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", n) }

// BenchmarkThousandSessions reports what 1,000 sessions of five edits, each with its
// own key and signed binding, add to the heap of a machine with 100,000 elements.
// In "forks" each has a fork of its own as well, whose replica is built and released.
func BenchmarkThousandSessions(b *testing.B) {
	const sessions, edits = 1000, 5
	genesis := drawing(100_000)
	for _, kind := range []string{"admitted", "refused", "forks"} {
		b.Run(kind, func(b *testing.B) {
			level, status, code := session.Read, session.Accepted, errcode.Code("")
			switch kind {
			case "admitted":
				level = session.Write
			case "refused":
				status, code = session.Refused, errcode.NoWriteAccess
			}
			var added float64
			for b.Loop() {
				d := must(doc.Load(genesis))
				var requests [][]session.Request
				for i := range sessions {
					key := ed25519.NewKeyFromSeed(binary.BigEndian.AppendUint32(make([]byte, 28), uint32(i)))
					client, parent, by := uint64(1<<31+i), session.Main, session.KeyOf(key)
					var list []session.Request
					if kind == "forks" {
						parent = fmt.Sprint("fork", i)
						list = append(list, session.Fork{Name: parent, Parent: session.Main, By: by})
					}
					list = append(list, bind(key, parent, client))
					if err := d.SetClient(client); err != nil {
						b.Fatal(err)
					}
					for j := range edits { // in a group of its own, so that no session builds on another
						update := must(d.Update(func(tx *doc.Tx) error {
							rect, _ := must(tx.At(i, j)).Element()
							return tx.SetAttr(rect, "fill", "#ff0000")
						}))
						list = append(list, session.Edit{Session: uuid(i), Parent: parent, By: by, Update: update})
					}
					requests = append(requests, list)
				}

				empty := liveHeap()
				m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: genesis}))
				accept(b, m, grant(m, olga, session.Main, session.Anyone, level))
				alone := liveHeap()
				for _, r := range slices.Concat(requests...) {
					if _, isEdit := r.(session.Edit); isEdit {
						want(b, m.Do(r), status, code)
					} else {
						accept(b, m, r)
					}
				}
				m.Release()
				added = liveHeap() - alone
				b.ReportMetric((alone-empty)/1e6, "MB-document")
				b.ReportMetric(100*added/(alone-empty), "%-added")
				runtime.KeepAlive([]any{m, d, requests})
			}
			b.ReportMetric(added/sessions, "B/session")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkAdmission delivers one writer's edits to a bare replica, to a machine by Prepare
// and Apply, and to a machine that only applies the records. The three take turns, 500
// edits at a time, and it reports the median turn.
func BenchmarkAdmission(b *testing.B) {
	const turn = 500
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			genesis := drawing(size)
			e := editor{must(doc.Load(genesis, doc.WithClient(1<<31))), rand.New(rand.NewPCG(1, 1))}
			updates := make([][]byte, size)
			for i := range updates {
				updates[i] = e.edit()
			}
			var bare, both, apply []float64
			for b.Loop() {
				d := must(doc.Load(genesis))
				m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Genesis: genesis}))
				accept(b, m, bind(olga, session.Main, 1<<31))
				follower := must(session.Load(home, m.Checkpoint()))
				edit := &session.Edit{Session: uuid(1), Parent: session.Main, By: session.KeyOf(olga)}
				for some := range slices.Chunk(updates, turn) {
					var records [turn][]byte
					bare = append(bare, timeEach(turn, func(i int) { _ = d.Apply(some[i]) }))
					both = append(both, timeEach(turn, func(i int) {
						edit.Update = some[i]
						records[i], _ = m.Prepare(edit)
						m.Apply(records[i])
					}))
					apply = append(apply, timeEach(turn, func(i int) { follower.Apply(records[i]) }))
				}
				if all := e.Snapshot(); d.Snapshot() != all || must(m.Snapshot(session.Main)) != all || must(follower.Snapshot(session.Main)) != all {
					b.Fatal("an edit did not arrive")
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(bare), "ns/bare")
			b.ReportMetric(median(apply)/median(bare), "x-Apply")
			b.ReportMetric(median(both)/median(bare), "x-Prepare+Apply")
		})
	}
}

// BenchmarkHistory shows that the steps whose cost depends on the number of edits grow in step with it.
func BenchmarkHistory(b *testing.B) {
	genesis, owner := drawing(1000), session.KeyOf(olga)
	for _, size := range []int{2_000, 20_000} {
		e := editor{must(doc.Load(genesis, doc.WithClient(1))), rand.New(rand.NewPCG(1, 1))}
		edits := make([]session.Edit, size)
		for i := range edits {
			edits[i] = session.Edit{Session: uuid(1), Parent: "draft", By: owner, Claim: true, Update: e.edit()}
		}
		deliver := func(edits []session.Edit) *session.Machine {
			m := must(session.New(home, session.Config{Owner: owner, Genesis: genesis}))
			accept(b, m, session.Fork{Name: "draft", Parent: session.Main, By: owner})
			for _, edit := range edits {
				m.Do(edit)
			}
			if must(m.Snapshot("draft")) != e.Snapshot() {
				b.Fatal("an edit did not arrive")
			}
			return m
		}
		m := deliver(edits)
		checkpoint := m.Checkpoint()
		e.random.Shuffle(size, func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
		run := func(name string, f func()) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					f()
				}
			})
		}
		run("shuffled", func() { deliver(edits) })
		run("checkpoint", func() { m.Checkpoint() })
		run("redline", func() { must(m.Redline("draft", session.Main)) })
		run("load and merge", func() {
			accept(b, must(session.Load(home, checkpoint)), session.Merge{Source: "draft", Target: session.Main, By: owner})
		})
	}
}

func timeEach(n int, f func(int)) float64 {
	start := time.Now()
	for i := range n {
		f(i)
	}
	return float64(time.Since(start)) / float64(n)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkFollowers times an edit of a session that more forks follow than are otherwise kept built.
func BenchmarkFollowers(b *testing.B) {
	genesis, owner := drawing(1000), session.KeyOf(olga)
	for _, forks := range []int{10, 100} {
		b.Run(fmt.Sprint(forks), func(b *testing.B) {
			m := must(session.New(home, session.Config{Owner: owner, Genesis: genesis}))
			for i := range forks {
				accept(b, m, session.Fork{Name: fmt.Sprint(i), Parent: session.Main, By: owner})
				accept(b, m, trust(m, olga, fmt.Sprint(i), home, session.Active))
			}
			e := editor{must(doc.Load(genesis, doc.WithClient(1))), rand.New(rand.NewPCG(1, 1))}
			for b.Loop() {
				accept(b, m, session.Edit{Session: uuid(1), Parent: session.Main, By: owner, Claim: true, Update: e.edit()})
			}
		})
	}
}

// An edit should cost the same however many sessions are held for something else.
func BenchmarkEditBesideHeldSessions(b *testing.B) {
	for _, held := range []int{0, 10_000} {
		b.Run(fmt.Sprint(held), func(b *testing.B) {
			m, owner := newMachine("<svg/>"), session.KeyOf(olga)
			for i := range held {
				d := replicaOf(m, session.Main, uint64(i+2))
				setAttr(d, "k", "never sent")
				edit := session.Edit{Session: fmt.Sprint(i), Parent: session.Main, By: owner, Claim: true, Update: setAttr(d, "k", "held")}
				want(b, m.Do(edit), session.Held, errcode.MissingDependency)
			}
			d := replicaOf(m, session.Main, 1)
			for b.Loop() {
				accept(b, m, session.Edit{Session: "c", Parent: session.Main, By: owner, Claim: true, Update: setAttr(d, "k", "v")})
			}
		})
	}
}
