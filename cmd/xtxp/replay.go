package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/harness"
)

func replayCommand() *cobra.Command {
	var o harness.Options
	cmd := &cobra.Command{
		Use:   "replay VECTOR_OR_FOLDER...",
		Short: "Run conformance vectors in many delivery orders",
		Long: `Replay runs JSON vectors, in both profiles unless one is named. It delivers each
vector's updates in many orders, and checks that all end in one document, that
the document is a tree after each delivery, and that redelivery changes nothing.

A failure prints the order, the seed and the first difference. A known gap of
the plain profile is an expected failure: it is listed, and the vector passes.`,
		Example: "  xtxp replay vectors\n  xtxp replay --orders 5000 --profile linked vectors/moves",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkDelivery(o); err != nil {
				return err
			}
			if err := stdinOnce(args...); err != nil {
				return err
			}
			var files []string
			for _, arg := range args {
				if arg == "-" {
					files = append(files, arg)
					continue
				}
				found, err := harness.Find(arg)
				if err != nil {
					return err
				}
				files = append(files, found...)
			}
			return replay(cmd, files, o)
		},
	}
	addDeliveryFlags(cmd, &o, "seed of the random orders")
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

func replay(cmd *cobra.Command, files []string, o harness.Options) error {
	var total harness.Report
	failed, skipped := 0, 0
	out := cmd.OutOrStdout()
	for _, file := range files {
		report, err := replayFile(cmd, file, o)
		switch name := inputName(file); {
		case err != nil:
			failed++
			fmt.Fprintf(out, "FAIL  %s\n      %s\n", name, strings.ReplaceAll(err.Error(), "\n", "\n      "))
			continue
		case report.Skipped:
			skipped++
			fmt.Fprintf(out, "skip  %s (not for the %s profile)\n", name, o.Profile)
		case len(report.KnownGaps) > 0:
			fmt.Fprintf(out, "gap   %s (expected failure of the plain profile: %s)\n", name, strings.Join(report.KnownGaps, "; "))
		default:
			fmt.Fprintf(out, "ok    %s\n", name)
		}
		total.Add(report)
	}
	_, err := counts.Fprintf(out, "%d passed (%d with a known gap), %d failed, %d skipped; %d orders, %d deliveries\n",
		len(files)-failed-skipped, len(total.KnownGaps), failed, skipped, total.Orders, total.Deliveries)
	if failed > 0 {
		return fmt.Errorf("%d of %d vectors failed", failed, len(files))
	}
	return err
}

func replayFile(cmd *cobra.Command, name string, o harness.Options) (harness.Report, error) {
	in, err := openInput(cmd, name)
	if err != nil {
		return harness.Report{}, err
	}
	defer in.Close()
	v, err := harness.Read(in)
	if err != nil {
		return harness.Report{}, err
	}
	return v.Run(o)
}
