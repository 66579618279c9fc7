package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/xtxp/xtxp/peer"
)

// remote holds the flags of the commands that sign for a host or talk to one.
type remote struct {
	keyFile string
	options peer.Options // without a key until loadKey
	timeout time.Duration
	gauge   *gauge
}

func (r *remote) addIdentityFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.keyFile, "key", os.Getenv("XTXP_KEY"), "act as the private key in `FILE` (or set XTXP_KEY)")
	flags.StringVar(&r.options.HostName, "host-name", "", "the host's own `NAME`, where the URL reaches it by another")
}

func (r *remote) addFlags(flags *pflag.FlagSet) {
	r.addIdentityFlags(flags)
	flags.DurationVar(&r.timeout, "timeout", 30*time.Second, "how long to wait for the host while no transfer moves")
}

// wait returns the context for one wait for the host. The first comes before connecting.
func (r *remote) wait(ctx context.Context, cmd *cobra.Command) (context.Context, context.CancelFunc) {
	if r.gauge == nil {
		r.gauge = newGauge(cmd.ErrOrStderr())
		r.options.OnProgress = r.gauge.update
	}
	return r.gauge.withTimeout(ctx, r.timeout)
}

func (r *remote) loadKey(required bool) (err error) {
	switch {
	case r.keyFile != "":
		r.options.Key, err = readKey(r.keyFile)
	case required:
		err = usagef("give a private key with --key or XTXP_KEY; the owner's is owner.key in the host's data folder")
	}
	return err
}

// A remoteBody is a command's work on a host. args are those after the URL.
type remoteBody func(cmd *cobra.Command, c *peer.Client, args []string) error

// addSubcommand adds to group a command of fn, which takes so many arguments.
func (r *remote) addSubcommand(group *cobra.Command, use, short string, args int, fn remoteBody) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: r.run(fn)}
	group.AddCommand(cmd)
	return cmd
}

// run makes a command of fn, whose first argument is the URL of a session.
func (r *remote) run(fn remoteBody) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := r.loadKey(true); err != nil {
			return err
		}
		ctx, cancel := r.wait(cmd.Context(), cmd)
		defer cancel()
		c, err := peer.Dial(ctx, args[0], r.options)
		if err != nil {
			return err
		}
		defer c.Close()
		cmd.SetContext(ctx)
		return fn(cmd, c, args[1:])
	}
}
