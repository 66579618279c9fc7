package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/harness"
)

//go:embed demo.svg
var demoSVG []byte

func demoCommand() *cobra.Command {
	var (
		o   harness.Options
		out string
	)
	cmd := &cobra.Command{
		Use:   "demo [FILE]",
		Short: "Watch conflicting edits to an SVG converge",
		Long: `Demo imports a sample SVG, or your own SVG or XML file. Three clients edit the
same parts of it while offline. Their updates are then delivered to new replicas
in many orders, and every replica must end with one SHA-256. FILE is not changed.`,
		Example: "  xtxp demo\n  xtxp demo --out merged.svg drawing.svg",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("orders") {
				if err := checkDelivery(o); err != nil {
					return err
				}
			}
			name, file := "the sample drawing", io.NopCloser(bytes.NewReader(demoSVG))
			if len(args) == 1 {
				var err error
				file, err = openInput(cmd, args[0])
				if err != nil {
					return err
				}
				name = inputName(args[0])
			}
			defer file.Close()
			demo, err := harness.RunDemo(file, o)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if err := printDemo(cmd.OutOrStdout(), name, demo); err != nil || out == "" {
				return err
			}
			var merged bytes.Buffer
			if err := demo.Result.Export(&merged); err != nil {
				return err
			}
			return os.WriteFile(out, merged.Bytes(), 0o666)
		},
	}
	cmd.Flags().IntVar(&o.Orders, "orders", 0, "delivery orders to try (default 1000, or fewer on a large file)")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 1, "seed of the random orders")
	cmd.Flags().StringVar(&out, "out", "", "write the merged document to this `file`")
	return cmd
}

func printDemo(w io.Writer, name string, demo *harness.Demo) error {
	hash, err := demo.Result.Hash()
	if err != nil {
		return err
	}
	counts.Fprintf(w, "Imported %s: %d elements.\n", name, demo.Elements)
	if demo.Props != "" {
		fmt.Fprintf(w, "It has too few groups to fight over, so Ana adds %s\n", demo.Props)
	}
	fmt.Fprintf(w, "Three clients start from hash %.12s, and edit offline:\n\n  %s\n", demo.Start, strings.Join(demo.Offline, "\n  "))
	counts.Fprintf(w, "\nTheir updates reach new replicas in %d orders:\n\n", demo.Report.Orders)
	for _, kind := range demo.Kinds {
		counts.Fprintf(w, "  %5d %-11s -> %.12s\n", demo.Orders[kind], kind, hash)
	}
	fmt.Fprintf(w, "\nHow the conflicts ended:\n\n  %s\n", strings.Join(demo.Outcome, "\n  "))
	_, err = counts.Fprintf(w, "\nConverged: all %d replicas and the 3 clients have SHA-256\n%s\nThe document was a tree after each of %d deliveries, and redelivery changed nothing.\n",
		demo.Report.Orders, hash, demo.Report.Deliveries)
	return err
}
