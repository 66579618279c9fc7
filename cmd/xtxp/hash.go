package main

import (
	"github.com/spf13/cobra"
)

func hashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hash [--full] UPDATE...",
		Short: "Print the document hash and the snapshot hash",
		Long: `Hash applies the updates and prints "<document hash> <snapshot hash>".

The document hash is the SHA-256 of the canonical form: it is equal for equal
content. The snapshot hash is equal for replicas that hold the same edits.
Neither depends on the order of the updates.

With --full the first is the full hash, which covers every root: maps, arrays,
texts and XML, with formatting and the types of values.`,
		Example: "  xtxp hash drawing.update alice.update bob.update",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := loadDoc(cmd, args)
			if err != nil {
				return err
			}
			if isSet(cmd, "full") {
				return printFullHash(d, cmd.OutOrStdout())
			}
			if err := needXML(d, "--root chooses an XML root, and --full hashes all roots"); err != nil {
				return err
			}
			return printHash(d, cmd.OutOrStdout())
		},
	}
	cmd.Flags().Bool("full", false, "print the full hash in place of the document hash")
	addRootFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("full", "root")
	return cmd
}
