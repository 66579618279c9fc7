//go:build interop

package network

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/servers"
	"github.com/xtxp/xtxp/tree"
)

const (
	roundsPerDocument = 10
	window            = 16 // how many edits of one writer may be unanswered
)

// paddings has an entry for each writer: the size of a value in its elements.
// The large one makes the host compact its log while it may be killed.
var paddings = []int{0, 0, 100, 8 << 10}

// A promise is an acknowledged edit. It inserted the element with this id, or
// took away that element's attribute "draft", which is an update of deletes alone.
type promise struct {
	id    string
	final bool
}

// A ledger is what a host has told its clients about one document.
type ledger struct {
	name        string
	promises    []promise
	relayed     [][]byte
	unanswered  int // edits that were on their way at a kill
	compactions int
}

func TestKillLosesNoAcknowledgedEdit(t *testing.T) {
	dir, genesis := t.TempDir(), genesisOf(t, "<svg/>", doc.Linked)
	random := rand.New(rand.NewPCG(*seed, 0))
	rounds := size(20, 200)
	var ledgers []*ledger
	for round := range rounds {
		if round%roundsPerDocument == 0 {
			ledgers = append(ledgers, &ledger{name: fmt.Sprint("drawing-", len(ledgers))})
		}
		l := ledgers[len(ledgers)-1]
		s := serve(t, dir, l.name, genesis)
		if err := l.audit(t, s); err != nil {
			t.Fatalf("after %d kills: %v", round, err)
		}
		l.loadAndKill(t, s, genesis, round, time.Duration(random.Int64N(int64(200*time.Millisecond))))
	}
	var acknowledged, unanswered, compactions int
	for _, l := range ledgers {
		s := serve(t, dir, l.name, genesis)
		if err := l.audit(t, s); err != nil {
			t.Fatalf("at the end: %v", err)
		}
		check(t, s.Kill())
		acknowledged, unanswered = acknowledged+len(l.promises), unanswered+l.unanswered
		compactions += l.compactions
	}
	t.Logf("%d kills and %d compactions: %d edits acknowledged, none lost; %d were unanswered at a kill", rounds, compactions, acknowledged, unanswered)
	if unanswered < rounds {
		t.Error("the host was not under load when it was killed")
	}
}

// The audit must be able to fail: here the host restarts on an older copy of its folder.
func TestAuditFindsALoss(t *testing.T) {
	dir, backup, genesis := t.TempDir(), filepath.Join(t.TempDir(), "backup"), genesisOf(t, "<svg/>", doc.Linked)
	l := &ledger{name: "drawing"}
	l.loadAndKill(t, serve(t, dir, l.name, genesis), genesis, 0, 0)
	check(t, os.CopyFS(backup, os.DirFS(dir)))
	l.loadAndKill(t, serve(t, dir, l.name, genesis), genesis, 1, 0)
	if err := l.audit(t, serve(t, backup, l.name, genesis)); err == nil || !strings.Contains(err.Error(), "acknowledged") {
		t.Errorf("the audit gave %v, want a lost edit", err)
	}
}

func dial(t *testing.T, s *servers.Server) *hostconn.Conn {
	t.Helper()
	conn, err := hostconn.Dial(t.Context(), hostconn.Config{URL: s.URL()})
	check(t, err)
	return conn
}

