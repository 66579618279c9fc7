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

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/crdt/framing"
	"github.com/xtxp/xtxp/internal/roots"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// openDocument creates the document that the command line names, if it is absent, and
// prints its URLs.
func (f *serveFlags) openDocument(ctx context.Context, cmd *cobra.Command, args []string, s store.Store, h *host.Host) error {
	path, owner := f.path, session.KeyOf(f.host.Key)
	if len(args) == 1 && args[0] != "-" {
		path = cmp.Or(path, strings.TrimSuffix(filepath.Base(args[0]), updateExt(args[0])))
	}
	if path == "" {
		if len(args) == 1 || cmd.Flags().Changed("root") {
			return usagef("give the document a --path")
		}
		paths, err := store.Documents(ctx, s)
		if err != nil || len(paths) != 1 {
			f.host.Logger.Info("no URLs printed: name a document with FILE or --path", "documents", len(paths))
			return err
		}
		path = paths[0]
	}
	address := path + "@" + session.Main
	err := h.Authorize(ctx, address, owner, session.Write)
	if errors.Is(err, errcode.NoDocument) && (len(args) == 1 || cmd.Flags().Changed("root")) {
		config := session.Config{Owner: owner, Root: f.root}
		if len(args) == 1 {
			d, err := f.readDocument(cmd, args[0])
			if err != nil {
				return err
			}
			config.Genesis = d.State()
		}
		err = h.Create(ctx, path, config)
		if errors.Is(err, errcode.DocumentExists) { // by another host, just now
			err = h.Authorize(ctx, address, owner, session.Write)
		}
	} else if err == nil && len(args) == 1 {
		f.host.Logger.Info("the document exists, so the file was not read", "document", path, "file", args[0])
	}
	if errors.Is(err, errcode.NoDocument) {
		return fmt.Errorf("%w; to start it empty, add --root xmesh", err)
	}
	if errors.Is(err, errcode.DocumentDeleted) { // a host that is restarted as it was must go on serving the others
		f.host.Logger.Warn("no URLs printed: the document was deleted, and its name cannot be used again; choose another with --path", "document", path)
		return nil
	}
	if denied, ok := errors.AsType[*session.Error](err); ok && denied.Key == owner {
		f.host.Logger.Warn("no URLs printed: another key owns the document", "document", path)
		return nil
	} else if err != nil && !errors.Is(err, errcode.StoreFormat) { // the host has logged that, and serves the others
		return err
	}
	return f.printURLs(cmd, address)
}

// updateExt returns the ending of a file's name if that says it holds updates or a saved form.
func updateExt(name string) string {
	if ext := filepath.Ext(name); ext == ".update" || ext == ".saved" || ext == framing.Ext {
		return ext
	}
	return ""
}

// readDocument reads FILE, as updates or as XML.
func (f *serveFlags) readDocument(cmd *cobra.Command, name string) (*doc.Doc, error) {
	if cmd.Flags().Changed("root") || updateExt(name) != "" {
		d, err := loadDoc(cmd, []string{name})
		if err != nil || !cmd.Flags().Changed("root") && roots.OnlyData(d) {
			return d, err
		}
		return d, needXML(d, "--root names the XML root; leave it out if there is none")
	}
	return importFile(cmd, name, f.plain)
}

func (f *serveFlags) printURLs(cmd *cobra.Command, address string) error {
	at, err := session.ParseAddress(f.host.Name + "/" + address)
	if err != nil {
		return err
	}
	token := session.Token{Session: at, Level: session.Write, Expires: time.Now().Add(f.tokenLife)}.Sign(f.host.Key)
	s := ""
	if f.certFile != "" {
		s = "s"
	}
	path := url.URL{Path: "/" + address}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "page: %s\nsync: ws%s://%s%s?token=%s\n",
		host.PageLink("http"+s+"://"+f.host.Name, address, token), s, f.host.Name, path.EscapedPath(), token)
	return err
}
