package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/peer"
)

func deleteCommand() *cobra.Command {
	var r remote
	cmd := &cobra.Command{
		Use:   "delete --key FILE URL",
		Short: "Delete a document that you own, for good",
		Long: `Delete ends the document at URL, with its sessions, versions and history, and
removes its content from the host's store. Its connections close on every host.
Only the owner may, and the name cannot be used again.

Peers keep their own copies, and so do earlier backups.`,
		Example: "  xtxp delete --key xtxp-data/owner.key ws://127.0.0.1:7070/drawing.svg",
		Args:    cobra.ExactArgs(1),
		RunE: r.run(func(cmd *cobra.Command, c *peer.Client, _ []string) error {
			if err := c.Delete(cmd.Context()); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "deleted %s/%s\n", c.Address().Host, c.Address().Path)
			return err
		}),
	}
	r.addFlags(cmd.Flags())
	return cmd
}
