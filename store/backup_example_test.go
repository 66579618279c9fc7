package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A program backs up its host by copying the store that the host is using.
func ExampleCopy_backup() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	check(err)
	defer os.RemoveAll(dir)
	live, err := bolt.Open(filepath.Join(dir, "data"))
	check(err)
	defer live.Close()
	check(live.Create(ctx, "drawing.svg", store.Batch{}))
	inUse, err := live.Open(ctx, "drawing.svg")
	check(err)
	check(inUse.Append(ctx, store.Record{Data: []byte("edit")}))

	// Copy leaves alone what its target has, so each backup takes a new folder. That
	// gets its name last, so an interrupted copy does not pass for a backup.
	draft, err := os.MkdirTemp(dir, "incomplete")
	check(err)
	backup, err := bolt.Open(draft)
	check(err)
	copied, _, err := store.Copy(ctx, backup, live)
	check(errors.Join(err, backup.Close()))
	check(os.Rename(draft, filepath.Join(dir, "monday")))
	fmt.Println(copied)
	// Output: [drawing.svg]
}
