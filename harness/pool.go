package harness

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"
)

// A job checks histories, and counts them in its report. It returns a function
// to call once they have passed, which may be nil.
type job func(*Report) (passed func() error, err error)

// runJobs starts the jobs in their order on several goroutines, and calls what
// each returns, one at a time. If jobs fail, it returns the error of the
// earliest. The report counts those that passed.
func runJobs(ctx context.Context, workers int, jobs iter.Seq[job]) (Report, error) {
	p := pool{}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	next, done := iter.Pull(jobs)
	defer done()
	var wg sync.WaitGroup
	for range cmp.Or(max(workers, 0), runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			for running.Err() == nil {
				index, work := p.take(next)
				if work == nil {
					return
				}
				if err := p.run(index, work); err != nil {
					stop(err)
				}
			}
		})
	}
	wg.Wait()
	// What ends a search from outside can also end its adaptor.
	if _, broken := errors.AsType[*Violation](p.failure); p.failure != nil && (broken || ctx.Err() == nil) {
		return p.total, p.failure
	}
	return p.total, context.Cause(running)
}

type pool struct {
	mu       sync.Mutex
	started  uint64
	total    Report
	failure  error
	failedAt uint64
}

func (p *pool) take(next func() (job, bool)) (uint64, job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work, _ := next()
	p.started++
	return p.started, work
}

func (p *pool) run(index uint64, work job) error {
	var report Report
	passed, err := work(&report)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		if p.failure == nil || index < p.failedAt {
			p.failure, p.failedAt = err, index
		}
		return err
	}
	p.total.Add(report)
	p.total.LeftOut = cmp.Or(p.total.LeftOut, report.LeftOut)
	if passed == nil {
		return nil
	}
	return passed()
}
