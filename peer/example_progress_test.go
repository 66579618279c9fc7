package peer_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xtxp/xtxp/peer"
)

// The URL is the one that "xtxp serve" prints.
func ExampleProgress() {
	p, err := peer.Open(context.Background(), os.Getenv("URL"), peer.Options{OnProgress: func(now peer.Progress) {
		fmt.Printf("received %d of %d bytes\n", now.Received, now.ToReceive)
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
}
