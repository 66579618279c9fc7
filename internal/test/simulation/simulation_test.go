package simulation

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	histories = flag.Uint64("histories", shortRun, "how many histories to play")
	first     = flag.Uint64("first", 1, "the seed of the first history")
	oneSeed   = flag.Uint64("seed", 0, "play only this seed, as often as -histories says")
	onlyApps  = flag.Bool("application", false, "play only the histories with an application's hooks")
	failures  = flag.Int64("failures", 1, "stop after so many histories have failed")
)

// A campaign is many histories, played on all cores.
type campaign struct {
	root           string
	played, failed atomic.Int64

	mu    sync.Mutex
	taken map[string]int
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1600)) // little lives long
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))                 // a store warns there of the damage that it mends
	t.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1") // a panic then shows its seed
	c := &campaign{root: fastFolder(t), taken: map[string]int{}}
	start := time.Now()
	var next atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			t.Run("worker", func(t *testing.T) {
				for n := next.Add(1); n <= *histories && c.failed.Load() < *failures; n = next.Add(1) {
					c.play(t, n)
				}
			})
		})
	}
	workers.Wait()
	t.Logf("%d histories in %v, %d failed", c.played.Load(), time.Since(start).Round(time.Millisecond), c.failed.Load())
	for _, kind := range slices.Sorted(maps.Keys(c.taken)) {
		t.Logf("%8d × %s", c.taken[kind], kind)
	}
}

// play plays the nth history.
func (c *campaign) play(t *testing.T, n uint64) {
	seed := *oneSeed
	if seed == 0 {
		seed = *first + n - 1
	}
	if *onlyApps && seed%appShare != 0 {
		return
	}
	h := &history{taken: map[string]int{}}
	var v *violation
	pprof.Do(context.Background(), pprof.Labels("seed", fmt.Sprint(seed)), func(context.Context) {
		synctest.Test(t, func(*testing.T) { v = play(h, seed, filepath.Join(c.root, fmt.Sprint(n))) })
	})
	c.played.Add(1)
	if v != nil {
		c.failed.Add(1)
		t.Errorf("seed %d: %v\n%v\nagain: go test ./internal/test/simulation -run Simulation -seed %d", seed, v, h, seed)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, count := range h.taken {
		c.taken[kind] += count
	}
}

// fastFolder returns a temporary folder, in memory where the system has such a place.
func fastFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "xtxp-simulation")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
