package features

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/harness"
)

var update = flag.Bool("update", false, "write the vectors, COVERAGE.md and STEPS.md instead of comparing them")

const (
	vectorsDir = "../vectors"
	staleHint  = "run: go test ./features -update"
)

// TestFeatures runs each feature file, and compares its folder of vectors with its scenarios.
func TestFeatures(t *testing.T) {
	for file, text := range featureFiles(t) {
		stem := strings.TrimSuffix(file, ".feature")
		t.Run(stem, func(t *testing.T) {
			t.Parallel()
			scenarios, err := Compile(text)
			if err != nil {
				t.Fatal(err)
			}
			vectors := map[string][]byte{}
			for _, s := range scenarios {
				if err := cmp.Or(s.Err, runInto(vectors, s.Vector)); err != nil {
					t.Errorf("%s: %v", s.Name, err)
				}
			}
			if !t.Failed() {
				syncFolder(t, filepath.Join(vectorsDir, stem), vectors)
			}
		})
	}
}

// featureFiles returns the text of each feature file by its name.
func featureFiles(t testing.TB) map[string][]byte {
	t.Helper()
	names, err := filepath.Glob("*.feature")
	if err != nil || len(names) == 0 {
		t.Fatalf("no feature files: %v", err)
	}
	files := map[string][]byte{}
	for _, name := range names {
		files[name] = readFile(t, name)
	}
	return files
}

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// runInto runs a vector, unless it is nil, and adds its file to files.
func runInto(files map[string][]byte, v *harness.Vector) (err error) {
	if v == nil {
		return nil
	}
	name := v.Name + ".json"
	if files[name] != nil {
		return fmt.Errorf("two scenarios are named %q", v.Name)
	}
	files[name], err = v.Bytes()
	if err != nil {
		return err
	}
	// A few orders are enough here: the test at the repository's root tries many.
	_, err = v.Run(harness.Options{Orders: 8})
	return err
}

// syncFolder checks that dir holds exactly these files, or with -update makes it so.
func syncFolder(t *testing.T, dir string, files map[string][]byte) {
	t.Helper()
	for name, want := range files {
		syncFile(t, filepath.Join(dir, name), want)
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		switch path := filepath.Join(dir, e.Name()); {
		case files[e.Name()] != nil:
		case !*update:
			t.Errorf("%s has no scenario; %s", path, staleHint)
		default:
			if err := os.Remove(path); err != nil {
				t.Error(err)
			}
		}
	}
}

func syncFile(t *testing.T, path string, want []byte) {
	t.Helper()
	got, _ := os.ReadFile(path)
	switch {
	case bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want):
	case !*update:
		t.Errorf("%s is missing or stale; %s", path, staleHint)
	default:
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, want, 0o666)); err != nil {
			t.Error(err)
		}
	}
}
