// Package sharedtest finds the public test data, which is kept outside the
// repository in the folder "shared" beside it.
package sharedtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the location of a file or folder of the public data. If it is
// absent the test is skipped, or fails when CI is "true".
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("public test data is missing: %v", err)
		}
		t.Skipf("public test data is not beside the checkout: %v", err)
	}
	return path
}
