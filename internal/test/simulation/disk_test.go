package simulation

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A writeFault is what befalls one write.
type writeFault struct {
	name  string
	hangs bool          // until the host gives up
	lands bool          // although it has failed
	late  time.Duration // how long after the failure it may land
}

var writeFaults = []writeFault{
	{name: "fails"},
	{name: "fails, and lands", lands: true, late: time.Millisecond},
	{name: "fails, and lands late", lands: true, late: 3 * time.Second},
	{name: "times out", hangs: true},
	{name: "times out, and lands", hangs: true, lands: true, late: time.Second},
}

var errWrite = errcode.StoreFailed.Errorf("the simulated write failed")

// A disk is one host's way to the store. A write takes time to be synced, and a crash
// meanwhile drops it.
type disk struct {
	store.Store
	latency time.Duration
	power   context.Context // ends with a crash
	crash   context.CancelFunc
	writing atomic.Int32

	mu     sync.Mutex
	random *rand.Rand
	faults []writeFault // of the next writes
}

func newDisk(s store.Store, random *rand.Rand, latency time.Duration) *disk {
	d := &disk{Store: s, random: random, latency: latency}
	d.power, d.crash = context.WithCancel(context.Background())
	return d
}

func (d *disk) plan(faults ...writeFault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = faults
}

func (d *disk) nextFault() (f writeFault, planned bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.faults) == 0 {
		return f, false
	}
	f, d.faults = d.faults[0], d.faults[1:]
	return f, true
}

// spend lets up to so much time pass, and fails if the host crashes in it.
func (d *disk) spend(longest time.Duration) error {
	d.mu.Lock()
	wait := upTo(d.random, longest)
	d.mu.Unlock()
	if sleep(d.power, wait) != nil {
		return errWrite
	}
	return nil
}

func (d *disk) Open(ctx context.Context, name string) (store.Log, error) {
	if err := d.spend(d.latency); err != nil {
		return nil, err
	}
	log, err := d.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return diskLog{log, d}, nil
}

type diskLog struct {
	store.Log
	d *disk
}

func (l diskLog) Append(ctx context.Context, records ...store.Record) error {
	f, planned := l.d.nextFault()
	if !planned {
		return l.sync(records, l.d.latency)
	}
	if f.hangs {
		<-ctx.Done()
	}
	if f.lands {
		go func() { _ = l.sync(records, f.late) }() // nobody waits for it any more
	}
	return errWrite
}

// sync waits before the write and after it, so a crash may also take just its answer.
func (l diskLog) sync(records []store.Record, longest time.Duration) error {
	l.d.writing.Add(1)
	defer l.d.writing.Add(-1)
	if err := l.d.spend(longest); err != nil {
		return err
	}
	if err := l.Log.Append(context.Background(), records...); err != nil {
		return err
	}
	return l.d.spend(l.d.latency)
}

// Next lags, so that a host decides on a state that another has moved past.
func (l diskLog) Next(ctx context.Context) (store.Batch, error) {
	batch, err := l.Log.Next(ctx)
	if err != nil {
		return batch, err
	}
	return batch, l.d.spend(l.d.latency)
}

func (l diskLog) Checkpoint(ctx context.Context, pos uint64, state []byte) error {
	if err := l.d.spend(l.d.latency); err != nil {
		return err
	}
	if _, planned := l.d.nextFault(); planned {
		return errWrite
	}
	return l.Log.Checkpoint(ctx, pos, state)
}
