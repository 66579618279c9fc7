package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A restoration is one run of xtxp restore.
type restoration struct {
	from, to string
	named    bool // the documents are, and not simply all
	undelete bool

	out, warnings io.Writer
	dst           fullStore
	kept          string // the folder that holds what is replaced, once there is one
}

func restoreCommand() *cobra.Command {
	var r restoration
	cmd := &cobra.Command{
		Use:   "restore [--undelete] BACKUP TO [DOCUMENT...]",
		Short: "Restore some or all documents from a backup",
		Long: `Restore puts the named documents of the folder BACKUP, or all of them, into TO, a
data folder or a server's URL. Stop TO's hosts first. Each document arrives whole or
not at all, and TO's other documents are left alone.

What is replaced is kept in a new folder, replaced-TIME, in TO or for a URL in the
working folder. Its grants and revocations hold. The command prints who has access
afterwards.

A restore does not undo edits: writers send what they have when they reconnect.
A document that TO has deleted stays so, unless it is named with --undelete.`,
		Example: "  xtxp restore /backups/xtxp xtxp-data\n  xtxp restore /backups/xtxp nats://127.0.0.1:4222 drawing.svg",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			r.from, r.to, r.out, r.warnings = args[0], args[1], cmd.OutOrStdout(), cmd.ErrOrStderr()
			return r.run(ctx, args[2:])
		},
	}
	cmd.Flags().BoolVar(&r.undelete, "undelete", false, "restore the named documents even if TO has deleted them; their tokens work again")
	return cmd
}

func (r *restoration) run(ctx context.Context, names []string) (err error) {
	if isServer(r.from) {
		return usagef("BACKUP must be a folder")
	}
	r.named = len(names) > 0
	if r.undelete && !r.named {
		return usagef("--undelete needs the names of the documents")
	}
	if err := checkSource(r.from); err != nil {
		return err
	}
	if sameFolder(r.from, r.to) {
		return usagef("BACKUP and TO are the same folder")
	}
	scratch, err := os.MkdirTemp("", "xtxp")
	if err != nil {
		return err
	}
	return readStore(ctx, r.from, scratch, func(src store.Store) error {
		all, err := store.Names(ctx, src)
		if err != nil {
			return err
		}
		if !r.named {
			return r.restoreAll(ctx, src, all)
		}
		for _, name := range names {
			if !slices.Contains(all, name) {
				return errcode.NoDocument.Errorf("%s does not have %q", r.from, name)
			}
		}
		return r.restoreAll(ctx, src, slices.Compact(slices.Sorted(slices.Values(names))))
	})
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r *restoration) restoreAll(ctx context.Context, src store.Store, names []string) (err error) {
	r.dst, err = openStore(ctx, r.to, false)
	switch {
	case errors.Is(err, store.ErrInUse):
		return fmt.Errorf("stop the host first: %w", err)
	case errors.Is(err, errcode.StoreFormat):
		return fmt.Errorf("restore to a new place, since this one cannot be opened: %w", err)
	case err != nil:
		return err
	}
	defer func() { err = errors.Join(err, r.dst.Close()) }()
	if err := r.restoreKey(); err != nil {
		return err
	}
	var refusals []error
	for _, name := range names {
		refusal, err := r.restore(ctx, src, name)
		if refusal != nil {
			refusals = append(refusals, fmt.Errorf("%s: not restored: %w", name, refusal))
		}
		if err != nil {
			return errors.Join(append(refusals, fmt.Errorf("stopped at %s: %w", name, err))...)
		}
	}
	return errors.Join(refusals...)
}

// restoreKey gives a folder the backup's key, unless it has one.
func (r *restoration) restoreKey() error {
	from, to := filepath.Join(r.from, ownerKeyFile), filepath.Join(r.to, ownerKeyFile)
	if isServer(r.to) || !exists(from) {
		return nil
	}
	if err := copyKey(to, from); err != nil {
		return err
	}
	if !sameKey(to, from) {
		fmt.Fprintf(r.warnings, "warning: %s stays, and is not the backup's key, %s\n", to, from)
	}
	return syncFolder(r.to)
}

// restore restores one document. After a refusal, unlike an error, the others can follow.
func (r *restoration) restore(ctx context.Context, src store.Store, name string) (refusal, err error) {
	saved, err := readStored(ctx, src, name)
	if err != nil {
		return nil, err
	}
	present, err := readStored(ctx, r.dst, name)
	absent := errors.Is(err, errcode.NoDocument)
	m, whole := saved.machine()
	switch {
	case err != nil && !absent:
		return nil, err
	case saved.Deleted && (r.named || !absent && !present.Deleted):
		return errcode.DocumentDeleted.Errorf("it was deleted before the backup was made"), nil
	case present.Deleted && r.named && !r.undelete:
		return errcode.DocumentDeleted.Errorf("it was deleted; to bring it back, add --undelete"), nil
	case saved.Deleted, present.Deleted && !r.undelete:
		fmt.Fprintf(r.out, "%s: stays deleted\n", name)
		return nil, r.dst.Delete(ctx, name, saved.Note)
	case !whole:
		return errcode.StoreFormat.Errorf("it is damaged in the backup"), nil
	}
	records, notes, refusal := carryAccess(m, present)
	if refusal != nil {
		return refusal, nil
	}
	saved.Log.Records = append(saved.Log.Records, records...)
	outcome := "restored"
	switch {
	case absent:
		err = r.dst.Create(ctx, name, saved.Log)
	case present.Deleted:
		err = r.dst.Replace(ctx, name, saved.Log)
	default:
		err = r.replace(ctx, present, saved.Log)
		outcome = "restored; what it replaces is in " + r.kept
	}
	if errors.Is(err, store.ErrInUse) {
		return fmt.Errorf("stop the hosts first: %w", err), nil
	} else if err != nil {
		return nil, err
	}
	fmt.Fprintf(r.out, "%s: %s\n", name, outcome)
	for _, note := range notes {
		fmt.Fprintf(r.out, "  %s\n", note)
	}
	return nil, nil
}
