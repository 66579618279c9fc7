// Package mutant plants faults in the project's source, to show that a check can fail.
package mutant

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Overlay returns the flag with which the go command builds as if a file, named from the
// top of the repository, had other text in the one place where it has old.
func Overlay(t testing.TB, file, old, text string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, here, _, _ := runtime.Caller(0)
	original := filepath.Join(filepath.Dir(here), "..", "..", "..", file)
	source, err := os.ReadFile(original)
	must(err)
	if n := strings.Count(string(source), old); n != 1 {
		t.Fatalf("%s has %q %d times, want once: fit the fault to the code", file, old, n)
	}
	dir := t.TempDir()
	mutant, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	must(os.WriteFile(mutant, []byte(strings.Replace(string(source), old, text, 1)), 0o666))
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{original: mutant}})
	must(err)
	must(os.WriteFile(overlay, mapping, 0o666))
	return "-overlay=" + overlay
}
