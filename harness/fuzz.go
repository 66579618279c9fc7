package harness

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/xtxp/xtxp/doc"
)

// blankDrawing is where a history starts unless it is given a file.
const blankDrawing = `<svg xmlns="http://www.w3.org/2000/svg"><g id="layer"/></svg>`

// DefaultSteps is the length of a random history unless [FuzzOptions] says otherwise.
const DefaultSteps = 40

// FuzzOptions says which random histories to try. A seed gives the same history
// whatever Count, Workers and Orders are.
type FuzzOptions struct {
	// Options.Seed is the first seed. Without Options.Profile, each fourth seed
	// runs in the plain profile and the others in the linked one.
	Options
	Count   uint64 // how many seeds
	Steps   int    // edits, undos and syncs in each history
	XML     []byte // the file to start from; if nil, an <svg> with one <g>
	Workers int    // if 0, one for each core
	// Passed, if set, is called for each history that passes, one at a time
	// but in no fixed order. An error from it ends the run.
	Passed func(*Run) error
}

// A Run is one random history that passed.
type Run struct {
	Seed   uint64
	Report Report
	stage  *stage
}

// A Failure is a random history that broke an invariant.
type Failure struct {
	Seed   uint64
	Err    error   // how Vector fails
	Vector *Vector // the history, shrunk to a few steps
}

func (f *Failure) Error() string { return fmt.Sprintf("seed %d: %v", f.Seed, f.Err) }

// Unwrap returns f.Err.
func (f *Failure) Unwrap() error { return f.Err }

// Fuzz plays random histories, in which two to four clients insert, restyle,
// move, type, remove, undo and sync, and delivers each one as [Converge] does.
// If any fails, it returns the [*Failure] of the lowest seed. The report counts
// the histories that passed, also when ctx ends the run early.
func Fuzz(ctx context.Context, o FuzzOptions) (Report, error) {
	f, err := newFuzzer(o)
	if err != nil {
		return Report{}, err
	}
	var (
		next    atomic.Uint64
		wg      sync.WaitGroup
		mu      sync.Mutex
		total   Report
		failure *Failure
	)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for range cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			for ctx.Err() == nil {
				i := next.Add(1) - 1
				if i >= o.Count {
					return
				}
				run := Run{Seed: o.Seed + i}
				script, err := f.try(&run)
				mu.Lock()
				if err == nil {
					total.Add(run.Report)
					if o.Passed != nil {
						err = o.Passed(&run)
					}
				} else if failure == nil || run.Seed < failure.Seed {
					failure = &Failure{Seed: run.Seed, Err: err, Vector: &Vector{Body: script}}
				}
				mu.Unlock()
				if err != nil {
					stop(err)
				}
			}
		})
	}
	wg.Wait()
	if failure != nil {
		failure.shrink(Options{Orders: o.Orders, Seed: failure.Seed})
		return total, failure
	}
	return total, context.Cause(ctx)
}

type fuzzer struct {
	FuzzOptions
	xml      string        // the starting file as UTF-8 text
	profiles []doc.Profile // seeds take them in turn
	genesis  map[doc.Profile][]byte
}

func newFuzzer(o FuzzOptions) (f *fuzzer, err error) {
	f = &fuzzer{FuzzOptions: o, xml: blankDrawing, genesis: map[doc.Profile][]byte{}}
	if err := checkProfile(o.Profile); err != nil {
		return nil, err
	}
	f.profiles = slices.DeleteFunc([]doc.Profile{doc.Plain, doc.Linked, doc.Linked, doc.Linked}, func(p doc.Profile) bool { return !allows(o.Profile, p) })
	if o.XML != nil {
		d, err := doc.Import(bytes.NewReader(o.XML))
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		if err := d.Export(&text); err != nil {
			return nil, err
		}
		f.xml = text.String()
	}
	for _, p := range slices.Compact(slices.Clone(f.profiles)) {
		f.genesis[p], err = genesisOf(f.xml, p)
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// try plays the history of run.Seed, and returns it as far as it got.
func (f *fuzzer) try(run *Run) (script *Script, err error) {
	defer catch(&err)
	rng := rand.New(rand.NewPCG(run.Seed, 0))
	p := f.profiles[run.Seed%uint64(len(f.profiles))]
	script = &Script{Profile: p.String(), Seed: &f.xml, Peers: randomPeers(rng), Expect: Expect{Pending: new(false)}}
	run.stage, err = newStage(p, f.genesis[p], script.Peers)
	if err != nil {
		return script, err
	}
	g := generator{rng: rng, stage: run.stage, script: script}
	for range cmp.Or(max(f.Steps, 0), DefaultSteps) {
		if err := g.next(); err != nil {
			return script, err
		}
	}
	d, err := run.stage.finish(Options{Orders: f.Orders, Seed: run.Seed}, &run.Report)
	if err != nil {
		return script, err
	}
	return script, script.Expect.Check(d)
}

// Vector returns the history as recorded updates: one stream for each client,
// some heavily delayed and shuffled orders, and the result that this engine
// gave, for another implementation to compare with its own.
func (r *Run) Vector() *Vector {
	log := &r.stage.log
	v := &Updates{
		Streams: slices.DeleteFunc(slices.Clone(log.streams), func(s []int) bool { return len(s) == 0 }),
		Expect: Expect{
			Canonical:    new(log.want.canonical.String()),
			StateVector:  log.want.snapshot.StateVector(),
			SnapshotHash: log.want.snapshot.Hash(),
			Pending:      new(false),
		},
	}
	for _, u := range log.updates {
		v.Updates = append(v.Updates, u)
	}
	s := newScheduler(len(v.Updates), v.Streams, r.Seed)
	for _, kind := range []string{"interleaved", "delayed", "delayed", "shuffled"} {
		v.Orders = append(v.Orders, slices.Clone(s.make(kind).Indexes))
	}
	return &Vector{
		Name:        fmt.Sprintf("%s-%d", r.stage.profile, r.Seed),
		Description: fmt.Sprintf("The random history of seed %d in the %s profile: %d clients, with partial syncs between their edits.", r.Seed, r.stage.profile, len(r.stage.peers)),
		Body:        v,
	}
}
