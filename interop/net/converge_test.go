//go:build interop

package network

import (
	"bytes"
	"io"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/faultproxy"
	"github.com/xtxp/xtxp/internal/test/servers"
)

func TestVectorsConverge(t *testing.T) {
	each(t, sample(vectorHistories(t), 16), throughOurHost)
}

func TestPublishedVectorsConverge(t *testing.T) {
	each(t, sample(publishedHistories(t), 6), throughOurHost)
}

func TestRandomHistoriesConverge(t *testing.T) {
	each(t, randomHistories(t, size(10, 100)), throughOurHost)
}

func TestStockHosts(t *testing.T) {
	histories := slices.Concat(vectorHistories(t), randomHistories(t, 100))
	t.Run("y-websocket-server", func(t *testing.T) { each(t, sample(histories, 10), through(servers.YWebsocket)) })

	// y-sweet cuts client IDs to 32 bits.
	narrow := slices.DeleteFunc(slices.Clone(histories), func(h history) bool { return slices.Max(h.clients) > math.MaxUint32 })
	t.Run("y-sweet", func(t *testing.T) { each(t, sample(narrow, 10), through(servers.YSweet)) })
}

// throughOurHost gives each peer a key and a data folder of its own.
func throughOurHost(t *testing.T, h history, total *tally) {
	dir := t.TempDir()
	s := serve(t, dir, "drawing.svg", h.genesis)
	xtxp(t, "grant", "--key", filepath.Join(dir, "owner.key"), s.Origin+s.Path, "*", "write")
	faults := faultproxy.Faults{Delay: 10 * time.Millisecond, Reorder: true, Duplicate: 0.1, Cut: 0.03}
	want := newTable(t, s, faults, total, func() []string {
		home := t.TempDir()
		key := filepath.Join(home, "key")
		xtxp(t, "keygen", key)
		return []string{"--key", key, "--data", home, "--host-name", strings.TrimPrefix(s.Origin, "ws://")}
	}).converge(h)
	hostHas(t, s, want)
}

// hostHas checks the host's own replica, which it shows over HTTP.
func hostHas(t *testing.T, s *servers.Server, want *doc.Doc) {
	response, err := http.Get("http" + strings.TrimPrefix(s.URL(), "ws"))
	check(t, err)
	defer response.Body.Close()
	var xml bytes.Buffer
	check(t, want.Export(&xml))
	if got, want := canonicalOf(t, response.Body), canonicalOf(t, &xml); got != want {
		t.Errorf("the host's XML:\n got %s\nwant %s", got, want)
	}
	if tag, hash := response.Header.Get("ETag"), want.Snapshot().Hash(); !strings.HasSuffix(tag, `"`+hash+`"`) {
		t.Errorf("the host's ETag is %s, want the snapshot hash %s", tag, hash)
	}
}

func canonicalOf(t *testing.T, xml io.Reader) string {
	d, err := doc.Import(xml)
	check(t, err)
	var text strings.Builder
	check(t, d.WriteCanonical(&text))
	return text.String()
}

// through neither reorders nor repeats. Yjs's messages have no IDs, so only
// their order tells a peer that a stock host has its edits.
func through(host servers.Stock) func(*testing.T, history, *tally) {
	return func(t *testing.T, h history, total *tally) {
		s, err := host.Start(t.Context(), h.genesis)
		faults := faultproxy.Faults{Delay: 10 * time.Millisecond, Cut: 0.02}
		newTable(t, own(t, s, err), faults, total, func() []string { return []string{"--stock"} }).converge(h)
	}
}

// each runs a test for each history, and reports the faults that they met.
func each(t *testing.T, histories []history, test func(*testing.T, history, *tally)) {
	var total tally
	t.Cleanup(func() {
		t.Logf("%d histories: %+v", total.histories, total.Counts)
		if total.Messages > 1000 && total.Cut == 0 {
			t.Error("the proxy cut no connection")
		}
	})
	for _, h := range histories {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			test(t, h, &total)
		})
	}
}

type tally struct {
	mu        sync.Mutex
	histories int
	faultproxy.Counts
}

func (t *tally) add(c faultproxy.Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.histories++
	t.Connections += c.Connections
	t.Messages += c.Messages
	t.Duplicated += c.Duplicated
	t.Cut += c.Cut
}
