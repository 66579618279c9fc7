package main

import (
	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
)

func compactCommand() *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "compact UPDATE...",
		Short: "Merge updates into one",
		Long: `Compact writes one update that has the effect of all the given ones.

Nothing is lost: history, every root, and edits that still wait for updates
that were not given are all kept.

Other commands read Yjs's update format v1. --from and --to convert from and
to its format v2.`,
		Example: `  xtxp compact drawing.update log.updates > all.update
  xtxp compact --from v2 notes.v2 | xtxp export --root prosemirror -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d := doc.New(unlimitedPending)
			apply := map[string]func([]byte) error{"v1": d.Apply, "v2": d.ApplyV2}
			if apply[from] == nil || apply[to] == nil {
				return usagef("--from and --to take v1 or v2, not %q and %q", from, to)
			}
			err := eachUpdate(cmd, args, apply[from])
			if err != nil {
				return err
			}
			state := d.State()
			if to == "v2" {
				state, err = doc.ToV2(state)
			}
			if err == nil {
				_, err = cmd.OutOrStdout().Write(state)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", "v1", "read update format `FORMAT`: v1 or v2")
	cmd.Flags().StringVar(&to, "to", "v1", "write update format `FORMAT`: v1 or v2")
	return cmd
}
