package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	natsclient "github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/store/nats"
	"github.com/xtxp/xtxp/store/postgres"
)

// A fullStore can do all that the commands need.
type fullStore interface {
	store.Replacer
	store.Eraser
}

// openStore opens place, which is a data folder or the URL of PostgreSQL or of NATS.
// A source is not set up if it has no store.
func openStore(ctx context.Context, place string, source bool) (fullStore, error) {
	switch scheme, _, _ := strings.Cut(place, "://"); {
	case !isServer(place):
		if err := checkFolderName(place); err != nil {
			return nil, err
		}
		return bolt.Open(place)
	case scheme == "postgres", scheme == "postgresql":
		return postgres.Open(ctx, place, postgres.Options{MustExist: source})
	case !slices.Contains([]string{"nats", "tls", "ws", "wss"}, scheme):
		return nil, usagef("a store's URL starts with postgres://, nats:// or tls://")
	}
	return openNATS(ctx, place, nil)
}

// checkFolderName keeps a URL from becoming a folder, with its password in the name.
func checkFolderName(path string) error {
	if scheme, _, found := strings.Cut(path, ":/"); found && len(scheme) > 1 && !exists(path) { // one letter is a drive
		return usagef("a data folder is needed, and %s:/… looks like a URL", scheme)
	}
	return nil
}

func openNATS(ctx context.Context, url string, logger *slog.Logger) (fullStore, error) {
	o := nats.Options{Logger: logger}
	if file := os.Getenv("NATS_CREDS"); file != "" {
		o.Connect = append(o.Connect, natsclient.UserCredentials(file))
	}
	return nats.Open(ctx, url, o)
}

// checkSource fails if place is a folder with no store in it.
func checkSource(place string) error {
	if isServer(place) {
		return nil
	}
	if _, err := os.Stat(filepath.Join(place, bolt.FileName)); err != nil {
		return fmt.Errorf("%s is not a data folder: %w", place, err)
	}
	return nil
}

// readStore runs use on the store at place. For a folder that is a copy in scratch, which
// it removes, since to open a folder's own file may migrate or rebuild it.
func readStore(ctx context.Context, place, scratch string, use func(store.Store) error) error {
	var unlisted error
	if !isServer(place) {
		defer os.RemoveAll(scratch)
		complete, err := bolt.Recover(scratch, place)
		if err != nil {
			return err
		}
		if !complete {
			unlisted = errcode.StoreFormat.Errorf("the list of documents is damaged: any that is not named above is lost")
		}
		place = scratch
	}
	s, err := openStore(ctx, place, true)
	if err != nil {
		return err
	}
	err = use(s)
	return errors.Join(err, unlisted, s.Close())
}

func copyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy every document between data folders, NATS and PostgreSQL",
		Long: `Copy every document, with its sessions, grants and history, from one store to
another. Each of FROM and TO is a data folder or a NATS or PostgreSQL URL. The
names of the copied documents go to standard output.

A document that is damaged, or that TO already has, is left alone, and makes the
command fail once the others are copied. Names that are deleted stay so in TO.

Stop the hosts first: later edits stay behind.`,
		Example: "  xtxp copy data nats://127.0.0.1:4222\n  xtxp copy nats://127.0.0.1:4222 backup",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkSource(args[0]); err != nil {
				return err
			}
			var stores [2]store.Store
			for i, place := range args {
				stores[i], err = openStore(cmd.Context(), place, i == 0)
				if err != nil {
					return err
				}
				defer func() { err = errors.Join(err, stores[i].Close()) }()
			}
			copied, skipped, err := store.Copy(cmd.Context(), stores[1], stores[0])
			for _, name := range copied {
				fmt.Fprintln(cmd.OutOrStdout(), name)
			}
			if err == nil && len(skipped) > 0 {
				return errcode.DocumentExists.Errorf("left alone %d that the target already has, or has deleted, such as %q", len(skipped), skipped[0])
			}
			return err
		},
	}
}

func isServer(place string) bool { return strings.Contains(place, "://") }
