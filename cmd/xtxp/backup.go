package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

func backupCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "backup FROM TO",
		Short: "Back up a host or a cluster, also while it runs",
		Long: `Backup copies every document in FROM, a data folder or a server's URL, to the folder
TO, with the owner's key. Hosts may be running. TO has every edit that they had
acknowledged when the command began, and can be served as it is.

An earlier backup in TO is replaced once the new one is complete and on disk.
If anything fails, as when a document is damaged, the earlier one stays and the
exit status is 1. A document that was deleted leaves the backup too.`,
		Example: "  xtxp backup xtxp-data /backups/xtxp\n  xtxp backup --key owner.key nats://127.0.0.1:4222 /backups/xtxp",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			from, to := args[0], args[1]
			if isServer(to) {
				return usagef("TO must be a folder")
			}
			if err := checkSource(from); err != nil {
				return err
			}
			key := cmp.Or(keyFile, filepath.Join(from, ownerKeyFile))
			_, err := readKey(key)
			if keyFile == "" && (isServer(from) || errors.Is(err, fs.ErrNotExist)) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning: the owner's key is not backed up; give it with --key")
				key = ""
			} else if err != nil {
				return err
			}
			names, err := backUp(ctx, from, to, key)
			if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "backed up to %s: %d documents\n", to, len(names))
			return err
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "back up the owner's private key in `FILE` (default FROM/owner.key)")
	return cmd
}

// backUp writes a backup beside the one in the folder to, and then puts it in its place.
func backUp(ctx context.Context, from, to, keyFile string) (names []string, err error) {
	folder, err := lockBackupFolder(to)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.lock.Close()) }()
	names, damage, err := writeDraft(ctx, from, folder.draft)
	if err == nil && damage != nil {
		return nil, fmt.Errorf("%w\nthe %d sound documents are in %s", damage, len(names), folder.draft)
	}
	if err == nil {
		err = folder.publish(ctx, keyFile)
	}
	return names, errors.Join(err, os.RemoveAll(folder.draft))
}

// writeDraft makes a store in draft of the sound documents in from.
func writeDraft(ctx context.Context, from, draft string) (names []string, damage, err error) {
	dst, err := bolt.Open(draft)
	if err != nil {
		return nil, nil, err
	}
	err = readLive(ctx, from, filepath.Join(draft, "recovered.part"), func(d storedDocument) error {
		if d.Deleted {
			return dst.Delete(ctx, d.Name, d.Note)
		}
		if _, loss := rescue(d.Name, d.Log, !d.Damaged); loss != "" {
			damage = errors.Join(damage, errcode.StoreFormat.Errorf("document %q is damaged", d.Name))
			return nil
		}
		names = append(names, d.Name)
		return dst.Create(ctx, d.Name, d.Log)
	})
	if err != nil {
		err = errors.Join(damage, err)
	}
	return names, damage, errors.Join(err, dst.Close())
}

// readLive visits the documents at place, through the host that has it locked if there is one.
func readLive(ctx context.Context, place, scratch string, visit func(storedDocument) error) error {
	err := readStore(ctx, place, scratch, func(s store.Store) error { return eachDocument(ctx, s, visit) })
	if !errors.Is(err, store.ErrInUse) {
		return err
	}
	conn, unreachable := dialHost(place)
	if unreachable != nil {
		return fmt.Errorf("%w, which offers no backups (%w); stop it, or try again if it is starting", err, unreachable)
	}
	return receiveFromHost(ctx, conn, visit)
}

// A storedDocument is a log up to its end, or up to its damage, or what a deletion has left.
type storedDocument struct {
	Name    string
	Log     store.Batch
	Damaged bool
	Deleted bool
	Note    []byte
}

func readStored(ctx context.Context, s store.Store, name string) (storedDocument, error) {
	found, err := readSound(ctx, s, name)
	if deleted, ok := errors.AsType[*store.DeletedError](err); ok {
		return storedDocument{Name: name, Deleted: true, Note: deleted.Note}, nil
	}
	if err != nil && !errors.Is(err, errcode.StoreFormat) {
		return storedDocument{}, fmt.Errorf("read %q: %w", name, err)
	}
	return storedDocument{Name: name, Log: found, Damaged: err != nil}, nil
}

func eachDocument(ctx context.Context, s store.Store, visit func(storedDocument) error) error {
	names, err := store.Names(ctx, s)
	if err != nil {
		return err
	}
	for _, name := range names {
		d, err := readStored(ctx, s, name)
		if err != nil {
			return err
		}
		if err := visit(d); err != nil {
			return err
		}
	}
	return nil
}
