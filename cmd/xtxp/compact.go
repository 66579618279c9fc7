package main

import (
	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
)

func compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compact UPDATE...",
		Short: "Merge updates into one",
		Long: `Compact writes one update that has the effect of all the given ones.

Nothing is lost: history, every root, and edits that still wait for updates
that were not given are all kept.`,
		Example: "  xtxp compact drawing.update log.updates > all.update",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d := doc.New(unlimitedPending)
			if err := eachUpdate(cmd, args, d.Apply); err != nil {
				return err
			}
			_, err := cmd.OutOrStdout().Write(d.State())
			return err
		},
	}
}
