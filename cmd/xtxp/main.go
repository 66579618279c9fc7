// Command xtxp imports, edits, merges and serves XML documents that several
// people change at once. Run "xtxp help" for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// commands returns the subcommands, in the order that help lists them.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		importCommand(),
		exportCommand(),
		hashCommand(),
		editCommand(),
		compactCommand(),
		mergeCommand(),
		gitSetupCommand(),
		diffCommand(),
		patchCommand(),
		serveCommand(),
		peerCommand(),
		keygenCommand(),
		grantCommand(),
		tokenCommand(),
		forkCommand(),
		sessionsCommand(),
		versionsCommand(),
		deleteCommand(),
		backupCommand(),
		restoreCommand(),
		copyCommand(),
		salvageCommand(),
		replayCommand(),
		fuzzCommand(),
		adaptorCommand(),
	}
}

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func init() { cobra.EnableCommandSorting = false }

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "xtxp",
		Short: "Edit XML documents together",
		Long: `xtxp works on XML documents that several people edit at once.

A document is a set of Yrs updates. A file named UPDATE holds one; a name that
ends in .updates holds many. "-" is standard input. Results go to standard
output and messages to standard error.

Exit status: 0 done, 1 failed, 2 wrong usage.`,
		Version:       version(debug.ReadBuildInfo()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands()...)
	started := false
	prepare(root, &started)
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	fmt.Fprintf(stderr, "%s: %v\n", cmd.CommandPath(), err)
	if started && !errors.As(err, new(usageError)) {
		return exitFailed
	}
	fmt.Fprintf(stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
	return exitUsage
}

// version returns the module's version or, for a build that has none, its revision.
func version(build *debug.BuildInfo, known bool) string {
	if !known {
		return "unknown"
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" && build.Main.Version == "(devel)" {
			return setting.Value
		}
	}
	return cmp.Or(build.Main.Version, "unknown")
}

// prepare makes cmd and its subcommands set started once cobra has accepted
// their flags and arguments: any error before that is wrong usage. So is a
// group of commands run on its own.
func prepare(cmd *cobra.Command, started *bool) {
	body := cmd.RunE
	if body == nil {
		body = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q", args[0])
			}
			fmt.Fprintln(cmd.ErrOrStderr(), cmd.UsageString())
			return usagef("a command is required")
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*started = true
		return body(cmd, args)
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, started)
	}
}

// A usageError is a fault in the command line that cobra cannot see.
type usageError struct{ error }

// usagef returns an error that makes the exit status 2.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
