package main

import (
	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
)

// writers encode a replica in each format that --to can name.
var writers = map[string]func(*doc.Doc) ([]byte, error){
	"v1":    func(d *doc.Doc) ([]byte, error) { return d.State(), nil },
	"v2":    func(d *doc.Doc) ([]byte, error) { return doc.ToV2(d.State()) },
	"saved": func(d *doc.Doc) ([]byte, error) { return d.Save(), nil },
}

func compactCommand() *cobra.Command {
	var from, to string
	var collect bool
	cmd := &cobra.Command{
		Use:   "compact UPDATE... | --collect --key FILE URL",
		Short: "Merge updates into one, and save or collect it",
		Long: `Compact writes one update that has the effect of all the given ones.

Nothing is lost: history, every root, and edits that still wait for updates
that were not given are all kept.

--to saved writes the saved form, which holds the same in a fraction of the
bytes, has a checksum and opens faster. Every command reads it, as it does
Yjs's update format v1. --from and --to also convert from and to format v2.

--collect drops deleted text, overwritten values and removed nodes for good.
The result still merges with every replica of the document. With a URL, the
host collects that document, less what its named versions and forks need, and
removes the bytes from its store. Only the owner may ask for that.`,
		Example: `  xtxp compact drawing.update log.updates > all.update
  xtxp compact --to saved --collect all.update > drawing.saved
  xtxp compact --collect --key xtxp-data/owner.key ws://127.0.0.1:7070/drawing.svg
  xtxp compact --from v2 notes.v2 | xtxp export --root prosemirror -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d := doc.New(unlimitedPending)
			readers := map[string]func([]byte) error{"v1": d.Apply, "v2": d.ApplyV2, "saved": d.Apply}
			if readers[from] == nil || writers[to] == nil {
				return usagef("--from and --to take v1, v2 or saved, not %q and %q", from, to)
			}
			err := eachUpdate(cmd, args, readers[from])
			if err == nil && collect {
				d, _, err = d.Collected()
			}
			if err != nil {
				return err
			}
			state, err := writers[to](d)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(state)
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", "v1", "read `FORMAT`: v2, or else v1 and saved")
	cmd.Flags().StringVar(&to, "to", "v1", "write `FORMAT`: v1, v2 or saved")
	cmd.Flags().BoolVar(&collect, "collect", false, "drop all that was deleted, overwritten or removed")
	collectOnHosts(cmd)
	return cmd
}
