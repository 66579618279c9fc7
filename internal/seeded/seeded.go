// Package seeded, imported by a test, makes its rapid properties draw the same
// cases on every run. The flag -rapid.seed still picks others.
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
