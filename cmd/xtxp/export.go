package main

import "github.com/spf13/cobra"

func exportCommand() *cobra.Command {
	var canonical bool
	cmd := &cobra.Command{
		Use:   "export [--canonical] UPDATE...",
		Short: "Write the document as XML",
		Long: `Export applies the updates and writes the document as well-formed XML in UTF-8,
with the author's prefixes and attribute order.

Canonical form is what the document hash is computed from. It has no final
newline and is not always well-formed.`,
		Example: "  xtxp export drawing.update alice.update bob.update > merged.svg",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := loadDoc(cmd, args)
			if err != nil {
				return err
			}
			if canonical {
				return d.WriteCanonical(cmd.OutOrStdout())
			}
			return d.Export(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&canonical, "canonical", false, "write canonical form v0")
	addRootFlag(cmd)
	return cmd
}
