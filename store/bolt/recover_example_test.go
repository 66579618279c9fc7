package bolt_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A record with one flipped bit is refused, and can be mended.
func ExampleRecover() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "bolt")
	check(err)
	defer os.RemoveAll(dir)
	show := func(dir string) {
		s, err := bolt.Open(dir)
		check(err)
		defer s.Close()
		l, err := s.Open(ctx, "drawing.svg")
		check(err)
		all, err := store.Load(ctx, l)
		fmt.Printf("%q, damaged: %v\n", all.Checkpoint, errors.Is(err, errcode.StoreFormat))
	}

	s, err := bolt.Open(dir)
	check(err)
	check(s.Create(ctx, "drawing.svg", store.Batch{Checkpoint: []byte("circle")}))
	check(s.Close())
	path := filepath.Join(dir, bolt.FileName)
	file, err := os.ReadFile(path)
	check(err)
	check(os.WriteFile(path, bytes.ReplaceAll(file, []byte("circle"), []byte("bircle")), 0o600))
	show(dir)

	_, err = bolt.Recover(filepath.Join(dir, "saved"), dir)
	check(err)
	show(filepath.Join(dir, "saved"))
	// Output:
	// "", damaged: true
	// "circle", damaged: false
}
