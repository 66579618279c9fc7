//go:build linux

package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"
)

const (
	bucket = 100 * time.Microsecond

	// patience is how long a host may take to work off what a phase has sent.
	patience = 5 * time.Second
)

// A phase is a time in which edits are sent at a steady rate, whether or not the host keeps up.
// A delay counts from when its edit was due, so a sender that is held up hides nothing.
type phase struct {
	first, edits int
	receivers    int // of each edit
	rate         int
	start        time.Time
	gap          float64 // nanoseconds from one edit to the next

	buckets     []int32 // of delays, up to the limit
	count, late int
}

func newPhase(first, edits, receivers, rate int, limit time.Duration) *phase {
	return &phase{
		first: first, edits: edits, receivers: receivers, rate: rate,
		start: time.Now(), gap: float64(time.Second) / float64(rate), buckets: make([]int32, limit/bucket),
	}
}

// due returns when an edit is to be sent, from the start.
func (p *phase) due(edit int) time.Duration { return time.Duration(float64(edit-p.first) * p.gap) }

// deliver counts the edits [from, to) in steps, which have reached one receiver.
func (p *phase) deliver(from, to, step int) {
	now := time.Since(p.start)
	for edit := from; edit < to; edit += step {
		p.count++
		i := int(max(now-p.due(edit), 0) / bucket)
		if i < len(p.buckets) {
			p.buckets[i]++
		} else {
			p.late++
		}
	}
}

// missed reports whether more than 1% of all deliveries are late.
func (p *phase) missed() bool { return p.late*100 > p.edits*p.receivers }

// percentile returns the delay that so many deliveries in a hundred were under, at most the limit.
func (p *phase) percentile(n int) time.Duration {
	seen := 0
	for i, count := range p.buckets {
		seen += int(count)
		if seen*100 >= p.count*n {
			return time.Duration(i+1) * bucket
		}
	}
	return time.Duration(len(p.buckets)) * bucket
}

// play sends so many edits, or stops once the phase has missed the limit. It returns
// when all that it has sent has reached everyone. After an error the audience is of no more use.
func (a *audience) play(ctx context.Context, edits, rate int, limit time.Duration) (*phase, error) {
	if err := a.prepare(a.sent + edits); err != nil {
		return nil, err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the generator's collector would take the host's core
	p := newPhase(a.sent, edits, a.writers-1, rate, limit)
	a.phase = p
	for {
		now := time.Since(p.start)
		more := func() bool { return a.sent < p.first+edits && !p.missed() }
		for more() && p.due(a.sent) <= now {
			a.sendNext()
		}
		missing := (a.sent-p.first)*p.receivers - p.count
		if missing == 0 && !more() {
			return p, nil
		}
		if now > p.due(a.sent)+limit+patience {
			return nil, fmt.Errorf("%d deliveries are missing", missing)
		}
		if err := a.turn(ctx); err != nil {
			return nil, err
		}
	}
}
