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
			d, err := importFile(cmd, args[0], plain)
			if err != nil {
				return err
			}
			return printUpdate(d, cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&plain, "plain", false, "use the plain profile: any Yjs or Yrs client can edit it, but a move is a copy and the file's prefixes are not kept")
	return cmd
}

// importFile reads an XML file, or standard input if name is "-".
func importFile(cmd *cobra.Command, name string, plain bool) (*doc.Doc, error) {
	in, err := openInput(cmd, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	profile := doc.Linked
	if plain {
		profile = doc.Plain
	}
	d, err := doc.Import(in, doc.WithProfile(profile))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(name), err)
	}
	return d, nil
}
