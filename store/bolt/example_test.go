package bolt_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// A folder keeps its documents from one Open to the next.
func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "bolt")
	check(err)
	defer os.RemoveAll(dir)

	s, err := bolt.Open(dir)
	check(err)
	check(s.Create(ctx, "drawing.svg", store.Batch{}))
	check(s.Close())

	s, err = bolt.Open(dir)
	check(err)
	defer s.Close()
	fmt.Println(s.List(ctx))
	// Output: [drawing.svg] <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
