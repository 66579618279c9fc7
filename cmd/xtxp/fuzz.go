package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

func fuzzCommand() *cobra.Command {
	var (
		o   harness.FuzzOptions
		out string
	)
	cmd := &cobra.Command{
		Use:   "fuzz [FILE]",
		Short: "Search random histories for one that does not converge",
		Long: `Fuzz makes one history for each seed, from an <svg> with one <g> or from FILE.
Two to four clients insert, restyle, move, comment, type, remove and undo, with
partial syncs in between. Their updates are then delivered and checked as in
"xtxp replay". Each fourth seed uses the plain profile, unless one is named.

A failure is shrunk to a small vector, and written to the --out folder or the
current one. With --out, each history that passes is written too, as one stream
for each client plus delayed and shuffled orders.`,
		Example: "  xtxp fuzz --count 100000\n  xtxp fuzz --seed 7 --count 10 --out found drawing.svg",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkDelivery(o.Options); err != nil {
				return err
			}
			if o.Count < 1 || o.Steps < 1 || o.Workers < 0 {
				return usagef("--count and --steps must be at least 1, and --workers at least 0")
			}
			if len(args) == 1 {
				o.XML, err = readInput(cmd, args[0])
				if err != nil {
					return err
				}
			}
			return fuzz(cmd, o, out)
		},
	}
	addDeliveryFlags(cmd, &o.Options, "first seed; the others follow in sequence")
	cmd.Flags().Uint64Var(&o.Count, "count", 1000, "how many histories")
	cmd.Flags().IntVar(&o.Steps, "steps", harness.DefaultSteps, "edits, undos and syncs in each history")
	cmd.Flags().IntVar(&o.Workers, "workers", 0, "histories to run at once (default one for each core)")
	cmd.Flags().StringVar(&out, "out", "", "write each history as a vector to this `folder`")
	return cmd
}

func fuzz(cmd *cobra.Command, o harness.FuzzOptions, out string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if o.XML == nil {
		// Replicas are small and short-lived, so by default the collector would never rest.
		defer debug.SetGCPercent(debug.SetGCPercent(1600))
	}
	var histories, deliveries int64
	start, shown := time.Now(), time.Now()
	o.Passed = func(run *harness.Run) error {
		histories++
		deliveries += run.Report.Deliveries
		if time.Since(shown) >= 5*time.Second {
			shown = time.Now()
			counts.Fprintf(cmd.ErrOrStderr(), "%d of %d histories, %d deliveries, %.0f a second\n",
				histories, o.Count, deliveries, float64(deliveries)/time.Since(start).Seconds())
		}
		if out == "" {
			return nil
		}
		_, err := writeVector(out, run.Vector())
		return err
	}
	report, err := harness.Fuzz(ctx, o)
	if failure, ok := errors.AsType[*harness.Failure](err); ok {
		name, err := writeVector(cmp.Or(out, "."), failure.Vector)
		if err != nil {
			return errors.Join(failure, err)
		}
		return fmt.Errorf("%w\nthe history is in %s", failure, name)
	}
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		return err
	}
	counts.Fprintf(cmd.OutOrStdout(), "no failure in %d histories from seed %s: %d orders, %d deliveries, %d redeliveries, %v\n",
		histories, fmt.Sprint(o.Seed), report.Orders, report.Deliveries, report.Redeliveries, time.Since(start).Round(time.Millisecond))
	return err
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
