package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func hashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hash UPDATE...",
		Short: "Print the document hash and the snapshot hash",
		Long: `Hash applies the updates and prints "<document hash> <snapshot hash>".

The document hash is the SHA-256 of the canonical form: it is equal for equal
content. The snapshot hash is equal for replicas that hold the same edits.
Neither depends on the order of the updates.`,
		Example: "  xtxp hash drawing.update alice.update bob.update",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := loadDoc(cmd, args)
			if err != nil {
				return err
			}
			hash, err := d.Hash()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), hash, d.Snapshot().Hash())
			return err
		},
	}
	addRootFlag(cmd)
	return cmd
}
