package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	bucket = 100 * time.Microsecond
	tick   = time.Millisecond
)

// A phase is a time in which the edits [first, end) are sent at a steady rate,
// whether or not the host keeps up. A delay counts from when its edit was due,
// so a host that holds up the sender pays for that too.
type phase struct {
	first, end int
	rate       int
	limit      time.Duration // which 99% of the delays must be under
	start      time.Time
	receivers  []delays
}

func (p *phase) due(edit int) time.Time {
	return p.start.Add(time.Duration(edit-p.first) * time.Second / time.Duration(p.rate))
}

// delays is one receiver's histogram.
type delays struct {
	mu          sync.Mutex
	buckets     []int32 // up to the limit
	count, late int
}

func (d *delays) add(delay time.Duration) {
	d.count++
	if i := int(max(delay, 0) / bucket); i < len(d.buckets) {
		d.buckets[i]++
	} else {
		d.late++
	}
}

func (p *phase) progress() (count, late int) {
	for i := range p.receivers {
		d := &p.receivers[i]
		d.mu.Lock()
		count += d.count
		late += d.late
		d.mu.Unlock()
	}
	return count, late
}

// deliveries is how many there must be: each edit to everyone but its author.
func (p *phase) deliveries() int { return (p.end - p.first) * (len(p.receivers) - 1) }

// percentile returns the delay that so many deliveries in a hundred were under, at most the limit.
// Every delivery must have been made.
func (p *phase) percentile(n int) time.Duration {
	seen := 0
	for i := range int(p.limit / bucket) {
		for receiver := range p.receivers {
			seen += int(p.receivers[receiver].buckets[i])
		}
		if seen*100 >= p.deliveries()*n {
			return time.Duration(i+1) * bucket
		}
	}
	return p.limit
}

func newPhase(first, end, rate, receivers int, limit time.Duration) *phase {
	p := &phase{first: first, end: end, rate: rate, limit: limit, receivers: make([]delays, receivers)}
	for i := range p.receivers {
		p.receivers[i].buckets = make([]int32, limit/bucket)
	}
	return p
}

// play returns nil once everyone has every edit of p, or as soon as that cannot
// happen in time, the reason.
func (a *audience) play(p *phase, frames [][]byte) error {
	p.start = time.Now()
	a.phase.Store(p)
	ctx, cancel := context.WithCancel(a.life)
	defer cancel()
	a.readers.Go(func() { // a write that is held up ends with the connection
		for n := p.first; n < p.end && ctx.Err() == nil; time.Sleep(tick) {
			for now := time.Now(); n < p.end && !p.due(n).After(now) && ctx.Err() == nil; n++ {
				a.send(n%len(a.members), frames[n])
			}
		}
	})
	for giveUp := p.due(p.end).Add(p.limit + time.Second); ; time.Sleep(10 * tick) {
		switch count, late := p.progress(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case late*100 > p.deliveries():
			return fmt.Errorf("p99 is over %v", p.limit)
		case count == p.deliveries():
			return nil
		case time.Now().After(giveUp):
			return fmt.Errorf("%d of %d deliveries are missing", p.deliveries()-count, p.deliveries())
		}
	}
}
