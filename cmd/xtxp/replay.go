package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

func replayCommand() *cobra.Command {
	var (
		o    harness.Options
		impl implFlags
	)
	cmd := &cobra.Command{
		Use:   "replay VECTOR_OR_FEATURE_OR_FOLDER...",
		Short: "Run conformance vectors and scenarios in many delivery orders",
		Long: `Replay runs JSON vectors and the scenarios of .feature files, in both profiles
unless one is named. It delivers each one's updates in many orders, and checks
that all end in one document, that the document is a tree after each delivery,
and that redelivery changes nothing.

A failure prints the order, the seed and the first difference. A known gap of
the plain profile is an expected failure: it is listed, and the vector passes.

With --impl they run on another implementation, and a table by requirement
follows. What it leaves out, and where it is known to differ, is counted apart.`,
		Example: `  xtxp replay vectors
  xtxp replay --orders 5000 --profile linked features/moves.feature
  xtxp replay --impl "node js/driver/main.js" vectors`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			o.Adaptor, err = impl.adaptor(cmd)
			if err := cmp.Or(err, checkDelivery(o)); err != nil {
				return err
			}
			files, err := replayFiles(args)
			if err != nil {
				return err
			}
			return replay(cmd, files, slices.ContainsFunc(args, isWholeSuite), o)
		},
	}
	addDeliveryFlags(cmd, &o, "seed of the random orders")
	impl.add(cmd)
	return cmd
}

func addDeliveryFlags(cmd *cobra.Command, o *harness.Options, seedUsage string) {
	cmd.Flags().IntVar(&o.Orders, "orders", harness.DefaultOrders, "delivery orders to try for each history")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 1, seedUsage)
	cmd.Flags().StringVar(&o.Profile, "profile", "", "run only in this profile: plain or linked")
}

func checkDelivery(o harness.Options) error {
	if o.Orders < 1 {
		return usagef("--orders must be at least 1")
	}
	if o.Profile != "" && o.Profile != "plain" && o.Profile != "linked" {
		return usagef("--profile must be plain or linked, not %q", o.Profile)
	}
	return nil
}

// startAdaptor says what is about to be checked.
func startAdaptor(out io.Writer, a *harness.Adaptor) error {
	name, leftOut, err := a.Start()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s, which leaves out %s\n", name, cmp.Or(strings.Join(leftOut, ", "), "nothing"))
	return err
}

// maxBreaks is how many vectors in a row may break the adaptor, since each can cost a timeout.
const maxBreaks = 3

type replayer struct {
	out     io.Writer
	options harness.Options
	total   harness.Report
	all     tally
	table   requirementTable
	breaks  int
	unmet   []string // the known differences that have named no vector so far
}

func replay(cmd *cobra.Command, files []string, wholeSuite bool, o harness.Options) error {
	r := replayer{out: cmd.OutOrStdout(), options: o, table: requirementTable{}}
	if o.Adaptor != nil {
		defer o.Adaptor.Close()
		if err := startAdaptor(r.out, o.Adaptor); err != nil {
			return err
		}
		r.unmet = o.Adaptor.KnownDifferences()
	}
	for _, file := range files {
		for _, c := range readCases(cmd, file) {
			r.run(c)
			if r.breaks == maxBreaks {
				return errcode.AdaptorFailed.Errorf("giving up after %d vectors in a row", maxBreaks)
			}
		}
	}
	if wholeSuite {
		for _, name := range r.unmet {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: known_differences has %q, but no vector has that name\n", name)
		}
	}
	return r.summarise()
}

func (r *replayer) run(c replayCase) {
	var report harness.Report
	var covers []string
	if c.err == nil {
		covers = c.vector.Covers
		r.unmet = slices.DeleteFunc(r.unmet, func(name string) bool { return name == c.vector.Name })
		report, c.err = c.vector.Run(r.options)
		if c.explain != nil {
			c.err = c.explain(c.err)
		}
	}
	r.breaks++
	if !errors.Is(c.err, errcode.AdaptorFailed) {
		r.breaks = 0
	}
	v := r.print(c, report)
	r.all[v]++
	if v == vectorPassed {
		r.total.Add(report)
	}
	if v != vectorSkipped {
		r.table.add(covers, v)
	}
}

func (r *replayer) print(c replayCase, report harness.Report) verdict {
	switch {
	case c.err != nil:
		fmt.Fprintf(r.out, "FAIL  %s\n      %s\n", c.name, strings.ReplaceAll(c.err.Error(), "\n", "\n      "))
		return vectorFailed
	case report.Skipped:
		fmt.Fprintf(r.out, "skip  %s (not for the %s profile)\n", c.name, r.options.Profile)
		return vectorSkipped
	case report.LeftOut != "":
		fmt.Fprintf(r.out, "out   %s (left out: %s)\n", c.name, report.LeftOut)
		return vectorLeftOut
	case report.KnownDifference != "":
		fmt.Fprintf(r.out, "diff  %s (known difference: %s)\n", c.name, report.KnownDifference)
		return vectorDiffers
	case len(report.KnownGaps) > 0:
		fmt.Fprintf(r.out, "gap   %s (expected failure of the plain profile: %s)\n", c.name, strings.Join(report.KnownGaps, "; "))
	default:
		fmt.Fprintf(r.out, "ok    %s\n", c.name)
	}
	return vectorPassed
}

func (r *replayer) summarise() error {
	apart := ""
	if r.options.Adaptor != nil {
		if err := r.table.print(r.out); err != nil {
			return err
		}
		apart = counts.Sprintf(", %d known to differ, %d left out", r.all[vectorDiffers], r.all[vectorLeftOut])
	}
	_, err := counts.Fprintf(r.out, "%d passed (%d with a known gap), %d failed, %d skipped%s; %d orders, %d deliveries\n",
		r.all[vectorPassed], len(r.total.KnownGaps), r.all[vectorFailed], r.all[vectorSkipped], apart, r.total.Orders, r.total.Deliveries)
	ran := r.all[vectorPassed] + r.all[vectorFailed] + r.all[vectorDiffers]
	switch {
	case r.all[vectorFailed] > 0:
		return fmt.Errorf("%d of %d vectors failed", r.all[vectorFailed], ran+r.all[vectorLeftOut]+r.all[vectorSkipped])
	case ran == 0 && r.all[vectorLeftOut] > 0:
		return errcode.LeftOut.Errorf("the implementation ran none of the vectors")
	}
	return err
}
