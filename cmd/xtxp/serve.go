package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/store/postgres"
)

const shutdownTimeout = 30 * time.Second

type serveFlags struct {
	listen, data, keyFile string
	nats, postgres        string
	certFile, certKeyFile string
	remotes               []string
	logJSON               bool
	logLevel              slog.Level
	host                  host.Options

	// The document to create, and to print URLs for.
	path, root string
	plain      bool
	tokenLife  time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [--listen ADDR] [--data FOLDER] [FILE]",
		Short: "Host documents for people and programs to edit together",
		Long: `Serve hosts the documents in the data folder, and adds FILE to them unless one of
its name is there. FILE is XML, or else a Yjs update or a saved form if --root is
given or its name ends in .update, .updates or .saved. It is never written to.

It prints the URL of the live page, and one for Yjs clients and xtxp peer.
Both hold a token that lets its bearer edit. Nobody else has access until the
owner, whose key is made on the first run, grants it.`,
		Example: `  xtxp serve drawing.svg
  xtxp serve board.update
  xtxp serve --root prosemirror --origin 'localhost:*' notes.update
  xtxp serve --listen :443 --name example.com --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7070", "listen on `ADDR`; port 0 picks a free one")
	flags.StringVar(&f.data, "data", "xtxp-data", "keep the documents and the owner's key in `FOLDER`")
	flags.StringVar(&f.nats, "nats", "", "keep the documents in the NATS cluster at `URL` instead (NATS_CREDS may name a credentials file)")
	flags.StringVar(&f.postgres, "postgres", "", "keep the documents in the PostgreSQL database at `URL` instead (PGPASSWORD may have the password)")
	flags.StringVar(&f.keyFile, "key", "", "the owner's private key `FILE`, made if absent (default owner.key in the data folder)")
	flags.StringVar(&f.host.Name, "name", "", "the `HOST[:PORT]` that clients dial, which signatures name (default the listening address)")
	flags.StringArrayVar(&f.host.Origins, "origin", nil, "let pages from other origins that match `PATTERN` connect")
	flags.StringArrayVar(&f.remotes, "remote", nil, "let sessions trust those of the host at `URL`")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve TLS with the certificate chain in `FILE`")
	flags.StringVar(&f.certKeyFile, "tls-key", "", "the certificate's private key `FILE`")
	flags.StringVar(&f.path, "path", "", "the document's `PATH` on the host (default FILE's name)")
	flags.StringVar(&f.root, "root", defaultRoot, "FILE is a Yjs update with the root fragment `NAME`; with --path and no FILE, start empty")
	flags.BoolVar(&f.plain, "plain", false, "create the document in the plain profile, which any Yjs client can edit")
	flags.DurationVar(&f.tokenLife, "expires", defaultTokenLife, "how long the printed URLs last")
	flags.DurationVar(&f.host.CollectAfter, "collect-after", 0, "drop for good what was deleted `AGE` ago, such as 720h (default: keep everything)")
	flags.IntVar(&f.host.Limits.Connections, "max-connections", 0, "the most WebSockets at once (default 10000)")
	flags.IntVar(&f.host.Limits.ConnectionsPerAddress, "max-address-connections", 0, "the most WebSockets and requests at once from one client address (default 2000, or a fifth of --max-connections if more)")
	flags.IntVar(&f.host.Limits.RequestsPerAddress, "max-address-rate", 0, "requests and new WebSockets from one client address each second (default 500)")
	flags.StringSliceVar(&f.host.TrustedProxies, "trusted-proxy", nil, "believe X-Forwarded-For from these `NETWORKS`, such as private,192.0.2.0/24 (default private)")
	flags.IntVar(&f.host.Limits.MessageBytes, "max-message", 0, "the largest message of a Yjs client or a reader, in `BYTES` (default 16 MiB)")
	flags.IntVar(&f.host.Limits.TransferBytes, "max-transfer", 0, "the largest edit that a writer's peer sends in parts, in `BYTES` (default 4 GiB)")
	flags.IntVar(&f.host.Limits.MessagesPerSecond, "max-rate", 0, "messages read from one connection each second (default 5000)")
	flags.BoolVar(&f.logJSON, "log-json", false, "log JSON, and not key=value text")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log from `LEVEL` up: info, warn or error")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("nats", "postgres")
	return cmd
}

func (f *serveFlags) openStore(ctx context.Context) (fullStore, error) {
	switch {
	case f.postgres != "":
		return postgres.Open(ctx, f.postgres, postgres.Options{Logger: f.host.Logger})
	case f.nats != "":
		return openNATS(ctx, f.nats, f.host.Logger)
	}
	return bolt.Open(f.data)
}

func (f *serveFlags) run(cmd *cobra.Command, args []string) (err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := checkFolderName(f.data); err != nil {
		return err
	}
	server, err := f.configure(cmd)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	f.host.Name = cmp.Or(f.host.Name, reachableName(f.listen, listener))
	f.host.Key, err = f.ownerKey()
	if err != nil {
		return err
	}
	s, err := f.openStore(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if f.nats == "" && f.postgres == "" {
		withdraw := offerBackups(s, f.data, f.host.Logger)
		defer withdraw()
	}
	h, err := host.New(s, f.host)
	if err != nil {
		return err
	}
	defer func() {
		stop() // a second signal ends the process
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		err = errors.Join(err, h.Shutdown(ctx), server.Shutdown(ctx))
	}()
	if err := f.openDocument(ctx, cmd, args, s, h); err != nil {
		return err
	}
	f.host.Logger.Info("serving", "listen", listener.Addr().String(), "name", f.host.Name, "key", session.KeyOf(f.host.Key).String(), "key_file", f.keyFile)
	server.Handler = h
	if server.TLSConfig != nil {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		f.host.Logger.Info("shutting down")
		return nil
	}
}

// configure reads the flags that need no folder and no socket.
func (f *serveFlags) configure(cmd *cobra.Command) (*http.Server, error) {
	options := &slog.HandlerOptions{Level: f.logLevel}
	var logs slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), options)
	if f.logJSON {
		logs = slog.NewJSONHandler(cmd.ErrOrStderr(), options)
	}
	f.host.Logger = slog.New(logs)
	f.host.Remotes = map[string]string{}
	for _, remote := range f.remotes {
		u, err := url.Parse(remote)
		if err != nil || u.Host == "" || u.Scheme != "ws" && u.Scheme != "wss" {
			return nil, usagef("--remote %q is not of the form wss://example.com", remote)
		}
		f.host.Remotes[strings.ToLower(u.Host)+strings.TrimSuffix(u.Path, "/")] = remote
	}
	server := &http.Server{
		ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(logs, slog.LevelWarn),
	}
	if f.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.certKeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	return server, nil
}

// reachableName is the address as it was typed, with the port that it got.
func reachableName(typed string, listener net.Listener) string {
	name, _, _ := net.SplitHostPort(typed) // Listen has accepted it
	bound := listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		name = "127.0.0.1"
	}
	return net.JoinHostPort(name, fmt.Sprint(bound.Port))
}

func (f *serveFlags) ownerKey() (ed25519.PrivateKey, error) {
	f.keyFile = cmp.Or(f.keyFile, filepath.Join(f.data, "owner.key"))
	if key, err := readKey(f.keyFile); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := os.MkdirAll(filepath.Dir(f.keyFile), 0o700); err != nil {
		return nil, err
	}
	if _, err := createKey(f.keyFile); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return readKey(f.keyFile)
}
