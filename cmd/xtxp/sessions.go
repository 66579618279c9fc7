package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func sessionsCommand() *cobra.Command {
	var r remote
	cmd := &cobra.Command{
		Use:   "sessions COMMAND --key FILE URL ...",
		Short: "List, review, merge, discard and trust a document's sessions",
		Long: `A session is a line of a document's history: main, a fork, or the edits of one
connection. URL names the session to merge into, and SOURCE another session of
the same document.`,
		Example: `  export XTXP_KEY=xtxp-data/owner.key
  xtxp sessions list ws://127.0.0.1:7070/drawing.svg
  xtxp sessions redline ws://127.0.0.1:7070/drawing.svg draft
  xtxp sessions merge ws://127.0.0.1:7070/drawing.svg draft`,
	}
	r.addFlags(cmd.PersistentFlags())
	list := r.addSubcommand(cmd, "list URL", "List the sessions that you may read", 1, listSessions)
	list.Flags().Bool("all", false, "include connections whose edits are all admitted")
	list.Flags().Bool("json", false, "print everything known of each, grants and trusts included")
	r.addSubcommand(cmd, "preview URL SOURCE", "Print the document as it would be after a merge", 2, previewSession).
		Flags().Bool("json", false, "print every root as JSON, also if there is XML")
	r.addSubcommand(cmd, "redline URL SOURCE", "List what a merge would change, by author", 2, redlineSession).
		Flags().Bool("json", false, "print JSON")
	r.addSubcommand(cmd, "merge URL SOURCE", "Admit a session's edits", 2, mergeSession).
		Flags().Uint64("version", 0, "merge only up to the VERSION that list showed before your review")
	r.addSubcommand(cmd, "discard URL SOURCE", "Drop a fork, or a connection's edits that are held or refused", 2, func(cmd *cobra.Command, c *peer.Client, args []string) error {
		return c.Discard(cmd.Context(), args[0])
	})
	r.addSubcommand(cmd, "trust URL SOURCE|SOURCE_URL", "Merge a session as it changes, also from another host", 2, setTrust(session.Active))
	r.addSubcommand(cmd, "pause URL SOURCE|SOURCE_URL", "Hold a trust until \"sessions trust\" is run again", 2, setTrust(session.Paused))
	r.addSubcommand(cmd, "release URL SOURCE|SOURCE_URL", "End a trust; what it merged stays", 2, setTrust(session.Released))
	return cmd
}

func isSet(cmd *cobra.Command, flag string) bool {
	set, _ := cmd.Flags().GetBool(flag) // the command declares it
	return set
}

func listSessions(cmd *cobra.Command, c *peer.Client, _ []string) error {
	all, err := c.Sessions(cmd.Context())
	if err != nil {
		return err
	}
	shown := []session.Info{}
	for _, info := range all {
		if !info.Connection || info.Waiting > 0 || isSet(cmd, "all") {
			shown = append(shown, info)
		}
	}
	if isSet(cmd, "json") {
		return printJSON(cmd.OutOrStdout(), shown)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tPARENT\tOWNER\tVERSION\tSTATE")
	for _, info := range shown {
		state := "shared"
		if info.Waiting > 0 {
			state = fmt.Sprintf("%v (%s), %d bytes", info.Status, info.Code, info.Waiting)
		} else if info.Connection {
			state = "admitted"
		}
		for _, t := range info.Trusts {
			state += fmt.Sprintf(", trusts %v (%v)", t.Source, t.State)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", info.Name, cmp.Or(info.Parent, "-"), who(info.User, fmt.Sprintf("%.16s", info.Owner)), info.Version, state)
	}
	return table.Flush()
}

func previewSession(cmd *cobra.Command, c *peer.Client, args []string) error {
	d, err := c.Preview(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	if isSet(cmd, "json") {
		return printRoot(d, cmd.OutOrStdout(), nil)
	}
	return printDocument(d, cmd.OutOrStdout())
}

func redlineSession(cmd *cobra.Command, c *peer.Client, args []string) error {
	revisions, err := c.Redline(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	if isSet(cmd, "json") {
		return printJSON(cmd.OutOrStdout(), append([]session.Revision{}, revisions...))
	}
	var text strings.Builder
	for i, revision := range revisions {
		if i == 0 || revision.Author != revisions[i-1].Author {
			fmt.Fprintf(&text, "by %s\n", who(revision.User, revision.Author.String()))
		}
		fmt.Fprintf(&text, "  %v\n", revision)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

// who names an application's user, or else a key.
func who(user, key string) string {
	if user == "" {
		return key
	}
	return strconv.Quote(user)
}

func mergeSession(cmd *cobra.Command, c *peer.Client, args []string) error {
	version, _ := cmd.Flags().GetUint64("version") // the command declares it
	duplicates, err := c.Merge(cmd.Context(), args[0], version)
	for _, d := range duplicates {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %d elements have the id %q: %v\n", cmd.CommandPath(), len(d.Nodes), d.Value, d.Nodes)
	}
	return err
}

func setTrust(state session.TrustState) remoteBody {
	return func(cmd *cobra.Command, c *peer.Client, args []string) (err error) {
		source := c.Address().With(args[0])
		if isURL(args[0]) {
			source, err = (hostconn.Config{URL: args[0]}).Address()
			if err != nil {
				return err
			}
		}
		return c.Trust(cmd.Context(), source, state)
	}
}
