package host_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// typeOn sends keystrokes to a new document, each as an edit of its own, and returns the typist's replica.
func typeOn(t testing.TB, h *hosttest.Host, path string, keystrokes int) *doc.Doc {
	c := joinRaw(t, h.Add(path, "<p>.</p>", doc.Linked)+"?token="+h.Token(path, owner, session.Write, time.Hour))
	typist, err := doc.Load(c.doc.State())
	must(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range keystrokes {
		update, err := typist.Update(func(tx *doc.Tx) error {
			node, _ := tx.Child(tx.Root(), 0).Text()
			return tx.InsertText(node, i, string(rune('a'+random.IntN(26))))
		})
		must(t, err)
		c.send(wire.Message{Type: wire.Update, Data: update})
		if i%1000 == 999 || i == keystrokes-1 {
			c.send(wire.Message{Type: wire.Echo})
			c.next(wire.Echo)
		}
	}
	must(t, c.ws.CloseNow())
	return typist
}

var unthrottled = host.Options{Limits: host.Limits{MessagesPerSecond: 1 << 30}}

func TestAStoppedHostStoresLittleMoreThanTheSavedForm(t *testing.T) {
	h := hosttest.Start(t, unthrottled)
	saved := typeOn(t, h, "typed.xml", 10_000).Save()
	h.Restart()
	if size := hosttest.LogSize(t, h.Store, "typed.xml"); size > len(saved)*3/2 {
		t.Errorf("the store has %d bytes, for a saved form of %d", size, len(saved))
	}
}

func TestAShortTailGetsACheckpointAfterARest(t *testing.T) {
	h := hosttest.Start(t, unthrottled)
	saved := typeOn(t, h, "typed.xml", 2000).Save()
	h.EndRest("typed.xml")
	eventually(t, "the log is short", func() bool { return hosttest.LogSize(t, h.Store, "typed.xml") < 2*len(saved) })
}

func TestEditsGoOnWhileACheckpointIsWritten(t *testing.T) {
	h := hosttest.Start(t, host.Options{Limits: host.Limits{CompactBytes: 1}})
	writing, begin := context.WithCancel(t.Context())
	gate, release := context.WithCancel(t.Context())
	defer release()
	h.BeforeCheckpoint(func() error {
		begin()
		<-gate.Done()
		return nil
	})
	p := h.Peer(h.URL, peer.Options{Key: owner})
	for i, during := 0, 0; during < 3; i++ {
		if writing.Err() != nil {
			during++
		}
		setAttr(t, p.Doc(), "x", fmt.Sprint(i))
		syncPeer(t, p)
	}
	release()
	h.Restart()
	wantSame(t, h.Peer(h.URL, peer.Options{Key: owner}).Doc(), p.Doc())
}

// BenchmarkColdOpen compares a host's first answer after 100,000 keystrokes with reading and opening the saved form.
func BenchmarkColdOpen(b *testing.B) {
	h := hosttest.Start(b, unthrottled)
	saved := typeOn(b, h, "typed.xml", 100_000).Save()
	h.Stop()
	s, err := bolt.Open(h.Dir)
	must(b, err)
	defer s.Close()
	file := filepath.Join(b.TempDir(), "typed.saved")
	must(b, os.WriteFile(file, saved, 0o600))
	var hosts, documents []time.Duration // in turns, so that both meet the same noise
	for b.Loop() {
		cold, err := host.New(s, host.Options{Name: h.Name, Logger: quiet})
		must(b, err)
		start := time.Now()
		err = cold.Authorize(b.Context(), "typed.xml", session.KeyOf(owner), session.Read)
		hosts = append(hosts, time.Since(start))
		must(b, errors.Join(err, cold.Shutdown(b.Context())))

		start = time.Now()
		data, readErr := os.ReadFile(file)
		_, err = doc.Load(data)
		documents = append(documents, time.Since(start))
		must(b, errors.Join(readErr, err))
	}
	slices.Sort(hosts)
	slices.Sort(documents)
	b.ReportMetric(float64(hosts[len(hosts)/2]), "host-median-ns")
	b.ReportMetric(float64(documents[len(documents)/2]), "document-median-ns")
	b.ReportMetric(float64(hosttest.LogSize(b, s, "typed.xml")), "checkpoint-B")
	b.ReportMetric(float64(len(saved)), "saved-B")
}
