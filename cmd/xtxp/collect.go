package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/peer"
)

func isURL(arg string) bool { return strings.Contains(arg, "://") }

// collectOnHosts lets the command compact take the URL of a document in place of files.
func collectOnHosts(compact *cobra.Command) {
	var r remote
	var age time.Duration
	r.addFlags(compact.Flags())
	compact.Flags().DurationVar(&age, "older-than", 0, "with a URL, collect only what was deleted at least `AGE` ago, such as 720h")
	onFiles := compact.RunE
	onHost := r.run(func(cmd *cobra.Command, c *peer.Client, _ []string) error { return collectRemote(cmd, c, age) })
	compact.RunE = func(cmd *cobra.Command, args []string) error {
		given, remote := cmd.Flags().Changed, slices.ContainsFunc(args, isURL)
		switch {
		case !remote && given("older-than"):
			return usagef("--older-than needs a URL: a file does not say when anything was deleted")
		case !remote:
			return onFiles(cmd, args)
		case len(args) > 1 || !isSet(cmd, "collect") || given("from") || given("to"):
			return usagef("a URL goes with --collect, and with no file, --from or --to")
		case age < 0:
			return usagef("--older-than %v is negative", age)
		}
		return onHost(cmd, args)
	}
}

// collectRemote also says what may still hold content, since its user may want a secret gone.
func collectRemote(cmd *cobra.Command, c *peer.Client, age time.Duration) error {
	forks, err := c.Collect(cmd.Context(), age)
	if err != nil {
		return err
	}
	versions, err := c.Versions(cmd.Context())
	if err != nil {
		return err
	}
	sessions, err := c.Sessions(cmd.Context())
	if err != nil {
		return err
	}
	var names, waiting []string
	for _, v := range versions {
		names = append(names, v.Name)
	}
	for _, s := range sessions {
		if s.Waiting > 0 {
			waiting = append(waiting, s.Name)
		}
	}
	kept := func(what string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: kept %s: %s\n", cmd.CommandPath(), what, strings.Join(names, " "))
		}
	}
	kept(`what these versions show, until "xtxp versions drop"`, names)
	kept(`what these forks need, until "xtxp sessions discard"`, forks)
	kept(`the edits that wait in these sessions, until "xtxp sessions discard"`, waiting)
	if len(names)+len(forks) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: in a linked document, every reader still gets the removed nodes that a version or a fork keeps\n", cmd.CommandPath())
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "collected %s/%s\n", c.Address().Host, c.Address().Path)
	return err
}
