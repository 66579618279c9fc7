// Package seeded makes the rapid properties of a test that imports it draw the
// same cases on every run. The flag -rapid.seed still picks others.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
