package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/xtxp/xtxp/store/postgres"
)

// With DATABASE_URL set, as to postgres://user@localhost/app, this lists a database's documents.
// Give the store to host.New to serve them.
func ExampleOpen() {
	ctx := context.Background()
	s, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"), postgres.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.List(ctx))
}
