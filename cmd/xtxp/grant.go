package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func grantCommand() *cobra.Command {
	var r remote
	var to session.Key
	var level session.Level
	cmd := &cobra.Command{
		Use:   "grant --key FILE URL KEY|'*' none|read|write",
		Short: "Set who may read or write a session",
		Long: `Grant sets the level of a public key, or of anyone ('*'), on a session that you
own. "none" revokes: open connections of that key, and of its tokens, close.
Granting write admits the key's refused edits.`,
		Example: `  xtxp grant --key xtxp-data/owner.key ws://127.0.0.1:7070/drawing.svg "$(xtxp keygen ben.key)" write`,
		Args: cobra.MatchAll(cobra.ExactArgs(3), func(_ *cobra.Command, args []string) error {
			return errors.Join(to.UnmarshalText([]byte(args[1])), level.UnmarshalText([]byte(args[2])))
		}),
		RunE: r.run(func(cmd *cobra.Command, c *peer.Client, _ []string) error { return c.Grant(cmd.Context(), to, level) }),
	}
	r.addFlags(cmd.Flags())
	return cmd
}
