//go:build linux

package main

import (
	"context"
	"errors"
	"time"
)

const (
	gentleDeliveries = 6000 // a second, so that no host's memory is that of a backlog
	history          = 10   // edits of each writer before a restart
)

// measureCrowd measures what n documents cost, and n clients that rejoin. With together, also n connections to one document.
func measureCrowd(ctx context.Context, h host, n int, together bool) (row crowdRow, err error) {
	row.host = h
	row.perDocument, err = measureMemory(ctx, h, shape{n, 3})
	if err == nil && together {
		row.perConnection, err = measureMemory(ctx, h, shape{1, n})
	}
	if err == nil {
		row.rejoin, err = measureRejoin(ctx, h, shape{n / 2, 2})
	}
	row.perDocument /= n
	row.perConnection /= n
	return row, err
}

// measureMemory returns how many bytes the host grows by when the workload's clients join and make an edit each.
func measureMemory(ctx context.Context, h host, s shape) (grown int, err error) {
	w, err := newWorkload(s)
	if err != nil {
		return 0, err
	}
	w.weighed = true
	in, err := launch(ctx, h, w)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, in.stop()) }()
	before, err := resident(in.PID())
	if err != nil {
		return 0, err
	}
	a, err := join(ctx, w, in.door, 0)
	if err != nil {
		return 0, err
	}
	defer a.close()
	if err := a.rounds(ctx, 1, gentleDeliveries/(w.writers-1)+200); err != nil {
		return 0, err
	}
	after, err := resident(in.PID())
	return after - before, errors.Join(err, a.verify())
}

// measureRejoin kills a host that is in use. It returns the time from the start of its
// successor until every client is in sync, and has had a new edit from the others.
func measureRejoin(ctx context.Context, h host, s shape) (took time.Duration, err error) {
	w, err := newWorkload(s)
	if err != nil {
		return 0, err
	}
	in, err := launch(ctx, h, w)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, in.stop()) }()
	a, err := join(ctx, w, in.door, 0)
	if err != nil {
		return 0, err
	}
	err = errors.Join(a.rounds(ctx, history, 2*gentleDeliveries), in.Kill())
	a.close()
	if err != nil {
		return 0, err
	}

	start := time.Now()
	if err := in.start(); err != nil {
		return 0, err
	}
	a, err = join(ctx, w, in.door, history*w.writers)
	if err != nil {
		return 0, err
	}
	defer a.close()
	if err := a.rounds(ctx, 1, mostRate); err != nil {
		return 0, err
	}
	took = time.Since(start)
	return took, a.verify()
}