// audit checks that the host has all that it acknowledged or relayed.
func (l *ledger) audit(t *testing.T, s *servers.Server) error {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn := dial(t, s)
	defer conn.Close()
	conn.Start(func(wire.Message) error { return nil })
	state, err := conn.Call(ctx, wire.Message{Type: wire.CatchUp, Data: doc.StateVector{}.Bytes()})
	check(t, err)
	d, err := doc.Load(state.Data)
	check(t, err)
	err = d.View(func(v *tree.View) error {
		drafts := map[string]bool{}
		for e := range v.Elements(v.Root()) {
			id, _ := v.Attr(e, "id")
			_, drafts[id] = v.Attr(e, "draft")
		}
		for _, p := range l.promises {
			if draft, found := drafts[p.id]; !found || p.final && draft {
				return fmt.Errorf("%s has lost the acknowledged edit %+v", l.name, p)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	before := d.Snapshot()
	for _, update := range l.relayed {
		check(t, d.Apply(update))
	}
	if d.Snapshot() != before || !d.Pending().IsZero() {
		return fmt.Errorf("%s has lost an edit that it relayed", l.name)
	}
	return nil
}

// loadAndKill kills the host some time after every writer's first acknowledgement.
func (l *ledger) loadAndKill(t *testing.T, s *servers.Server, genesis []byte, round int, after time.Duration) {
	reader := dial(t, s)
	defer reader.Close()
	reader.Start(func(m wire.Message) error {
		if m.Type == wire.Update {
			l.relayed = append(l.relayed, m.Data)
		}
		return nil
	})
	var writers []*writer
	var running sync.WaitGroup
	for i, padding := range paddings {
		d, err := doc.Load(genesis, doc.WithClient(uint64(1+round*len(paddings)+i)))
		check(t, err)
		w := &writer{conn: dial(t, s), doc: d, padding: strings.Repeat("x", padding), heard: make(chan struct{})}
		writers = append(writers, w)
		running.Go(func() { w.write(t) })
	}
	for _, w := range writers {
		select {
		case <-w.heard:
		case <-time.After(patience):
			t.Error("the host acknowledges nothing")
		}
	}
	time.Sleep(after)
	l.compactions += compactionsOf(t, s)
	err := s.Kill()
	running.Wait()
	check(t, err)
	<-reader.Done()
	for _, w := range writers {
		l.promises = append(l.promises, w.sent[:w.acknowledged]...)
		l.unanswered += len(w.sent) - w.acknowledged
	}
}

var compactionsMetric = regexp.MustCompile(`(?m)^xtxp_checkpoints_total (\d+)$`)

func compactionsOf(t *testing.T, s *servers.Server) int {
	response, err := http.Get("http" + strings.TrimPrefix(s.Origin, "ws") + "/metrics")
	check(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	check(t, err)
	match := compactionsMetric.FindSubmatch(metrics)
	if match == nil {
		t.Fatalf("no metric matches %v", compactionsMetric)
	}
	n, err := strconv.Atoi(string(match[1]))
	check(t, err)
	return n
}

// A writer sends edits until its connection ends. Unlike a peer it sends
// nothing twice, which could hide a loss.
type writer struct {
	conn    *hostconn.Conn
	doc     *doc.Doc
	padding string
	heard   chan struct{} // closed by the first acknowledgement

	sent         []promise // the edit with ID n is at n-1
	acknowledged int       // an acknowledgement speaks for the edits before it too
}

func (w *writer) write(t *testing.T) {
	defer w.conn.Close()
	open := make(chan struct{}, window)
	w.conn.Start(func(m wire.Message) error {
		switch m.Type {
		case wire.Refusal:
			t.Errorf("edit %d: %v", m.ID, m.Err())
		case wire.Ack:
			if w.acknowledged == 0 {
				close(w.heard)
			}
			w.acknowledged = max(w.acknowledged, int(m.ID))
			<-open
		}
		return nil
	})
	for element := (tree.Element{}); ; {
		select {
		case open <- struct{}{}:
		case <-w.conn.Done():
			return
		}
		n := len(w.sent)
		p := promise{id: fmt.Sprintf("e%d-%d", w.doc.Client(), n/2), final: n%2 == 1}
		update, err := w.doc.Update(func(tx *doc.Tx) error {
			if p.final {
				return tx.RemoveAttr(element, "draft")
			}
			nodes, err := tx.InsertXML(tx.Root(), n/2, fmt.Sprintf(`<path id="%s" draft="" d="%s"/>`, p.id, w.padding))
			if err == nil {
				element, _ = nodes[0].Element()
			}
			return err
		})
		if err != nil {
			t.Error(err)
			return
		}
		w.sent = append(w.sent, p)
		w.conn.Send(wire.Message{Type: wire.Edit, ID: w.conn.NextID(), Data: update})
	}
}
