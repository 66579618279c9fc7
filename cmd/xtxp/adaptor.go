package main

import (
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/harness"
)

func adaptorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adaptor",
		Short: "Answer the protocol of --impl with this engine",
		Long: `Adaptor reads the JSON lines that "xtxp replay --impl" sends, and answers each
as this engine does. Use it to see what your own adaptor should answer.
docs/adaptors.md defines the protocol.`,
		Example: `  echo '{"do":"import","id":1,"profile":"plain","xml":"<a/>"}' | xtxp adaptor` + "\n" + `  xtxp replay --impl "xtxp adaptor" vectors`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return harness.Serve(cmd.InOrStdin(), cmd.OutOrStdout()) },
	}
}

// implFlags name another implementation to run on.
type implFlags struct {
	command string
	timeout time.Duration
}

func (f *implFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.command, "impl", "", "check the implementation behind this `command`, which speaks the protocol of docs/adaptors.md")
	cmd.Flags().DurationVar(&f.timeout, "timeout", harness.DefaultTimeout, "how long --impl may take over one answer")
}

// adaptor returns nil without --impl.
func (f *implFlags) adaptor(cmd *cobra.Command) (*harness.Adaptor, error) {
	if !cmd.Flags().Changed("impl") {
		return nil, refuseFlags(cmd, "without --impl", "timeout")
	}
	words, closed := splitWords(f.command)
	switch {
	case !closed:
		return nil, usagef("--impl has a quote that is not closed")
	case len(words) == 0:
		return nil, usagef("--impl needs a command")
	case f.timeout <= 0:
		return nil, usagef("--timeout must be above 0")
	}
	return &harness.Adaptor{Command: words, Timeout: f.timeout, Stderr: cmd.ErrOrStderr()}, nil
}

// refuseFlags fails if one of the flags is given.
func refuseFlags(cmd *cobra.Command, when string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return usagef("--%s has no meaning %s", name, when)
		}
	}
	return nil
}

// splitWords splits a command line at white space outside single and double
// quotes. A backslash is no escape, so that Windows paths stay as they are.
func splitWords(line string) (words []string, closed bool) {
	var word strings.Builder
	var quote rune
	begun := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, quote == 0
}
