package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/internal/test/pgtest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A load is documents that each have a writer and a reader, on different hosts
// where there are several. A writer keeps window edits on their way.
type load struct{ documents, window int }

var loads = []load{{1, 1}, {1, 256}, {64, 1}}

// BenchmarkEdits measures how many edits reach their reader each second, and
// how long each takes from the start of its transaction.
func BenchmarkEdits(b *testing.B) {
	noRateLimit := []string{"--max-rate", "1000000"}
	onNATS := func(o natstest.Options) func(*testing.B) *fleet {
		return func(b *testing.B) *fleet {
			c := startCluster(b, o, noRateLimit...)
			fill(b, c.store)
			return c.fleet
		}
	}
	onPostgres := func(hosts int) func(*testing.B) *fleet {
		return func(b *testing.B) *fleet {
			c := startOnPostgres(b, pgtest.Start(b), hosts, noRateLimit...)
			fill(b, c.store)
			return c.fleet
		}
	}
	for _, setup := range []struct {
		name  string
		start func(*testing.B) *fleet
	}{
		{"embedded", func(b *testing.B) *fleet {
			dir := b.TempDir()
			s, err := bolt.Open(dir)
			ok(b, err)
			fill(b, s)
			ok(b, s.Close())
			return startFleet(b, 1, append([]string{"--data", dir}, noRateLimit...)...)
		}},
		{"nats", onNATS(natstest.Options{})},
		{"nats-fsync", onNATS(natstest.Options{JetStream: "sync_interval: always"})},
		{"postgres-1", onPostgres(1)},
		{"postgres-3", onPostgres(size)},
	} {
		b.Run(setup.name, func(b *testing.B) {
			f := setup.start(b)
			for _, l := range loads {
				b.Run(fmt.Sprintf("documents=%d/window=%d", l.documents, l.window), func(b *testing.B) { l.run(b, f) })
			}
		})
	}
}

func (l load) path(i int) string { return fmt.Sprintf("%d-%d-%d", l.documents, l.window, i) }

func fill(b *testing.B, s store.Store) {
	for _, l := range loads {
		for i := range l.documents {
			create(b, s, l.path(i), "<a/>")
		}
	}
}

func (l load) run(b *testing.B, f *fleet) {
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	var mu sync.Mutex
	var latencies []time.Duration
	var writers []func()
	for i := range l.documents {
		writer, reader := f.open(ctx, b, l.path(i), owner, i), f.open(ctx, b, l.path(i), owner, i+1)
		sent := make([]time.Time, (b.N+l.documents-1)/l.documents)
		slots, arrived := make(chan struct{}, l.window), 0
		ok(b, errors.Join(setAttr(writer, "n", "0"), writer.Sync(ctx), reader.Sync(ctx))) // the first edit also binds the client ID
		// A reader may see only the last of several values, which stands for all.
		reader.Doc().Subscribe(func(e doc.Event) {
			mu.Lock()
			defer mu.Unlock()
			for _, c := range e.Changes {
				for n, _ := strconv.Atoi(c.Value); arrived < n; arrived++ {
					latencies = append(latencies, time.Since(sent[arrived]))
					<-slots
				}
			}
		})
		writers = append(writers, func() {
			for n := range len(sent) + l.window { // the last turns wait for the window to empty
				select {
				case slots <- struct{}{}:
				case <-ctx.Done():
					b.Error("edits did not arrive")
					return
				}
				if n < len(sent) {
					mu.Lock()
					sent[n] = time.Now()
					mu.Unlock()
					if err := setAttr(writer, "n", strconv.Itoa(n+1)); err != nil {
						b.Error(err)
					}
				}
			}
		})
	}
	b.ResetTimer()
	var wg sync.WaitGroup
	for _, write := range writers {
		wg.Go(write)
	}
	wg.Wait()
	b.StopTimer()
	if b.Failed() {
		return
	}
	slices.Sort(latencies)
	b.ReportMetric(float64(len(latencies))/b.Elapsed().Seconds(), "edits/s")
	for _, p := range []int{50, 99} {
		b.ReportMetric(latencies[len(latencies)*p/100].Seconds()*1000, fmt.Sprintf("p%d-ms", p))
	}
}
