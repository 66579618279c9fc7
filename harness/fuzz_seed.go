package harness

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

func (f *fuzzer) optionsFor(seed uint64) Options {
	return Options{Orders: f.Orders, Seed: seed, Adaptor: f.Adaptor}
}

func (f *fuzzer) job(seed uint64) job {
	return func(r *Report) (func() error, error) {
		run := &Run{Seed: seed, profile: f.profiles[seed%uint64(len(f.profiles))]}
		failed, err := f.try(run)
		if err == nil && f.Adaptor != nil {
			failed, err = f.tryAdaptor(run)
		}
		if err != nil {
			return nil, &Failure{Seed: seed, Err: err, Vector: &Vector{Body: failed}, random: true}
		}
		if run.Report.Orders > 0 {
			run.Report.Histories = 1
		}
		*r = run.Report
		if f.Passed == nil || r.Histories == 0 {
			return nil, nil
		}
		return func() error { return f.Passed(run) }, nil
	}
}

// newGenerator sets the stage for the history of a run.
func (f *fuzzer) newGenerator(run *Run) (*generator, error) {
	rng := rand.New(rand.NewPCG(run.Seed, 0))
	script := &Script{Profile: run.profile.String(), Seed: &f.xml, Peers: randomPeers(rng), Expect: Expect{Pending: new(false)}}
	run.clients = len(script.Peers)
	st, err := newStage(new(native), run.profile, f.genesis[run.profile], script.Peers, 0)
	// Two seeds in three, so that each profile also has histories that are all XML.
	types := run.Seed%3 != 1 && !slices.Contains(f.unportable, partTypes)
	return &generator{rng: rng, stage: st, script: script, types: types}, err
}

// generate plays the steps that next makes up, and checks their updates in many orders.
func (f *fuzzer) generate(g *generator, next func() error, seed uint64, r *Report) (err error) {
	defer catch(&err)
	for range cmp.Or(max(f.Steps, 0), DefaultSteps) {
		if err := next(); err != nil {
			return err
		}
	}
	return g.script.conclude(g.stage, f.optionsFor(seed), r)
}

// try checks the history of a run on this engine. If that fails, it returns the history as far as it got.
func (f *fuzzer) try(run *Run) (history, error) {
	g, err := f.newGenerator(run)
	if err != nil {
		return g.script, err
	}
	if f.Hostile {
		return f.tryHostile(g, run)
	}
	if err := f.generate(g, g.next, run.Seed, &run.Report); err != nil {
		return g.script, err
	}
	run.updates = g.recording()
	return nil, nil
}

func (f *fuzzer) tryHostile(g *generator, run *Run) (history, error) {
	d, err := newDuel(g)
	if err != nil {
		return g.script, err
	}
	o := Options{Orders: f.Orders, Seed: run.Seed}
	if err := f.generate(g, d.next, run.Seed, &run.Report); err != nil {
		// A list of updates is easier to read than a script, if it shows a fault by itself.
		updates := g.stage.log.vector()
		if err := judge(updates, o, new(Report)); err != nil {
			return updates, err
		}
		return g.script, err
	}
	if run.Seed%3 != 0 {
		run.updates = g.recording()
		return nil, nil
	}
	run.updates, err = d.withClashes()
	if err != nil {
		return g.script, err
	}
	return run.updates, judge(run.updates, o, &run.Report)
}

// tryAdaptor checks on the adaptor a run that has passed on this engine, and counts only that.
func (f *fuzzer) tryAdaptor(run *Run) (history, error) {
	run.Report = Report{}
	o := f.optionsFor(run.Seed)
	if err := compareWith(run.updates, o, &run.Report); err != nil || f.Hostile {
		return run.updates, err
	}
	g, err := f.newGenerator(run)
	if err != nil {
		return g.script, err
	}
	g.without = f.unportable
	if err := f.generate(g, g.next, run.Seed, new(Report)); err != nil {
		return g.script, err
	}
	return g.script, compareWith(g.script, o, &run.Report)
}

// recording returns the updates of a script that has concluded, and their result.
func (g *generator) recording() *Updates {
	v := g.stage.log.vector()
	v.Expect = g.script.Expect
	return v
}
