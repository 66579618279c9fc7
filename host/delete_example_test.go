package host_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/bolt"
)

// The name of a deleted document stays taken.
func ExampleHost_Delete() {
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
	h, err := host.New(s, host.Options{Name: "example.com"})
	check(err)
	defer func() { check(h.Shutdown(ctx)) }()
	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	config := session.Config{Owner: session.KeyOf(key)}
	check(h.Create(ctx, "notes.xml", config))

	check(h.Delete(ctx, "notes.xml"))
	err = h.Create(ctx, "notes.xml", config)
	fmt.Println(errors.Is(err, errcode.DocumentDeleted))
	// Output: true
}
