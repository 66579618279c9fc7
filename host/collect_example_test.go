package host_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// A host forgets what was deleted 30 days ago, and is told to forget all of one document's past now.
func ExampleHost_Collect() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "xtxp")
	check(err)
	defer os.RemoveAll(dir)
	s, err := bolt.Open(dir)
	check(err)
	defer s.Close()
	h, err := host.New(s, host.Options{Name: "example.com", CollectAfter: 30 * 24 * time.Hour})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	check(h.Create(ctx, "notes.xml", session.Config{Owner: session.KeyOf(key)}))

	fmt.Println(h.Collect(ctx, "notes.xml", 0))
	// Output: <nil>
}
