package main

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
)

func versionsCommand() *cobra.Command {
	var r remote
	cmd := &cobra.Command{
		Use:   "versions COMMAND --key FILE URL ...",
		Short: "Make, list, read, restore and drop a session's named versions",
		Long: `A named version is the session at URL as it was at one moment. No collection
drops what it shows. Making, restoring and dropping one need write access.`,
		Example: `  export XTXP_KEY=xtxp-data/owner.key
  xtxp versions make ws://127.0.0.1:7070/drawing.svg v1
  xtxp versions read ws://127.0.0.1:7070/drawing.svg v1 > v1.svg
  xtxp versions restore ws://127.0.0.1:7070/drawing.svg v1`,
	}
	r.addFlags(cmd.PersistentFlags())
	r.addSubcommand(cmd, "make URL NAME", "Give a name to the session as it is now", 2, changeVersion((*peer.Client).MakeVersion)).
		Aliases = []string{"create", "add", "save"}
	list := r.addSubcommand(cmd, "list URL", "List the named versions, oldest first", 1, listVersions)
	list.Flags().Bool("json", false, "print JSON, with whole keys and snapshots")
	read := r.addSubcommand(cmd, "read URL NAME", "Print the document as it was", 2, readVersion)
	read.Aliases = []string{"show", "get"}
	read.Flags().String("print", "", printUsage)
	r.addSubcommand(cmd, "restore URL NAME", "Make the session look as it did, by a new edit", 2, changeVersion((*peer.Client).RestoreVersion))
	r.addSubcommand(cmd, "drop URL NAME", "Forget a version, so that a collection may drop what only it shows", 2, changeVersion((*peer.Client).DropVersion)).
		Aliases = []string{"delete", "remove"}
	return cmd
}

func changeVersion(change func(*peer.Client, context.Context, string) error) remoteBody {
	return func(cmd *cobra.Command, c *peer.Client, args []string) error {
		return change(c, cmd.Context(), args[0])
	}
}

func listVersions(cmd *cobra.Command, c *peer.Client, _ []string) error {
	versions, err := c.Versions(cmd.Context())
	if err != nil {
		return err
	}
	if isSet(cmd, "json") {
		return printJSON(cmd.OutOrStdout(), append([]session.Version{}, versions...))
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tTIME\tAUTHOR")
	for _, v := range versions {
		fmt.Fprintf(table, "%s\t%s\t%.16s\n", v.Name, v.Time.UTC().Format(time.RFC3339), v.Author)
	}
	return table.Flush()
}

func readVersion(cmd *cobra.Command, c *peer.Client, args []string) error {
	what, _ := cmd.Flags().GetString("print") // the command declares it
	show, err := printer(what)
	if err != nil {
		return err
	}
	d, err := c.ReadVersion(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	return show(d, cmd.OutOrStdout())
}
