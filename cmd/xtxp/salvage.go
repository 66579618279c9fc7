package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

const ownerKeyFile = "owner.key"

func salvageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "salvage FROM TO",
		Short: "Save what can be saved of a damaged store",
		Long: `Salvage copies all that is sound in FROM to the new folder TO, and says what
became of each document. FROM is a host's data folder, a peer's folder or a
server's URL, and is not changed. Stop whatever uses it first.

A document that is not whole is saved up to the damage. What it lost may have
been a revocation, so every grant is revoked and every trust paused: grant
access again.

The exit status is 1 unless every document is whole.`,
		Example: "  xtxp salvage xtxp-data saved\n  xtxp salvage nats://127.0.0.1:4222 saved",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return salvage(cmd.Context(), cmd.OutOrStdout(), args[0], args[1])
		},
	}
	return cmd
}

func salvage(ctx context.Context, out io.Writer, from, to string) error {
	if isServer(to) {
		return usagef("TO must be a folder; xtxp copy moves one into a cluster")
	}
	if _, err := os.Stat(filepath.Join(to, bolt.FileName)); err == nil {
		return fmt.Errorf("%s holds a store already", to)
	}
	ownKey := filepath.Join(from, ownerKeyFile)
	return readStore(ctx, from, filepath.Join(to, "recovered.part"), func(src store.Store) error {
		if names, err := store.Names(ctx, src); err != nil || len(names) == 0 {
			return cmp.Or(err, errcode.StoreFormat.Errorf("nothing could be saved; if this is a peer's folder, its unsent edits are lost"))
		}
		if !isServer(from) {
			if err := copyKey(filepath.Join(to, ownerKeyFile), ownKey); err != nil {
				return err
			}
		}
		dst, err := bolt.Open(to)
		if err != nil {
			return err
		}
		err = salvageAll(ctx, out, dst, src)
		return errors.Join(err, dst.Close())
	})
}

// copyKey copies a key's file, if there is one. A host would otherwise make a new owner.
func copyKey(to, from string) error {
	key, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = f.Write(key)
	return errors.Join(err, f.Sync(), f.Close())
}

func salvageAll(ctx context.Context, out io.Writer, dst store.Eraser, src store.Store) error {
	all, damaged := 0, 0
	err := eachDocument(ctx, src, func(d storedDocument) error {
		if d.Deleted {
			fmt.Fprintf(out, "%s: deleted\n", d.Name)
			return dst.Delete(ctx, d.Name, d.Note)
		}
		all++
		saved, loss := rescue(d.Name, d.Log, !d.Damaged)
		if saved != nil {
			if err := dst.Create(ctx, d.Name, *saved); err != nil {
				return err
			}
		}
		if loss != "" {
			damaged++
		}
		fmt.Fprintf(out, "%s: %s\n", d.Name, cmp.Or(loss, "whole"))
		return nil
	})
	if err == nil && damaged > 0 {
		return errcode.StoreFormat.Errorf("not whole: %d of %d documents", damaged, all)
	}
	return err
}

// readSound returns a log up to its end, or up to the damage that its error tells of.
func readSound(ctx context.Context, s store.Store, name string) (store.Batch, error) {
	log, err := s.Open(ctx, name)
	if err != nil {
		return store.Batch{}, err
	}
	defer log.Close()
	return store.Load(ctx, log)
}
