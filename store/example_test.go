package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	check(err)
	defer os.RemoveAll(dir)
	s, err := bolt.Open(dir)
	check(err)
	defer s.Close()

	check(s.Create(ctx, "drawing.svg", store.Batch{Records: []store.Record{{Data: []byte("genesis")}}}))
	l, err := s.Open(ctx, "drawing.svg")
	check(err)
	all, err := store.Load(ctx, l)
	check(err)
	fmt.Printf("%s\n", all.Records[0].Data)

	// An edit takes effect, and its sender is told, when the log delivers it.
	check(l.Append(ctx, store.Record{Data: []byte("edit"), Tag: "connection 7"}))
	next, err := l.Next(ctx)
	check(err)
	for _, r := range next.Records {
		fmt.Printf("%s from %s\n", r.Data, r.Tag)
	}
	// Output:
	// genesis
	// edit from connection 7
}

func ExampleCopy() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	check(err)
	defer os.RemoveAll(dir)
	src, err := bolt.Open(filepath.Join(dir, "old"))
	check(err)
	defer src.Close()
	dst, err := bolt.Open(filepath.Join(dir, "new"))
	check(err)
	defer dst.Close()
	check(src.Create(ctx, "a.svg", store.Batch{}))
	check(src.Create(ctx, "b.svg", store.Batch{}))
	check(dst.Create(ctx, "b.svg", store.Batch{}))

	copied, skipped, err := store.Copy(ctx, dst, src)
	fmt.Println(copied, skipped, err)
	// Output: [a.svg] [b.svg] <nil>
}
