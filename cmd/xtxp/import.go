package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
)

func importCommand() *cobra.Command {
	var plain bool
	cmd := &cobra.Command{
		Use:   "import [--plain] FILE",
		Short: "Turn an XML file into its genesis update",
		Long: `Import reads an XML file and writes the update that creates the document.

The same file gives the same bytes everywhere, so people who import it
separately can exchange their edits. Internal entities are expanded; external
ones are never fetched.`,
		Example: "  xtxp import drawing.svg > drawing.update",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := openInput(cmd, args[0])
			if err != nil {
				return err
			}
			defer in.Close()
			profile := doc.Linked
			if plain {
				profile = doc.Plain
			}
			d, err := doc.Import(in, doc.WithProfile(profile))
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(args[0]), err)
			}
			_, err = cmd.OutOrStdout().Write(d.State())
			return err
		},
	}
	cmd.Flags().BoolVar(&plain, "plain", false, "use the plain profile: any Yjs or Yrs client can edit it, but a move is a copy and the file's prefixes are not kept")
	return cmd
}
