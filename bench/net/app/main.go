// App is xtxp's host as bench/net measures it: package host in a program of its own.
// With -genesis it creates the documents that its arguments name, and ends.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof" // for -profile
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/store/nats"
	"github.com/xtxp/xtxp/store/postgres"
)

var (
	listen  = flag.String("listen", "", "the host's `ADDRESS`")
	where   = flag.String("store", "", "a folder, or the URL of PostgreSQL or NATS")
	maxRate = flag.Int("max-rate", 0, "messages a second from one connection, if not the default")
	hooks   = flag.Bool("hooks", false, "name users by their tokens, and read each change")
	profile = flag.String("profile", "", "serve profiles at this `ADDRESS`")
	genesis = flag.String("genesis", "", "the `FILE` with the first state of new documents")
	owner   = flag.String("owner", "", "their owner's public `KEY`")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	s, err := open(ctx)
	if err != nil {
		return err
	}
	o := host.Options{Name: *listen, Limits: host.Limits{MessagesPerSecond: *maxRate}}
	if *hooks {
		o.Authenticate, o.OnChange = authenticate, index
	}
	h, err := host.New(s, o)
	if err != nil {
		return err
	}
	if *genesis != "" {
		return errors.Join(create(ctx, h, flag.Args()), h.Shutdown(ctx), s.Close())
	}
	if *profile != "" {
		go func() { log.Fatal(http.ListenAndServe(*profile, nil)) }()
	}
	l, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	fmt.Printf("listening at ws://%s\n", l.Addr())
	return http.Serve(l, h)
}

func authenticate(_ *http.Request, token string, _ session.Address) (host.Access, error) {
	return host.Access{User: token, Level: session.Write}, nil
}

// index reads the whole document, as a search index would.
func index(_ context.Context, c host.Change) error { return c.Doc.Export(io.Discard) }

func open(ctx context.Context) (store.Store, error) {
	switch {
	case strings.HasPrefix(*where, "postgres://"):
		return postgres.Open(ctx, *where, postgres.Options{})
	case strings.HasPrefix(*where, "nats://"):
		return nats.Open(ctx, *where, nats.Options{})
	}
	return bolt.Open(*where)
}

func create(ctx context.Context, h *host.Host, names []string) (err error) {
	var c session.Config
	c.Genesis, err = os.ReadFile(*genesis)
	if err != nil {
		return err
	}
	if err := c.Owner.UnmarshalText([]byte(*owner)); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(64)
	for _, name := range names {
		group.Go(func() error { return h.Create(ctx, name, c) })
	}
	return group.Wait()
}
