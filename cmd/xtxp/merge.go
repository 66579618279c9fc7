package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/ops"
)

func mergeCommand() *cobra.Command {
	return filesCommand(&cobra.Command{
		Use:   "merge BASE OURS THEIRS",
		Short: "Merge two changed versions of an XML file",
		Long: `Write BASE with the changes of both OURS and THEIRS.

Each conflict is listed with both values, and the exit status is then 1. The
result is written all the same, and is well-formed: it has our value where both
changed one, and keeps what one side removed and the other changed.

An empty BASE means that both sides created the file.`,
		Example: `  xtxp merge base.svg mine.svg yours.svg > merged.svg

  # As a git merge driver:
  git config merge.xtxp.driver 'xtxp merge --output %A %O %A %B'
  echo '*.svg merge=xtxp' >> .gitattributes`,
	}, 3, func(cmd *cobra.Command, w io.Writer, in []io.Reader) (int, error) {
		conflicts, err := ops.Merge(w, in[0], in[1], in[2])
		for _, c := range conflicts {
			fmt.Fprintln(cmd.ErrOrStderr(), "conflict:", c)
		}
		return len(conflicts), err
	})
}
