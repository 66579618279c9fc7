//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"
)

// A result is how a host did at one rate.
type result struct {
	rate     int    // edits a second
	failure  string // empty if every edit reached everyone, 99% of them in time
	p50, p99 time.Duration
	cpu      time.Duration // of the host and its store's server, for each edit
	ownCores float64       // the generator's
}

func (r result) String() string {
	if r.failure != "" {
		return fmt.Sprintf("%7d edits/s: %s", r.rate, r.failure)
	}
	return fmt.Sprintf("%7d edits/s: p50 %.1f ms, p99 %.1f ms, %.1f µs an edit, generator %.2f cores",
		r.rate, milliseconds(r.p50), milliseconds(r.p99), microseconds(r.cpu), r.ownCores)
}

// A load is a host under a workload. It lasts from trial to trial, unless one breaks it.
type load struct {
	host     host
	workload *workload
	instance *instance
	audience *audience
}

// measureLoad returns a host's best trial, and logs each on the way.
func measureLoad(ctx context.Context, h host, w *workload) (r result, err error) {
	l := &load{host: h, workload: w}
	defer func() { err = errors.Join(err, l.stop()) }()
	try := func(rate int, d time.Duration) (result, error) {
		r, err := l.trial(ctx, rate, d)
		if err == nil {
			log.Printf("%v, %s, %v: %v", w.shape, h.name, d, r)
		}
		return r, err
	}
	switch {
	case *onlyRate > 0:
		r, err = try(*onlyRate, *duration)
	case h.perConnection > 0:
		r, err = search(min(mostRate, h.perConnection*w.clients()), *duration, try)
	default:
		r, err = search(mostRate, *duration, try)
	}
	if err != nil {
		return r, err
	}
	if r.failure != "" {
		return r, errors.New(r.failure)
	}
	return r, l.audience.verify()
}

// start returns once every writer has made an edit.
func (l *load) start(ctx context.Context) (err error) {
	l.instance, err = launch(ctx, l.host, l.workload)
	if err != nil {
		return err
	}
	l.audience, err = join(ctx, l.workload, l.instance.door, 0)
	if err != nil {
		return err
	}
	return l.audience.rounds(ctx, 1, mostRate)
}

// rounds has each writer make so many edits, however long they take to arrive.
func (a *audience) rounds(ctx context.Context, n, rate int) error {
	_, err := a.play(ctx, n*len(a.clients), rate, joinTimeout)
	return err
}

func (l *load) stop() (err error) {
	if l.instance != nil {
		err = l.instance.stop()
	}
	if l.audience != nil {
		l.audience.close()
	}
	l.instance, l.audience = nil, nil
	return err
}

// trial loads the host at one rate. A host that cannot keep up is no error.
func (l *load) trial(ctx context.Context, rate int, d time.Duration) (r result, err error) {
	if l.audience == nil {
		if err := l.start(ctx); err != nil {
			return r, err
		}
	}
	edits := max(1, int(d.Seconds()*float64(rate)))
	if err := l.workload.prepare(l.audience.sent + edits); err != nil {
		return r, err
	}
	before, err := readUsage()
	if err != nil {
		return r, err
	}
	r.rate = rate
	p, err := l.audience.play(ctx, edits, rate, *limit)
	if err != nil {
		r.failure = err.Error()
		return r, errors.Join(ctx.Err(), l.stop())
	}
	took := time.Since(p.start)
	if p.missed() {
		r.failure = fmt.Sprintf("p99 is over %v, after %.1f s", *limit, took.Seconds())
		return r, nil
	}
	after, err := readUsage()
	r.p50, r.p99 = p.percentile(50), p.percentile(99)
	r.cpu = (after.servers - before.servers) / time.Duration(edits)
	r.ownCores = (after.own - before.own).Seconds() / took.Seconds()
	return r, err
}
