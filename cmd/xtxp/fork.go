package main

import (
	"encoding/base64"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/peer"
)

func forkCommand() *cobra.Command {
	var r remote
	var version string
	cmd := &cobra.Command{
		Use:   "fork --key FILE [--at SNAPSHOT] URL NAME",
		Short: "Start a session of your own from another",
		Long: `Fork creates the session NAME from the one at URL, which you must be able to
read, and prints its address. You own it, and nobody else has access yet.`,
		Example: "  xtxp fork --key ben.key ws://127.0.0.1:7070/drawing.svg draft",
		Args:    cobra.ExactArgs(2),
		RunE: r.run(func(cmd *cobra.Command, c *peer.Client, args []string) error {
			var at *doc.Snapshot
			if version != "" {
				data, err := base64.RawURLEncoding.DecodeString(version)
				snapshot, malformed := doc.ParseSnapshot(data)
				if err != nil || malformed != nil {
					return usagef("--at is not a snapshot in base64url")
				}
				at = &snapshot
			}
			if err := c.Fork(cmd.Context(), args[0], at); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), c.Address().With(args[0]))
			return err
		}),
	}
	r.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&version, "at", "", "fork at an earlier `SNAPSHOT`, as xtxp peer --print snapshot gave it")
	return cmd
}
