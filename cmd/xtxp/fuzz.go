package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/xtxp/xtxp/harness"
)

// counts prints numbers with their thousands apart.
var counts = message.NewPrinter(language.English)

// A search is the command line of xtxp fuzz.
type search struct {
	random     harness.FuzzOptions
	bound      harness.ExhaustOptions
	exhaustive bool
	impl       implFlags
	out        string
}

func fuzzCommand() *cobra.Command {
	s := new(search)
	cmd := &cobra.Command{
		Use:   "fuzz [FILE]",
		Short: "Search random histories, or all small ones, for one that does not converge",
		Long: `Fuzz makes one history for each seed, from a small drawing or from FILE.
Two to four clients insert, restyle, move, comment, type, remove and undo, with
partial syncs in between. Their updates are then delivered and checked as in
"xtxp replay". Each fourth seed uses the plain profile, unless one is named.

With --hostile, a writer takes turns with them that sends arbitrary origins,
parents, collected ranges, placements and ranks, and reuses IDs. Every order
must then give one document, or every order must refuse an update.

With --exhaustive, it tries every history up to a bound instead: every tree of
up to --nodes elements, and up to --edits concurrent inserts, removes and moves,
in every order and both profiles.

With --impl, another implementation must give the results that this one does.

A failure is shrunk to a small vector, and written to the --out folder or the
current one. With --out, each random history that passes is written too, as one
stream for each client plus delayed and shuffled orders.`,
		Example: `  xtxp fuzz --count 100000
  xtxp fuzz --seed 7 --count 10 --out found drawing.svg
  xtxp fuzz --hostile
  xtxp fuzz --exhaustive --nodes 4 --causal
  xtxp fuzz --impl "node js/driver/main.js" --count 100 --orders 10`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.prepare(cmd, args); err != nil {
				return err
			}
			return s.run(cmd)
		},
	}
	flags := cmd.Flags()
	addDeliveryFlags(cmd, &s.random.Options, "first seed; the others follow in sequence")
	flags.Uint64Var(&s.random.Count, "count", 1000, "how many histories")
	flags.IntVar(&s.random.Steps, "steps", harness.DefaultSteps, "edits, undos and syncs in each history")
	flags.IntVar(&s.random.Workers, "workers", 0, "histories to run at once (default one for each core)")
	flags.StringVar(&s.out, "out", "", "write each history as a vector to this `folder`")
	flags.BoolVar(&s.random.Hostile, "hostile", false, "add a writer of updates that no editor would make")
	flags.BoolVar(&s.exhaustive, "exhaustive", false, "try every history up to a bound")
	flags.IntVar(&s.bound.Nodes, "nodes", harness.DefaultNodes, "with --exhaustive, the most elements in a tree, the root included")
	flags.IntVar(&s.bound.Edits, "edits", harness.DefaultEdits, "with --exhaustive, the most edits, each by a client of its own")
	flags.BoolVar(&s.bound.Causal, "causal", false, "with --exhaustive, let edits also see each other, in every way")
	s.impl.add(cmd)
	return cmd
}

// prepare checks the command line, and reads its file.
func (s *search) prepare(cmd *cobra.Command, args []string) (err error) {
	s.random.Adaptor, err = s.impl.adaptor(cmd)
	if err := cmp.Or(err, checkDelivery(s.random.Options)); err != nil {
		return err
	}
	s.bound.Options, s.bound.Workers = s.random.Options, s.random.Workers
	switch {
	case s.random.Count < 1 || s.random.Steps < 1 || s.random.Workers < 0:
		return usagef("--count and --steps must be at least 1, and --workers at least 0")
	case s.bound.Nodes < 1 || s.bound.Nodes > harness.MaxNodes || s.bound.Edits < 1 || s.bound.Edits > harness.MaxEdits:
		return usagef("--nodes must be from 1 to %d, and --edits from 1 to %d", harness.MaxNodes, harness.MaxEdits)
	case s.exhaustive && len(args) > 0:
		return usagef("--exhaustive makes its own trees, and takes no file")
	case s.exhaustive:
		return refuseFlags(cmd, "with --exhaustive", "count", "steps", "hostile", "seed", "orders")
	}
	if err := refuseFlags(cmd, "without --exhaustive", "nodes", "edits", "causal"); err != nil || len(args) == 0 {
		return err
	}
	s.random.XML, err = readInput(cmd, args[0])
	return err
}

func (s *search) run(cmd *cobra.Command) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if a := s.random.Adaptor; a != nil {
		defer a.Close()
		if err := startAdaptor(cmd.OutOrStdout(), a); err != nil {
			return err
		}
	}
	if s.random.XML == nil {
		// Replicas are small and short-lived, so by default the collector would never rest.
		defer debug.SetGCPercent(debug.SetGCPercent(1600))
	}
	try := s.tryRandom
	if s.exhaustive {
		try = s.tryAll
	}
	start := time.Now()
	summary, err := try(ctx, &progress{out: cmd.ErrOrStderr(), shown: start})
	if failure, ok := errors.AsType[*harness.Failure](err); ok {
		name, err := writeVector(cmp.Or(s.out, "."), failure.Vector)
		if err != nil {
			return errors.Join(failure, err)
		}
		return fmt.Errorf("%w\nthe history is in %s", failure, name)
	}
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "no failure in %s, %v\n", summary, time.Since(start).Round(time.Millisecond))
	return err
}

func (s *search) tryRandom(ctx context.Context, p *progress) (summary string, err error) {
	var total harness.Report
	start := time.Now()
	s.random.Passed = func(run *harness.Run) error {
		total.Add(run.Report)
		p.show("%d of %d histories, %d deliveries, %.0f a second\n",
			total.Histories, s.random.Count, total.Deliveries, float64(total.Deliveries)/time.Since(start).Seconds())
		if s.out == "" {
			return nil
		}
		_, err := writeVector(s.out, run.Vector())
		return err
	}
	r, err := harness.Fuzz(ctx, s.random)
	return counts.Sprintf("%d histories from seed %s%s: %d orders, %d deliveries, %d redeliveries",
		r.Histories, fmt.Sprint(s.random.Seed), leftOutNote(r), r.Orders, r.Deliveries, r.Redeliveries), err
}

func (s *search) tryAll(ctx context.Context, p *progress) (summary string, err error) {
	s.bound.Progress = func(done, parts int) { p.show("%d of %d parts, the largest last\n", done, parts) }
	r, err := harness.Exhaust(ctx, s.bound)
	which, edits := "all", "concurrent edits"
	if err != nil || r.LeftOut != "" {
		which = "only"
	}
	if s.bound.Causal {
		edits = "edits in any causal order"
	}
	return counts.Sprintf("%s %d histories of up to %d %s on up to %d nodes%s: %d orders, %d deliveries",
		which, r.Histories, s.bound.Edits, edits, s.bound.Nodes, leftOutNote(r), r.Orders, r.Deliveries), err
}

func leftOutNote(r harness.Report) string {
	if r.LeftOut == "" {
		return ""
	}
	return fmt.Sprintf(" (left out: what needs %s)", r.LeftOut)
}

// A progress prints a line now and then.
type progress struct {
	out   io.Writer
	shown time.Time
}

func (p *progress) show(format string, args ...any) {
	if time.Since(p.shown) >= 5*time.Second {
		p.shown = time.Now()
		counts.Fprintf(p.out, format, args...)
	}
}

func writeVector(folder string, v *harness.Vector) (name string, err error) {
	data, err := v.Bytes()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	name = filepath.Join(folder, v.Name+".json")
	return name, os.WriteFile(name, data, 0o666)
}
