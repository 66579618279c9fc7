package xtxp_test

import (
	"path/filepath"
	"testing"

	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
)

// TestVectors replays every vector of this repository in many delivery orders.
func TestVectors(t *testing.T) { replayAll(t, "vectors", harness.Options{}) }

// TestPublicVectors replays the vectors that come from other implementations.
// They have at most seven updates each, so 5,040 orders are all there are.
func TestPublicVectors(t *testing.T) {
	replayAll(t, sharedtest.Path(t, "vectors"), harness.Options{Orders: 5040})
}

func replayAll(t *testing.T, folder string, o harness.Options) {
	files, err := harness.Find(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name, _ := filepath.Rel(folder, file)
		t.Run(filepath.ToSlash(name), func(t *testing.T) {
			t.Parallel()
			v, err := harness.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			report, err := v.Run(o)
			if err != nil {
				t.Fatal(err)
			}
			for _, reason := range report.KnownGaps {
				t.Log("expected failure of the plain profile:", reason)
			}
		})
	}
}
