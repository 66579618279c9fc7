package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/peer"
)

// noticeAfter is how long a peer that is ending waits for the host before it says so.
const noticeAfter = 300 * time.Millisecond

type peerFlags struct {
	remote
	ops, print  string
	updates     []string
	interactive bool
	watch       string
}

func peerCommand() *cobra.Command {
	var f peerFlags
	cmd := &cobra.Command{
		Use:   "peer [--key FILE] [--data FOLDER] [--ops FILE] [--watch FILE] URL",
		Short: "Read and edit a session on a host",
		Long: `Peer syncs with the session at URL, makes the edits that it is given, waits until
they are durable, and prints the document. It fails if they are held or refused.

With --data it keeps the replica and its unadmitted edits in a folder, so it can
edit --offline and send the edits next time.

With --watch it stays connected and keeps an XML file in step with the session:
each save becomes edits, and other people's edits are written to the file, in its
own layout. Leave the file's <?xtxp-version …?> line in: it says which version the
editor had.

With --interactive it stays connected, reads one command a line, and answers
each with one line of JSON:

` + peerCommands,
		Example: `  xtxp peer 'ws://127.0.0.1:7070/drawing.svg@main?token=…'
  xtxp peer --key ben.key --data ben --ops edits.json ws://127.0.0.1:7070/drawing.svg
  xtxp peer --watch drawing.svg 'ws://127.0.0.1:7070/drawing.svg@main?token=…'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	f.addFlags(flags)
	flags.StringVar(&f.options.Dir, "data", "", "keep the replica and its unadmitted edits in `FOLDER`")
	flags.BoolVar(&f.options.Offline, "offline", false, "do not connect; needs --data")
	flags.StringVar(&f.ops, "ops", "", "apply the JSON array of operations in `FILE`")
	flags.StringArrayVar(&f.updates, "send", nil, "apply and send an `UPDATE` file as this peer's work")
	flags.StringVar(&f.print, "print", "", printUsage)
	flags.BoolVarP(&f.interactive, "interactive", "i", false, "read commands from standard input")
	flags.Uint64Var(&f.options.Client, "client", 0, "edit under client ID `N`, and not a fresh one for each connection")
	flags.BoolVar(&f.options.Stock, "stock", false, "the host is a plain Yjs server, such as y-sweet")
	flags.StringVar(&f.options.Root, "root", "", "with --stock, the root fragment's `NAME` if it is not xmesh")
	flags.StringVar(&f.watch, "watch", "", "keep the XML `FILE` in step with the session until interrupted")
	cmd.MarkFlagsMutuallyExclusive("interactive", "print", "watch")
	return cmd
}

func (f *peerFlags) run(cmd *cobra.Command, url string) (err error) {
	show, err := printer(f.print)
	switch {
	case err != nil:
		return err
	case f.options.Offline && f.options.Dir == "":
		return usagef("--offline needs --data")
	case f.options.Root != "" && !f.options.Stock:
		return usagef("--root is for --stock: an xtxp host names the root itself")
	}
	if err := f.loadKey(false); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	opening, cancel := f.wait(ctx, cmd)
	defer cancel()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	w := &watcher{log: log.New(cmd.ErrOrStderr(), "", log.Ltime), stop: stopWatching}
	if f.watch != "" {
		f.options.OnStatus = w.onStatus
	}
	p, err := peer.Open(opening, url, f.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	if err := f.edit(ctx, cmd, p); err != nil {
		return err
	}
	switch {
	case f.interactive:
		err = f.converse(ctx, cmd, p)
	case f.watch != "":
		err = w.run(watching, p, f.watch)
	default:
		if err := f.finish(ctx, cmd, p); err != nil {
			return err
		}
		return show(p.Doc(), cmd.OutOrStdout())
	}
	if err != nil || p.Status().Unadmitted == 0 {
		return err
	}
	return f.linger(cmd, p)
}

// linger gives the host time to take the last edits, until another signal.
func (f *peerFlags) linger(cmd *cobra.Command, p *peer.Peer) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), os.Interrupt, syscall.SIGTERM)
	defer stop()
	notice := time.AfterFunc(noticeAfter, func() {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: waiting up to %v for the host to take the last edits; Ctrl-C stops waiting\n", cmd.CommandPath(), f.timeout)
	})
	err := f.finish(ctx, cmd, p)
	notice.Stop()
	return err
}

func (f *peerFlags) sync(ctx context.Context, p *peer.Peer) error {
	ctx, cancel := f.gauge.withTimeout(ctx, f.timeout)
	defer cancel()
	return p.Sync(ctx)
}

// edit makes the edits that the flags give. Paths refer to the session as it is
// now, so a kept replica catches up first.
func (f *peerFlags) edit(ctx context.Context, cmd *cobra.Command, p *peer.Peer) error {
	if err := eachUpdate(cmd, f.updates, p.Apply); err != nil || f.ops == "" {
		return err
	}
	data, err := readInput(cmd, f.ops)
	if err != nil {
		return err
	}
	if !f.options.Offline {
		if err := f.sync(ctx, p); err != nil && !p.Status().Connected {
			return err
		}
	}
	return applyOps(p, data)
}

func applyOps(p *peer.Peer, data []byte) error {
	batch, err := ops.Parse(data)
	if err == nil {
		_, err = ops.Apply(p.Doc(), batch...)
	}
	return err
}

// finish waits for the host's verdict, and says where the edits are if they are
// not admitted.
func (f *peerFlags) finish(ctx context.Context, cmd *cobra.Command, p *peer.Peer) error {
	if f.options.Offline && f.options.Dir != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: offline; edits waiting in %s: %d\n", cmd.CommandPath(), f.options.Dir, p.Status().Unadmitted)
		return p.Save()
	}
	err := f.sync(ctx, p)
	switch status := p.Status(); {
	case err == nil || status.Unadmitted == 0:
		return err
	case status.Connected && (status.Work == peer.Held || status.Work == peer.Refused):
		return fmt.Errorf("the edits are %v, and wait on the host in session %s: %w", status.Work, status.Session, err)
	case f.options.Dir != "":
		return fmt.Errorf("the edits are %v, and wait in %s: %w", status.Work, f.options.Dir, err)
	}
	return fmt.Errorf("the host has not acknowledged the edits: %w", err)
}
