package main

import (
	"context"
	"errors"
	"flag"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/bench/suite"
)

var (
	seed  = flag.Int("seed", 1, "seed of the workloads")
	scale = flag.Float64("scale", 1, "multiplies the size of every workload")
)

// BenchmarkRows runs the driver's rows. A profile also holds each run's setup:
// "go tool pprof -tagfocus=timed" leaves that out.
func BenchmarkRows(b *testing.B) {
	env := must(suite.NewEnv())
	for _, row := range slices.Concat(suite.Compared, suite.Lives, suite.Own) {
		if row.Cost != suite.Time || !slices.Contains(row.Engines, suite.XTXP) {
			continue
		}
		b.Run(row.ID, func(b *testing.B) {
			w, err := env.Workload(row.Workload, *seed, *scale)
			if errors.Is(err, suite.ErrNoData) {
				b.Skip(err)
			}
			try(err)
			t := trial{workload: w.Path, timed: func(work func()) {
				runtime.GC()
				b.StartTimer()
				pprof.Do(b.Context(), pprof.Labels("part", "timed"), func(context.Context) { work() })
				b.StopTimer()
			}}
			if strings.HasPrefix(row.Task, "cmd-") {
				t.program = must(env.Program())
			}
			b.ReportAllocs()
			b.StopTimer()
			b.ResetTimer()
			for i := range b.N {
				check := tasks[row.Task](&t)
				if i == 0 && check() != w.Want[row.Want] {
					b.Fatal("wrong result")
				}
			}
		})
	}
}
