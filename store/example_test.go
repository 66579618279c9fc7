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

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(dir)
	s := must(bolt.Open(dir))
	defer s.Close()

	check(s.Create(ctx, "drawing.svg", store.Batch{Records: []store.Record{{Data: []byte("genesis")}}}))
	l := must(s.Open(ctx, "drawing.svg"))
	fmt.Printf("%s\n", must(store.Load(ctx, l)).Records[0].Data)

	// An edit takes effect, and its sender is told, when the log delivers it.
	check(l.Append(ctx, store.Record{Data: []byte("edit"), Tag: "connection 7"}))
	for _, r := range must(l.Next(ctx)).Records {
		fmt.Printf("%s from %s\n", r.Data, r.Tag)
	}
	// Output:
	// genesis
	// edit from connection 7
}

func ExampleCopy() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(dir)
	src, dst := must(bolt.Open(filepath.Join(dir, "old"))), must(bolt.Open(filepath.Join(dir, "new")))
	defer src.Close()
	defer dst.Close()
	check(src.Create(ctx, "a.svg", store.Batch{}))
	check(src.Create(ctx, "b.svg", store.Batch{}))
	check(dst.Create(ctx, "b.svg", store.Batch{}))

	copied, skipped, err := store.Copy(ctx, dst, src)
	fmt.Println(copied, skipped, err)
	// Output: [a.svg] [b.svg] <nil>
}
