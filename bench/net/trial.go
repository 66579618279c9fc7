package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"
)

// warmUp runs at half the rate, so that a compiler's first passes do not count.
const warmUp = time.Second

// A result is how a host did at one rate.
type result struct {
	host                string
	rate                int    // edits a second
	failure             string // empty if every edit reached everyone, 99% of them in time
	p50, p99            time.Duration
	perMessage          float64 // edits in a message from the host
	hostCores, ownCores float64
}

func (r result) String() string {
	if r.failure != "" {
		return fmt.Sprintf("%7d edits/s: %s", r.rate, r.failure)
	}
	return fmt.Sprintf("%7d edits/s: p99 %.1f ms", r.rate, milliseconds(r.p99))
}

// trial starts the host afresh and loads it at one rate. A host that cannot
// keep up is no error.
func trial(ctx context.Context, h host, w *workload, rate int, duration, limit time.Duration) (r result, err error) {
	edits := func(d time.Duration) int { return int(d.Seconds() * float64(rate)) }
	warm := newPhase(0, edits(warmUp/2), max(rate/2, 1), len(w.authors), 5*limit)
	timed := newPhase(warm.end, warm.end+edits(duration), rate, len(w.authors), limit)
	if err := w.prepare(timed.end); err != nil {
		return r, err
	}
	s, err := h.start(ctx, w.genesis)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.Kill(), ctx.Err()) }()
	a, err := join(ctx, s.URL(), len(w.authors))
	if err != nil {
		return r, err
	}
	defer a.close()
	runtime.GC()

	r = result{host: h.name, rate: rate}
	if err := a.play(warm, w.frames); err != nil {
		r.failure = "at half of that, " + err.Error()
		return r, nil
	}
	messages := a.members[0].messages.Load()
	before, err := cpuSeconds(s.PID(), os.Getpid())
	if err != nil {
		return r, err
	}
	if err := a.play(timed, w.frames); err != nil {
		r.failure = err.Error()
		return r, nil
	}
	took := time.Since(timed.start).Seconds()
	after, err := cpuSeconds(s.PID(), os.Getpid())
	if err != nil {
		return r, err
	}
	r.hostCores, r.ownCores = (after[0]-before[0])/took, (after[1]-before[1])/took
	r.p50, r.p99 = timed.percentile(50), timed.percentile(99)
	r.perMessage = float64(timed.end-timed.first) / float64(a.members[0].messages.Load()-messages)
	a.close()
	return r, w.verify(a.members[0].kept, timed.end)
}
