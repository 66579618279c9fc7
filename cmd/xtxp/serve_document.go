package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/crdt/framing"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// documentFlags say which document serve creates and prints URLs for.
type documentFlags struct {
	path, root string
	plain      bool
	tokenLife  time.Duration
}

func (f *documentFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "path", "", "the document's `PATH` on the host (default FILE's name)")
	flags.StringVar(&f.root, "root", defaultRoot, "FILE is a Yjs update with the root fragment `NAME`; with --path and no FILE, start empty")
	flags.BoolVar(&f.plain, "plain", false, "create the document in the plain profile, which any Yjs client can edit")
	flags.DurationVar(&f.tokenLife, "expires", defaultTokenLife, "how long the printed URLs last")
}

// open creates the document that the command line names, if it is absent, and
// prints its URLs.
func (f *documentFlags) open(ctx context.Context, cmd *cobra.Command, args []string, s store.Store, h *host.Host, o host.Options, secure bool) error {
	path, owner := f.path, session.KeyOf(o.Key)
	if len(args) == 1 && args[0] != "-" {
		path = cmp.Or(path, strings.TrimSuffix(strings.TrimSuffix(filepath.Base(args[0]), framing.Ext), ".update"))
	}
	if path == "" {
		if len(args) == 1 || cmd.Flags().Changed("root") {
			return usagef("give the document a --path")
		}
		paths, err := s.List(ctx)
		if err != nil || len(paths) != 1 {
			o.Logger.Info("no URLs printed: name a document with FILE or --path", "documents", len(paths))
			return err
		}
		path = paths[0]
	}
	address := path + "@" + session.Main
	err := h.Authorize(ctx, address, owner, session.Write)
	if errors.Is(err, errcode.NoDocument) && (len(args) == 1 || cmd.Flags().Changed("root")) {
		config := session.Config{Owner: owner, Root: f.root}
		if len(args) == 1 {
			config.Genesis, err = f.genesis(cmd, args[0])
			if err != nil {
				return err
			}
		}
		err = h.Create(ctx, path, config)
		if errors.Is(err, errcode.DocumentExists) { // by another host, just now
			err = h.Authorize(ctx, address, owner, session.Write)
		}
	} else if err == nil && len(args) == 1 {
		o.Logger.Info("the document exists, so the file was not read", "document", path, "file", args[0])
	}
	if denied := new(session.Error); errors.As(err, &denied) && denied.Key == owner {
		o.Logger.Warn("no URLs printed: another key owns the document", "document", path)
		return nil
	} else if err != nil {
		return err
	}
	return f.printURLs(cmd, o, address, secure)
}

func (f *documentFlags) genesis(cmd *cobra.Command, name string) ([]byte, error) {
	if ext := filepath.Ext(name); cmd.Flags().Changed("root") || ext == ".update" || ext == framing.Ext {
		d, err := loadDoc(cmd, []string{name})
		if err != nil {
			return nil, err
		}
		return d.State(), nil
	}
	d, err := importFile(cmd, name, f.plain)
	if err != nil {
		return nil, err
	}
	return d.State(), nil
}

func (f *documentFlags) printURLs(cmd *cobra.Command, o host.Options, address string, secure bool) error {
	at, err := session.ParseAddress(o.Name + "/" + address)
	if err != nil {
		return err
	}
	token := session.Token{Session: at, Level: session.Write, Expires: time.Now().Add(f.tokenLife)}.Sign(o.Key)
	s := ""
	if secure {
		s = "s"
	}
	path := url.URL{Path: "/" + address}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "page: %s\nsync: ws%s://%s%s?token=%s\n",
		host.PageLink("http"+s+"://"+o.Name, address, token), s, o.Name, path.EscapedPath(), token)
	return err
}
