package main

import (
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
			return printHash(d, cmd.OutOrStdout())
		},
	}
	addRootFlag(cmd)
	return cmd
}
