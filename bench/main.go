// Command bench runs xtxp and its peers on the same workloads, checks their results,
// and prints a Markdown table. See docs/performance.md.
//
//	go run . [flags]          compare with Yrs, Loro and Yjs
//	go run . [flags] lives    compare what long histories cost to store and to open
//	go run . [flags] scale    show how xtxp's costs grow with size
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/xtxp/xtxp/bench/suite"
)

// A bench is one invocation.
type bench struct {
	*suite.Env
	seed        int
	scale       float64
	rows        *regexp.Regexp
	peers       string
	runs        int
	budget, cap time.Duration
	reuse       bool
	debug       bool
	strict      bool
	chart       string
	largest     int

	measured map[string]result
	faults   []error // what makes the exit status 1
}

func main() {
	b := bench{rows: regexp.MustCompile(""), measured: map[string]result{}}
	flag.IntVar(&b.seed, "seed", 1, "seed of the workloads")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of every workload")
	flag.TextVar(b.rows, "rows", regexp.MustCompile(""), "run only the rows whose ID matches this `regexp`")
	flag.StringVar(&b.peers, "peers", "xtxp,yrs,loro,yjs", "run only these engines")
	flag.IntVar(&b.runs, "runs", 15, "most runs of one measurement")
	flag.DurationVar(&b.budget, "budget", 2*time.Second, "stop repeating a measurement after this long, and three runs")
	flag.DurationVar(&b.cap, "cap", 30*time.Second, "stop a run after this long; Yjs, which no target names, gets a third")
	flag.BoolVar(&b.reuse, "reuse", false, "use the peers' saved results where there are any")
	flag.BoolVar(&b.debug, "debug", false, "build the Rust peers without optimisation, to check agreement only")
	flag.BoolVar(&b.strict, "strict", false, "also fail on a peer's wrong result, except on shuffled updates")
	flag.StringVar(&b.chart, "chart", "", "write an SVG chart of the ratios to this `file`")
	flag.IntVar(&b.largest, "max", 1_000_000, "largest size in scale mode, in elements")
	flag.Usage = usage
	flag.Parse()
	mode, ok := map[string]func() error{
		"":      func() error { return b.compare(suite.Compared) },
		"lives": func() error { return b.compare(suite.Lives) },
		"scale": b.grow,
	}[strings.Join(flag.Args(), " ")]
	if !ok || b.scale <= 0 || b.runs < 1 || b.largest < smallest || !b.validSelection() {
		usage()
		os.Exit(2)
	}
	log.SetFlags(log.Ltime)
	var err error
	b.Env, err = suite.NewEnv()
	if err == nil {
		err = mode()
	}
	if err := errors.Join(append(b.faults, err)...); err != nil {
		log.Fatal(err)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run . [flags] [lives | scale]")
	flag.PrintDefaults()
	fmt.Fprint(os.Stderr, "rows:")
	for _, row := range slices.Concat(suite.Compared, suite.Lives, suite.Own) {
		fmt.Fprint(os.Stderr, " ", row.ID)
	}
	fmt.Fprintln(os.Stderr)
}

var engines = []string{suite.XTXP, suite.Yrs, suite.Loro, suite.Yjs}

func (b *bench) validSelection() bool {
	known := slices.DeleteFunc(slices.Clone(engines), func(e string) bool { return !b.uses(e) })
	return len(known) == len(strings.Split(b.peers, ",")) && len(b.selected(suite.Compared, suite.Lives, suite.Own)) > 0
}

func (b *bench) uses(engine string) bool {
	return slices.Contains(strings.Split(strings.ToLower(b.peers), ","), strings.ToLower(engine))
}

func (b *bench) selected(lists ...[]suite.Row) []suite.Row {
	return slices.DeleteFunc(slices.Concat(lists...), func(r suite.Row) bool { return !b.rows.MatchString(r.ID) })
}

// compare measures each row on every engine in turn, so that a ratio's two sides are close in time.
func (b *bench) compare(rows []suite.Row) error {
	var lines []line
	for _, row := range b.selected(rows) {
		l, err := b.line(row)
		if errors.Is(err, suite.ErrNoData) {
			log.Printf("skipping %s: %v", row.ID, err)
			continue
		} else if err != nil {
			return err
		}
		lines = append(lines, l)
	}
	writeTable(os.Stdout, lines)
	setting, err := b.setting()
	if err != nil {
		return err
	}
	fmt.Printf("\n%s\n", setting)
	if b.chart == "" {
		return nil
	}
	return os.WriteFile(b.chart, chart(lines), 0o666)
}

func (b *bench) line(row suite.Row) (l line, err error) {
	l = line{row, map[string]result{}}
	for _, engine := range row.Engines {
		if b.uses(engine) {
			l.results[engine], err = b.best(engine, row)
			if err != nil {
				return l, err
			}
		}
	}
	for _, target := range row.Targets {
		if engine := cmp.Or(target.Peer, suite.XTXP); target.Job != nil && b.uses(engine) {
			l.results[target.Rival], err = b.result(engine, *target.Job, b.scale)
			if err != nil {
				return l, err
			}
		}
	}
	return l, nil
}

// best returns an engine's result on a row: of several forms, the one that costs least, or one with a fault.
func (b *bench) best(engine string, row suite.Row) (result, error) {
	tasks := row.Forms[engine]
	if tasks == nil {
		tasks = []string{row.Task}
	}
	var results []result
	for _, task := range tasks {
		job := row.Job
		job.Task = task
		r, err := b.result(engine, job, b.scale)
		if err != nil || r.Fault != "" {
			return r, err
		}
		results = append(results, r)
	}
	return slices.MinFunc(results, func(x, y result) int { return cmp.Compare(x.cost(row.Cost), y.cost(row.Cost)) }), nil
}
