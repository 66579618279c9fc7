package store_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A purge removes what a checkpoint has replaced, and a deletion all but the name.
func ExampleEraser() {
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
	inFile := func(text string) bool {
		file, err := os.ReadFile(filepath.Join(dir, bolt.FileName))
		check(err)
		return bytes.Contains(file, []byte(text))
	}
	check(s.Create(ctx, "notes.xml", store.Batch{Records: []store.Record{{Data: []byte("a password")}}}))
	notes, err := s.Open(ctx, "notes.xml")
	check(err)
	all, err := store.Load(ctx, notes)
	check(err)

	check(notes.Checkpoint(ctx, all.Pos, []byte("the rest")))
	check(s.Purge(ctx, "notes.xml"))
	fmt.Println(inFile("a password"), inFile("the rest"))

	check(s.Delete(ctx, "notes.xml", nil))
	_, err = notes.Next(ctx)
	fmt.Println(inFile("the rest"), err)
	// Output:
	// false true
	// false document_deleted: document "notes.xml" was deleted
}
