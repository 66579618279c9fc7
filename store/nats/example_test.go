package nats_test

import (
	"context"
	"fmt"
	"log"

	natsclient "github.com/nats-io/nats.go"

	"github.com/xtxp/xtxp/store/nats"
)

func ExampleOpen() {
	ctx := context.Background()
	s, err := nats.Open(ctx, "nats://127.0.0.1:4222,nats://127.0.0.1:4223", nats.Options{
		Connect: []natsclient.Option{natsclient.UserCredentials("xtxp.creds")},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.List(ctx))
}
