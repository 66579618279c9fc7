package nats_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	natsclient "github.com/nats-io/nats.go"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/nats"
)

// Two hosts that open the same servers share their documents.
func ExampleOpen() {
	url, stop := startServer() // in production, the URLs of your cluster, joined by commas
	defer stop()

	ctx := context.Background()
	a, err := nats.Open(ctx, url, nats.Options{})
	exitOn(err)
	defer a.Close()
	b, err := nats.Open(ctx, url, nats.Options{
		Connect: []natsclient.Option{natsclient.Name("host b")}, // credentials go here too
	})
	exitOn(err)
	defer b.Close()

	exitOn(a.Create(ctx, "drawing.svg", store.Batch{}))
	fmt.Println(b.List(ctx))
	// Output: [drawing.svg] <nil>
}

// startServer runs a lone NATS server in this process, on loopback.
func startServer() (url string, stop func()) {
	dir, err := os.MkdirTemp("", "nats")
	exitOn(err)
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	exitOn(err)
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		log.Fatal("the NATS server did not start")
	}
	return s.ClientURL(), func() {
		s.Shutdown()
		s.WaitForShutdown()
		exitOn(os.RemoveAll(dir))
	}
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
